noinst_LIBRARIES += sim/libsim.a
sim_libsim_a_SOURCES = \
	sim/core.h sim/machine.h sim/params.h sim/record.h \
	sim/access.c sim/atomic.c sim/block.c sim/host_fp.h sim/interpret.c sim/launch.c \
	sim/machine.c sim/memory.c sim/memory.h sim/missing.c sim/pool.c sim/pool.h \
	sim/range.c sim/range.h sim/scalar.c sim/state.h sim/sweep.c sim/sync.c \
	sim/tape.c sim/tape.h sim/transfer.c

include sim/vector/local.mk
include sim/cube/local.mk
include sim/timing/local.mk
include sim/check/local.mk
