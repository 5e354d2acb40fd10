driver_libdriver_a_SOURCES += driver/kernels/llm/attention.c driver/kernels/llm/attention.h \
	driver/kernels/llm/attention_cube.c driver/kernels/llm/attention_kernel.c \
	driver/kernels/llm/attention_vector.c driver/kernels/llm/rotary.c \
	driver/kernels/llm/weight_quant.c
