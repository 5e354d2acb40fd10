/* The gradients of elementwise functions, and products in which a zero beats anything. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

#define SELU_ALPHA 1.6732632423543772
#define SELU_GAMMA 1.0507009873554805

/* ---- Of the gradient, then the function's input; or its result, for Elu and Selu ---- */

static ex relu_gradient(const operands *o)
{
    return ex_select(ex_is(o->y, GT, 0), o->x, 0);
}

static ex relu6_gradient(const operands *o)
{
    return ex_select(ex_is(o->y, LT, 6), relu_gradient(o), 0);
}

static ex leaky_relu_gradient(const operands *o)
{
    return ex_select(ex_is(o->y, GT, 0), o->x, ex_mul(o->x, attribute(o, "negative_slope", 0)));
}

static ex elu_gradient(const operands *o)
{
    return ex_mul(o->x, ex_add(ex_min(o->y, 0), 1));
}

static ex selu_gradient(const operands *o)
{
    return ex_mul(o->x,
                  ex_select(ex_is(o->y, LT, 0), ex_add(o->y, SELU_ALPHA * SELU_GAMMA), SELU_GAMMA));
}

static ex softplus_gradient(const operands *o)
{
    return ex_mul(o->x, ex_sigmoid(o->y));
}

static ex softsign_gradient(const operands *o)
{
    return ex_div(o->x, ex_square(ex_add(ex_abs(o->y), 1)));
}

/* ---- Of the function's result, then the gradient ---- */

static ex sigmoid_gradient(const operands *o)
{
    return ex_mul(ex_mul(o->y, o->x), ex_sub(1, o->x));
}

static ex tanh_gradient(const operands *o)
{
    return ex_mul(o->y, ex_sub(1, ex_square(o->x)));
}

static ex sqrt_gradient(const operands *o)
{
    return ex_div(ex_mul(o->y, 0.5), o->x);
}

static ex rsqrt_gradient(const operands *o)
{
    return ex_mul(ex_mul(ex_mul(o->y, o->x), -0.5), ex_square(o->x));
}

static ex reciprocal_gradient(const operands *o)
{
    return ex_neg(ex_mul(o->y, ex_square(o->x)));
}

/* ---- Zero wins ---- */

static ex multiply_no_nan(const operands *o)
{
    return ex_select(ex_is(o->y, EQ, 0), 0, ex_mul(o->x, o->y));
}

static ex x_over_y(const operands *o)
{
    return ex_div(o->x, ex_select(ex_is(o->x, EQ, 0), 1, o->y));
}

static ex x_log_y(const operands *o)
{
    return ex_mul(o->x, ex_ln(ex_select(ex_is(o->x, EQ, 0), 1, o->y)));
}

const op_def op_gradient_defs[] = {
    BINARY("ReluGrad", relu_gradient, TYPES_FLOAT, NATIVE),
    BINARY("Relu6Grad", relu6_gradient, TYPES_FLOAT, NATIVE),
    BINARY("LeakyReluGrad", leaky_relu_gradient, TYPES_FLOAT, 0),
    BINARY("EluGrad", elu_gradient, TYPES_FLOAT, 0),
    BINARY("SeluGrad", selu_gradient, TYPES_FLOAT, 0),
    BINARY("SoftplusGrad", softplus_gradient, TYPES_FLOAT, 0),
    BINARY("SoftsignGrad", softsign_gradient, TYPES_FLOAT, 0),
    BINARY("SigmoidGrad", sigmoid_gradient, TYPES_FLOAT, 0),
    BINARY("TanhGrad", tanh_gradient, TYPES_FLOAT, 0),
    BINARY("SqrtGrad", sqrt_gradient, TYPES_FLOAT, 0),
    BINARY("RsqrtGrad", rsqrt_gradient, TYPES_FLOAT, 0),
    BINARY("ReciprocalGrad", reciprocal_gradient, TYPES_FLOAT, 0),
    BINARY("MulNoNan", multiply_no_nan, TYPES_FLOAT, 0),
    BINARY("Xdivy", x_over_y, TYPES_FLOAT, 0),
    BINARY("Xlogy", x_log_y, TYPES_FLOAT, 0),
    {0},
};
