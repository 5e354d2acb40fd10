#include "driver/kernels/element.h"

#include <math.h>
#include <string.h>

/* fp16 and bf16: a sign, an exponent and `fraction` bits. */
static int fraction_bits(aclsim_dtype type)
{
    return type == ACLSIM_F16 ? 10 : 7;
}

static double widen(uint16_t bits, int fraction)
{
    int top = (1 << (15 - fraction)) - 1, exponent = bits >> fraction & top;
    int digits = bits & ((1 << fraction) - 1);
    double value = exponent == top ? (digits ? NAN : INFINITY)
                   : exponent      ? ldexp(digits + (1 << fraction), exponent - top / 2 - fraction)
                                   : ldexp(digits, 1 - top / 2 - fraction);
    return bits & 0x8000 ? -value : value;
}

/* To nearest, ties to even, whatever the host's rounding mode. */
static uint16_t narrow(double value, int fraction)
{
    int top = (1 << (15 - fraction)) - 1, infinity = top << fraction;
    int sign = signbit(value) ? 0x8000 : 0;
    if (isnan(value))
        return infinity | 1 << (fraction - 1);
    int exponent = value == 0 ? -top : ilogb(value);
    if (exponent > top / 2)
        return sign | infinity;
    if (exponent < 1 - top / 2)
        exponent = 1 - top / 2;
    double scaled = ldexp(fabs(value), fraction - exponent);
    int digits = (int)scaled;
    digits += scaled - digits > 0.5 || (scaled - digits == 0.5 && digits % 2);
    return sign | (((exponent + top / 2 - 1) << fraction) + digits);
}

static uint64_t get_bits(aclsim_dtype type, const void *data, int64_t index)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + index * (int64_t)dtype_bytes(type), dtype_bytes(type));
    return bits;
}

static void put_bits(aclsim_dtype type, void *data, int64_t index, const void *bits)
{
    memcpy((char *)data + index * (int64_t)dtype_bytes(type), bits, dtype_bytes(type));
}

static int64_t clamp_to(aclsim_dtype type, double value)
{
    int digits = 8 * (int)dtype_bytes(type) - dtype_is_signed(type);
    double limit = ldexp(1, digits);
    int64_t largest = (int64_t)(UINT64_MAX >> (64 - digits));
    if (value >= limit)
        return largest;
    if (!dtype_is_signed(type))
        return value > 0 ? (int64_t)(uint64_t)value : 0;
    return isnan(value) ? 0 : value <= -limit ? -largest - 1 : (int64_t)value;
}

double element_get_float(aclsim_dtype type, const void *data, int64_t index)
{
    union {
        uint64_t bits;
        float f32;
        double f64;
    } element = {get_bits(type, data, index)};
    switch (type) {
    case ACLSIM_F32:
        return element.f32;
    case ACLSIM_F64:
        return element.f64;
    case ACLSIM_F16:
    case ACLSIM_BF16:
        return widen((uint16_t)element.bits, fraction_bits(type));
    case ACLSIM_U64:
        return (double)element.bits;
    default:
        return (double)element_get_int(type, data, index);
    }
}

int64_t element_get_int(aclsim_dtype type, const void *data, int64_t index)
{
    if (dtype_is_float(type))
        return clamp_to(ACLSIM_I64, element_get_float(type, data, index));
    uint64_t bits = get_bits(type, data, index);
    int spare = (64 - 8 * (int)dtype_bytes(type)) % 64;
    if (type == ACLSIM_BOOL)
        return bits != 0;
    return dtype_is_signed(type) ? (int64_t)(bits << spare) >> spare : (int64_t)bits;
}

void element_put_float(aclsim_dtype type, void *data, int64_t index, double value)
{
    if (type == ACLSIM_F64)
        put_bits(type, data, index, &value);
    else if (type == ACLSIM_F32)
        put_bits(type, data, index, &(float){(float)value});
    else if (dtype_is_float(type))
        put_bits(type, data, index, &(uint16_t){narrow(value, fraction_bits(type))});
    else
        put_bits(type, data, index,
                 &(int64_t){type == ACLSIM_BOOL ? value != 0 : clamp_to(type, value)});
}

void element_put_int(aclsim_dtype type, void *data, int64_t index, int64_t value)
{
    if (dtype_is_float(type))
        element_put_float(type, data, index, (double)value);
    else
        put_bits(type, data, index, &(int64_t){type == ACLSIM_BOOL ? value != 0 : value});
}
