# cmocka programs and Python scripts both speak TAP, so the summary counts single cases.
tap_driver = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
LOG_DRIVER = $(tap_driver)
TEST_EXTENSIONS = .py
PY_LOG_DRIVER = $(tap_driver)
PY_LOG_COMPILER = $(srcdir)/tests/run-pytest
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP ACLSIM_SOURCE_DIR='$(abs_top_srcdir)' \
	PYTHON='$(PYTHON)' SANITIZERS='$(SANITIZERS)';
check_DATA = stage
EXTRA_DIST += tests/run-pytest tests/tap.py

include tests/isa/local.mk
include tests/isa/numbers/local.mk
include tests/traces/local.mk
include tests/sim/local.mk
include tests/sim/vector/local.mk
include tests/sim/cube/local.mk
include tests/devices/local.mk
include tests/devices/rtl/local.mk
include tests/driver/runtime/local.mk
include tests/driver/check/local.mk
include tests/driver/kernels/local.mk
include tests/driver/kernels/product/local.mk
include tests/driver/kernels/move/local.mk
include tests/driver/kernels/llm/local.mk
include tests/driver/graph/local.mk
include tests/driver/onnx/local.mk
include tests/driver/op/local.mk
include tests/driver/aclnn/local.mk
include tests/driver/predict/local.mk
include tests/driver/hccl/local.mk
include tests/driver/python/local.mk
include tests/driver/model/local.mk
include tests/driver/tensorflow/local.mk
include tests/system/local.mk
include tests/clients/local.mk
include tests/bench/local.mk
include tests/driver/dump/local.mk
include tests/driver/faults/local.mk
