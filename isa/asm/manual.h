/* The instruction reference, docs/instructions.md, made from the table. */
#ifndef ISA_ASM_MANUAL_H
#define ISA_ASM_MANUAL_H

#include "isa/base/buffer.h"

void isa_write_manual(byte_buffer *out);

#endif
