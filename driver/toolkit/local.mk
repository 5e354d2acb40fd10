# The installed toolkit: one shared library and one program, under every name that clients use.
toolkitdir = $(exec_prefix)/lib/aclsim
toolkit_bindir = $(toolkitdir)/bin
toolkit_libdir = $(toolkitdir)/lib64
toolkit_isadir = $(toolkitdir)/include/aclsim

toolkit_bin_PROGRAMS = driver/cli/aclsim
driver_cli_aclsim_SOURCES = $(cli_sources)
driver_cli_aclsim_LDADD = $(driver_libs)

# Its soname is the vendor's, so that a program linked here needs no aclsim elsewhere.
toolkit_lib_PROGRAMS = driver/toolkit/libaclsim.so
driver_toolkit_libaclsim_so_SOURCES =
driver_toolkit_libaclsim_so_LDADD = $(driver_libs)
driver_toolkit_libaclsim_so_LDFLAGS = $(AM_LDFLAGS) -shared -Wl,-soname,libascendcl.so \
	-Wl,-z,nodelete -Wl,--version-script=$(srcdir)/driver/toolkit/exports.map \
	-Wl,--whole-archive,driver/libdriver.a,isa/libisa.a,--no-whole-archive
EXTRA_driver_toolkit_libaclsim_so_DEPENDENCIES = driver/toolkit/exports.map

toolkit_isa_HEADERS = $(isa_public_headers)
EXTRA_DIST += $(driver_public_headers) $(python_sources) driver/toolkit/exports.map \
	driver/toolkit/set_env.sh

library_names = ascendcl acl_rt acl_op_compiler acl_op_executor acl_mdl acl_cblas acl_dvpp \
	msprofiler profapi hccl hcomm nnopbase opapi
toolkit_root = $(DESTDIR)$(toolkitdir)

install-data-local:
	for file in $(driver_public_headers); do \
	    $(INSTALL_DATA) -D "$(srcdir)/$$file" "$(toolkit_root)/$${file#driver/}" || exit; done
	$(MKDIR_P) "$(toolkit_root)/include/aclnnop" && \
	    $(INSTALL_DATA) $(aclnn_headers)/*.h "$(toolkit_root)/include/aclnnop"
	for file in $(python_sources); do $(INSTALL_DATA) -D "$(srcdir)/$$file" \
	    "$(toolkit_root)/python/site-packages/$${file#driver/python/}" || exit; done
	$(MKDIR_P) "$(DESTDIR)$(bindir)" && cd "$(toolkit_root)" && $(MKDIR_P) bin lib64/stub opp
	sed 's|@toolkitdir[@]|$(toolkitdir)|' $(srcdir)/driver/toolkit/set_env.sh \
	    > "$(toolkit_root)/set_env.sh"
	cd "$(toolkit_root)" && ln -sf ../set_env.sh bin/setenv.bash && \
	for name in atc npu-smi; do ln -sf aclsim bin/$$name || exit; done && \
	for name in $(library_names); do ln -sf libaclsim.so lib64/lib$$name.so && \
	    ln -sf ../libaclsim.so lib64/stub/lib$$name.so || exit; done && \
	for part in runtime acllib compiler atc; do $(MKDIR_P) $$part && \
	    ln -sfn ../include $$part/include && ln -sfn ../lib64 $$part/lib64 || exit; done
	ln -sfr "$(toolkit_root)/bin/aclsim" "$(DESTDIR)$(bindir)/aclsim"

uninstall-local:
	rm -f "$(DESTDIR)$(bindir)/aclsim"
	cd "$(toolkit_root)" && rm -rf set_env.sh bin/atc bin/npu-smi bin/setenv.bash lib64/stub \
	    $(library_names:%=lib64/lib%.so) include/acl include/aclnn include/aclnnop \
	    include/hccl python opp runtime acllib compiler atc
	rm -f $(driver_public_headers:driver/%="$(toolkit_root)/%")

EXTRA_DIST += driver/toolkit/compatibility.py driver/toolkit/differences.txt
.PHONY: compatibility
compatibility:
	$(PYTHON) $(srcdir)/driver/toolkit/compatibility.py

# A private installation in the build folder, for the tests and the demo.
stagedir = $(abs_builddir)/stage
.PHONY: stage
stage: all
	$(AM_V_GEN)$(MAKE) $(AM_MAKEFLAGS) -s install DESTDIR= exec_prefix='$(stagedir)' \
	    bindir='$(stagedir)/bin' > /dev/null

clean-local:
	rm -rf stage
