noinst_LIBRARIES += isa/libisa.a
isa_libisa_a_SOURCES = \
	isa/audit.h isa/base/bitmap.h isa/base/strided.c isa/base/strided.h \
	isa/base/buffer.c isa/base/buffer.h \
	isa/base/dtype.c isa/base/dtype.h \
	isa/base/error.c isa/base/error.h \
	isa/base/file.c isa/base/file.h \
	isa/base/npy.c isa/base/npy.h \
	isa/base/shape.c isa/base/shape.h \
	isa/asm/assemble.c isa/asm/assemble.h \
	isa/asm/disassemble.c isa/asm/disassemble.h \
	isa/asm/manual.c isa/asm/manual.h \
	isa/asm/parser.c isa/asm/parser.h \
	isa/builder.c isa/integer.h \
	isa/kernel.c isa/kernel.h \
	isa/module.c isa/module.h \
	isa/table.c isa/table.h

isa_public_headers = \
	isa/include/aclsim/builder.h \
	isa/include/aclsim/instructions.def \
	isa/include/aclsim/isa.h \
	isa/include/aclsim/types.h

include isa/numbers/local.mk
