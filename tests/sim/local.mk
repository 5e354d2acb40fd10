check_LIBRARIES += tests/sim/libfixture.a
tests_sim_libfixture_a_SOURCES = tests/sim/fixture.c tests/sim/fixture.h
sim_test_libs = tests/sim/libfixture.a $(sim_libs) $(CMOCKA_LIBS)

check_PROGRAMS += tests/sim/test_scalar
TESTS += tests/sim/test_scalar
tests_sim_test_scalar_LDADD = $(sim_test_libs)
