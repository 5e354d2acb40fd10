noinst_LIBRARIES += devices/libdevices.a
devices_libdevices_a_SOURCES = devices/device.h
