check_PROGRAMS += tests/driver/onnx/test_fuzz
TESTS += tests/driver/onnx/test_fuzz
tests_driver_onnx_test_fuzz_LDADD = $(driver_libs) $(CMOCKA_LIBS)

onnx_tests = tests/driver/onnx/test_conformance.py tests/driver/onnx/test_converters.py \
	tests/driver/onnx/test_infer.py
TESTS += $(onnx_tests)
EXTRA_DIST += $(onnx_tests) tests/inference.py tests/onnx_model.py
