driver_libdriver_a_SOURCES += driver/graph/onnx/build.c driver/graph/onnx/convert.c \
	driver/graph/onnx/convert.h driver/graph/onnx/emit.c driver/graph/onnx/file.c \
	driver/graph/onnx/file.h driver/graph/onnx/import.c driver/graph/onnx/import.h \
	driver/graph/onnx/onnx.h driver/graph/onnx/scope.c driver/graph/onnx/scope.h \
	driver/graph/onnx/support.c driver/graph/onnx/tensor.c

driver_libdriver_a_SOURCES += driver/graph/onnx/ops/attention.c driver/graph/onnx/ops/constants.c \
	driver/graph/onnx/ops/control.c driver/graph/onnx/ops/math.c driver/graph/onnx/ops/movement.c \
	driver/graph/onnx/ops/norms.c driver/graph/onnx/ops/products.c \
	driver/graph/onnx/ops/recurrent.c driver/graph/onnx/ops/windows.c

onnx_schema = driver/graph/onnx/schema.pb-c.c driver/graph/onnx/schema.pb-c.h
nodist_driver_libdriver_a_SOURCES = $(onnx_schema)
BUILT_SOURCES += $(onnx_schema)
CLEANFILES += $(onnx_schema)
EXTRA_DIST += driver/graph/onnx/schema.proto

# A pattern rule, since one command makes both files.
%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(PROTOC_C) --proto_path=$(srcdir) --c_out=. $(srcdir)/$*.proto
