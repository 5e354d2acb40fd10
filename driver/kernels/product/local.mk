driver_libdriver_a_SOURCES += driver/kernels/product/batch.c driver/kernels/product/batch.h \
	driver/kernels/product/cpu.c driver/kernels/product/cube.h \
	driver/kernels/product/cube_kernel.c driver/kernels/product/cube_matrix.c \
	driver/kernels/product/cube_tiling.c driver/kernels/product/einsum.c \
	driver/kernels/product/einsum.h driver/kernels/product/ending.c \
	driver/kernels/product/matmul.c driver/kernels/product/product.c \
	driver/kernels/product/product.h driver/kernels/product/quantised.c \
	driver/kernels/product/quantised.h driver/kernels/product/ring.h \
	driver/kernels/product/row.c driver/kernels/product/row.h \
	driver/kernels/product/units.h driver/kernels/product/vector.c \
	driver/kernels/product/views.c driver/kernels/product/views.h
