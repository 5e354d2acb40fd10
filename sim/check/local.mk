sim_libsim_a_SOURCES += \
	sim/check/global.c sim/check/pipes.c sim/check/state.h \
	sim/check/watch.c sim/check/watch.h sim/check/words.c
