driver_libdriver_a_SOURCES += \
	driver/kernels/cache.c \
	driver/kernels/call.c \
	driver/kernels/expr.c \
	driver/kernels/expr.h \
	driver/kernels/families.def \
	driver/kernels/label.c \
	driver/kernels/launch.c \
	driver/kernels/op.h \
	driver/kernels/plan.c \
	driver/kernels/plan.h \
	driver/kernels/steps.h \
	driver/kernels/table.c \
	driver/kernels/vector/compute.c \
	driver/kernels/vector/interpret.c \
	driver/kernels/vector/lower.c \
	driver/kernels/vector/pipeline.c \
	driver/kernels/vector/rearrange.c \
	driver/kernels/vector/simplify.c \
	driver/kernels/vector/split.c \
	driver/kernels/vector/tiling.c \
	driver/kernels/vector/vector.h
