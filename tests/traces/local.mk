check_PROGRAMS += tests/traces/test_writer
TESTS += tests/traces/test_writer
tests_traces_test_writer_SOURCES = tests/traces/test_writer.c \
	tests/traces/support.c tests/traces/support.h
tests_traces_test_writer_LDADD = $(traces_libs) $(CMOCKA_LIBS)
EXTRA_DIST += tests/traces/version1.db

trace_scripts = tests/traces/test_advice.py tests/traces/test_control.py \
	tests/traces/test_export.py tests/traces/test_manual.py tests/traces/test_page.py \
	tests/traces/test_report.py
TESTS += $(trace_scripts)
EXTRA_DIST += $(trace_scripts) tests/traces/browser.py tests/traces/tracing.py
