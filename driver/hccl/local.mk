driver_libdriver_a_SOURCES += driver/hccl/call.c driver/hccl/call.h driver/hccl/comm.c \
	driver/hccl/operations.c
driver_public_headers += driver/include/hccl/hccl.h driver/include/hccl/hccl_comm.h \
	driver/include/hccl/hccl_types.h
