TESTS += tests/driver/tensorflow/run
EXTRA_DIST += tests/tensorflow_runs.py tests/driver/tensorflow/run \
	tests/driver/tensorflow/requirements.txt tests/driver/tensorflow/test_abi.py \
	tests/driver/tensorflow/test_distribute.py tests/driver/tensorflow/test_itex.py \
	tests/driver/tensorflow/test_keras.py tests/driver/tensorflow/test_npu_device.py \
	tests/driver/tensorflow/test_operators.py tests/driver/tensorflow/worker.py

tensorflow_python = $(abs_builddir)/tensorflow-venv/bin/python
$(abs_builddir)/tensorflow-venv/bin/python: tests/driver/tensorflow/requirements.txt
	$(PYTHON) -m venv tensorflow-venv
	tensorflow-venv/bin/pip install -q -r $(srcdir)/tests/driver/tensorflow/requirements.txt || \
	    { rm -rf tensorflow-venv; exit 1; }

.PHONY: install-tensorflow
install-tensorflow: $(tensorflow_python)
