#include "isa/numbers/lanes.h"

#include <math.h>

#include "isa/numbers/elementary.h"

static inline float to_float(aclsim_dtype type, uint32_t bits)
{
    if (type == ACLSIM_F32)
        return num_f32_from_bits(bits);
    return type == ACLSIM_F16 ? num_f16_to_f32((uint16_t)bits) : num_bf16_to_f32((uint16_t)bits);
}

static float larger(float a, float b)
{
    if (a == b)
        return signbit(a) ? b : a;
    return a > b || isnan(a) ? a : b;
}

/*
 * fp32 is wide enough that rounding a 16-bit sum, product, quotient or root twice does no harm.
 * That is not so for a * b + c, whose first rounding is therefore to odd.
 */
static uint32_t fused(aclsim_dtype type, float a, float b, float c, num_env *env)
{
    float sum = fmaf(a, b, c);
    if (type != ACLSIM_F32 && isfinite(sum)) {
        float product = a * b, part = sum - product;
        float error = (product - (sum - part)) + (c - part);
        uint32_t bits = num_f32_bits(sum);
        if (error != 0)
            sum = num_f32_from_bits((bits - ((error < 0) != (sum < 0))) | 1);
    }
    return num_float_result(type, sum, isfinite(a) && isfinite(b) && isfinite(c), env);
}

static float float_operation(aclsim_opcode opcode, float a, float b)
{
    switch (opcode) {
    case ACLSIM_OP_vadd:
    case ACLSIM_OP_vadds:
        return a + b;
    case ACLSIM_OP_vsub:
        return a - b;
    case ACLSIM_OP_vmul:
    case ACLSIM_OP_vmuls:
        return a * b;
    case ACLSIM_OP_vdiv:
        return a / b;
    case ACLSIM_OP_vmax:
    case ACLSIM_OP_vmaxs:
        return larger(a, b);
    case ACLSIM_OP_vmin:
    case ACLSIM_OP_vmins:
        return -larger(-a, -b);
    case ACLSIM_OP_vlrelu:
        return a < 0 ? a * b : a;
    case ACLSIM_OP_vabs:
        return fabsf(a);
    case ACLSIM_OP_vrelu:
        return larger(a, 0);
    case ACLSIM_OP_vexp:
        return num_exp(a);
    case ACLSIM_OP_vln:
        return num_ln(a);
    case ACLSIM_OP_vsqrt:
        return sqrtf(a);
    case ACLSIM_OP_vrsqrt:
        return 1 / sqrtf(a);
    default: /* vrec */
        return 1 / a;
    }
}

static uint32_t float_lane(aclsim_opcode opcode, aclsim_dtype type, float a, float b, uint32_t old,
                           num_env *env)
{
    switch (opcode) {
    case ACLSIM_OP_vmla:
    case ACLSIM_OP_vaxpy:
        return fused(type, a, b, to_float(type, old), env);
    case ACLSIM_OP_vmadd:
    case ACLSIM_OP_vhorner:
        return fused(type, to_float(type, old), a, b, env);
    default:
        return num_float_result(type, float_operation(opcode, a, b), isfinite(a) && isfinite(b),
                                env);
    }
}

static uint64_t integer_sum(aclsim_dtype type, int64_t sum, num_env *env)
{
    int64_t value = num_to_register(type, (uint64_t)sum);
    if (value == sum || !env)
        return (uint64_t)sum;
    env->overflowed = true;
    return num_convert(type, ACLSIM_I64, (uint64_t)sum, ACLSIM_ROUND_NONE, !env->saturate, NULL);
}

static uint64_t integer_lane(aclsim_opcode opcode, aclsim_dtype type, int64_t a, int64_t b,
                             num_env *env)
{
    unsigned shift = (uint64_t)b < 32 ? (unsigned)b : 32;
    switch (opcode) {
    case ACLSIM_OP_vadd:
    case ACLSIM_OP_vadds:
        return integer_sum(type, a + b, env);
    case ACLSIM_OP_vsub:
        return integer_sum(type, a - b, env);
    case ACLSIM_OP_vabs:
        return integer_sum(type, a < 0 ? -a : a, env);
    case ACLSIM_OP_vmul:
    case ACLSIM_OP_vmuls:
        return (uint64_t)a * (uint64_t)b;
    case ACLSIM_OP_vdiv:
        return b ? a / b : 0;
    case ACLSIM_OP_vmax:
    case ACLSIM_OP_vmaxs:
        return a > b ? a : b;
    case ACLSIM_OP_vmin:
    case ACLSIM_OP_vmins:
        return a < b ? a : b;
    case ACLSIM_OP_vrelu:
        return a > 0 ? a : 0;
    case ACLSIM_OP_vshl:
        return (uint64_t)a << shift;
    default: /* vshr */
        return a >> shift;
    }
}

uint32_t num_lane(aclsim_opcode opcode, aclsim_dtype type, uint32_t a, uint32_t b, uint32_t old,
                  num_env *env)
{
    uint32_t all = UINT32_MAX >> (32 - 8 * dtype_table[type].bytes);
    switch (opcode) {
    case ACLSIM_OP_vand:
    case ACLSIM_OP_vands:
        return a & b;
    case ACLSIM_OP_vor:
        return a | b;
    case ACLSIM_OP_vxor:
        return a ^ b;
    case ACLSIM_OP_vnot:
        return type == ACLSIM_BOOL ? !a : ~a & all;
    case ACLSIM_OP_vcopy:
        return a;
    default:
        break;
    }
    if (dtype_table[type].is_float)
        return float_lane(opcode, type, to_float(type, a), to_float(type, b), old, env);
    return integer_lane(opcode, type, num_to_register(type, a), num_to_register(type, b), env) &
           all;
}

bool num_compare(aclsim_cond cond, aclsim_dtype type, uint32_t a, uint32_t b)
{
    bool is_float = dtype_table[type].is_float;
    double x = is_float ? (double)to_float(type, a) : (double)num_to_register(type, a);
    double y = is_float ? (double)to_float(type, b) : (double)num_to_register(type, b);
    switch (cond) {
    case ACLSIM_COND_EQ:
        return x == y;
    case ACLSIM_COND_NE:
        return islessgreater(x, y); /* silicon departs from IEEE here */
    case ACLSIM_COND_LT:
        return x < y;
    case ACLSIM_COND_LE:
        return x <= y;
    case ACLSIM_COND_GT:
        return x > y;
    default:
        return x >= y;
    }
}

uint32_t num_iota(aclsim_dtype type, uint32_t first, int32_t index, num_env *env)
{
    if (!dtype_table[type].is_float)
        return (uint32_t)num_from_register(type, (int64_t)first + index, NULL);
    return num_float_result(type, to_float(type, first) + (float)index, false, env);
}

uint32_t num_reduce(aclsim_opcode opcode, aclsim_dtype type, uint32_t *lanes, int count,
                    num_env *env)
{
    for (count /= 2; count > 0; count /= 2)
        for (int i = 0; i < count; i++)
            lanes[i] = num_lane(opcode, type, lanes[2 * i], lanes[2 * i + 1], 0, env);
    return lanes[0];
}

uint32_t num_neutral(aclsim_opcode opcode, aclsim_dtype type, const num_env *env)
{
    num_env mode = env ? *env : (num_env){0};
    double value = opcode == ACLSIM_OP_vmax ? -INFINITY : INFINITY;
    return (uint32_t)num_from_double(type, opcode == ACLSIM_OP_vadd ? -0.0 : value, &mode);
}
