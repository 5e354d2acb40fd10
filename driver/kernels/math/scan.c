/* Running sums. A long axis is cut into runs, each of which starts from the sum of those before. */
#include "driver/kernels/math/axes.h"
#include "driver/kernels/math/elementwise.h"

#define LONGEST_RUN 256
#define UB_BYTES_PER_ELEMENT 128 /* what a run may need, with padding and double buffers */

static aclsim_status scan_runs(planner *p, const plan_tensor *y, const plan_tensor *x, int axis,
                               const plan_tensor *start, aclsim_error *error)
{
    expr e;
    expr_init(&e, &x->view.shape, 1U << axis);
    ex sums = ex_scan(ex_input(&e, x));
    expr_output(y, start ? ex_add(sums, ex_input(&e, start)) : sums);
    return expr_plan(p, &e, error);
}

/* Gives `totals` its place too, since the type follows from the expression. */
static aclsim_status sum_runs(planner *p, const plan_tensor *runs, int axis, plan_tensor *totals,
                              aclsim_error *error)
{
    expr e;
    expr_init(&e, &runs->view.shape, 1U << axis);
    ex sums = ex_sum(ex_input(&e, runs));
    tensor_shape shape = reduced_shape(&e.shape, e.reduced, false);
    *totals = plan_temporary(p, ex_type(sums), &shape);
    plan_tensor kept = with_kept_dims(totals, e.shape.rank, e.reduced);
    expr_output(&kept, sums);
    return expr_plan(p, &e, error);
}

/* The first `count` runs of a view, along a new axis after `axis`. */
static aclsim_status cut_runs(const plan_tensor *tensor, int axis, int64_t count, int64_t run,
                              plan_tensor *runs, aclsim_error *error)
{
    *runs = plan_slice(tensor, axis, 0, count * run, 1);
    return plan_split_axis(runs, axis, run, error);
}

/* y may be one longer than x, and then starts with 0. */
static aclsim_status scan(planner *p, plan_tensor y, const plan_tensor *x, int axis,
                          aclsim_error *error)
{
    int64_t length = x->view.shape.dims[axis];
    if (y.view.shape.dims[axis] > length) {
        plan_tensor first = plan_slice(&y, axis, 0, 1, 1);
        TRY(plan_fill(p, &first, 0, error));
        y = plan_slice(&y, axis, 1, length, 1);
    }
    int64_t run = max_i64(2, min_i64(LONGEST_RUN, plan_chip(p)->ub_bytes / UB_BYTES_PER_ELEMENT));
    if (length <= run || dtype_bytes(x->view.type) == 8)
        return scan_runs(p, &y, x, axis, NULL, error);

    int64_t count = length / run;
    plan_tensor x_part, y_part, start, totals;
    TRY(cut_runs(x, axis, count, run, &x_part, error));
    TRY(sum_runs(p, &x_part, axis + 1, &totals, error));
    tensor_shape shape = totals.view.shape;
    shape.dims[axis]++;
    plan_tensor starts = plan_temporary(p, totals.view.type, &shape);
    TRY(scan(p, starts, &totals, axis, error));

    TRY(cut_runs(&y, axis, count, run, &y_part, error));
    TRY(cut_runs(&starts, axis, count, 1, &start, error));
    TRY(scan_runs(p, &y_part, &x_part, axis + 1, &start, error));

    x_part = plan_slice(x, axis, count * run, length % run, 1);
    y_part = plan_slice(&y, axis, count * run, length % run, 1);
    start = plan_slice(&starts, axis, count, 1, 1);
    return scan_runs(p, &y_part, &x_part, axis, &start, error);
}

static aclsim_status cumsum_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    int axis;
    outputs[0] = call->inputs[0];
    TRY(check_type(&outputs[0], 0, TYPES_NUMBER, error));
    return read_axis(def, call, "axis", &axis, error);
}

static aclsim_status cumsum_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    int axis;
    TRY(read_axis(call->def, call->call, "axis", &axis, error));
    int64_t length = call->inputs[0].view.shape.dims[axis];
    int64_t step = op_attr_int(call->call, "reverse", 0) ? -1 : 1,
            first = step < 0 ? length - 1 : 0;
    bool exclusive = op_attr_int(call->call, "exclusive", 0);
    plan_tensor x = plan_slice(&call->inputs[0], axis, first, length - exclusive, step);
    return scan(p, plan_slice(&call->outputs[0], axis, first, length, step), &x, axis, error);
}

const op_def op_scan_defs[] = {
    {"Cumsum", 1, 2, 1, 1, 2, cumsum_infer, cumsum_plan, NULL},
    {"CumsumD", 1, 1, 1, 1, 0, cumsum_infer, cumsum_plan, NULL},
    {0},
};
