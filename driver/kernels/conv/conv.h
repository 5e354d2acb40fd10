/* Convolutions, in one form: channels last, whatever order the strides put them in. */
#ifndef DRIVER_KERNELS_CONV_CONV_H
#define DRIVER_KERNELS_CONV_CONV_H

#include "driver/kernels/plan.h"

#define CONV_MAX_AXES 3

typedef struct conv_axis {
    int64_t stride, dilation;
    int64_t pad; /* before the image, and may be negative; the result's size implies the rest */
} conv_axis;

/* x is [N, axes..., C], the filter [O, axes..., C / groups] and y [N, axes..., O]. */
typedef struct conv {
    plan_tensor x, filter, y;
    const plan_tensor *bias; /* [O], or NULL */
    conv_axis axes[CONV_MAX_AXES];
    int64_t groups;
    bool relu;
} conv;

static inline int conv_axes(const conv *c)
{
    return c->x.view.shape.rank - 2;
}

/* The pixels of x that `count` neighbouring results cover along an axis. */
static inline int64_t conv_reach(const conv *c, int axis, int64_t count)
{
    return (count - 1) * c->axes[axis].stride +
           (c->filter.view.shape.dims[axis + 1] - 1) * c->axes[axis].dilation + 1;
}

aclsim_status plan_conv(planner *p, const conv *c, aclsim_error *error);

/* The gradients of `c`: these write c->x and c->filter, from c->y and the other one. */
aclsim_status plan_conv_transposed(planner *p, const conv *c, aclsim_error *error);
aclsim_status plan_conv_filter_gradient(planner *p, const conv *c, aclsim_error *error);

/* For int8 and uint8 tensors with zero points, either of which may be NULL. */
aclsim_status plan_conv_integer(planner *p, const conv *c, const plan_tensor *x_zero,
                                const plan_tensor *filter_zero, aclsim_error *error);

/*
 * Changes x to just what the windows of the first `axes` axes cover, padding included, and sets
 * their pads to 0. `fill` is a one-element tensor, or NULL for zero.
 */
aclsim_status conv_pad(planner *p, conv *c, int axes, const plan_tensor *fill, aclsim_error *error);

/* Kernels for two axes. Each leaves *done false, and adds no step, if it cannot take the job. */
aclsim_status conv_on_cube(planner *p, const conv *c, bool *done, aclsim_error *error);
aclsim_status conv_depthwise(planner *p, const conv *c, bool *done, aclsim_error *error);

/* The part of an axis that some results read: `pad` of their reach lies before `first`. */
typedef struct conv_span {
    aclsim_value first, count, pad;
} conv_span;

conv_span conv_emit_span(aclsim_builder *b, const conv *c, int axis, aclsim_value first_result,
                         aclsim_value results);

#endif
