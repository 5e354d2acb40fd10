system_tests = tests/system/test_compatibility.py \
	tests/system/test_promises.py tests/system/test_toolkit.py
TESTS += $(system_tests)
EXTRA_DIST += $(system_tests)
