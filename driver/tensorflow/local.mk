# The plug-in is a client of the installed library. It is linked once for each device type.
noinst_LIBRARIES += driver/tensorflow/libplugin.a
driver_tensorflow_libplugin_a_SOURCES = \
	driver/tensorflow/abi.c driver/tensorflow/abi.h driver/tensorflow/functions.def \
	driver/tensorflow/arena.c driver/tensorflow/arena.h \
	driver/tensorflow/body.c driver/tensorflow/body.h \
	driver/tensorflow/cluster.c driver/tensorflow/cluster.h \
	driver/tensorflow/collective.c driver/tensorflow/collective.h \
	driver/tensorflow/host.c driver/tensorflow/host.h \
	driver/tensorflow/services.c driver/tensorflow/services.h \
	driver/tensorflow/flow.c driver/tensorflow/flow.h \
	driver/tensorflow/kernel.c driver/tensorflow/kernel.h \
	driver/tensorflow/nodes.c driver/tensorflow/nodes.h \
	driver/tensorflow/optimize.c \
	driver/tensorflow/partition.c driver/tensorflow/partition.h \
	driver/tensorflow/platform.c driver/tensorflow/platform.h \
	driver/tensorflow/queue.c driver/tensorflow/queue.h \
	driver/tensorflow/register.c \
	driver/tensorflow/settings.c driver/tensorflow/settings.h \
	driver/tensorflow/rules/array.c driver/tensorflow/rules/math.c \
	driver/tensorflow/rules/network.c driver/tensorflow/rules/rules.c \
	driver/tensorflow/rules/rules.h driver/tensorflow/rules/shape.c \
	driver/tensorflow/rules/variable.c

tensorflow_schema = driver/tensorflow/tensorflow.pb-c.c driver/tensorflow/tensorflow.pb-c.h
nodist_driver_tensorflow_libplugin_a_SOURCES = $(tensorflow_schema)
BUILT_SOURCES += $(tensorflow_schema)
CLEANFILES += $(tensorflow_schema)
EXTRA_DIST += driver/tensorflow/tensorflow.proto driver/tensorflow/exports.map

plugin_libs = driver/tensorflow/libplugin.a driver/toolkit/libaclsim.so $(isa_libs) \
	$(PROTOBUF_C_LIBS) -ldl
plugin_ldflags = $(SANITIZE_FLAGS) -pthread -shared -Wl,-z,nodelete -Wl,-rpath,'$$ORIGIN' \
	-Wl,--version-script=$(srcdir)/driver/tensorflow/exports.map \
	-Wl,-u,SE_InitPlugin,-u,TF_InitGraph,-u,TF_InitKernel

toolkit_lib_PROGRAMS += driver/tensorflow/libaclsim_npu.so driver/tensorflow/libaclsim_xpu.so
driver_tensorflow_libaclsim_npu_so_SOURCES = driver/tensorflow/npu.c
driver_tensorflow_libaclsim_npu_so_LDADD = $(plugin_libs)
driver_tensorflow_libaclsim_npu_so_LDFLAGS = $(plugin_ldflags)
driver_tensorflow_libaclsim_xpu_so_SOURCES = driver/tensorflow/xpu.c
driver_tensorflow_libaclsim_xpu_so_LDADD = $(plugin_libs)
driver_tensorflow_libaclsim_xpu_so_LDFLAGS = $(plugin_ldflags)

python_sources += \
	driver/python/aclsim_tensorflow/__init__.py \
	driver/python/aclsim_tensorflow/fallbacks.py \
	driver/python/aclsim_tensorflow/hooks.py \
	driver/python/aclsim_tensorflow/plugin.py \
	driver/python/intel_extension_for_tensorflow/__init__.py \
	driver/python/intel_extension_for_tensorflow/_backend.py \
	driver/python/intel_extension_for_tensorflow/_messages.py \
	driver/python/intel_extension_for_tensorflow/_settings.py \
	driver/python/intel_extension_for_tensorflow/graph.py \
	driver/python/intel_extension_for_tensorflow/ops.py \
	driver/python/intel_extension_for_tensorflow/version.py \
	driver/python/npu_device/__init__.py \
	driver/python/npu_device/_configure.py \
	driver/python/npu_device/_environment.py \
	driver/python/npu_device/_keras.py \
	driver/python/npu_device/_options.py \
	driver/python/npu_device/distribute/__init__.py \
	driver/python/npu_device/distribute/_hccl.py \
	driver/python/npu_device/distribute/_packing.py \
	driver/python/npu_device/distribute/_workers.py \
	driver/python/npu_device/distribute/cross_device_ops.py \
	driver/python/npu_device/npu_device.py \
	driver/python/npu_device/ops.py \
	driver/python/npu_device/train/__init__.py \
	driver/python/npu_device/train/optimizer/__init__.py \
	driver/python/npu_device/train/optimizer/_keras2.py \
	driver/python/npu_device/train/optimizer/_keras3.py \
	driver/python/npu_device/train/optimizer/_overflow.py
