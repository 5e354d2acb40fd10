product_tests = tests/driver/kernels/product/test_conv.py \
	tests/driver/kernels/product/test_matmul.py
TESTS += $(product_tests)
EXTRA_DIST += $(product_tests) tests/driver/kernels/product/cases.py
