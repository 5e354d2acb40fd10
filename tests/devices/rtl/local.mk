rtl_referee = tests/devices/rtl/referee.c tests/devices/rtl/referee.h $(vector_rig)
rtl_test_libs = $(devices_libs) $(CMOCKA_LIBS)

if WITH_VERILATOR
check_PROGRAMS += tests/devices/rtl/test_unit
TESTS += tests/devices/rtl/test_unit
endif
tests_devices_rtl_test_unit_SOURCES = tests/devices/rtl/test_unit.c $(rtl_referee)
tests_devices_rtl_test_unit_LDADD = $(rtl_test_libs)

EXTRA_PROGRAMS += tests/devices/rtl/exhaustive
tests_devices_rtl_exhaustive_SOURCES = tests/devices/rtl/exhaustive.c $(rtl_referee)
tests_devices_rtl_exhaustive_LDADD = $(rtl_test_libs)
.PHONY: check-exhaustive
check-exhaustive: tests/devices/rtl/exhaustive$(EXEEXT)
	$<
