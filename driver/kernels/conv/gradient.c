/* A convolution's gradients, each rewritten as another convolution. */
#include "driver/kernels/conv/conv.h"
#include "driver/kernels/product/views.h"

/* Puts stride - 1 zeros between the pixels of y. */
static aclsim_status spread_out(planner *p, const conv *c, plan_tensor *spread, aclsim_error *error)
{
    tensor_shape shape = c->y.view.shape;
    *spread = c->y;
    if (shape_elements(&shape) == 0)
        return ACLSIM_OK;
    for (int axis = 0; axis < conv_axes(c); axis++)
        shape.dims[axis + 1] = (shape.dims[axis + 1] - 1) * c->axes[axis].stride + 1;
    if (shape_equal(&shape, &c->y.view.shape))
        return ACLSIM_OK;
    TRY(shape_check(&shape, error));
    plan_tensor pixels = *spread = plan_temporary(p, c->y.view.type, &shape);
    for (int axis = 0; axis < conv_axes(c); axis++)
        pixels = plan_slice(&pixels, axis + 1, 0, view_dim(&c->y, axis + 1), c->axes[axis].stride);
    TRY(plan_fill(p, spread, 0, error));
    return plan_copy(p, &pixels, &c->y, error);
}

/* The spread-out y meets the filter mirrored, with its two kinds of channels exchanged. */
aclsim_status plan_conv_transposed(planner *p, const conv *c, aclsim_error *error)
{
    conv other = {.y = c->x, .bias = c->bias, .groups = c->groups, .relu = c->relu};
    TRY(spread_out(p, c, &other.x, error));
    plan_tensor filter = c->filter;
    tensor_shape shape = filter.view.shape;
    for (int axis = 0; axis < conv_axes(c); axis++) {
        int64_t taps = shape.dims[axis + 1], dilation = c->axes[axis].dilation;
        filter = plan_slice(&filter, axis + 1, taps - 1, taps, -1);
        other.axes[axis] = (conv_axis){1, dilation, (taps - 1) * dilation - c->axes[axis].pad};
    }
    other.filter = view_move(view_move(view_split(filter, 0, c->groups), -1, 1), 2, -1);
    shape.dims[0] = view_dim(&c->x, -1);
    shape.dims[shape.rank - 1] = view_dim(&c->y, -1) / c->groups;
    TRY(plan_reshape(p, &other.filter, &shape, error));
    return plan_conv(p, &other, error);
}

/* Channels and batch change places, as do stride and dilation, and y is the filter. */
aclsim_status plan_conv_filter_gradient(planner *p, const conv *c, aclsim_error *error)
{
    conv other = {.x = view_move(view_move(view_split(c->x, -1, c->groups), -1, 0), 1, -1),
                  .filter = view_move(view_move(c->y, -1, 0), 1, -1),
                  .y = view_move(view_move(c->filter, -1, 0), 1, -1),
                  .groups = c->groups};
    for (int axis = 0; axis < conv_axes(c); axis++)
        other.axes[axis] =
            (conv_axis){c->axes[axis].dilation, c->axes[axis].stride, c->axes[axis].pad};
    tensor_shape shape = c->x.view.shape;
    shape.dims[0] = view_dim(&c->filter, -1);
    shape.dims[shape.rank - 1] = c->groups * view_dim(&c->x, 0);
    TRY(plan_reshape(p, &other.x, &shape, error));
    return plan_conv(p, &other, error);
}
