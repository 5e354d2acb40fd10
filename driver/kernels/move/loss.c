/* Losses that pick each sample's score by its label. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

enum { MEAN, SUM, NONE };

static aclsim_status read_reduction(const op_call *call, int *reduction, aclsim_error *error)
{
    return read_choice(call, "reduction", CHOICES("mean", "sum", "none"), reduction, error);
}

/* A row's data is whether its second output has the shape of the scores. */
static aclsim_status loss_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    op_tensor x = call->inputs[0], samples = x, scalar = {.type = x.type};
    int reduction;
    TRY(read_reduction(call, &reduction, error));
    TRY(check_type(&x, 0, TYPES_FLOAT, error));
    TRY(check_rank(call, 0, 2, SHAPE_MAX_RANK, error));
    TRY(check_type(&call->inputs[1], 1, ACLSIM_TYPE_BIT(I32) | ACLSIM_TYPE_BIT(I64), error));
    view_remove_axis(&samples, 1);
    TRY(check_input(call, 1, call->inputs[1].type, &samples.shape, error));
    if (op_input(call, 2))
        TRY(check_input(call, 2, x.type, &(tensor_shape){1, {x.shape.dims[1]}}, error));
    outputs[0] = reduction == NONE ? samples : scalar;
    if (call->output_count > 1)
        outputs[1] = *(const bool *)def->data ? x : scalar;
    return ACLSIM_OK;
}

static const plan_tensor *second_output(const plan_call *c)
{
    bool present = c->call->output_count > 1 && c->outputs[1].view.type != ACLSIM_NO_TYPE;
    return present ? &c->outputs[1] : NULL;
}

static ex is_ignored(const plan_call *c, ex label)
{
    int64_t ignored = op_attr_int(c->call, "ignore_index", -100);
    return ex_is(ex_cast(ACLSIM_I64, label), EQ,
                 ex_constant_bits(label.owner, ACLSIM_I64, (uint64_t)ignored));
}

/* Gives each sample's score, and its weight if there are weights. Ignored ones take class 0. */
static aclsim_status pick(planner *p, const plan_call *c, const plan_tensor *scores,
                          plan_tensor *picked, plan_tensor *weights, aclsim_error *error)
{
    const op_tensor *labels = &c->inputs[1].view;
    plan_tensor classes = plan_temporary(p, labels->type, &labels->shape);
    expr e;
    expr_init(&e, &labels->shape, 0);
    ex label = ex_input(&e, &c->inputs[1]);
    expr_output(&classes, ex_select(is_ignored(c, label), 0, label));
    TRY(expr_plan(p, &e, error));
    if (op_input(c->call, 2)) {
        *weights = plan_temporary(p, c->inputs[2].view.type, &labels->shape);
        TRY(plan_op(p, "Gather", (plan_tensor[]){c->inputs[2], classes}, 2, weights, 1, NULL, 0,
                    error));
    }
    plan_tensor column = *picked = plan_temporary(p, scores->view.type, &labels->shape);
    TRY(view_insert_axis(&column.view, 1, 1, 0, error));
    TRY(view_insert_axis(&classes.view, 1, 1, 0, error));
    indexed job = indexed_along(&column, scores, 1, &classes);
    return plan_gather(p, &job, error);
}

static aclsim_status plan_likelihood(planner *p, const plan_call *c, const plan_tensor *scores,
                                     const plan_tensor *total_weight, aclsim_error *error)
{
    const tensor_shape *samples = &c->inputs[1].view.shape;
    plan_tensor picked, weights;
    int reduction;
    TRY(read_reduction(c->call, &reduction, error));
    TRY(pick(p, c, scores, &picked, &weights, error));
    expr e;
    expr_init(&e, samples, (1U << samples->rank) - 1);
    ex ignored = is_ignored(c, ex_input(&e, &c->inputs[1]));
    ex score = ex_widen(ex_input(&e, &picked));
    ex weight = op_input(c->call, 2) ? ex_widen(ex_input(&e, &weights))
                                     : ex_constant(&e, ex_type(score), 1);
    ex loss = ex_select(ignored, 0, ex_mul(ex_mul(score, -1), weight));
    ex total = ex_sum(ex_select(ignored, 0, weight));
    expr_output(&c->outputs[0], reduction == NONE  ? loss
                                : reduction == SUM ? ex_sum(loss)
                                                   : ex_div(ex_sum(loss), total));
    if (total_weight)
        expr_output(total_weight, total);
    return expr_plan(p, &e, error);
}

static aclsim_status likelihood_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    return plan_likelihood(p, c, &c->inputs[0], second_output(c), error);
}

static aclsim_status cross_entropy_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const op_tensor *x = &c->inputs[0].view;
    plan_tensor logs = second_output(c) ? c->outputs[1] : plan_temporary(p, x->type, &x->shape);
    op_attr axes = {"axes", OP_ATTR_INTS, 1, {.ints = (const int64_t[]){1}}};
    TRY(plan_op(p, "LogSoftmaxV2", c->inputs, 1, &logs, 1, &axes, 1, error));
    return plan_likelihood(p, c, &logs, NULL, error);
}

const op_def op_loss_defs[] = {
    {"NLLLoss", 2, 3, 1, 2, 0, loss_infer, likelihood_plan, &(const bool){false}},
    {"SoftmaxCrossEntropyLoss", 2, 3, 1, 2, 0, loss_infer, cross_entropy_plan, &(const bool){true}},
    {0},
};
