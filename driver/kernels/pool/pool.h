/* Pooling, in one form: channels last, whatever order the strides put them in. */
#ifndef DRIVER_KERNELS_POOL_POOL_H
#define DRIVER_KERNELS_POOL_POOL_H

#include "driver/kernels/expr.h"

#define POOL_MAX_AXES 3

typedef enum pool_kind { POOL_MAX, POOL_AVERAGE, POOL_NORM } pool_kind;

typedef struct pool_axis {
    int64_t length, results; /* of the image, and of the pooled image */
    int64_t size, stride, dilation;
    int64_t before, after; /* padding; the last window may reach further */
} pool_axis;

/* Its tensors are [N, axes..., C]. */
typedef struct pooling {
    pool_kind kind;
    int axis_count;
    pool_axis axes[POOL_MAX_AXES];
    bool counts_padding; /* in an average */
    double power;        /* of a norm */

    /* What a step along each axis of the image adds to an index of a maximum. */
    int64_t index_steps[POOL_MAX_AXES + 2];
} pooling;

/* The positions that `count` neighbouring windows cover. */
static inline int64_t pool_reach(const pool_axis *axis, int64_t count)
{
    return (count - 1) * axis->stride + (axis->size - 1) * axis->dilation + 1;
}

/* `argmax` may be NULL. */
aclsim_status plan_pool(planner *p, const pooling *pool, const plan_tensor *x, const plan_tensor *y,
                        const plan_tensor *argmax, aclsim_error *error);

/* For two axes without dilation. An average needs no x. */
aclsim_status plan_pool_gradient(planner *p, const pooling *pool, const plan_tensor *x,
                                 const plan_tensor *dy, const plan_tensor *dx, aclsim_error *error);

/* What an average divides by, in an expression whose axes from 1 on are those of the results. */
ex pool_divisor(expr *e, const pooling *pool, aclsim_dtype type);

/*
 * One kernel for the common cases: maxima and averages of 16- and 32-bit floats over one or two
 * axes, with contiguous channels. It leaves *done false, and adds no step, for any other.
 *
 * Unless `winners` is NULL, it becomes a temporary that says which tap of each window, counted in
 * row order, holds the first maximum or NaN. If all are -Inf, that may be one of the padding.
 */
aclsim_status pool_by_rows(planner *p, const pooling *pool, const plan_tensor *x,
                           const plan_tensor *y, plan_tensor *winners, bool *done,
                           aclsim_error *error);

#endif
