check_PROGRAMS += tests/sim/cube/test_cube
TESTS += tests/sim/cube/test_cube
tests_sim_cube_test_cube_LDADD = $(sim_test_libs)
