# Packages come first.
rtl_design = \
	devices/rtl/vu_pkg.sv devices/rtl/vector_unit.sv devices/rtl/vu_arbiter.sv \
	devices/rtl/vu_bypass.sv devices/rtl/vu_collector.sv devices/rtl/vu_decoder.sv \
	devices/rtl/vu_fetch.sv devices/rtl/vu_float.sv devices/rtl/vu_forward.sv \
	devices/rtl/vu_group.sv \
	devices/rtl/vu_integer.sv devices/rtl/vu_lanes.sv devices/rtl/vu_sequencer.sv \
	devices/rtl/vu_scalar.sv devices/rtl/vu_stream.sv
rtl_sources = devices/rtl/vu_isa.sv $(rtl_design:%=$(srcdir)/%)
EXTRA_DIST += $(rtl_design) devices/rtl/runtime.cc devices/rtl/systemc.h devices/rtl/verilate

devices_libdevices_a_SOURCES += devices/rtl/unit.h
if WITH_VERILATOR
devices_libdevices_a_SOURCES += devices/rtl/compare.c devices/rtl/compare.h devices/rtl/pins.cpp \
	devices/rtl/pins.h devices/rtl/unit.c
devices_libdevices_a_LIBADD = devices/rtl/model.o devices/rtl/runtime.o
noinst_PROGRAMS += devices/rtl/constants
else
devices_libdevices_a_SOURCES += devices/rtl/absent.c
endif
EXTRA_devices_libdevices_a_DEPENDENCIES = config.status
devices_rtl_constants_LDADD = $(isa_libs)

# The package keeps its date unless it changes, so other work in isa/ Verilates nothing.
devices/rtl/vu_isa.sv: devices/rtl/vu_isa.stamp ; @:
devices/rtl/vu_isa.stamp: devices/rtl/constants$(EXEEXT)
	$(AM_V_GEN)$< > $@.tmp && \
	{ cmp -s $@.tmp $(@:.stamp=.sv) || cp $@.tmp $(@:.stamp=.sv); } && mv $@.tmp $@

verilate = VERILATOR='$(VERILATOR)' $(SHELL) $(srcdir)/devices/rtl/verilate
devices/rtl/verilated/all.cpp: $(srcdir)/devices/rtl/verilate $(rtl_sources)
	$(AM_V_GEN)$(verilate) $(@D) $(rtl_sources)

# Verilator's code takes neither our warnings nor the sanitizers, so every build can share it.
verilator_cppflags = -isystem $(verilator_root)/include -isystem $(verilator_root)/include/vltstd
rtl_cppflags = $(verilator_cppflags) -isystem devices/rtl/verilated
verilated_compile = $(CXX) -std=c++17 -pthread -fPIC -fvisibility=hidden -w $(verilator_cppflags) -c
devices/rtl/model.o: devices/rtl/verilated/all.cpp
	$(AM_V_CXX)$(verilated_compile) -O2 $< -o $@
devices/rtl/runtime.o: devices/rtl/runtime.cc
	$(AM_V_CXX)$(MKDIR_P) $(@D) && $(verilated_compile) -O0 $< -o $@
devices/rtl/pins.$(OBJEXT): devices/rtl/verilated/all.cpp
devices/rtl/pins.$(OBJEXT): private AM_CPPFLAGS += $(rtl_cppflags)
CLEANFILES += devices/rtl/vu_isa.sv devices/rtl/vu_isa.stamp devices/rtl/verilated/*

.PHONY: lint-rtl synthesise-rtl
lint-rtl: $(rtl_sources)
	$(VERILATOR) --lint-only -Wall --top-module vector_unit $(rtl_sources)

# Down to gates, apart from the banks, which stay memories. A latch, a loop or a warning fails it.
synthesise-rtl: $(rtl_sources)
	yosys -q -e . -l devices/rtl/synthesis.log -p 'read_verilog -sv $(rtl_sources)' \
	    -p 'hierarchy -check -top vector_unit; synth -run :fine' \
	    -p 'techmap; opt -fast; abc -fast; opt_clean; check -assert' \
	    -p 'select -assert-none t:*LATCH* t:*latch*; stat'
CLEANFILES += devices/rtl/synthesis.log
