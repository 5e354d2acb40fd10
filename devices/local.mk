noinst_LIBRARIES += devices/libdevices.a
devices_libdevices_a_SOURCES = devices/device.h \
	devices/profiles/derive.c devices/profiles/keys.c devices/profiles/keys.def \
	devices/profiles/load.c devices/profiles/profile.h \
	devices/soc/clock.h devices/soc/device.cpp \
	devices/soc/context.cpp devices/soc/context.h \
	devices/soc/copy.c devices/soc/copy.h \
	devices/soc/core.cpp devices/soc/core.h \
	devices/soc/dispatcher.cpp devices/soc/dispatcher.h \
	devices/soc/dma.cpp devices/soc/dma.h \
	devices/soc/l2.c devices/soc/l2.h \
	devices/soc/launch.cpp devices/soc/launch.h \
	devices/soc/links.cpp devices/soc/links.h \
	devices/soc/lru.c devices/soc/lru.h \
	devices/soc/memory.cpp devices/soc/memory.h \
	devices/soc/scheduler.cpp devices/soc/scheduler.h

builtin_profiles = \
	$(srcdir)/devices/profiles/Ascend310.profile \
	$(srcdir)/devices/profiles/Ascend310P3.profile \
	$(srcdir)/devices/profiles/Ascend910A.profile \
	$(srcdir)/devices/profiles/Ascend910B.profile \
	$(srcdir)/devices/profiles/Ascend910B1.profile \
	$(srcdir)/devices/profiles/Ascend910B2.profile \
	$(srcdir)/devices/profiles/Ascend910B3.profile \
	$(srcdir)/devices/profiles/Ascend910B4.profile

nodist_devices_libdevices_a_SOURCES = devices/profiles/builtins.c
CLEANFILES += devices/profiles/builtins.c
EXTRA_DIST += devices/profiles/embed.awk $(builtin_profiles)

devices/profiles/builtins.c: $(srcdir)/devices/profiles/embed.awk $(builtin_profiles)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(AWK) -f $(srcdir)/devices/profiles/embed.awk $(builtin_profiles) >$@.tmp && mv $@.tmp $@

include devices/rtl/local.mk
