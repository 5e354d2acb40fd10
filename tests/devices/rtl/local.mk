rtl_referee = tests/devices/rtl/referee.c tests/devices/rtl/referee.h $(vector_rig)
rtl_test_libs = $(devices_libs) $(CMOCKA_LIBS)
rtl_scripts = tests/devices/rtl/test_planted_faults.py tests/devices/rtl/test_programs.py
EXTRA_DIST += $(rtl_scripts) tests/devices/rtl/plant-fault

check_PROGRAMS += tests/devices/rtl/test_absent
TESTS += tests/devices/rtl/test_absent
if WITH_VERILATOR
check_PROGRAMS += tests/devices/rtl/test_systemc tests/devices/rtl/test_unit \
	tests/devices/rtl/faulty_arbitration tests/devices/rtl/faulty_rounding
TESTS += tests/devices/rtl/test_systemc tests/devices/rtl/test_unit $(rtl_scripts)
endif

tests_devices_rtl_test_absent_SOURCES = tests/devices/rtl/test_absent.c devices/rtl/absent.c
tests_devices_rtl_test_absent_LDADD = $(isa_libs) $(CMOCKA_LIBS)
tests_devices_rtl_test_unit_SOURCES = tests/devices/rtl/test_unit.c $(rtl_referee)
tests_devices_rtl_test_unit_LDADD = $(rtl_test_libs)

tests_devices_rtl_test_systemc_SOURCES = tests/devices/rtl/test_systemc.cpp
tests_devices_rtl_test_systemc_LDADD = $(rtl_test_libs)
tests/devices/rtl/test_systemc.$(OBJEXT): devices/rtl/verilated/all.cpp
tests/devices/rtl/test_systemc.$(OBJEXT): private AM_CPPFLAGS += $(rtl_cppflags)

# The same tests, with a faulty design in place of the library's.
tests_devices_rtl_faulty_arbitration_SOURCES = $(tests_devices_rtl_test_unit_SOURCES)
tests_devices_rtl_faulty_arbitration_LDADD = tests/devices/rtl/arbitration/model.o $(rtl_test_libs)
tests_devices_rtl_faulty_rounding_SOURCES = $(tests_devices_rtl_test_unit_SOURCES)
tests_devices_rtl_faulty_rounding_LDADD = tests/devices/rtl/rounding/model.o $(rtl_test_libs)
tests/devices/rtl/%/model.o: $(srcdir)/tests/devices/rtl/plant-fault devices/rtl/verilated/all.cpp
	$(AM_V_GEN)sources=$$($(SHELL) $< $* $(@D) $(rtl_sources)) && \
	$(verilate) $(@D)/verilated $$sources && $(verilated_compile) -O0 $(@D)/verilated/all.cpp -o $@
CLEANFILES += tests/devices/rtl/*/model.o tests/devices/rtl/*/*.sv tests/devices/rtl/*/verilated/*

EXTRA_PROGRAMS += tests/devices/rtl/exhaustive
tests_devices_rtl_exhaustive_SOURCES = tests/devices/rtl/exhaustive.c $(rtl_referee)
tests_devices_rtl_exhaustive_LDADD = $(rtl_test_libs)
.PHONY: check-exhaustive
check-exhaustive: tests/devices/rtl/exhaustive$(EXEEXT)
	$<
