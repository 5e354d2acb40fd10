/*
 * Builds kernels from C.
 *
 *     aclsim_builder *b = aclsim_builder_new("copy", ACLSIM_ENGINE_VECTOR);
 *     aclsim_value x = aclsim_arg(b, 0), y = aclsim_arg(b, 1);
 *     aclsim_value at = aclsim_for(b, 0, 8192, 1024);
 *     ACLSIM_EMIT(b, load, .dst = 0, .src = aclsim_add(b, x, at), .bytes = 1024);
 *     ...
 *     aclsim_end(b);
 *     aclsim_kernel *kernel = aclsim_builder_finish(b, &error);
 *
 * The first mistake is remembered, later calls do nothing, and aclsim_builder_finish reports it.
 * That includes running out of memory: every function accepts a NULL builder.
 */
#ifndef ACLSIM_BUILDER_H
#define ACLSIM_BUILDER_H

#include <stdbool.h>
#include <stddef.h>

#include "isa.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct aclsim_builder aclsim_builder;
typedef struct aclsim_kernel aclsim_kernel;

/*
 * An operand: a constant of magnitude below 2^43, or a register plus such a constant. C's own
 * `value + constant` and `value - constant` therefore work on both. For any other arithmetic on a
 * register, call the functions below.
 */
typedef int64_t aclsim_value;

aclsim_builder *aclsim_builder_new(const char *name, aclsim_engine engine);

/* Appends `end`, checks the program and frees the builder. NULL on failure. */
aclsim_kernel *aclsim_builder_finish(aclsim_builder *b, aclsim_error *error);

/* In a mixed kernel: ends the cube core's program and starts that of the vector cores. */
void aclsim_begin_vector_part(aclsim_builder *b);

/* Writes kernels as one binary, for aclrtBinaryLoadFromFile or a custom operator. */
aclsim_status aclsim_kernels_save(const char *path, aclsim_kernel *const *kernels, size_t count,
                                  aclsim_error *error);
void aclsim_kernel_release(aclsim_kernel *kernel);

/* ---- Instructions ---- */

/* Operands go by name; those left out take their defaults. */
#define ACLSIM_EMIT(b, mnemonic, ...)                                                              \
    ACLSIM_EMIT_TYPED(b, aclsim_##mnemonic##_operands, ACLSIM_OP_##mnemonic, __VA_ARGS__)

/* The same for an opcode that is chosen at run time among those of one format. */
#define ACLSIM_EMIT_AS(b, format, opcode, ...)                                                     \
    ACLSIM_EMIT_TYPED(b, aclsim_##format##_format, opcode, __VA_ARGS__)

/* Operands in table order, ACLSIM_REQUIRED for one left out. This form also serves C++. */
void aclsim_emit(aclsim_builder *b, aclsim_opcode opcode, const aclsim_value *operands,
                 size_t count);

void aclsim_set_flag(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id);
void aclsim_wait_flag(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id);
void aclsim_barrier(aclsim_builder *b, aclsim_pipe pipe);

/* ---- Scalar values. Constants fold; other results take a register until the scope ends. ---- */

bool aclsim_is_constant(aclsim_value value);
aclsim_value aclsim_float(float value); /* for a FLOAT operand, or an ELEMENT of a float type */
aclsim_value aclsim_wide(aclsim_builder *b, uint64_t bits);
aclsim_value aclsim_arg(aclsim_builder *b, aclsim_value index);
aclsim_value aclsim_block_id(aclsim_builder *b);
aclsim_value aclsim_block_count(aclsim_builder *b);
aclsim_value aclsim_sub_id(aclsim_builder *b);

/* Any instruction of the binary or fbinary format. The result never shares x's or y's register. */
aclsim_value aclsim_compute(aclsim_builder *b, aclsim_opcode opcode, aclsim_value x,
                            aclsim_value y);

/* These may return x or y with another offset: such a result follows a later aclsim_assign. */
aclsim_value aclsim_add(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_sub(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_mul(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_div(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_rem(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_min(aclsim_builder *b, aclsim_value x, aclsim_value y);
aclsim_value aclsim_max(aclsim_builder *b, aclsim_value x, aclsim_value y);

/* A free register, for an `rd` operand; and one that starts with a value. */
aclsim_value aclsim_register(aclsim_builder *b);
aclsim_value aclsim_variable(aclsim_builder *b, aclsim_value initial);
void aclsim_assign(aclsim_builder *b, aclsim_value variable, aclsim_value value);

/* ---- Control flow. Each opens a scope that aclsim_end closes, freeing its registers. ---- */

/* for (i = first; i < limit; i += step), with step > 0. Returns i. */
aclsim_value aclsim_for(aclsim_builder *b, aclsim_value first, aclsim_value limit,
                        aclsim_value step);
void aclsim_if(aclsim_builder *b, aclsim_value x, aclsim_cond cond, aclsim_value y);
void aclsim_else(aclsim_builder *b);
void aclsim_begin(aclsim_builder *b);
void aclsim_end(aclsim_builder *b);

/* Every slot starts as ACLSIM_REQUIRED, and the named operands then override theirs. */
/* clang-format off */
#define ACLSIM_UNSET_4 ACLSIM_REQUIRED, ACLSIM_REQUIRED, ACLSIM_REQUIRED, ACLSIM_REQUIRED
#define ACLSIM_EMIT_TYPED(b, operands_type, opcode, ...) \
    do { \
        _Pragma("GCC diagnostic push") \
        _Pragma("GCC diagnostic ignored \"-Woverride-init\"") \
        _Pragma("GCC diagnostic ignored \"-Wmissing-braces\"") \
        const operands_type aclsim_named = {ACLSIM_UNSET_4, ACLSIM_UNSET_4, ACLSIM_UNSET_4, \
                                            ACLSIM_UNSET_4, ACLSIM_UNSET_4, ACLSIM_UNSET_4, \
                                            __VA_ARGS__}; \
        _Pragma("GCC diagnostic pop") \
        aclsim_emit(b, opcode, (const aclsim_value *)&aclsim_named, ACLSIM_MAX_OPERANDS); \
    } while (0)
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
