check_PROGRAMS += tests/driver/op/test_models
tests_driver_op_test_models_LDADD = $(driver_libs) $(CMOCKA_LIBS)

op_scripts = tests/driver/op/test_atc.py tests/driver/op/test_examples.py \
	tests/driver/op/test_execute.py tests/driver/op/test_user_kernels.py
TESTS += tests/driver/op/test_models $(op_scripts)
EXTRA_DIST += $(op_scripts) tests/npu.py tests/single_op.py tests/driver/op/v1
