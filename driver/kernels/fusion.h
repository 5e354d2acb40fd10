/*
 * Chains of elementwise operators as one kernel: the operator FusedElementwise.
 *
 * Its values are numbered: first its inputs, then each step's result. Its one output is the last
 * step's. Its attributes are `steps`, how many there are, and for step N:
 *
 *     N.type       the operator
 *     N.operands   the values that it takes; -1 for an absent one
 *     N.result     the type of its result
 *     N:NAME       its own attribute NAME
 *
 * Between the steps, float16 and bfloat16 values stay in float32 unless a Cast rounds them.
 */
#ifndef DRIVER_KERNELS_FUSION_H
#define DRIVER_KERNELS_FUSION_H

#include "driver/kernels/op.h"

#define FUSION_TYPE "FusedElementwise"
#define FUSION_MAX_INPUTS 12
#define FUSION_MAX_STEPS 24
#define FUSION_MAX_ATTRS 128

/* Whether the call, whose outputs may be NULL, can be a step. One for the AI CPU cannot. */
bool fusion_accepts(const op_call *call);

typedef struct fusion_step {
    const char *type;
    const op_attr *attrs;
    size_t attr_count;
    const int64_t *operands;
    size_t operand_count;
    aclsim_dtype result;
} fusion_step;

/* `attrs` point into this struct, and to what the steps point to. */
typedef struct fusion_attrs {
    op_attr attrs[FUSION_MAX_ATTRS];
    size_t count;
    char names[FUSION_MAX_ATTRS][40];
    int64_t numbers[FUSION_MAX_STEPS + 1];
} fusion_attrs;

/* Makes the attributes. False if the chain is wrong for these inputs, or too long for one kernel.
 */
bool fusion_describe(const op_tensor *inputs, size_t input_count, const fusion_step *steps,
                     size_t step_count, fusion_attrs *result);

#endif
