/* Brings any convolution down to two axes, and chooses how to run it. */
#include "driver/kernels/conv/conv.h"

#include "driver/kernels/product/product.h"
#include "driver/kernels/product/views.h"

aclsim_status conv_pad(planner *p, conv *c, int axes, const plan_tensor *fill, aclsim_error *error)
{
    tensor_shape shape = c->x.view.shape;
    int64_t before[CONV_MAX_AXES] = {0};
    for (int axis = 0; axis < axes; axis++) {
        int dim = axis + 1;
        int64_t pad = c->axes[axis].pad, reach = conv_reach(c, axis, view_dim(&c->y, dim));
        int64_t first = max_i64(-pad, 0), end = min_i64(reach - pad, shape.dims[dim]);
        c->x = plan_slice(&c->x, dim, end > first ? first : 0, max_i64(end - first, 0), 1);
        before[axis] = max_i64(pad, 0);
        shape.dims[dim] = reach;
        c->axes[axis].pad = 0;
    }
    if (shape_equal(&shape, &c->x.view.shape))
        return ACLSIM_OK;
    TRY(shape_check(&shape, error));
    plan_tensor image = c->x, inside = c->x = plan_temporary(p, image.view.type, &shape);
    if (shape_elements(&shape) == 0)
        return ACLSIM_OK;
    if (fill) {
        plan_tensor everywhere = view_broadcast(*fill, &shape);
        TRY(plan_copy(p, &c->x, &everywhere, error));
    } else {
        TRY(plan_fill(p, &c->x, 0, error));
    }
    for (int axis = 0; axis < axes; axis++)
        inside = plan_slice(&inside, axis + 1, before[axis], view_dim(&image, axis + 1), 1);
    return shape_elements(&image.view.shape) ? plan_copy(p, &inside, &image, error) : ACLSIM_OK;
}

/* Splits a padded axis of x, at `dim`, into the result's positions and, at `to`, the taps. */
static plan_tensor unfold_axis(const conv *c, plan_tensor x, int axis, int to)
{
    int dim = axis + 1;
    int64_t stride = view_stride(&x, dim);
    x = view_insert(plan_slice(&x, dim, 0, view_dim(&c->y, dim), c->axes[axis].stride), -1);
    x.view.shape.dims[x.view.shape.rank - 1] = view_dim(&c->filter, dim);
    x.view.strides[x.view.shape.rank - 1] = stride * c->axes[axis].dilation;
    return view_move(x, -1, to);
}

/* Depth joins the batch, and its taps join the channels. */
static aclsim_status plan_three_axes(planner *p, conv c, aclsim_error *error)
{
    TRY(conv_pad(p, &c, 1, NULL, error));
    const int64_t *x = c.x.view.shape.dims, *y = c.y.view.shape.dims, *f = c.filter.view.shape.dims;
    conv flat = {.x = unfold_axis(&c, view_split(c.x, -1, c.groups), 0, -2),
                 .filter = view_move(c.filter, 1, -2),
                 .y = plan_stage(p, &c.y, DIMS(y[0] * y[1], y[2], y[3], y[4])),
                 .bias = c.bias,
                 .axes = {c.axes[1], c.axes[2]},
                 .groups = c.groups,
                 .relu = c.relu};
    TRY(shape_check(&flat.x.view.shape, error));
    TRY(plan_reshape(p, &flat.x, DIMS(y[0] * y[1], x[2], x[3], f[1] * x[4]), error));
    TRY(plan_reshape(p, &flat.filter, DIMS(f[0], f[2], f[3], f[1] * f[4]), error));
    TRY(plan_conv(p, &flat, error));
    return plan_unstage(p, &c.y, flat.y, error);
}

/* A product whose left factor is the windows, copied out unless a view gives them. */
static aclsim_status plan_unfolded(planner *p, conv c, aclsim_error *error)
{
    TRY(conv_pad(p, &c, 2, NULL, error));
    const int64_t *y = c.y.view.shape.dims, *f = c.filter.view.shape.dims, groups = c.groups;
    int64_t pixels = y[1] * y[2], k = f[1] * f[2] * f[3];
    plan_tensor windows = view_split(c.x, -1, groups), filter = c.filter;
    windows = unfold_axis(&c, unfold_axis(&c, windows, 0, -2), 1, -2);
    TRY(shape_check(&windows.view.shape, error));
    TRY(plan_reshape(p, &windows, DIMS(y[0], pixels, groups, k), error));
    TRY(plan_reshape(p, &filter, DIMS(groups, f[0] / groups, k), error));
    plan_tensor staged = plan_stage(p, &c.y, DIMS(y[0], pixels, groups, f[0] / groups));
    plan_tensor bias = c.bias ? view_insert(view_split(*c.bias, 0, groups), 1) : staged;
    product_ending ending = {.bias = c.bias ? &bias : NULL, .relu = c.relu};
    TRY(plan_product(p, view_move(staged, 2, 1), view_move(windows, 2, 1), view_move(filter, 1, 2),
                     &ending, error));
    return plan_unstage(p, &c.y, staged, error);
}

/* With one tap and no padding, a stride only skips pixels, which a view does for nothing. */
static bool skip_unused_pixels(conv *c, int axis)
{
    int dim = axis + 1;
    int64_t results = view_dim(&c->y, dim);
    if (view_dim(&c->filter, dim) > 1 || c->axes[axis].pad != 0 ||
        conv_reach(c, axis, results) > view_dim(&c->x, dim))
        return false;
    c->x = plan_slice(&c->x, dim, 0, results, c->axes[axis].stride);
    c->axes[axis] = (conv_axis){1, 1, 0};
    return true;
}

aclsim_status plan_conv(planner *p, const conv *given, aclsim_error *error)
{
    conv c = *given;
    if (shape_elements(&c.y.view.shape) == 0)
        return ACLSIM_OK;
    if (conv_axes(&c) == 3)
        return plan_three_axes(p, c, error);
    if (conv_axes(&c) == 1) {
        c.x = view_insert(c.x, 1);
        c.y = view_insert(c.y, 1);
        c.filter = view_insert(c.filter, 1);
        c.axes[1] = c.axes[0];
        c.axes[0] = (conv_axis){1, 1, 0};
    }
    int pointwise = skip_unused_pixels(&c, 0) + skip_unused_pixels(&c, 1);
    plan_tensor rows = c.x;
    bool is_product =
        pointwise == 2 &&
        plan_view_reshape(&rows, DIMS(view_dim(&c.x, 0), view_dim(&c.x, 1) * view_dim(&c.x, 2),
                                      view_dim(&c.x, 3)));
    bool done = false;
    if (shape_elements(&c.x.view.shape) > 0) {
        TRY(conv_depthwise(p, &c, &done, error));
        if (!done && !is_product)
            TRY(conv_on_cube(p, &c, &done, error));
    }
    return done ? ACLSIM_OK : plan_unfolded(p, c, error);
}
