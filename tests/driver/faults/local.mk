check_PROGRAMS += tests/driver/faults/test_random_calls
tests_driver_faults_test_random_calls_CPPFLAGS = $(AM_CPPFLAGS) -Idriver/include
tests_driver_faults_test_random_calls_LDADD = $(runtime_test_libs)

TESTS += tests/driver/faults/test_random_calls tests/driver/faults/test_inject.py
EXTRA_DIST += tests/driver/faults/test_inject.py tests/driver/faults/careful.c \
	tests/driver/faults/steps.c
