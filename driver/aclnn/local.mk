driver_public_headers += driver/include/aclnn/acl_meta.h driver/include/aclnn/aclnn_base.h \
	driver/include/aclnn/opdev/op_errno.h
driver_libdriver_a_SOURCES += driver/aclnn/attention.c driver/aclnn/executor.c \
	driver/aclnn/executor.h driver/aclnn/objects.c driver/aclnn/objects.h driver/aclnn/request.c \
	driver/aclnn/request.h driver/aclnn/rules.h driver/aclnn/shapes.c driver/aclnn/tensor.c \
	driver/aclnn/types.c driver/aclnn/weights.c

# The entry points and the operators' headers come from one table.
aclnn_headers = driver/include/aclnnop
aclnn_table = $(srcdir)/driver/aclnn/generate.awk $(srcdir)/driver/aclnn/operators.txt
nodist_driver_libdriver_a_SOURCES += driver/aclnn/entries.c
BUILT_SOURCES += driver/aclnn/entries.c
CLEANFILES += driver/aclnn/entries.c $(aclnn_headers)/*.h
EXTRA_DIST += driver/aclnn/generate.awk driver/aclnn/operators.txt

driver/aclnn/entries.c: $(aclnn_table)
	$(AM_V_GEN)$(MKDIR_P) driver/aclnn $(aclnn_headers) && \
	$(AWK) -v headers=$(aclnn_headers) -f $(aclnn_table) >$@.tmp && mv $@.tmp $@
