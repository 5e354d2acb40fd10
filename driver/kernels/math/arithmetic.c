/* Arithmetic, rounding and the elementary functions. */
#include <math.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

static bool is_float(ex x)
{
    return dtype_is_float(ex_type(x));
}

static ex divide(const operands *o)
{
    return is_float(o->x) ? ex_div(o->x, o->y) : ex_div(ex_widen(o->x), ex_widen(o->y));
}

static ex divide_no_nan(const operands *o)
{
    ex zero = ex_is(o->y, EQ, 0);
    return ex_select(zero, 0, ex_div(o->x, ex_select(zero, 1, o->y)));
}

/* Whether rounding the quotient down differs from rounding it towards zero. */
static ex floor_differs(ex remainder, ex y)
{
    return ex_and(ex_is(remainder, NE, 0), ex_xor(ex_is(remainder, LT, 0), ex_is(y, LT, 0)));
}

static ex rounded_quotient(const operands *o)
{
    ex quotient = ex_div(o->x, o->y);
    if (is_float(quotient) || o->row->variant == ACLSIM_ROUND_TRUNC)
        return ex_convert(ex_type(quotient), quotient, o->row->variant);
    return ex_sub(quotient,
                  ex_cast(ex_type(quotient), floor_differs(ex_remainder(o->x, o->y), o->y)));
}

static ex modulo(const operands *o)
{
    ex remainder = ex_remainder(o->x, o->y);
    if (o->row->variant == ACLSIM_ROUND_TRUNC)
        return remainder;
    return ex_add(remainder, ex_select(floor_differs(remainder, o->y), o->y, 0));
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature of a row's `check` */
static aclsim_status check_decimals(const op_call *call, aclsim_dtype *type, aclsim_error *error)
{
    (void)type;
    if (op_attr_int(call, "decimals", 0))
        return set_error(error, ACLSIM_UNSUPPORTED, "`decimals` must be 0");
    return ACLSIM_OK;
}

static ex rounded(const operands *o)
{
    return ex_convert(ex_type(o->x), o->x, o->row->variant);
}

static ex squared_difference(const operands *o)
{
    return ex_square(ex_sub(o->x, o->y));
}

static ex sign(ex x)
{
    return ex_select(ex_is(x, GT, 0), 1, ex_select(ex_is(x, LT, 0), -1, x));
}

/* The `scale` and `shift` attributes of Exp, Log and Power. */
static ex affine(const operands *o)
{
    double scale = attribute(o, "scale", 1), shift = attribute(o, "shift", 0);
    return scale == 1 && shift == 0 ? o->x : ex_fma(o->x, scale, shift);
}

static ex exponential(const operands *o)
{
    double base = attribute(o, "base", -1);
    return ex_exp(base > 0 ? ex_mul(affine(o), (double)logl(base)) : affine(o));
}

static ex logarithm(const operands *o)
{
    double base = attribute(o, "base", -1);
    return base > 0 ? ex_div(ex_ln(affine(o)), (double)logl(base)) : ex_ln(affine(o));
}

static ex power(const operands *o)
{
    if (o->y.owner)
        return ex_pow(o->x, o->y);
    return ex_pow(affine(o), ex_constant(o->x.owner, ex_type(o->x), attribute(o, "power", 1)));
}

static ex arctangent(const operands *o)
{
    return ex_atan2(o->x, o->y);
}

/* Integers meet a fractional attribute as floats. */
static ex beside(ex x, double number)
{
    return is_float(x) || number == floor(number) ? x : ex_cast(ACLSIM_F32, x);
}

static ex with_value(const operands *o)
{
    double value = attribute(o, "value", 0);
    return ex_binary(o->row->variant, beside(o->x, value), ex_number(value));
}

static ex axpy(const operands *o)
{
    double alpha = attribute(o, "alpha", 1);
    return ex_fma(beside(o->y, alpha), alpha, beside(o->x, alpha));
}

static ex add_scaled_pair(const operands *o)
{
    return ex_fma(ex_binary(o->row->variant, o->y, o->z), o->all[3], o->x);
}

static ex lerp(const operands *o)
{
    return ex_fma(ex_sub(o->y, o->x), o->z, o->x);
}

static ex clip(const operands *o)
{
    ex raised = o->y.owner ? ex_max(o->x, o->y) : o->x;
    return o->z.owner ? ex_min(raised, o->z) : raised;
}

static ex filled(const operands *o)
{
    return ex_constant(o->x.owner, o->result_type, attribute(o, "value", (float)o->row->variant));
}

static int64_t bias_axis(const op_call *call)
{
    return channel_axis_of(call, "NHWC");
}

static aclsim_status cast_type(const op_call *call, aclsim_dtype *type, aclsim_error *error)
{
    int64_t wanted =
        op_attr_int(call, "dst_type", call->outputs ? call->outputs[0].type : ACLSIM_NO_TYPE);
    if (!dtype_is_valid(wanted))
        return set_error(error, ACLSIM_INVALID,
                         "attribute dst_type is missing, or no supported type");
    *type = (aclsim_dtype)wanted;
    return ACLSIM_OK;
}

static ex cast(const operands *o)
{
    return ex_cast(o->result_type, o->x);
}

#define INSTRUCTION(mnemonic, types, how)                                                          \
    elementwise_instruction, types, how, .variant = ACLSIM_OP_##mnemonic
#define ROUNDING(build, how, mode) build, TYPES_NUMBER, how, .variant = ACLSIM_ROUND_##mode

const op_def op_arithmetic_defs[] = {
    BINARY("Add", INSTRUCTION(vadd, TYPES_ALL, NATIVE)),
    BINARY("AddV2", INSTRUCTION(vadd, TYPES_ALL, NATIVE)),
    BINARY("Sub", INSTRUCTION(vsub, TYPES_NUMBER, NATIVE)),
    BINARY("Mul", INSTRUCTION(vmul, TYPES_ALL, NATIVE)),
    BINARY("Maximum", INSTRUCTION(vmax, TYPES_ALL, EXACT)),
    BINARY("Minimum", INSTRUCTION(vmin, TYPES_ALL, EXACT)),
    BINARY("BiasAdd", INSTRUCTION(vadd, TYPES_NUMBER, NATIVE), .channel_axis = bias_axis),
    BINARY("RealDiv", divide, TYPES_NUMBER, NATIVE),
    BINARY("Div", divide, TYPES_NUMBER, NATIVE),
    BINARY("DivNoNan", divide_no_nan, TYPES_NUMBER, 0),
    BINARY("FloorDiv", ROUNDING(rounded_quotient, 0, FLOOR)),
    BINARY("TruncateDiv", ROUNDING(rounded_quotient, 0, TRUNC)),
    BINARY("FloorMod", ROUNDING(modulo, LONG, FLOOR)),
    BINARY("TruncateMod", ROUNDING(modulo, LONG, TRUNC)),
    BINARY("Mod", ROUNDING(modulo, LONG, TRUNC)),
    BINARY("SquaredDifference", squared_difference, TYPES_NUMBER, 0),
    BINARY("Pow", power, TYPES_NUMBER, MIXED),
    BINARY("Atan2", arctangent, TYPES_FLOAT, 0),
    BINARY("Axpy", axpy, TYPES_NUMBER, 0),
    ELEMENTWISE("AddN", 1, ANY_INPUTS, INSTRUCTION(vadd, TYPES_NUMBER, NATIVE)),
    ELEMENTWISE("MaxN", 1, ANY_INPUTS, INSTRUCTION(vmax, TYPES_NUMBER, EXACT)),
    ELEMENTWISE("MinN", 1, ANY_INPUTS, INSTRUCTION(vmin, TYPES_NUMBER, EXACT)),
    ELEMENTWISE("Addcmul", 4, 4, add_scaled_pair, TYPES_NUMBER, 0, .variant = ACLSIM_OP_vmul),
    ELEMENTWISE("Addcdiv", 4, 4, add_scaled_pair, TYPES_FLOAT, 0, .variant = ACLSIM_OP_vdiv),
    ELEMENTWISE("Lerp", 3, 3, lerp, TYPES_FLOAT, 0),
    ELEMENTWISE("ClipByValue", 1, 3, clip, TYPES_NUMBER, EXACT),
    UNARY("Cast", cast, TYPES_ALL, RAW, .check = cast_type),
    UNARY("Adds", with_value, TYPES_NUMBER, 0, .variant = ACLSIM_OP_vadd),
    UNARY("Muls", with_value, TYPES_NUMBER, 0, .variant = ACLSIM_OP_vmul),
    UNARY("Fills", filled, TYPES_ALL, RAW),
    UNARY("ZerosLike", filled, TYPES_ALL, RAW),
    UNARY("OnesLike", filled, TYPES_ALL, RAW, .variant = 1),
    UNARY("Abs", INSTRUCTION(vabs, TYPES_NUMBER, EXACT)),
    UNARY("Sqrt", INSTRUCTION(vsqrt, TYPES_FLOAT, NATIVE)),
    UNARY("Rsqrt", INSTRUCTION(vrsqrt, TYPES_FLOAT, NATIVE)),
    UNARY("Reciprocal", INSTRUCTION(vrec, TYPES_FLOAT, NATIVE)),
    UNARY("Inv", INSTRUCTION(vrec, TYPES_FLOAT, NATIVE)),
    UNARY("Neg", elementwise_function, TYPES_NUMBER, EXACT, .function = ex_neg),
    UNARY("Square", elementwise_function, TYPES_NUMBER, NATIVE, .function = ex_square),
    UNARY("Sign", elementwise_function, TYPES_NUMBER, EXACT, .function = sign),
    UNARY("Floor", ROUNDING(rounded, 0, FLOOR)),
    UNARY("Ceil", ROUNDING(rounded, 0, CEIL)),
    UNARY("Trunc", ROUNDING(rounded, 0, TRUNC)),
    UNARY("Round", ROUNDING(rounded, 0, RINT), .check = check_decimals),
    UNARY("Rint", ROUNDING(rounded, 0, RINT)),
    UNARY("Exp", exponential, TYPES_FLOAT, 0),
    UNARY("Log", logarithm, TYPES_FLOAT, 0),
    UNARY("Power", power, TYPES_FLOAT, 0),
    FUNCTION("Expm1", ex_expm1),
    FUNCTION("Log1p", ex_log1p),
    FUNCTION("Erf", ex_erf),
    FUNCTION("Erfc", ex_erfc),
    FUNCTION("Sin", ex_sin),
    FUNCTION("Cos", ex_cos),
    FUNCTION("Tan", ex_tan),
    FUNCTION("Asin", ex_asin),
    FUNCTION("Acos", ex_acos),
    FUNCTION("Atan", ex_atan),
    FUNCTION("Sinh", ex_sinh),
    FUNCTION("Cosh", ex_cosh),
    FUNCTION("Tanh", ex_tanh),
    FUNCTION("Asinh", ex_asinh),
    FUNCTION("Acosh", ex_acosh),
    FUNCTION("Atanh", ex_atanh),
    {0},
};
