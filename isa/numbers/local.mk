isa_libisa_a_SOURCES += \
	isa/numbers/elementary.c isa/numbers/elementary.h \
	isa/numbers/formats.c isa/numbers/formats.h \
	isa/numbers/lanes.c isa/numbers/lanes.h
