/* Comparisons, logic, bit operations and selection. */
#include <math.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

static ex compare(const operands *o)
{
    return ex_compare(o->row->variant, o->x, o->y);
}

/* The instruction's own "not equal" is false for NaN. */
static ex not_equal(const operands *o)
{
    return ex_not(ex_is(o->x, EQ, o->y));
}

static ex logical(const operands *o)
{
    ex x = ex_cast(ACLSIM_BOOL, o->x);
    return o->y.owner ? ex_binary(o->row->variant, x, ex_cast(ACLSIM_BOOL, o->y)) : ex_not(x);
}

/* The vector unit shifts by a scalar only, so each bit of the distance takes a turn. */
static ex shift(const operands *o)
{
    ex x = ex_type(o->x) == ACLSIM_U32 ? o->x : ex_widen(o->x);
    if (dtype_bytes(ex_type(x)) == 8)
        return ex_binary(o->row->variant, x, o->y);
    ex distance = ex_cast(ACLSIM_I32, o->y);
    for (int step = 1; step <= 32; step *= 2) {
        ex takes = ex_is(ex_and(distance, step < 32 ? step : -32), NE, 0);
        x = ex_select(takes, ex_binary(o->row->variant, x, ex_number(step)), x);
    }
    return x;
}

static ex select_value(const operands *o)
{
    return ex_select(o->x, o->y, o->z);
}

static ex masked_fill(const operands *o)
{
    return ex_select(o->y, ex_cast(ex_type(o->x), o->z), o->x);
}

/* Only comparisons are used: arithmetic would change these values in saturating mode. */
static ex is_finite(ex x)
{
    return ex_and(ex_is(x, GT, -INFINITY), ex_is(x, LT, INFINITY));
}

static ex is_infinite(const operands *o)
{
    ex above = ex_is(o->x, EQ, op_attr_int(o->call, "detect_positive", 1) ? INFINITY : NAN);
    return ex_or(above,
                 ex_is(o->x, EQ, op_attr_int(o->call, "detect_negative", 1) ? -INFINITY : NAN));
}

#define COMPARISON(type, cond)                                                                     \
    BINARY(type, compare, TYPES_ALL, EXACT | PREDICATE, .variant = ACLSIM_COND_##cond)
#define LOGICAL(type, inputs, mnemonic)                                                            \
    ELEMENTWISE(type, inputs, inputs, logical, TYPES_ALL, RAW | MIXED | PREDICATE,                 \
                .variant = ACLSIM_OP_##mnemonic)
#define BITWISE(type, inputs, mnemonic)                                                            \
    ELEMENTWISE(type, inputs, inputs, elementwise_instruction, TYPES_INTEGER | TYPES_BOOL, RAW,    \
                .variant = ACLSIM_OP_##mnemonic)

const op_def op_logic_defs[] = {
    COMPARISON("Equal", EQ),
    COMPARISON("Less", LT),
    COMPARISON("LessEqual", LE),
    COMPARISON("Greater", GT),
    COMPARISON("GreaterEqual", GE),
    BINARY("NotEqual", not_equal, TYPES_ALL, EXACT | PREDICATE),
    LOGICAL("LogicalAnd", 2, vand),
    LOGICAL("LogicalOr", 2, vor),
    LOGICAL("LogicalXor", 2, vxor),
    LOGICAL("LogicalNot", 1, vnot),
    BITWISE("BitwiseAnd", 2, vand),
    BITWISE("BitwiseOr", 2, vor),
    BITWISE("BitwiseXor", 2, vxor),
    BITWISE("Invert", 1, vnot),
    BINARY("LeftShift", shift, TYPES_INTEGER, RAW, .variant = ACLSIM_OP_vshl),
    BINARY("RightShift", shift, TYPES_INTEGER, RAW, .variant = ACLSIM_OP_vshr),
    ELEMENTWISE("Select", 3, 3, select_value, TYPES_ALL, RAW | PICKS),
    ELEMENTWISE("SelectV2", 3, 3, select_value, TYPES_ALL, RAW | PICKS),
    ELEMENTWISE("MaskedFill", 3, 3, masked_fill, TYPES_ALL, RAW | MIXED),
    UNARY("IsNan", elementwise_function, TYPES_FLOAT, EXACT | PREDICATE, .function = ex_is_nan),
    UNARY("IsFinite", elementwise_function, TYPES_FLOAT, EXACT | PREDICATE, .function = is_finite),
    UNARY("IsInf", is_infinite, TYPES_FLOAT, EXACT | PREDICATE),
    {0},
};
