driver_libdriver_a_SOURCES += driver/options/options.c driver/options/options.h
