driver_public_headers += driver/include/acl/acl_mdl.h driver/include/acl/ops/acl_dvpp.h \
	driver/include/acl/unsupported/dvpp.def driver/include/acl/unsupported/mdl.def
driver_libdriver_a_SOURCES += driver/acl/model/dataset.c driver/acl/model/describe.c \
	driver/acl/model/gears.c driver/acl/model/loaded.c driver/acl/model/media.c \
	driver/acl/model/objects.h driver/acl/model/run.c
