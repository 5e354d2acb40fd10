# What needs downloads runs in a virtual environment of its own, in the build folder.
EXTRA_DIST += tests/clients/public_models.py tests/clients/requirements.txt \
	tests/clients/test_models.py

client_python = $(abs_builddir)/clients/bin/python
$(abs_builddir)/clients/bin/python: tests/clients/requirements.txt
	$(PYTHON) -m venv clients
	clients/bin/pip install -q -r $(srcdir)/tests/clients/requirements.txt || { rm -rf clients; exit 1; }

.PHONY: check-clients
EXTRA_DIST += tests/clients/fashion_accuracy.py
check-clients: stage $(client_python) $(tensorflow_python)
	eval "$$(stage/bin/aclsim env)" && $(tensorflow_python) -B -m pytest -p no:cacheprovider -q -rP \
	    $(srcdir)/tests/clients/fashion_accuracy.py
	eval "$$(stage/bin/aclsim env)" && \
	$(client_python) -B -m pytest -p no:cacheprovider -q -rP $(srcdir)/tests/clients
