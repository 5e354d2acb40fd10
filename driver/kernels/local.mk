driver_libdriver_a_SOURCES += \
	driver/kernels/adapt.c \
	driver/kernels/adapt.h \
	driver/kernels/cache.c \
	driver/kernels/call.c \
	driver/kernels/expr.c \
	driver/kernels/expr.h \
	driver/kernels/families.def \
	driver/kernels/fusion.h \
	driver/kernels/label.c \
	driver/kernels/launch.c \
	driver/kernels/math/activation.c \
	driver/kernels/math/arithmetic.c \
	driver/kernels/math/axes.c \
	driver/kernels/math/axes.h \
	driver/kernels/math/elementwise.c \
	driver/kernels/math/elementwise.h \
	driver/kernels/math/functions.c \
	driver/kernels/math/functions.h \
	driver/kernels/math/fused.c \
	driver/kernels/math/logic.c \
	driver/kernels/math/norm.c \
	driver/kernels/math/quantize.c \
	driver/kernels/math/reduce.c \
	driver/kernels/math/scan.c \
	driver/kernels/op.h \
	driver/kernels/plan.c \
	driver/kernels/plan.h \
	driver/kernels/steps.h \
	driver/kernels/table.c \
	driver/kernels/vector/compute.c \
	driver/kernels/vector/interpret.c \
	driver/kernels/vector/lower.c \
	driver/kernels/vector/narrow.c \
	driver/kernels/vector/pipeline.c \
	driver/kernels/vector/rearrange.c \
	driver/kernels/vector/simplify.c \
	driver/kernels/vector/split.c \
	driver/kernels/vector/tiling.c \
	driver/kernels/vector/vector.h \
	driver/kernels/view.c
driver_libdriver_a_SOURCES += driver/kernels/operands.c
driver_libdriver_a_SOURCES += driver/kernels/operands.h
