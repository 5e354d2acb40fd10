driver_libdriver_a_SOURCES += \
	driver/runtime/bell.c driver/runtime/bell.h \
	driver/runtime/callback.c driver/runtime/callback.h \
	driver/runtime/capture.c driver/runtime/capture.h \
	driver/runtime/context.c driver/runtime/context.h \
	driver/runtime/copy.c driver/runtime/copy.h driver/runtime/peer.c driver/runtime/peer.h \
	driver/runtime/deadlock.c driver/runtime/deadlock.h \
	driver/runtime/device.c driver/runtime/device.h \
	driver/runtime/event.c driver/runtime/event.h \
	driver/runtime/handles.c driver/runtime/handles.h \
	driver/runtime/launch.c driver/runtime/launch.h \
	driver/runtime/memory.c driver/runtime/memory.h \
	driver/runtime/objects.h \
	driver/runtime/pinned.c driver/runtime/pinned.h \
	driver/runtime/record.c driver/runtime/record.h \
	driver/runtime/replay.c driver/runtime/replay.h \
	driver/runtime/runtime.h \
	driver/runtime/stream.c driver/runtime/stream.h \
	driver/runtime/task.c driver/runtime/task.h \
	driver/runtime/thread.c driver/runtime/thread.h \
	driver/runtime/virtual.c driver/runtime/virtual.h \
	driver/runtime/wait.c driver/runtime/wait.h
driver_libdriver_a_SOURCES += driver/runtime/tap.c driver/runtime/tap.h
driver_libdriver_a_SOURCES += driver/runtime/faults.c driver/runtime/faults.h \
	driver/runtime/inject.c driver/runtime/inject.h
