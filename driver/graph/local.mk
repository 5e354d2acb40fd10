driver_libdriver_a_SOURCES += driver/graph/om/chip_rule.c driver/graph/om/chip_rule.h \
	driver/graph/om/container.c driver/graph/om/container.h driver/graph/om/match.c \
	driver/graph/om/match.h driver/graph/om/operator.c driver/graph/om/operator.h \
	driver/graph/om/operator_json.c driver/graph/om/operator_json.h driver/graph/om/signature.c \
	driver/graph/om/signature.h

driver_public_headers += driver/include/aclsim/graph.h
driver_libdriver_a_SOURCES += driver/graph/build.c driver/graph/compile.c driver/graph/evaluate.c \
	driver/graph/evaluate.h driver/graph/ir.c driver/graph/ir.h driver/graph/model.h \
	driver/graph/open.c driver/graph/options.c driver/graph/places.h driver/graph/program.c \
	driver/graph/program.h driver/graph/runner.c driver/graph/save.c driver/graph/store.c \
	driver/graph/stored.h

driver_libdriver_a_SOURCES += driver/graph/passes/fold_constants.c \
	driver/graph/passes/fuse_activation.c driver/graph/passes/fuse_batch_norm.c \
	driver/graph/passes/fuse_bias.c driver/graph/passes/fuse_elementwise.c \
	driver/graph/passes/fuse_patterns.c driver/graph/passes/layout.c driver/graph/passes/pass.c \
	driver/graph/passes/pass.h driver/graph/passes/passes.def driver/graph/passes/precision.c \
	driver/graph/passes/reuse_memory.c
