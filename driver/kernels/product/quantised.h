/*
 * Products of 8-bit integers with zero points. The cube multiplies the int8 values as they are;
 * then sum((a - za) * (b - zb)) = sum(a * b) - zb * sum(a) - za * (sum(b) - k * zb).
 */
#ifndef DRIVER_KERNELS_PRODUCT_QUANTISED_H
#define DRIVER_KERNELS_PRODUCT_QUANTISED_H

#include "driver/kernels/plan.h"

typedef struct quantised {
    plan_tensor values, zero; /* int8: uint8 ones have been lowered by 128 */
    bool has_zero;
    plan_tensor sums; /* int32, along k; the caller makes them if the other factor has a zero */
} quantised;

/* `zero` may be NULL in both. */
aclsim_status quantised_check(const op_tensor *values, const op_tensor *zero, aclsim_error *error);
aclsim_status quantised_open(planner *p, quantised *factor, plan_tensor values,
                             const plan_tensor *zero, aclsim_error *error);

/* Applies the formula to `raw`. The zero points and sums broadcast to the result. */
aclsim_status quantised_correct(planner *p, const plan_tensor *result, const plan_tensor *raw,
                                const quantised factors[2], int64_t k, aclsim_error *error);

#endif
