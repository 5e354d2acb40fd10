/* Any pooling, as a reduction over a view in which the windows lie side by side. */
#include "driver/kernels/pool/pool.h"

#include <float.h>
#include <math.h>

#include "driver/kernels/move/pad.h"
#include "driver/kernels/move/views.h"
#include "isa/base/dtype.h"

#define LEAST_CHANNELS 4 /* fewer are not worth moving to the end */

static ex divide_up(ex x, int64_t unit)
{
    return unit == 1 ? x : ex_div(ex_add(x, (double)unit - 1), (double)unit);
}

ex pool_divisor(expr *e, const pooling *pool, aclsim_dtype type)
{
    int64_t fixed = 1;
    ex varying = {0};
    for (int a = 0; a < pool->axis_count; a++) {
        /* What counts, measured from the start of the padding. */
        const pool_axis *axis = &pool->axes[a];
        int64_t low = pool->counts_padding ? 0 : axis->before;
        int64_t high = axis->before + axis->length + (pool->counts_padding ? axis->after : 0);
        if (low == 0 && pool_reach(axis, axis->results) <= high) {
            fixed *= axis->size;
            continue;
        }
        ex start = ex_mul(ex_index(e, a + 1), (double)axis->stride);
        ex first = divide_up(ex_max(ex_sub((double)low, start), 0), axis->dilation);
        ex end = divide_up(ex_max(ex_sub((double)high, start), 0), axis->dilation);
        ex count = ex_max(ex_sub(ex_min(end, (double)axis->size), first), 1);
        varying = varying.owner ? ex_mul(varying, count) : count;
    }
    return varying.owner ? ex_mul(ex_cast(type, varying), (double)fixed)
                         : ex_constant(e, type, (double)fixed);
}

static bool wants_reordering(const op_tensor *view)
{
    int last = view->shape.rank - 1;
    int64_t channels = view->shape.dims[last];
    return view->strides[last] != 1 && channels >= LEAST_CHANNELS &&
           shape_elements(&view->shape) > view->shape.dims[0] * channels;
}

/* Changes x to [N, results..., window..., C], through a padded copy if need be. */
static aclsim_status see_windows(planner *p, const pooling *pool, plan_tensor *x,
                                 aclsim_error *error)
{
    tensor_shape shape = x->view.shape;
    int64_t before[SHAPE_MAX_RANK] = {0};
    bool padded = false;
    for (int a = 0; a < pool->axis_count; a++) {
        const pool_axis *axis = &pool->axes[a];
        before[a + 1] = axis->before;
        shape.dims[a + 1] = pool_reach(axis, axis->results);
        padded |= axis->before > 0 || shape.dims[a + 1] > axis->length;
    }
    if (padded) {
        TRY(shape_check(&shape, error));
        plan_tensor copy = plan_temporary(p, x->view.type, &shape);
        TRY(plan_fill(p, &copy, pool->kind == POOL_MAX ? -INFINITY : 0, error));
        TRY(plan_place(p, copy, *x, before, NULL, error));
        *x = copy;
    }
    x->view.constant = NULL;
    for (int a = 0; a < pool->axis_count; a++) {
        const pool_axis *axis = &pool->axes[a];
        TRY(view_insert_axis(&x->view, pool->axis_count + 1 + a, axis->size,
                             x->view.strides[a + 1] * axis->dilation, error));
        *x = plan_slice(x, a + 1, 0, axis->results, axis->stride);
    }
    return shape_check(&x->view.shape, error);
}

static ex window_start(expr *e, const pooling *pool, int a)
{
    return ex_fma(ex_index(e, a + 1), (double)pool->axes[a].stride, (double)-pool->axes[a].before);
}

/* The first of a window's maxima wins, and the first NaN before them. */
static ex winning_tap(const pooling *pool, ex x, ex largest)
{
    expr *e = x.owner;
    int count = pool->axis_count;
    if (ex_type(x) == ACLSIM_F32) /* where float32 saturates, a maximum may start from there */
        x = ex_max(x, -FLT_MAX);
    ex found = ex_select(ex_is(x, EQ, x), ex_is(x, GE, largest), 1);
    ex tap = ex_constant(e, ACLSIM_I32, 0);
    for (int a = 0; a < count; a++) {
        const pool_axis *axis = &pool->axes[a];
        ex at =
            ex_fma(ex_index(e, count + 1 + a), (double)axis->dilation, window_start(e, pool, a));
        if (axis->before) /* padding can tie with the lowest value; that after the image is last */
            found = ex_and(found, ex_is(at, GE, 0));
        tap = ex_fma(tap, (double)axis->size, ex_index(e, count + 1 + a));
    }
    return ex_reduce(ACLSIM_OP_vmin, ex_select(found, tap, (double)expr_reduced_count(e)));
}

/* With `clamps`, a tap in the padding before the image stands for the nearest one inside it. */
static ex index_of(const pooling *pool, ex tap, bool clamps)
{
    expr *e = tap.owner;
    int count = pool->axis_count;
    ex index = ex_fma(ex_index(e, 0), (double)pool->index_steps[0],
                      ex_mul(ex_index(e, e->shape.rank - 1), (double)pool->index_steps[count + 1]));
    for (int a = count - 1; a >= 0; a--) {
        const pool_axis *axis = &pool->axes[a];
        ex outer = a ? ex_div(tap, (double)axis->size) : tap;
        ex own = a ? ex_fma(outer, (double)-axis->size, tap) : tap;
        ex at = ex_fma(own, (double)axis->dilation, window_start(e, pool, a));
        if (clamps && axis->before)
            at = ex_max(at, 0);
        index = ex_fma(at, (double)pool->index_steps[a + 1], index);
        tap = outer;
    }
    return index;
}

static aclsim_status index_winners(planner *p, const pooling *pool, const plan_tensor *winners,
                                   const plan_tensor *argmax, aclsim_error *error)
{
    expr e;
    expr_init(&e, &winners->view.shape, 0);
    expr_output(argmax, index_of(pool, ex_widen(ex_input(&e, winners)), true));
    return expr_plan(p, &e, error);
}

static ex norm(ex x, double power)
{
    if (power == 1)
        return ex_sum(ex_abs(x));
    if (power == 2)
        return ex_sqrt(ex_sum(ex_mul(x, x)));
    return ex_exp(ex_div(ex_ln(ex_sum(ex_exp(ex_mul(ex_ln(ex_abs(x)), power)))), power));
}

static void write_results(const pooling *pool, plan_tensor tensor, ex value)
{
    for (int a = 0; a < pool->axis_count; a++)
        view_insert_axis(&tensor.view, pool->axis_count + 1, 1, 0, NULL);
    expr_output(&tensor, value);
}

static aclsim_status reduce_windows(planner *p, const pooling *pool, plan_tensor x,
                                    const plan_tensor *y, const plan_tensor *argmax,
                                    aclsim_error *error)
{
    TRY(see_windows(p, pool, &x, error));
    expr e;
    expr_init(&e, &x.view.shape, ((1U << pool->axis_count) - 1) << (pool->axis_count + 1));
    ex value = ex_widen(ex_input(&e, &x));
    ex result = pool->kind == POOL_MAX ? ex_reduce(ACLSIM_OP_vmax, value)
                : pool->kind == POOL_NORM
                    ? norm(value, pool->power)
                    : ex_div(ex_sum(value), pool_divisor(&e, pool, ex_type(value)));
    write_results(pool, *y, result);
    if (argmax)
        write_results(pool, *argmax, index_of(pool, winning_tap(pool, value, result), false));
    return expr_plan(p, &e, error);
}

aclsim_status plan_pool(planner *p, const pooling *pool, const plan_tensor *x, const plan_tensor *y,
                        const plan_tensor *argmax, aclsim_error *error)
{
    if (argmax && shape_elements(&x->view.shape) > INT32_MAX)
        return set_error(error, ACLSIM_UNSUPPORTED, "an index would pass 2^31");
    if (wants_reordering(&x->view)) {
        plan_tensor copy = plan_temporary(p, x->view.type, &x->view.shape);
        TRY(plan_copy(p, &copy, x, error));
        return plan_pool(p, pool, &copy, y, argmax, error);
    }
    bool reorders_y = wants_reordering(&y->view), done = false;
    if (reorders_y || (argmax && wants_reordering(&argmax->view))) {
        const plan_tensor *output = reorders_y ? y : argmax;
        plan_tensor copy = plan_temporary(p, output->view.type, &output->view.shape);
        TRY(plan_pool(p, pool, x, reorders_y ? &copy : y, reorders_y ? argmax : &copy, error));
        return plan_copy(p, output, &copy, error);
    }
    plan_tensor winners;
    TRY(pool_by_rows(p, pool, x, y, argmax ? &winners : NULL, &done, error));
    if (!done)
        return reduce_windows(p, pool, *x, y, argmax, error);
    return argmax ? index_winners(p, pool, &winners, argmax, error) : ACLSIM_OK;
}
