movement_tests = tests/driver/kernels/move/test_copies.py \
	tests/driver/kernels/move/test_indexing.py tests/driver/kernels/move/test_pooling.py \
	tests/driver/kernels/move/test_irregular.py tests/driver/kernels/move/test_resampling.py
TESTS += $(movement_tests)
EXTRA_DIST += $(movement_tests) tests/driver/kernels/move/cases.py \
	tests/driver/kernels/move/conftest.py
