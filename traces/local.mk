noinst_LIBRARIES += traces/libtraces.a
traces_libtraces_a_SOURCES = traces/rows.h traces/assets.h \
	traces/batch.c traces/batch.h traces/files.c traces/files.h \
	traces/journal.c traces/journal.h traces/writer.c traces/writer.h
nodist_traces_libtraces_a_SOURCES = traces/assets.c

# Each of these becomes a string that traces/assets.h declares.
trace_assets = traces/schema.sql
EXTRA_DIST += $(trace_assets)
CLEANFILES += traces/assets.c

traces/assets.c: $(trace_assets) traces/local.mk
	$(AM_V_GEN)$(MKDIR_P) traces && { echo '#include "traces/assets.h"'; \
	for file in $(trace_assets); do \
		echo "const char trace_asset_$$(basename $$file | tr . _)[] ="; \
		od -An -v -to1 $(srcdir)/$$file | sed 's/ /\\/g; s/.*/"&"/'; echo ';'; \
	done; } >$@.part && mv $@.part $@
