sim_libsim_a_SOURCES += sim/cube/cube.h sim/cube/execute.c sim/cube/load.c sim/cube/im2col.c \
	sim/cube/mmad.c sim/cube/drain.c sim/cube/host.h sim/cube/host_portable.c \
	sim/cube/host_x86.c sim/cube/host_x86_multiply.h
