check_PROGRAMS += tests/isa/test_isa
TESTS += tests/isa/test_isa
tests_isa_test_isa_LDADD = $(isa_libs) $(CMOCKA_LIBS)
EXTRA_DIST += tests/isa/data/v1.bin tests/isa/data/v1.s
