driver_libdriver_a_SOURCES += \
	driver/check/finding.c driver/check/finding.h driver/check/kinds.def \
	driver/check/python.c driver/check/python.h \
	driver/check/site.c driver/check/site.h \
	driver/check/suppress.c driver/check/suppress.h \
	driver/check/symbols.c driver/check/symbols.h
