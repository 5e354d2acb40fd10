# What needs downloads runs in a virtual environment of its own, in the build folder.
EXTRA_DIST += tests/clients/public_models.py tests/clients/requirements.txt \
	tests/clients/test_models.py

client_python = $(abs_builddir)/clients/bin/python
$(abs_builddir)/clients/bin/python: tests/clients/requirements.txt
	$(PYTHON) -m venv clients
	clients/bin/pip install -q -r $(srcdir)/tests/clients/requirements.txt || { rm -rf clients; exit 1; }

# llama.cpp is built from its source package, against the staged toolkit. That package leaves its
# CANN backend in site-packages/lib, where its own libraries do not look.
EXTRA_DIST += tests/clients/llama/model.py tests/clients/llama/generate.py \
	tests/clients/llama/requirements.txt tests/clients/llama/test_llama.py
llama_python = $(abs_builddir)/llama/bin/python
$(abs_builddir)/llama/bin/python: tests/clients/llama/requirements.txt | stage
	$(PYTHON) -m venv llama
	eval "$$(stage/bin/aclsim env)" && CMAKE_ARGS="-DGGML_CANN=ON -DLLAVA_BUILD=OFF $(LLAMA_CMAKE_ARGS)" \
	llama/bin/pip install -q --no-cache-dir -r $(srcdir)/tests/clients/llama/requirements.txt || \
	{ rm -rf llama; exit 1; }

.PHONY: check-clients check-llama
check-llama: stage $(llama_python)
	eval "$$(stage/bin/aclsim env)" && \
	LD_LIBRARY_PATH=$$LD_LIBRARY_PATH:$$(echo $(abs_builddir)/llama/lib/*/site-packages/lib) \
	$(llama_python) -B -m pytest -p no:cacheprovider -q -rP $(srcdir)/tests/clients/llama

EXTRA_DIST += tests/clients/fashion_accuracy.py
check-clients: stage $(client_python) $(tensorflow_python) check-llama
	eval "$$(stage/bin/aclsim env)" && $(tensorflow_python) -B -m pytest -p no:cacheprovider -q -rP \
	    $(srcdir)/tests/clients/fashion_accuracy.py
	eval "$$(stage/bin/aclsim env)" && \
	$(client_python) -B -m pytest -p no:cacheprovider -q -rP $(srcdir)/tests/clients \
		--ignore $(srcdir)/tests/clients/llama
