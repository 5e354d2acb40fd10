driver_libdriver_a_SOURCES += \
	driver/kernels/cpu/constants.c \
	driver/kernels/cpu/determinant.c \
	driver/kernels/cpu/element.h \
	driver/kernels/cpu/random.c \
	driver/kernels/cpu/scatter.c \
	driver/kernels/cpu/scatter.h \
	driver/kernels/cpu/select.c \
	driver/kernels/cpu/solve.c \
	driver/kernels/cpu/sort.c
