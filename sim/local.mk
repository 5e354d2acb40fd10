noinst_LIBRARIES += sim/libsim.a
sim_libsim_a_SOURCES = sim/core.h sim/machine.h sim/params.h sim/record.h

include sim/vector/local.mk
include sim/cube/local.mk
include sim/timing/local.mk
