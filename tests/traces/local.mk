check_PROGRAMS += tests/traces/test_writer
TESTS += tests/traces/test_writer
tests_traces_test_writer_SOURCES = tests/traces/test_writer.c \
	tests/traces/support.c tests/traces/support.h
tests_traces_test_writer_LDADD = $(traces_libs) $(CMOCKA_LIBS)
EXTRA_DIST += tests/traces/version1.db
