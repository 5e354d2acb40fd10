driver_public_headers += driver/include/acl/acl_op.h driver/include/acl/acl_op_compiler.h \
	driver/include/acl/ops/acl_cblas.h
driver_libdriver_a_SOURCES += driver/acl/op/attr.c driver/acl/op/blas.c \
	driver/acl/op/compile_options.c \
	driver/acl/op/data_buffer.c driver/acl/op/execute.c driver/acl/op/load.c \
	driver/acl/op/objects.h driver/acl/op/op_handle.c driver/acl/op/queue.c \
	driver/acl/op/registry.c driver/acl/op/registry.h driver/acl/op/request.c \
	driver/acl/op/request.h driver/acl/op/tensor_desc.c driver/acl/op/user_kernel.c
