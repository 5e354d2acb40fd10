/* Normalisation: by layer, batch, instance, group, vector norm and local response. */
#include <math.h>
#include <string.h>

#include "driver/kernels/math/axes.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

/* A call's tensors, lined up so that the statistics are over `axes` and the rest broadcasts. */
typedef struct norm_layout {
    plan_tensor x, y, scale, offset;
    unsigned axes;
    tensor_shape statistics; /* the shape of those outputs */
} norm_layout;

typedef struct norm {
    aclsim_status (*lay_out)(const op_def *def, const op_call *call, norm_layout *l,
                             aclsim_error *error);
    float epsilon;
    enum { MEAN_VARIANCE, MEAN_RSTD, RMS } outputs;
} norm;

static bool is_present(const plan_tensor *tensor)
{
    return tensor->view.type != ACLSIM_NO_TYPE;
}

static unsigned axes_from(int first, int rank)
{
    return (1U << rank) - (1U << first);
}

/* ---- Layouts ---- */

static aclsim_status by_layer(const op_def *def, const op_call *call, norm_layout *l,
                              aclsim_error *error)
{
    int rank = l->x.view.shape.rank, first;
    int64_t axis = ((const norm *)def->data)->outputs == RMS ? rank - l->scale.view.shape.rank : 0;
    TRY(op_axis(op_attr_int(call, "begin_norm_axis", min_i64(axis, rank - 1)), rank, &first,
                error));
    l->axes = axes_from(first, rank);
    l->statistics = reduced_shape(&l->x.view.shape, l->axes, true);
    return ACLSIM_OK;
}

/* Moves parameters of rank 1 to the channel axis. */
static aclsim_status find_channels(const op_call *call, const char *format, norm_layout *l,
                                   int *axis, aclsim_error *error)
{
    int rank = l->x.view.shape.rank;
    if (rank < 2)
        return set_error(error, ACLSIM_INVALID, "input 0 needs a batch and a channel axis");
    TRY(op_axis(channel_axis_of(call, format), rank, axis, error));
    for (plan_tensor *parameter = &l->scale; parameter;
         parameter = parameter == &l->scale ? &l->offset : NULL)
        if (parameter->view.shape.rank == 1)
            *parameter = with_kept_dims(parameter, rank, ~(1U << *axis));
    return ACLSIM_OK;
}

static aclsim_status by_batch(const op_def *def, const op_call *call, norm_layout *l,
                              aclsim_error *error)
{
    (void)def;
    int axis;
    TRY(find_channels(call, "NHWC", l, &axis, error));
    l->axes = axes_from(0, l->x.view.shape.rank) & ~(1U << axis);
    l->statistics = reduced_shape(&l->x.view.shape, l->axes, false);
    return ACLSIM_OK;
}

static aclsim_status by_instance(const op_def *def, const op_call *call, norm_layout *l,
                                 aclsim_error *error)
{
    (void)def;
    int axis;
    TRY(find_channels(call, "NCHW", l, &axis, error));
    l->axes = axes_from(1, l->x.view.shape.rank) & ~(1U << axis);
    l->statistics = reduced_shape(&l->x.view.shape, l->axes, true);
    return ACLSIM_OK;
}

static aclsim_status by_group(const op_def *def, const op_call *call, norm_layout *l,
                              aclsim_error *error)
{
    (void)def;
    int axis, rank = l->x.view.shape.rank;
    TRY(find_channels(call, "NCHW", l, &axis, error));
    int64_t channels = l->x.view.shape.dims[axis], groups = op_attr_int(call, "num_groups", 0);
    if (groups < 1 || channels < 1 || channels % groups)
        return set_error(error, ACLSIM_INVALID,
                         "attribute num_groups must divide the %lld channels", (long long)channels);
    plan_tensor *tensors[] = {&l->x, &l->y, &l->scale, &l->offset};
    for (size_t i = 0; i < COUNT_OF(tensors); i++) {
        const tensor_shape *shape = &tensors[i]->view.shape;
        if (!is_present(tensors[i]))
            continue;
        if (shape->rank != rank || (shape->dims[axis] != channels && shape->dims[axis] != groups))
            return set_error(error, ACLSIM_INVALID,
                             "input %zu needs a value for each channel or each group", i - 1);
        TRY(plan_split_axis(tensors[i], axis, shape->dims[axis] / groups, error));
    }
    l->axes = axes_from(1, rank + 1) & ~(1U << axis);
    l->statistics = reduced_shape(&l->x.view.shape, l->axes, false);
    return ACLSIM_OK;
}

/* ---- Norms by mean and variance ---- */

static aclsim_status check_parameter(const norm_layout *l, const plan_tensor *parameter,
                                     size_t input, aclsim_error *error)
{
    tensor_shape both;
    if (!is_present(parameter))
        return ACLSIM_OK;
    if (shape_broadcast(&l->x.view.shape, &parameter->view.shape, &both, NULL) != ACLSIM_OK ||
        !shape_equal(&both, &l->x.view.shape))
        return set_error(error, ACLSIM_INVALID, "input %zu, as %s, does not broadcast to %s", input,
                         shape_format(&parameter->view.shape).text,
                         shape_format(&l->x.view.shape).text);
    return check_type(&parameter->view, input, TYPES_FLOAT, error);
}

/* With no `places`, only the shapes count. */
static aclsim_status lay_out(const op_def *def, const op_call *call, const plan_call *places,
                             norm_layout *l, aclsim_error *error)
{
    plan_tensor *inputs[] = {&l->x, &l->scale, &l->offset};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        *inputs[i] = (plan_tensor){.view.type = ACLSIM_NO_TYPE};
        if (op_input(call, i))
            *inputs[i] = places ? places->inputs[i] : (plan_tensor){.view = call->inputs[i]};
    }
    l->y = places ? places->outputs[0] : l->x;
    TRY(check_type(&l->x.view, 0, TYPES_FLOAT, error));
    TRY(((const norm *)def->data)->lay_out(def, call, l, error));
    TRY(check_parameter(l, &l->scale, 1, error));
    return check_parameter(l, &l->offset, 2, error);
}

static aclsim_status norm_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    norm_layout l;
    TRY(lay_out(def, call, NULL, &l, error));
    outputs[0] = call->inputs[0];
    aclsim_dtype usual = l.x.view.type == ACLSIM_F64 ? ACLSIM_F64 : ACLSIM_F32;
    for (size_t i = 1; i < call->output_count; i++) {
        bool chosen = call->outputs && dtype_is_float(call->outputs[i].type);
        outputs[i] =
            (op_tensor){.type = chosen ? call->outputs[i].type : usual, .shape = l.statistics};
    }
    return ACLSIM_OK;
}

static ex parameter(ex like, const plan_tensor *tensor)
{
    return ex_cast(ex_type(like), ex_input(like.owner, tensor));
}

static aclsim_status norm_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const norm *row = call->def->data;
    norm_layout l;
    TRY(lay_out(call->def, call->call, call, &l, error));
    double epsilon =
        op_attr_float(call->call, "epsilon", op_attr_float(call->call, "eps", row->epsilon));
    expr e;
    expr_init(&e, &l.x.view.shape, l.axes);
    ex x = ex_widen(ex_input(&e, &l.x)), mean = ex_mean(x);
    ex centred = row->outputs == RMS ? x : ex_sub(x, mean), variance = ex_mean(ex_square(centred));
    ex rstd = ex_rsqrt(ex_add(variance, epsilon)), y = ex_mul(centred, rstd);
    if (is_present(&l.scale))
        y = ex_mul(y, parameter(x, &l.scale));
    expr_output(&l.y, is_present(&l.offset) ? ex_add(y, parameter(x, &l.offset)) : y);

    ex statistics[] = {row->outputs == RMS ? rstd : mean,
                       row->outputs == MEAN_RSTD ? rstd : variance};
    for (size_t i = 1; i < call->call->output_count && i <= COUNT_OF(statistics); i++) {
        plan_tensor output = with_kept_dims(&call->outputs[i], e.shape.rank, l.axes);
        if (is_present(&output))
            expr_output(&output, statistics[i - 1]);
    }
    return expr_plan(p, &e, error);
}

/* ---- The RMS norm of a sum, which is its third output ---- */

static aclsim_status add_rms_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    const op_tensor *x = call->inputs;
    if (x[0].type != x[1].type || !shape_equal(&x[0].shape, &x[1].shape))
        return set_error(error, ACLSIM_INVALID, "input 1 must have the type and shape of input 0");
    op_call plain = *call;
    plain.inputs = x + 1;
    plain.input_count = plain.output_count = 2;
    outputs[2] = x[0];
    return norm_infer(op_find("RmsNorm"), &plain, outputs, error);
}

static aclsim_status add_rms_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const tensor_shape *shape = &c->inputs[0].view.shape;
    int first = (int)min_i64(shape->rank - c->inputs[2].view.shape.rank, shape->rank - 1);
    expr e;
    expr_init(&e, shape, axes_from(first, shape->rank));
    ex x = ex_widen(ex_input(&e, &c->inputs[0]));
    x = ex_add(x, parameter(x, &c->inputs[1]));
    ex rstd = ex_rsqrt(ex_add(ex_mean(ex_square(x)), op_attr_float(c->call, "epsilon", 1e-6F)));
    plan_tensor statistics = with_kept_dims(&c->outputs[1], shape->rank, e.reduced);
    expr_output(&c->outputs[0], ex_mul(ex_mul(x, rstd), parameter(x, &c->inputs[2])));
    expr_output(&statistics, rstd);
    expr_output(&c->outputs[2], x);
    return expr_plan(p, &e, error);
}

/* ---- The p-norm as a reduction ---- */

static aclsim_status p_norm_axes(const op_def *def, const op_call *call, unsigned *axes,
                                 aclsim_error *error)
{
    unsigned all = axes_from(0, call->inputs[0].shape.rank);
    TRY(read_axes(def, call, "axes", axes, error));
    *axes = *axes ? *axes & all : all;
    return ACLSIM_OK;
}

static aclsim_status p_norm_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    unsigned axes;
    TRY(p_norm_axes(def, call, &axes, error));
    outputs[0].type = call->inputs[0].type;
    outputs[0].shape =
        reduced_shape(&call->inputs[0].shape, axes, op_attr_int(call, "keep_dims", 0));
    return check_type(&call->inputs[0], 0, TYPES_FLOAT, error);
}

static ex p_norm(ex x, double p)
{
    aclsim_dtype type = ex_type(x);
    if (isinf(p))
        return ex_reduce(p > 0 ? ACLSIM_OP_vmax : ACLSIM_OP_vmin, ex_abs(x));
    if (p == 0)
        return ex_sum(ex_cast(type, ex_is(x, NE, 0)));
    ex sum = ex_sum(ex_pow(p == 2 ? x : ex_abs(x), ex_constant(x.owner, type, p)));
    return ex_pow(sum, ex_constant(x.owner, type, 1 / p));
}

static aclsim_status p_norm_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    unsigned axes;
    TRY(p_norm_axes(c->def, c->call, &axes, error));
    expr e;
    expr_init(&e, &c->inputs[0].view.shape, axes);
    plan_tensor y = with_kept_dims(&c->outputs[0], e.shape.rank, axes);
    expr_output(&y, p_norm(ex_widen(ex_input(&e, &c->inputs[0])), op_attr_float(c->call, "p", 2)));
    return expr_plan(p, &e, error);
}

/* ---- Batch norm with stored statistics ---- */

static ex stored_batch_norm(const operands *o)
{
    ex given[5];
    for (size_t i = 0; i < COUNT_OF(given); i++)
        given[i] = ex_cast(ex_type(o->x), o->all[i]);
    ex factor = ex_mul(given[1], ex_rsqrt(ex_add(given[4], attribute(o, "epsilon", 1e-4F))));
    return ex_add(ex_mul(ex_sub(o->x, given[3]), factor), given[2]);
}

static int64_t stored_channel_axis(const op_call *call)
{
    return channel_axis_of(call, "NCHW");
}

static aclsim_status batch_norm_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const op_call *call = c->call;
    if (op_attr_int(call, "is_training", 1))
        return norm_plan(p, c, error);
    op_attr attrs[] = {
        {"data_format", OP_ATTR_STRING, 1, .string = op_attr_string(call, "data_format", "NHWC")},
        {"epsilon", OP_ATTR_FLOATS, 1, .floats = &(float){op_attr_float(call, "epsilon", 1e-4F)}},
    };
    TRY(plan_op(p, "BNInfer", c->inputs, call->input_count, c->outputs, 1, attrs, COUNT_OF(attrs),
                error));
    for (size_t i = 1; i < call->output_count; i++)
        if (is_present(&c->outputs[i]))
            TRY(plan_copy(p, &c->outputs[i], &c->inputs[2 + i], error));
    return ACLSIM_OK;
}

/* ---- Norms with one input and one output ---- */

static aclsim_status same_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    outputs[0] = call->inputs[0];
    return check_type(&outputs[0], 0, TYPES_FLOAT, error);
}

static aclsim_status lp_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const tensor_shape *shape = &call->inputs[0].view.shape;
    int64_t order = op_attr_int(call->call, "p", 2);
    int axis;
    TRY(op_axis(op_attr_int(call->call, "axis", -1), shape->rank, &axis, error));
    if (order != 1 && order != 2)
        return set_error(error, ACLSIM_INVALID, "attribute p must be 1 or 2");
    expr e;
    expr_init(&e, shape, 1U << axis);
    ex x = ex_widen(ex_input(&e, &call->inputs[0]));
    ex length = order == 1 ? ex_sum(ex_abs(x)) : ex_sqrt(ex_sum(ex_square(x)));
    expr_output(&call->outputs[0], ex_div(x, ex_select(ex_is(length, EQ, 0), 1, length)));
    return expr_plan(p, &e, error);
}

static aclsim_status mvn_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const tensor_shape *shape = &call->inputs[0].view.shape;
    unsigned axes;
    TRY(read_axes(call->def, call->call, "axes", &axes, error));
    expr e;
    expr_init(&e, shape, axes ? axes : axes_from(0, shape->rank) & ~2U);
    ex x = ex_widen(ex_input(&e, &call->inputs[0])), centred = ex_sub(x, ex_mean(x));
    ex deviation = ex_sqrt(ex_mean(ex_square(centred)));
    expr_output(&call->outputs[0],
                ex_div(centred, ex_add(deviation, op_attr_float(call->call, "eps", 1e-9F))));
    return expr_plan(p, &e, error);
}

/* A copy of x with `before` and `after` channels of zeros. */
static aclsim_status pad_channels(planner *p, const plan_tensor *x, int axis, int64_t before,
                                  int64_t after, plan_tensor *padded, aclsim_error *error)
{
    tensor_shape shape = x->view.shape;
    shape.dims[axis] += before + after;
    *padded = plan_temporary(p, x->view.type, &shape);
    plan_tensor middle = plan_slice(padded, axis, before, x->view.shape.dims[axis], 1);
    TRY(plan_fill(p, padded, 0, error));
    return plan_copy(p, &middle, x, error);
}

/* Each element's window of channels is a further axis, over a padded copy. */
static aclsim_status lrn_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const op_call *call = c->call;
    plan_tensor x = c->inputs[0], y = c->outputs[0], windows;
    int64_t radius = min_i64(op_attr_int(call, "depth_radius", 5), SHAPE_MAX_ELEMENTS);
    int64_t size = op_attr_int(call, "size", radius < 0 ? 0 : 2 * radius + 1);
    int axis;
    TRY(op_axis(channel_axis_of(call, "NCHW"), x.view.shape.rank, &axis, error));
    if (size < 1)
        return set_error(error, ACLSIM_INVALID, "the window needs at least one channel");
    if (strcmp(op_attr_string(call, "norm_region", "ACROSS_CHANNELS"), "ACROSS_CHANNELS") != 0)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "attribute norm_region must be ACROSS_CHANNELS");
    int64_t channels = x.view.shape.dims[axis];
    int64_t before = min_i64((size - 1) / 2, channels), after = min_i64(size / 2, channels);
    TRY(pad_channels(p, &x, axis, before, after, &windows, error));
    TRY(plan_split_axis(&x, axis, 1, error));
    TRY(plan_split_axis(&y, axis, 1, error));
    TRY(plan_split_axis(&windows, axis, 1, error));
    windows.view.shape.dims[axis] = channels;
    windows.view.shape.dims[axis + 1] = before + 1 + after;

    expr e;
    expr_init(&e, &windows.view.shape, 2U << axis);
    ex energy = ex_sum(ex_square(ex_widen(ex_input(&e, &windows))));
    ex base = ex_fma(energy, op_attr_float(call, "alpha", 1), op_attr_float(call, "bias", 1));
    ex factor = ex_exp(ex_mul(ex_ln(base), -op_attr_float(call, "beta", 0.5F)));
    expr_output(&y, ex_mul(parameter(factor, &x), factor));
    return expr_plan(p, &e, error);
}

#define NORM(type, min_inputs, max_inputs, max_outputs, plan, ...)                                 \
    {                                                                                              \
        type, min_inputs, max_inputs, 1, max_outputs, 0, norm_infer, plan, &(const norm)           \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const op_def op_norm_defs[] = {
    NORM("LayerNorm", 1, 3, 3, norm_plan, by_layer, 1e-7F, MEAN_VARIANCE),
    NORM("LayerNormV3", 1, 3, 3, norm_plan, by_layer, 1e-5F, MEAN_RSTD),
    NORM("RmsNorm", 2, 2, 2, norm_plan, by_layer, 1e-6F, RMS),
    NORM("InstanceNorm", 1, 3, 3, norm_plan, by_instance, 1e-6F, MEAN_VARIANCE),
    NORM("GroupNorm", 1, 3, 3, norm_plan, by_group, 1e-4F, MEAN_VARIANCE),
    NORM("GroupNormV2", 1, 3, 3, norm_plan, by_group, 1e-5F, MEAN_RSTD),
    {"AddRmsNorm", 3, 3, 3, 3, 0, add_rms_infer, add_rms_plan, NULL},
    {"LpNorm", 1, 1, 1, 1, 0, p_norm_infer, p_norm_plan, NULL},
    NORM("BatchNorm", 3, 5, 3, batch_norm_plan, by_batch, 1e-4F, MEAN_VARIANCE),
    ELEMENTWISE("BNInfer", 5, 5, stored_batch_norm, TYPES_FLOAT, MIXED,
                .channel_axis = stored_channel_axis),
    {"LpNormalization", 1, 1, 1, 1, 0, same_infer, lp_plan, NULL},
    {"MVNV2", 1, 1, 1, 1, 0, same_infer, mvn_plan, NULL},
    {"LRN", 1, 1, 1, 1, 0, same_infer, lrn_plan, NULL},
    {0},
};
