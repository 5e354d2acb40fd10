driver_public_headers += driver/include/acl/acl.h driver/include/acl/acl_base.h \
	driver/include/acl/acl_rt.h driver/include/acl/error_codes/ge_error_codes.h \
	driver/include/acl/error_codes/rt_error_codes.h
driver_libdriver_a_SOURCES += \
	driver/acl/basics.c \
	driver/acl/call.c driver/acl/call.h \
	driver/acl/callback.c \
	driver/acl/capture.c \
	driver/acl/copy.c \
	driver/acl/device.c \
	driver/acl/event.c \
	driver/acl/init.c \
	driver/acl/memory.c \
	driver/acl/messages.c driver/acl/messages.h \
	driver/acl/overflow.c \
	driver/acl/platform.c driver/acl/platform.h \
	driver/acl/queries.c \
	driver/acl/stream.c
driver_public_headers += driver/include/acl/acl_prof.h
driver_libdriver_a_SOURCES += driver/acl/profiler.c driver/acl/profiler.h driver/acl/ranges.c
driver_public_headers += driver/include/aclsim/program.h
driver_libdriver_a_SOURCES += driver/acl/program.c
driver_libdriver_a_SOURCES += driver/acl/dump.c driver/acl/dump.h
driver_libdriver_a_SOURCES += driver/acl/inject.c
