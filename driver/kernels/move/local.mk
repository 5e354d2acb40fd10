driver_libdriver_a_SOURCES += \
	driver/kernels/move/along.c \
	driver/kernels/move/concat.c \
	driver/kernels/move/concat.h \
	driver/kernels/move/fill.c \
	driver/kernels/move/gather.c \
	driver/kernels/move/indexed.c \
	driver/kernels/move/indexed.h \
	driver/kernels/move/join.c \
	driver/kernels/move/list.c \
	driver/kernels/move/list.h \
	driver/kernels/move/loss.c \
	driver/kernels/move/pad.c \
	driver/kernels/move/pad.h \
	driver/kernels/move/reshape.c \
	driver/kernels/move/slice.c \
	driver/kernels/move/views.c \
	driver/kernels/move/views.h
