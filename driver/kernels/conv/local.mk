driver_libdriver_a_SOURCES += driver/kernels/conv/conv.c driver/kernels/conv/conv.h \
	driver/kernels/conv/depthwise.c driver/kernels/conv/gradient.c driver/kernels/conv/integer.c \
	driver/kernels/conv/operators.c driver/kernels/conv/window.c
