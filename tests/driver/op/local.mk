check_PROGRAMS += tests/driver/op/test_models
tests_driver_op_test_models_LDADD = $(driver_libs) $(CMOCKA_LIBS)

op_scripts = tests/driver/op/test_atc.py tests/driver/op/test_examples.py \
	tests/driver/op/test_execute.py tests/driver/op/test_user_kernels.py
TESTS += tests/driver/op/test_models $(op_scripts)
EXTRA_DIST += $(op_scripts) tests/npu.py tests/single_op.py tests/driver/op/v1
EXTRA_DIST += examples/README.md examples/common.h examples/add/add.c examples/add/add.json \
	examples/add/add.py examples/custom_op/assembled.json examples/custom_op/build.c \
	examples/custom_op/built.json examples/custom_op/run.c examples/custom_op/twice_add.s \
	examples/matmul/matmul.c examples/overflow/overflow.c
