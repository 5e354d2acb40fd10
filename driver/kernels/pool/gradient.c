/*
 * The gradients of pooling. Position q * stride + r of the padded image lies in windows q - j, for
 * the few j that keep r + j * stride within a window. So the gradient is a sum over j, in an
 * expression whose axes are [N, q, q, r, r, j, j, C].
 */
#include "driver/kernels/move/pad.h"
#include "driver/kernels/move/views.h"
#include "driver/kernels/pool/pool.h"

enum { AXES = 2, Q = 1, R = Q + AXES, J = R + AXES, CHANNELS = J + AXES };

static tensor_shape sum_shape(const pooling *pool, const op_tensor *dx)
{
    tensor_shape shape = {CHANNELS + 1, {dx->shape.dims[0], [CHANNELS] = dx->shape.dims[AXES + 1]}};
    for (int a = 0; a < AXES; a++) {
        const pool_axis *axis = &pool->axes[a];
        shape.dims[Q + a] = ceil_div(axis->before + axis->length, axis->stride);
        shape.dims[R + a] = axis->stride;
        shape.dims[J + a] = ceil_div(axis->size, axis->stride);
    }
    return shape;
}

/* Sees a tensor with a value for each window as the sum does. Other windows give 0. */
static aclsim_status see_windows(planner *p, const tensor_shape *sum, plan_tensor *tensor,
                                 aclsim_error *error)
{
    tensor_shape shape = tensor->view.shape;
    int64_t before[AXES + 2] = {0};
    for (int a = 0; a < AXES; a++) {
        before[Q + a] = sum->dims[J + a] - 1;
        shape.dims[Q + a] = sum->dims[Q + a] + before[Q + a];
    }
    if (before[Q] || before[Q + 1] || !shape_equal(&shape, &tensor->view.shape)) {
        plan_tensor padded = plan_temporary(p, tensor->view.type, &shape);
        TRY(plan_fill(p, &padded, 0, error));
        TRY(plan_place(p, padded, *tensor, before, NULL, error));
        *tensor = padded;
    }
    for (int a = 0; a < AXES; a++) {
        *tensor = plan_slice(tensor, Q + a, before[Q + a], sum->dims[Q + a], 1);
        TRY(view_insert_axis(&tensor->view, R, 1, 0, error));
        TRY(view_insert_axis(&tensor->view, tensor->view.shape.rank - 1, sum->dims[J + a],
                             -tensor->view.strides[Q + a], error));
    }
    return ACLSIM_OK;
}

/* Divides each window's gradient among its positions. */
static aclsim_status share_out(planner *p, const pooling *pool, plan_tensor *dy,
                               aclsim_error *error)
{
    expr e;
    expr_init(&e, &dy->view.shape, 0);
    ex value = ex_widen(ex_input(&e, dy));
    *dy = plan_temporary(p, ex_type(value), &e.shape);
    expr_output(dy, ex_div(value, pool_divisor(&e, pool, ex_type(value))));
    return expr_plan(p, &e, error);
}

/* Gives each window's maximum as a pixel's number. */
static aclsim_status find_maxima(planner *p, pooling pool, const plan_tensor *x,
                                 const op_tensor *dy, plan_tensor *pixels, aclsim_error *error)
{
    plan_tensor y = plan_temporary(p, dy->type, &dy->shape);
    *pixels = plan_temporary(p, ACLSIM_I32, &dy->shape);
    pool.index_steps[0] = pool.index_steps[AXES + 1] = 0;
    pool.index_steps[1] = pool.axes[1].length;
    pool.index_steps[2] = 1;
    return plan_pool(p, &pool, x, &y, pixels, error);
}

/* `pixels` is NULL for an average. */
static aclsim_status sum_windows(planner *p, const pooling *pool, const tensor_shape *sum,
                                 const plan_tensor *dy, const plan_tensor *pixels,
                                 plan_tensor image, aclsim_error *error)
{
    expr e;
    expr_init(&e, sum, ((1U << AXES) - 1) << J);
    ex value = ex_widen(ex_input(&e, dy)), pixel = ex_constant(&e, ACLSIM_I32, 0);
    for (int a = 0; a < AXES; a++) {
        const pool_axis *axis = &pool->axes[a];
        ex at = ex_fma(ex_index(&e, Q + a), (double)axis->stride, ex_index(&e, R + a));
        ex tap = ex_fma(ex_index(&e, J + a), (double)axis->stride, ex_index(&e, R + a));
        pixel = ex_fma(pixel, (double)axis->length, ex_sub(at, (double)axis->before));
        if (!pixels && axis->size % axis->stride)
            value = ex_select(ex_is(tap, LT, (double)axis->size), value, 0);
        TRY(plan_split_axis(&image, Q + a, axis->stride, error));
        view_move_axis(&image.view, Q + a + 1, R + a);
        TRY(view_insert_axis(&image.view, image.view.shape.rank - 1, 1, 0, error));
    }
    if (pixels)
        value = ex_select(ex_is(ex_input(&e, pixels), EQ, pixel), value, 0);
    expr_output(&image, ex_sum(value));
    return expr_plan(p, &e, error);
}

aclsim_status plan_pool_gradient(planner *p, const pooling *pool, const plan_tensor *x,
                                 const plan_tensor *dy, const plan_tensor *dx, aclsim_error *error)
{
    tensor_shape sum = sum_shape(pool, &dx->view), padded = dx->view.shape;
    plan_tensor values = *dy, pixels;
    TRY(shape_check(&sum, error));
    if (shape_elements(&dy->view.shape) == 0)
        return plan_fill(p, dx, 0, error);
    if (pool->kind == POOL_MAX) {
        TRY(find_maxima(p, *pool, x, &dy->view, &pixels, error));
        TRY(see_windows(p, &sum, &pixels, error));
    } else {
        TRY(share_out(p, pool, &values, error));
    }
    TRY(see_windows(p, &sum, &values, error));

    for (int a = 0; a < AXES; a++)
        padded.dims[Q + a] = sum.dims[Q + a] * sum.dims[R + a];
    bool crops = !shape_equal(&padded, &dx->view.shape);
    plan_tensor image = crops ? plan_temporary(p, dx->view.type, &padded) : *dx;
    TRY(sum_windows(p, pool, &sum, &values, pool->kind == POOL_MAX ? &pixels : NULL, image, error));
    const int64_t before[] = {0, -pool->axes[0].before, -pool->axes[1].before, 0};
    return crops ? plan_place(p, *dx, image, before, NULL, error) : ACLSIM_OK;
}
