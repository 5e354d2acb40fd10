check_LIBRARIES += tests/driver/runtime/libfixture.a
tests_driver_runtime_libfixture_a_SOURCES = tests/driver/runtime/fixture.c \
	tests/driver/runtime/fixture.h
runtime_test_libs = tests/driver/runtime/libfixture.a $(driver_libs) $(CMOCKA_LIBS)
EXTRA_DIST += tests/driver/runtime/kernels.s

runtime_tests = tests/driver/runtime/test_contexts tests/driver/runtime/test_memory \
	tests/driver/runtime/test_process tests/driver/runtime/test_streams \
	tests/driver/runtime/test_threads tests/driver/runtime/test_internal \
	tests/driver/runtime/test_capture tests/driver/runtime/test_queries
check_PROGRAMS += $(runtime_tests)
TESTS += $(runtime_tests)
tests_driver_runtime_test_capture_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_queries_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_contexts_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_memory_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_process_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_streams_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_threads_LDADD = $(runtime_test_libs)
tests_driver_runtime_test_internal_LDADD = $(runtime_test_libs)
