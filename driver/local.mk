noinst_LIBRARIES += driver/libdriver.a
driver_libdriver_a_SOURCES =
driver_public_headers =
cli_sources =
python_sources =

include driver/options/local.mk
include driver/check/local.mk
include driver/runtime/local.mk
include driver/kernels/local.mk
include driver/kernels/product/local.mk
include driver/kernels/conv/local.mk
include driver/kernels/train/local.mk
include driver/kernels/move/local.mk
include driver/kernels/pool/local.mk
include driver/kernels/cpu/local.mk
include driver/graph/local.mk
include driver/graph/onnx/local.mk
include driver/acl/local.mk
include driver/acl/op/local.mk
include driver/acl/model/local.mk
include driver/collectives/local.mk
include driver/hccl/local.mk
include driver/python/local.mk
include driver/predict/local.mk
include driver/cli/local.mk
include driver/toolkit/local.mk
include driver/tensorflow/local.mk
