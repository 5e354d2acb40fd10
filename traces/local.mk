noinst_LIBRARIES += traces/libtraces.a
traces_libtraces_a_SOURCES = traces/rows.h traces/assets.h \
	traces/batch.c traces/batch.h traces/excerpt.c traces/excerpt.h traces/files.c traces/files.h \
	traces/journal.c traces/journal.h traces/writer.c traces/writer.h
traces_libtraces_a_SOURCES += traces/intern.c traces/intern.h traces/quote.c traces/quote.h \
	traces/run.c traces/run.h traces/timeline.c traces/timeline.h \
	traces/report/advice.c traces/report/advice.h \
	traces/report/breakdown.c traces/report/breakdown.h traces/report/diff.c \
	traces/report/report.h traces/report/summary.c traces/report/table.c traces/report/table.h \
	traces/report/tally.c traces/report/tally.h traces/report/text.c \
	traces/report/units.c traces/report/units.h traces/page/page.c \
	traces/export/export.h traces/export/msprof.c traces/export/perfetto.c
nodist_traces_libtraces_a_SOURCES = traces/assets.c

# Each of these becomes a string that traces/assets.h declares.
trace_assets = traces/schema.sql traces/page/page.html traces/page/page.css \
	traces/page/widgets.js traces/page/lanes.js traces/page/timeline.js traces/page/charts.js \
	traces/page/main.js
EXTRA_DIST += $(trace_assets)
CLEANFILES += traces/assets.c

traces/assets.c: $(trace_assets) traces/local.mk
	$(AM_V_GEN)$(MKDIR_P) traces && { echo '#include "traces/assets.h"'; \
	for file in $(trace_assets); do \
		echo "const char trace_asset_$$(basename $$file | tr . _)[] ="; \
		od -An -v -to1 $(srcdir)/$$file | sed 's/ /\\/g; s/.*/"&"/'; echo ';'; \
	done; } >$@.part && mv $@.part $@
