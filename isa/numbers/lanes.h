/*
 * The reference semantics of the vector instructions: what each does to one lane, on raw element
 * bits. The host's floating-point state must be its default.
 */
#ifndef ISA_NUMBERS_LANES_H
#define ISA_NUMBERS_LANES_H

#include "isa/numbers/formats.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Any instruction of the vunary, vscalar and vbinary formats. `a` is src or src0, `b` is src1 or
 * the scalar as an element, and `old` is what dst held. bf16 works wherever fp16 does.
 */
uint32_t num_lane(aclsim_opcode opcode, aclsim_dtype type, uint32_t a, uint32_t b, uint32_t old,
                  num_env *env);

bool num_compare(aclsim_cond cond, aclsim_dtype type, uint32_t a, uint32_t b);

/* Element `index` of `viota`; floats are added in fp32. */
uint32_t num_iota(aclsim_dtype type, uint32_t first, int32_t index, num_env *env);

/*
 * A reduction (`opcode` is vadd, vmax or vmin) over a power of two of lanes, which it overwrites.
 * Neighbours are combined, then neighbouring results, and so on, each step rounded to the type.
 * A lane that is switched off must hold num_neutral.
 */
uint32_t num_reduce(aclsim_opcode opcode, aclsim_dtype type, uint32_t *lanes, int count,
                    num_env *env);
uint32_t num_neutral(aclsim_opcode opcode, aclsim_dtype type, const num_env *env);

#ifdef __cplusplus
}
#endif

#endif
