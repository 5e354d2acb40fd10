sim_libsim_a_SOURCES += \
	sim/timing/cross.c sim/timing/cross.h \
	sim/timing/pipes.c sim/timing/pipes.h \
	sim/timing/stamps.h
