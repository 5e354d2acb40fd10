/* Kernels to assembly text that assembles to the same instructions. */
#ifndef ISA_ASM_DISASSEMBLE_H
#define ISA_ASM_DISASSEMBLE_H

#include "isa/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Appends one instruction, with no line end. A branch target reads "L<pc>". */
void isa_disassemble_instruction(const aclsim_kernel *kernel, uint32_t pc, byte_buffer *out);

/* Appends the whole kernel, with its directives and labels. */
void isa_disassemble(const aclsim_kernel *kernel, byte_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
