driver_libdriver_a_SOURCES += \
	driver/check/buffers.c driver/check/buffers.h \
	driver/check/calls.c driver/check/calls.h \
	driver/check/copies.c \
	driver/check/finding.c driver/check/finding.h driver/check/kinds.def \
	driver/check/guards.c driver/check/guards.h \
	driver/check/kernels.c \
	driver/check/leaks.c driver/check/leaks.h \
	driver/check/memory.c driver/check/memory.h \
	driver/check/operators.c driver/check/operators.h \
	driver/check/order.c driver/check/order.h \
	driver/check/python.c driver/check/python.h \
	driver/check/races.c driver/check/races.h \
	driver/check/shadow.c driver/check/shadow.h \
	driver/check/site.c driver/check/site.h \
	driver/check/suppress.c driver/check/suppress.h \
	driver/check/symbols.c driver/check/symbols.h \
	driver/check/task_state.h driver/check/tasks.c driver/check/tasks.h \
	driver/check/traps.c driver/check/traps.h

# It is loaded into every program under `aclsim check`, so it needs only the C library.
preloaddir = $(toolkit_libdir)
preload_PROGRAMS = driver/check/libaclsim-check.so
driver_check_libaclsim_check_so_SOURCES = driver/check/preload.c driver/check/preload.h
driver_check_libaclsim_check_so_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all
driver_check_libaclsim_check_so_LDFLAGS = -shared -fno-sanitize=all
driver_check_libaclsim_check_so_LDADD = -ldl
