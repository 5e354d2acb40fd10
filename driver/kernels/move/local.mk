driver_libdriver_a_SOURCES += \
	driver/kernels/move/list.c \
	driver/kernels/move/list.h \
	driver/kernels/move/reshape.c \
	driver/kernels/move/slice.c \
	driver/kernels/move/views.c \
	driver/kernels/move/views.h
