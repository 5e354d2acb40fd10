/* Backward passes that reduce: cross-entropy with its gradient, and batch norm's gradient. */
#include <math.h>

#include "driver/kernels/math/axes.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

/* ---- Cross-entropy. A row's `data` is set if the labels are indices, not probabilities. ---- */

static aclsim_status entropy_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    const op_tensor *scores = &call->inputs[0], *labels = &call->inputs[1];
    TRY(check_type(scores, 0, TYPES_FLOAT, error));
    TRY(check_type(labels, 1, def->data ? TYPES_INTEGER : TYPES_FLOAT, error));
    tensor_shape rows = {1, {scores->shape.dims[0]}}, both = labels->shape;
    if (!def->data)
        TRY(shape_broadcast(&scores->shape, &labels->shape, &both, error));
    if (scores->shape.rank != 2 || !shape_equal(&both, def->data ? &rows : &scores->shape))
        return set_error(error, ACLSIM_INVALID, "the labels, %s, do not fit a matrix of scores, %s",
                         shape_format(&labels->shape).text, shape_format(&scores->shape).text);
    outputs[0] = (op_tensor){.type = scores->type, .shape = rows};
    outputs[1] = *scores;
    return ACLSIM_OK;
}

static aclsim_status entropy_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const unsigned classes = 1U << 1;
    expr e;
    expr_init(&e, &call->inputs[0].view.shape, classes);
    ex scores = ex_widen(ex_input(&e, &call->inputs[0]));
    ex shifted = ex_sub(scores, ex_reduce(ACLSIM_OP_vmax, scores));
    ex power = ex_exp(shifted), total = ex_sum(power), cost = ex_sub(ex_ln(total), shifted);
    ex loss, gradient = ex_div(power, total);
    if (call->def->data) {
        plan_tensor indices = with_kept_dims(&call->inputs[1], 2, classes);
        ex hit = ex_is(ex_index(&e, 1), EQ, ex_cast(ACLSIM_I32, ex_input(&e, &indices)));
        ex target = ex_cast(ex_type(scores), hit);
        ex poison =
            ex_select(ex_is(ex_sum(target), EQ, 0), ex_constant(&e, ex_type(scores), NAN), 0);
        loss = ex_add(ex_sum(ex_select(hit, cost, 0)), poison);
        gradient = ex_add(ex_sub(gradient, target), poison);
    } else {
        ex target = ex_cast(ex_type(scores), ex_input(&e, &call->inputs[1]));
        loss = ex_sum(ex_mul(target, cost));
        gradient = ex_sub(gradient, target);
    }
    plan_tensor losses = with_kept_dims(&call->outputs[0], 2, classes);
    expr_output(&losses, loss);
    expr_output(&call->outputs[1], gradient);
    return expr_plan(p, &e, error);
}

/* ---- Batch norm ---- */

enum { GRADIENT, X, SCALE, MEAN, VARIANCE, NORM_INPUTS };

static aclsim_status norm_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    const op_tensor *x = &call->inputs[X];
    int axis;
    TRY(op_axis(channel_axis_of(call, "NHWC"), x->shape.rank, &axis, error));
    tensor_shape channels = {1, {x->shape.dims[axis]}};
    for (size_t i = 0; i < NORM_INPUTS; i++) {
        const tensor_shape *wanted = i < SCALE ? &x->shape : &channels;
        TRY(check_type(&call->inputs[i], i, TYPES_FLOAT, error));
        if (!shape_equal(&call->inputs[i].shape, wanted))
            return set_error(error, ACLSIM_INVALID, "input %zu must have the shape %s", i,
                             shape_format(wanted).text);
    }
    outputs[0] = *x;
    outputs[1] = outputs[2] = call->inputs[SCALE];
    return ACLSIM_OK;
}

static aclsim_status norm_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const tensor_shape *shape = &call->inputs[X].view.shape;
    int axis;
    TRY(op_axis(channel_axis_of(call->call, "NHWC"), shape->rank, &axis, error));
    unsigned others = ((1U << shape->rank) - 1) & ~(1U << axis);
    expr e;
    expr_init(&e, shape, others);
    ex in[NORM_INPUTS];
    for (size_t i = 0; i < NORM_INPUTS; i++) {
        plan_tensor input =
            i < SCALE ? call->inputs[i] : with_kept_dims(&call->inputs[i], shape->rank, others);
        in[i] = ex_widen(ex_input(&e, &input));
    }
    ex rstd = ex_rsqrt(ex_add(in[VARIANCE], op_attr_float(call->call, "epsilon", 1e-4F)));
    ex normal = ex_mul(ex_sub(in[X], in[MEAN]), rstd), inner = in[GRADIENT];
    ex sums[] = {ex_sum(ex_mul(inner, normal)), ex_sum(inner)};
    double share = 1 / (double)max_i64(expr_reduced_count(&e), 1);
    if (op_attr_int(call->call, "is_training", 1))
        inner = ex_sub(inner, ex_fma(normal, ex_mul(sums[0], share), ex_mul(sums[1], share)));
    expr_output(&call->outputs[0], ex_mul(inner, ex_mul(in[SCALE], rstd)));
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        plan_tensor output = with_kept_dims(&call->outputs[i + 1], shape->rank, others);
        expr_output(&output, sums[i]);
    }
    return expr_plan(p, &e, error);
}

const op_def op_backward_defs[] = {
    {"SoftmaxCrossEntropyWithLogits", 2, 2, 2, 2, 0, entropy_infer, entropy_plan, NULL},
    {"SparseSoftmaxCrossEntropyWithLogits", 2, 2, 2, 2, 0, entropy_infer, entropy_plan, "indices"},
    {"BatchNormGrad", NORM_INPUTS, NORM_INPUTS, 3, 3, 0, norm_infer, norm_plan, NULL},
    {0},
};
