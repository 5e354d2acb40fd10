check_PROGRAMS += tests/driver/kernels/test_templates
tests_driver_kernels_test_templates_SOURCES = tests/driver/kernels/test_templates.c
tests_driver_kernels_test_templates_LDADD = tests/sim/libfixture.a $(driver_libs) $(CMOCKA_LIBS)

vector_operator_tests = tests/driver/kernels/test_elementwise.py \
	tests/driver/kernels/test_reductions.py
TESTS += tests/driver/kernels/test_templates $(vector_operator_tests)
EXTRA_DIST += $(vector_operator_tests)
