/*
 * Calls whose tensors do not suit their operator as they are. Any call given to op_plan_get may
 * have these attributes, each with a value for every input:
 *
 *     as_types   the type that the input is converted to first. Results are converted to their
 *                outputs' types, and any output may be absent
 *     staged     with `as_types`: 1 if the input is copied first, because an output overlaps it
 *
 * An elementwise operator converts within its one kernel.
 */
#ifndef DRIVER_KERNELS_ADAPT_H
#define DRIVER_KERNELS_ADAPT_H

#include "driver/kernels/plan.h"

#define OP_AS_TYPES "as_types"
#define OP_STAGED "staged"

/* Whether an output may be the very view that an input is, with no staging. */
bool op_works_in_place(const char *type);

/* As plan_op, for any call. `places` holds its inputs and then its outputs, and is used up. */
aclsim_status plan_adapted(planner *p, const op_call *call, plan_tensor *places,
                           aclsim_error *error);

#endif
