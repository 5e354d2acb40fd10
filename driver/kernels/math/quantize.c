/* Between floats and small integers, by a scale and a zero point. */
#include <string.h>

#include "driver/kernels/math/elementwise.h"

#define TYPES_QUANTIZED                                                                            \
    (ACLSIM_TYPE_BIT(I8) | ACLSIM_TYPE_BIT(U8) | ACLSIM_TYPE_BIT(I16) | ACLSIM_TYPE_BIT(U16))

static ex as_float(ex x)
{
    return ex_cast(ACLSIM_F32, x);
}

/* Conversions from floats clamp to the type's range. */
static ex quantize(aclsim_dtype type, ex x, ex scale, ex zero_point)
{
    ex steps = ex_convert(ACLSIM_F32, ex_div(as_float(x), as_float(scale)), ACLSIM_ROUND_RINT);
    return ex_cast(type, zero_point.owner ? ex_add(steps, as_float(zero_point)) : steps);
}

static ex quantize_linear(const operands *o)
{
    return quantize(o->result_type, o->x, o->y, o->z);
}

static ex dequantize_linear(const operands *o)
{
    ex steps = o->z.owner ? ex_sub(o->x, ex_cast(ex_type(o->x), o->z)) : o->x;
    return ex_mul(as_float(steps), as_float(o->y));
}

static int64_t scale_axis(const op_call *call)
{
    return op_attr_int(call, "axis", 1);
}

static aclsim_status quantized_type(const op_call *call, aclsim_dtype *type, aclsim_error *error)
{
    const op_tensor *zero_point = op_input(call, 2);
    int64_t wanted = zero_point ? zero_point->type : op_attr_int(call, "dst_type", ACLSIM_U8);
    if (!dtype_in_set(wanted, TYPES_QUANTIZED))
        return set_error(error, ACLSIM_UNSUPPORTED, "cannot quantise to %s", dtype_name(wanted));
    *type = (aclsim_dtype)wanted;
    return ACLSIM_OK;
}

static aclsim_status dequantized_type(const op_call *call, aclsim_dtype *type, aclsim_error *error)
{
    *type = call->inputs[1].type;
    return check_type(&call->inputs[1], 1, TYPES_FLOAT, error);
}

static aclsim_status dynamic_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    outputs[0] = (op_tensor){.type = ACLSIM_U8, .shape = call->inputs[0].shape};
    outputs[1] = (op_tensor){.type = ACLSIM_F32};
    outputs[2] = (op_tensor){.type = ACLSIM_U8};
    return check_type(&call->inputs[0], 0, TYPES_FLOAT, error);
}

static aclsim_status dynamic_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    const tensor_shape *shape = &call->inputs[0].view.shape;
    expr e;
    expr_init(&e, shape, (1U << shape->rank) - 1);
    ex x = as_float(ex_input(&e, &call->inputs[0]));
    ex low = ex_min(ex_reduce(ACLSIM_OP_vmin, x), 0),
       high = ex_max(ex_reduce(ACLSIM_OP_vmax, x), 0);
    ex scale = ex_select(ex_is(low, EQ, high), 1, ex_div(ex_sub(high, low), UINT8_MAX));
    ex zero_point = ex_convert(ACLSIM_U8, ex_div(ex_abs(low), scale), ACLSIM_ROUND_RINT);
    expr_output(&call->outputs[0], quantize(ACLSIM_U8, x, scale, zero_point));
    expr_output(&call->outputs[1], scale);
    expr_output(&call->outputs[2], zero_point);
    return expr_plan(p, &e, error);
}

/* ---- The vendor's forms, whose scale and offset are attributes ---- */

static aclsim_round rounding_of(const op_call *call)
{
    static const char *const names[] = {[ACLSIM_ROUND_RINT] = "Round",
                                        [ACLSIM_ROUND_FLOOR] = "Floor",
                                        [ACLSIM_ROUND_CEIL] = "Ceil",
                                        [ACLSIM_ROUND_TRUNC] = "Trunc"};
    const char *name = op_attr_string(call, "round_mode", "Round");
    for (aclsim_round mode = 0; mode < COUNT_OF(names); mode++)
        if (names[mode] && !strcmp(name, names[mode]))
            return mode;
    return ACLSIM_ROUND_NONE;
}

static ex scaled(const operands *o, ex x)
{
    double scale = attribute(o, "scale", 1);
    return ex_mul(x, op_attr_int(o->call, "sqrt_mode", 0) ? scale * scale : scale);
}

static ex ascend_quant(const operands *o)
{
    ex steps = ex_add(scaled(o, as_float(o->x)), attribute(o, "offset", 0));
    return ex_convert(ACLSIM_F32, steps, rounding_of(o->call));
}

static ex ascend_anti_quant(const operands *o)
{
    return scaled(o, ex_add(as_float(o->x), attribute(o, "offset", 0)));
}

static aclsim_status ascend_quant_type(const op_call *call, aclsim_dtype *type, aclsim_error *error)
{
    *type = ACLSIM_I8;
    if (op_attr_int(call, "dst_type", ACLSIM_I8) != ACLSIM_I8)
        return set_error(error, ACLSIM_UNSUPPORTED, "`dst_type` must be int8");
    if (rounding_of(call) == ACLSIM_ROUND_NONE)
        return set_error(error, ACLSIM_INVALID, "`round_mode` must be Round, Floor, Ceil or Trunc");
    return ACLSIM_OK;
}

static aclsim_status ascend_anti_quant_type(const op_call *call, aclsim_dtype *type,
                                            aclsim_error *error)
{
    int64_t wanted = op_attr_int(call, "dtype", ACLSIM_F32);
    if (!dtype_in_set(wanted, ACLSIM_TYPES_FLOAT))
        return set_error(error, ACLSIM_UNSUPPORTED, "`dtype` must be float16 or float32");
    *type = (aclsim_dtype)wanted;
    return ACLSIM_OK;
}

const op_def op_quantize_defs[] = {
    UNARY("AscendQuant", ascend_quant, ACLSIM_TYPES_FLOAT, 0, .check = ascend_quant_type),
    UNARY("AscendAntiQuant", ascend_anti_quant, ACLSIM_TYPE_BIT(I8), 0,
          .check = ascend_anti_quant_type),
    ELEMENTWISE("QuantizeLinear", 2, 3, quantize_linear, TYPES_NUMBER, RAW | MIXED,
                .check = quantized_type, .channel_axis = scale_axis),
    ELEMENTWISE("DequantizeLinear", 2, 3, dequantize_linear, TYPES_NUMBER, MIXED,
                .check = dequantized_type, .channel_axis = scale_axis),
    {"DynamicQuantizeLinear", 1, 1, 3, 3, 0, dynamic_infer, dynamic_plan, NULL},
    {0},
};
