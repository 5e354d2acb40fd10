check_PROGRAMS += tests/isa/numbers/test_formats tests/isa/numbers/test_lanes
TESTS += tests/isa/numbers/test_formats tests/isa/numbers/test_lanes
EXTRA_DIST += tests/isa/numbers/oracle.h tests/isa/numbers/samples.h
tests_isa_numbers_test_formats_LDADD = $(isa_libs) $(MPFR_LIBS) $(CMOCKA_LIBS)
tests_isa_numbers_test_lanes_LDADD = $(isa_libs) $(MPFR_LIBS) $(CMOCKA_LIBS)
