driver_libdriver_a_SOURCES += driver/graph/om/chip_rule.c driver/graph/om/chip_rule.h \
	driver/graph/om/container.c driver/graph/om/container.h driver/graph/om/match.c \
	driver/graph/om/match.h driver/graph/om/operator.c driver/graph/om/operator.h \
	driver/graph/om/operator_json.c driver/graph/om/operator_json.h driver/graph/om/signature.c \
	driver/graph/om/signature.h
