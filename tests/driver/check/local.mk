check_PROGRAMS += tests/driver/check/test_kernels
tests_driver_check_test_kernels_LDADD = tests/sim/libfixture.a $(driver_libs) $(CMOCKA_LIBS)

checker_scripts = tests/driver/check/test_mistakes.py tests/driver/check/test_rules.py
TESTS += tests/driver/check/test_kernels $(checker_scripts)
EXTRA_DIST += $(checker_scripts) tests/checker.py tests/driver/check/host.c \
	tests/driver/check/libraries.py tests/driver/check/scenes.py
