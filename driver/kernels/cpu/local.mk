driver_libdriver_a_SOURCES += \
	driver/kernels/cpu/element.h \
	driver/kernels/cpu/scatter.c \
	driver/kernels/cpu/scatter.h
