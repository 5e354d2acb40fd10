device_tests = tests/devices/test_memory tests/devices/test_pipes tests/devices/test_profiles \
	tests/devices/test_scheduler
check_PROGRAMS += $(device_tests)
TESTS += $(device_tests)
EXTRA_DIST += tests/devices/data/plain.profile tests/devices/data/v1.profile

check_LIBRARIES += tests/devices/librig.a
tests_devices_librig_a_SOURCES = tests/devices/rig.c tests/devices/rig.h
device_test_libs = tests/devices/librig.a $(devices_libs) $(CMOCKA_LIBS)
tests_devices_test_memory_LDADD = $(device_test_libs)
tests_devices_test_pipes_LDADD = $(device_test_libs)
tests_devices_test_profiles_LDADD = $(device_test_libs)
tests_devices_test_scheduler_LDADD = $(device_test_libs)
