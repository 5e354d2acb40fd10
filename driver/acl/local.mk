driver_public_headers += driver/include/acl/acl.h driver/include/acl/acl_base.h \
	driver/include/acl/acl_rt.h driver/include/acl/error_codes/ge_error_codes.h \
	driver/include/acl/error_codes/rt_error_codes.h
driver_libdriver_a_SOURCES += driver/acl/call.h
