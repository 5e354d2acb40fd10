sim_libsim_a_SOURCES += \
	sim/vector/avx2.c sim/vector/avx512.c \
	sim/vector/blocks_template.h \
	sim/vector/cost.c sim/vector/cost.h \
	sim/vector/execute.c \
	sim/vector/lanes.c \
	sim/vector/level.h \
	sim/vector/plan.c sim/vector/plan.h \
	sim/vector/portable.c \
	sim/vector/rearrange.c \
	sim/vector/reduce.c \
	sim/vector/run.h \
	sim/vector/simd_casts_template.h sim/vector/simd_math_template.h \
	sim/vector/simd_moves_template.h sim/vector/simd_template.h
