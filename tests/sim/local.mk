check_LIBRARIES += tests/sim/libfixture.a
tests_sim_libfixture_a_SOURCES = tests/sim/fixture.c tests/sim/fixture.h
sim_test_libs = tests/sim/libfixture.a $(sim_libs) $(CMOCKA_LIBS)

sim_tests = tests/sim/test_faults tests/sim/test_launch tests/sim/test_scalar \
	tests/sim/test_timing_mode tests/sim/test_transfer
check_PROGRAMS += $(sim_tests)
TESTS += $(sim_tests)
tests_sim_test_faults_LDADD = $(sim_test_libs)
tests_sim_test_launch_LDADD = $(sim_test_libs)
tests_sim_test_scalar_LDADD = $(sim_test_libs)
tests_sim_test_timing_mode_LDADD = $(sim_test_libs)
tests_sim_test_transfer_LDADD = $(sim_test_libs)
