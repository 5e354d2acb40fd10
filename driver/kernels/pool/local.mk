driver_libdriver_a_SOURCES += \
	driver/kernels/pool/gradient.c \
	driver/kernels/pool/operators.c \
	driver/kernels/pool/pool.c \
	driver/kernels/pool/pool.h \
	driver/kernels/pool/resize.c \
	driver/kernels/pool/rows.c \
	driver/kernels/pool/sample.c \
	driver/kernels/pool/taps.h
