noinst_LIBRARIES += traces/libtraces.a
traces_libtraces_a_SOURCES = traces/rows.h traces/writer.h
