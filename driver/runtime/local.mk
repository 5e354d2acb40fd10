driver_libdriver_a_SOURCES += driver/runtime/handles.h driver/runtime/runtime.h
