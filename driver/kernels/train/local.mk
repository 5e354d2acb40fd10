driver_libdriver_a_SOURCES += driver/kernels/train/backward.c driver/kernels/train/gradient.c \
	driver/kernels/train/philox.c
