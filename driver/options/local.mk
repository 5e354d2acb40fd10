driver_libdriver_a_SOURCES += driver/options/options.c driver/options/options.h
driver_libdriver_a_SOURCES += driver/options/faults.c driver/options/faults.h
