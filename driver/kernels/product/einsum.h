/* Einsum, as a chain of batched products. */
#ifndef DRIVER_KERNELS_PRODUCT_EINSUM_H
#define DRIVER_KERNELS_PRODUCT_EINSUM_H

#include "driver/kernels/plan.h"

#define EINSUM_MAX_INPUTS 16

aclsim_status einsum_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error);
aclsim_status einsum_plan(planner *p, const plan_call *call, aclsim_error *error);

#endif
