driver_libdriver_a_SOURCES += \
	driver/kernels/cache.c \
	driver/kernels/call.c \
	driver/kernels/element.c \
	driver/kernels/element.h \
	driver/kernels/families.def \
	driver/kernels/label.c \
	driver/kernels/launch.c \
	driver/kernels/op.h \
	driver/kernels/plan.c \
	driver/kernels/plan.h \
	driver/kernels/steps.h \
	driver/kernels/table.c
