driver_libdriver_a_SOURCES += \
	driver/dump/config.c driver/dump/config.h \
	driver/dump/dump.c driver/dump/dump.h \
	driver/dump/folder.c driver/dump/folder.h
