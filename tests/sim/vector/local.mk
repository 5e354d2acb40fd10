check_PROGRAMS += tests/sim/vector/test_cost tests/sim/vector/test_levels
TESTS += tests/sim/vector/test_cost tests/sim/vector/test_levels
vector_rig = tests/sim/vector/rig.c tests/sim/vector/rig.h
tests_sim_vector_test_cost_SOURCES = tests/sim/vector/test_cost.c $(vector_rig)
tests_sim_vector_test_cost_LDADD = $(sim_libs) $(CMOCKA_LIBS)
tests_sim_vector_test_levels_SOURCES = tests/sim/vector/test_levels.c $(vector_rig)
tests_sim_vector_test_levels_LDADD = $(sim_libs) $(CMOCKA_LIBS)
