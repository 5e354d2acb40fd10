/* Activation functions, and the gated units made of them. */
#include <string.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

static ex relu6(ex x)
{
    return ex_min(ex_relu(x), 6);
}

static ex leaky_relu(const operands *o)
{
    return ex_binary(ACLSIM_OP_vlrelu, o->x, ex_number(attribute(o, "negative_slope", 0)));
}

static ex prelu(const operands *o)
{
    return ex_select(ex_is(o->x, LT, 0), ex_mul(ex_min(o->x, 0), o->y), o->x);
}

static int64_t second_axis(const op_call *call)
{
    return call->inputs[0].shape.rank > 1;
}

static ex exponential_unit(ex x, double alpha, double input_scale, double scale)
{
    ex negative = ex_mul(ex_expm1(ex_mul(ex_min(x, 0), input_scale)), alpha * scale);
    return ex_fma(ex_relu(x), scale, negative);
}

static ex elu(const operands *o)
{
    return exponential_unit(o->x, attribute(o, "alpha", 1), attribute(o, "input_scale", 1),
                            attribute(o, "scale", 1));
}

static ex selu(const operands *o)
{
    return exponential_unit(o->x, attribute(o, "alpha", 1.67326324F), 1,
                            attribute(o, "gamma", 1.05070099F));
}

static ex celu(const operands *o)
{
    double alpha = attribute(o, "alpha", 1);
    return exponential_unit(o->x, alpha, 1 / alpha, 1);
}

static ex hard_sigmoid(const operands *o)
{
    return ex_clamp(ex_fma(o->x, attribute(o, "alpha", 1 / 6.0F), attribute(o, "beta", 0.5F)), 0,
                    1);
}

static ex hard_swish(ex x)
{
    return ex_mul(x, ex_div(relu6(ex_add(x, 3)), 6));
}

static ex silu(ex x)
{
    return ex_mul(x, ex_sigmoid(x));
}

static ex swish(const operands *o)
{
    double scale = attribute(o, "scale", 1);
    return scale == 1 ? silu(o->x) : ex_mul(o->x, ex_sigmoid(ex_mul(o->x, scale)));
}

static ex fast_gelu(ex x)
{
    return ex_mul(x, ex_sigmoid(ex_mul(x, 1.702)));
}

static ex softplus(ex x)
{
    return ex_add(ex_relu(x), ex_log1p(ex_exp(ex_neg(ex_abs(x)))));
}

static ex log_sigmoid(ex x)
{
    return ex_neg(softplus(ex_neg(x)));
}

static ex softsign(ex x)
{
    return ex_div(x, ex_add(ex_abs(x), 1));
}

/* tanh(softplus(x)) is q / (q + 2), where q = e^x (e^x + 2). */
static ex mish(ex x)
{
    ex power = ex_exp(ex_min(x, 20)), q = ex_mul(power, ex_add(power, 2));
    return ex_mul(x, ex_div(q, ex_add(q, 2)));
}

static ex thresholded_relu(const operands *o)
{
    return ex_select(ex_is(o->x, GT, attribute(o, "alpha", 1)), o->x, 0);
}

static ex shrink(const operands *o)
{
    double bound = attribute(o, "lambd", 0.5F), bias = attribute(o, "bias", 0);
    ex x = dtype_is_float(ex_type(o->x)) ? o->x : ex_cast(ACLSIM_F64, o->x);
    return ex_select(ex_is(x, LT, -bound), ex_add(x, bias),
                     ex_select(ex_is(x, GT, bound), ex_sub(x, bias), 0));
}

// NOLINTNEXTLINE(readability-non-const-parameter): other checks change the type
static aclsim_status check_approximation(const op_call *call, aclsim_dtype *type,
                                         aclsim_error *error)
{
    (void)type;
    const char *form = op_attr_string(call, "approximate", "none");
    if (strcmp(form, "none") == 0 || strcmp(form, "tanh") == 0)
        return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID,
                     "attribute approximate must be 'none' or 'tanh', not '%s'", form);
}

/* The row's variant says whether tanh is the default. */
static ex gelu(const operands *o)
{
    const char *form = op_attr_string(o->call, "approximate", o->row->variant ? "tanh" : "none");
    return strcmp(form, "tanh") == 0 ? ex_gelu_tanh(o->x) : ex_gelu(o->x);
}

static ex scaled_softplus(const operands *o)
{
    double beta = attribute(o, "beta", 1);
    ex scaled = ex_mul(o->x, beta);
    return ex_select(ex_is(scaled, GT, attribute(o, "threshold", 20)), o->x,
                     ex_div(softplus(scaled), beta));
}

static ex replace_up_to(const operands *o)
{
    return ex_select(ex_is(o->x, LE, o->y), o->z, o->x);
}

/* ---- Gated units: the activation of one half of an axis, times the other half ---- */

static aclsim_status gated_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    (void)def;
    int axis;
    outputs[0] = call->inputs[0];
    TRY(check_type(&outputs[0], 0, TYPES_FLOAT, error));
    TRY(op_axis(op_attr_int(call, "dim", -1), outputs[0].shape.rank, &axis, error));
    if (outputs[0].shape.dims[axis] % 2)
        return set_error(error, ACLSIM_INVALID, "axis %d of %s must be even", axis,
                         shape_format(&outputs[0].shape).text);
    outputs[0].shape.dims[axis] /= 2;
    return ACLSIM_OK;
}

static aclsim_status gated_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const elementwise *row = call->def->data;
    const tensor_shape *shape = &call->outputs[0].view.shape;
    int axis;
    TRY(op_axis(op_attr_int(call->call, "dim", -1), shape->rank, &axis, error));
    expr e;
    expr_init(&e, shape, 0);
    ex halves[2];
    for (int i = 0; i < 2; i++) {
        plan_tensor half =
            plan_slice(&call->inputs[0], axis, i * shape->dims[axis], shape->dims[axis], 1);
        halves[i] = ex_widen(ex_input(&e, &half));
    }
    expr_output(&call->outputs[0],
                ex_mul(row->function(halves[row->variant]), halves[!row->variant]));
    return expr_plan(p, &e, error);
}

static aclsim_status geglu_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    TRY(gated_infer(def, call, outputs, error));
    outputs[call->output_count - 1] = outputs[0];
    return check_approximation(call, &outputs[0].type, error);
}

static aclsim_status geglu_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const tensor_shape *shape = &c->outputs[0].view.shape;
    int axis;
    TRY(op_axis(op_attr_int(c->call, "dim", -1), shape->rank, &axis, error));
    expr e;
    expr_init(&e, shape, 0);
    ex halves[2];
    for (int i = 0; i < 2; i++) {
        plan_tensor half = plan_slice(c->inputs, axis, i * shape->dims[axis], shape->dims[axis], 1);
        halves[i] = ex_widen(ex_input(&e, &half));
    }
    bool left = op_attr_int(c->call, "activate_left", 0);
    ex gate = gelu(&(operands){.x = halves[!left], .call = c->call, .row = &(elementwise){0}});
    expr_output(&c->outputs[0], ex_mul(gate, halves[left]));
    if (c->call->output_count > 1 && c->outputs[1].view.type != ACLSIM_NO_TYPE)
        expr_output(&c->outputs[1], gate);
    return expr_plan(p, &e, error);
}

#define GATED(type, activation, gate_half)                                                         \
    {                                                                                              \
        type, 1, 1, 1, 1, 0, gated_infer, gated_plan, &(const elementwise)                         \
        {                                                                                          \
            .variant = (gate_half), .function = (activation)                                       \
        }                                                                                          \
    }

const op_def op_activation_defs[] = {
    UNARY("Relu", elementwise_instruction, TYPES_NUMBER, EXACT, .variant = ACLSIM_OP_vrelu),
    UNARY("Relu6", elementwise_function, TYPES_NUMBER, EXACT, .function = relu6),
    UNARY("LeakyRelu", leaky_relu, TYPES_FLOAT, 0),
    BINARY("PRelu", prelu, TYPES_NUMBER, NATIVE, .channel_axis = second_axis),
    UNARY("Elu", elu, TYPES_FLOAT, 0),
    UNARY("Selu", selu, TYPES_FLOAT, 0),
    UNARY("CeluV2", celu, TYPES_FLOAT, 0),
    UNARY("HardSigmoid", hard_sigmoid, TYPES_FLOAT, 0),
    UNARY("Swish", swish, TYPES_FLOAT, 0),
    UNARY("ThresholdedRelu", thresholded_relu, TYPES_FLOAT, 0),
    UNARY("Shrink", shrink, TYPES_NUMBER, 0),
    UNARY("Gelu", gelu, TYPES_FLOAT, 0, .variant = 1, .check = check_approximation),
    UNARY("GeluV2", gelu, TYPES_FLOAT, 0, .check = check_approximation),
    FUNCTION("FastGelu", fast_gelu),
    FUNCTION("Sigmoid", ex_sigmoid),
    FUNCTION("LogSigmoid", log_sigmoid),
    FUNCTION("HardSwish", hard_swish),
    FUNCTION("Mish", mish),
    FUNCTION("Softplus", softplus),
    UNARY("SoftplusV2", scaled_softplus, TYPES_FLOAT, 0),
    ELEMENTWISE("ThresholdV2", 3, 3, replace_up_to, TYPES_NUMBER, 0),
    FUNCTION("Softsign", softsign),
    GATED("SwiGlu", silu, 0),
    GATED("GLU", ex_sigmoid, 1),
    {"GeGluV2", 1, 1, 1, 2, 0, geglu_infer, geglu_plan, NULL},
    {0},
};
