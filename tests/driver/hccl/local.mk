check_PROGRAMS += tests/driver/hccl/test_ranks
tests_driver_hccl_test_ranks_SOURCES = tests/driver/hccl/test_ranks.c \
	tests/driver/runtime/fixture.c tests/driver/runtime/fixture.h
tests_driver_hccl_test_ranks_LDADD = $(driver_libs) $(CMOCKA_LIBS)

hccl_scripts = tests/driver/hccl/test_jobs.py tests/driver/hccl/test_values.py
TESTS += tests/driver/hccl/test_ranks $(hccl_scripts)
EXTRA_DIST += $(hccl_scripts) tests/driver/hccl/rank.py
