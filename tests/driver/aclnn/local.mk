check_PROGRAMS += tests/driver/aclnn/test_executors
tests_driver_aclnn_test_executors_LDADD = $(driver_libs) $(CMOCKA_LIBS)

TESTS += tests/driver/aclnn/test_executors tests/driver/aclnn/test_operators.py
EXTRA_DIST += tests/driver/aclnn/conftest.py tests/driver/aclnn/every_operator.py \
	tests/driver/aclnn/test_operators.py tests/driver/aclnn/two_phase.py
