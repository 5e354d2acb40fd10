# One make for the whole tree. Each folder's local.mk adds to the variables declared here.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/isa/include -I$(srcdir)/driver/include \
	$(SQLITE_CFLAGS) $(JANSSON_CFLAGS) $(PROTOBUF_C_CFLAGS) $(SYSTEMC_CFLAGS) $(CMOCKA_CFLAGS) $(MPFR_CFLAGS) \
	$(MPI_CFLAGS)

# Contraction would make values depend on the host's CPU.
common_flags = -Wall -Wextra -Wshadow $(WERROR) $(SANITIZE_FLAGS) -pthread -ffp-contract=off \
	-fPIC -fno-math-errno -fno-semantic-interposition
AM_CFLAGS = -std=c11 $(common_flags) -Wmissing-prototypes -Wvla
AM_CXXFLAGS = -std=c++17 $(common_flags)
AM_LDFLAGS = $(SANITIZE_FLAGS) -pthread -Wl,-u,sc_main

noinst_LIBRARIES =
noinst_PROGRAMS =
check_LIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS)
EXTRA_DIST = LICENSE README.md bootstrap docs pyproject.toml setup.py \
	driver/python/aclsim_toolkit/__init__.py
.PHONY:

# A program links its layer's list, which holds the layers below it too.
isa_libs = isa/libisa.a -lm
traces_libs = traces/libtraces.a $(isa_libs) $(SQLITE_LIBS) $(JANSSON_LIBS)
sim_libs = sim/libsim.a $(traces_libs)
devices_libs = devices/libdevices.a $(sim_libs) $(SYSTEMC_LIBS) -lstdc++
driver_libs = driver/libdriver.a $(devices_libs) $(PROTOBUF_C_LIBS) -ldl

include isa/local.mk
include traces/local.mk
include sim/local.mk
include devices/local.mk
include driver/local.mk
include examples/local.mk
include tests/local.mk

# For building a single program, which make would not make wait for them.
.PHONY: built-sources
built-sources: $(BUILT_SOURCES)

# For the linters.
.PHONY: print-cppflags
print-cppflags:
	@echo $(DEFS) -I. -Idriver/include $(AM_CPPFLAGS) $(OPENBLAS_CFLAGS) $(rtl_cppflags)
