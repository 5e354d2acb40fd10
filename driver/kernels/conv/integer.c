/* Convolution with zero points. The image is padded with its own, so every window is whole. */
#include "driver/kernels/conv/conv.h"
#include "driver/kernels/product/quantised.h"
#include "driver/kernels/product/views.h"

/* The same tensor with `size` along one dimension, newly made. */
static plan_tensor resized(planner *p, const plan_tensor *t, aclsim_dtype type, int dim,
                           int64_t size)
{
    tensor_shape shape = t->view.shape;
    shape.dims[dim] = size;
    return plan_temporary(p, type, &shape);
}

/* Each window's sum, for each group: a convolution with a filter of ones. */
static aclsim_status sum_windows(planner *p, conv c, plan_tensor *sums, aclsim_error *error)
{
    c.filter = resized(p, &c.filter, ACLSIM_I8, 0, c.groups);
    c.y = resized(p, &c.y, ACLSIM_I32, conv_axes(&c) + 1, c.groups);
    *sums = view_split(c.y, -1, c.groups);
    TRY(plan_fill(p, &c.filter, 1, error));
    return plan_conv(p, &c, error);
}

/* Each filter's sum: its convolution with one window of ones. */
static aclsim_status sum_filters(planner *p, conv c, plan_tensor *sums, aclsim_error *error)
{
    tensor_shape window = c.filter.view.shape, result = c.y.view.shape;
    for (int d = 0; d <= conv_axes(&c); d++)
        result.dims[d] = 1;
    for (int axis = 0; axis < conv_axes(&c); axis++)
        c.axes[axis] = (conv_axis){1, 1, 0};
    window.dims[0] = 1;
    window.dims[window.rank - 1] *= c.groups;
    c.x = plan_temporary(p, ACLSIM_I8, &window);
    c.y = plan_temporary(p, ACLSIM_I32, &result);
    *sums = view_split(c.y, -1, c.groups);
    TRY(plan_fill(p, &c.x, 1, error));
    return plan_conv(p, &c, error);
}

aclsim_status plan_conv_integer(planner *p, const conv *given, const plan_tensor *x_zero,
                                const plan_tensor *filter_zero, aclsim_error *error)
{
    conv c = *given;
    quantised factors[2], *x = &factors[0], *filter = &factors[1];
    TRY(quantised_open(p, x, c.x, x_zero, error));
    TRY(quantised_open(p, filter, c.filter, filter_zero, error));
    c.x = x->values;
    c.filter = filter->values;
    if (!x->has_zero && !filter->has_zero)
        return plan_conv(p, &c, error);

    if (x->has_zero) {
        x->zero.view.shape.rank = 0;
        TRY(conv_pad(p, &c, conv_axes(&c), &x->zero, error));
        TRY(sum_filters(p, c, &filter->sums, error));
    }
    if (filter->has_zero) {
        if (shape_elements(&filter->zero.view.shape) > 1)
            filter->zero = view_split(filter->zero, 0, c.groups);
        TRY(sum_windows(p, c, &x->sums, error));
    }
    c.y = plan_temporary(p, ACLSIM_I32, &c.y.view.shape);
    TRY(plan_conv(p, &c, error));
    plan_tensor raw = view_split(c.y, -1, c.groups), result = view_split(given->y, -1, c.groups);
    int64_t k = shape_elements(&c.filter.view.shape) / view_dim(&c.filter, 0);
    return quantised_correct(p, &result, &raw, factors, k, error);
}
