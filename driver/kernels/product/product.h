/* Matrix products of any views, for generators to build on. */
#ifndef DRIVER_KERNELS_PRODUCT_PRODUCT_H
#define DRIVER_KERNELS_PRODUCT_PRODUCT_H

#include "driver/kernels/plan.h"
#include "isa/base/dtype.h"

/* What turns sums into the result: relu(alpha * sums + beta * bias). Any of them may be NULL. */
typedef struct product_ending {
    const plan_tensor *bias;         /* broadcasts to the result */
    const plan_tensor *alpha, *beta; /* one element each; with a beta of 0 the bias is ignored */
    bool relu;
} product_ending;

/*
 * c = a * b, with the ending unless that is NULL. The last two dimensions are the matrices', and
 * the others broadcast to those of c.
 */
aclsim_status plan_product(planner *p, plan_tensor c, plan_tensor a, plan_tensor b,
                           const product_ending *ending, aclsim_error *error);

/* Checks two factors' types, and gives the result's: that of the call's output, if it may be. */
aclsim_status product_result_type(const op_call *call, aclsim_dtype a, aclsim_dtype b,
                                  aclsim_dtype *result, aclsim_error *error);

/* The type that both factors are brought to, and the one that their sums have. */
aclsim_dtype product_factor_type(aclsim_dtype a, aclsim_dtype b);
aclsim_dtype product_sum_type(aclsim_dtype factor);

/* Whether the cube's way out of L0C can add this bias, and give this type, by itself. */
bool product_cube_takes_bias(const dev_chip *chip, aclsim_dtype factor, aclsim_dtype bias);
bool product_cube_gives(const dev_chip *chip, aclsim_dtype factor, aclsim_dtype result);

/* Adds up `parts` packed copies of `sums`, which lie one after another, and ends them into c. */
aclsim_status plan_product_ending(planner *p, const plan_tensor *c, const plan_tensor *sums,
                                  int64_t parts, const product_ending *ending, aclsim_error *error);

#endif
