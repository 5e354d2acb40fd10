/* Interpolation. A sample at a real position is a weighted sum of taps: pixels near it. */
#ifndef DRIVER_KERNELS_POOL_TAPS_H
#define DRIVER_KERNELS_POOL_TAPS_H

#include "driver/kernels/expr.h"

typedef enum filter { FILTER_NEAREST, FILTER_LINEAR, FILTER_CUBIC } filter;

#define CUBIC_COEFFICIENT (-0.75F)

/* The distance at which a weight falls to 0, in pixels. */
static inline int filter_radius(filter f)
{
    return f == FILTER_CUBIC ? 2 : 1;
}

static inline ex ex_floor(ex x)
{
    return ex_convert(ex_type(x), x, ACLSIM_ROUND_FLOOR);
}

static inline ex ex_position(expr *e, int axis)
{
    return ex_cast(ACLSIM_F32, ex_index(e, axis));
}

static inline ex ex_within(ex x, double low, double high)
{
    return ex_and(ex_is(x, GE, low), ex_is(x, LE, high));
}

/* For a linear filter, or Keys's cubic one with the coefficient `a`. */
static inline ex tap_weight(filter f, double a, ex distance)
{
    ex d = ex_abs(distance);
    if (f == FILTER_LINEAR)
        return ex_max(ex_sub(1, d), 0);
    ex near = ex_fma(ex_mul(ex_fma(d, a + 2, -(a + 3)), d), d, 1);
    ex far = ex_mul(ex_fma(ex_fma(ex_sub(d, 5), d, 8), d, -4), a);
    return ex_select(ex_is(d, LE, 1), near, ex_select(ex_is(d, LT, 2), far, 0));
}

/* The pixel nearest to a whole position. Clamping as an integer takes care of NaN too. */
static inline ex tap_index(ex position, int64_t length)
{
    ex index = ex_cast(ACLSIM_I32, ex_clamp(position, 0, (double)length));
    return ex_clamp(index, 0, (double)length - 1);
}

#endif
