/* A conversion unpacks its source exactly, then rounds once, in shift_round. */
#include "isa/numbers/formats.h"

#include <math.h>

typedef struct float_format {
    int exponent_bits, fraction_bits;
} float_format;

/* magnitude * 2^exponent */
typedef struct number {
    enum { FINITE, INFINITE, NOT_A_NUMBER } kind;
    bool negative;
    uint64_t magnitude;
    int exponent;
} number;

static inline float_format format_of(aclsim_dtype type)
{
    switch (type) {
    case ACLSIM_F16:
        return (float_format){5, 10};
    case ACLSIM_BF16:
        return (float_format){8, 7};
    case ACLSIM_F32:
        return (float_format){8, 23};
    default:
        return (float_format){11, 52};
    }
}

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* The exponent of the smallest subnormal. */
static inline int least_exponent(float_format format)
{
    return 2 - (1 << (format.exponent_bits - 1)) - format.fraction_bits;
}

static int64_t extend(aclsim_dtype type, uint64_t bits)
{
    if (type == ACLSIM_BOOL)
        return (bits & 0xff) != 0;
    int spare = 64 - 8 * dtype_table[type].bytes;
    return dtype_table[type].is_signed ? (int64_t)(bits << spare) >> spare
                                       : (int64_t)(bits << spare >> spare);
}

static inline number unpack_float(aclsim_dtype type, uint64_t bits)
{
    float_format format = format_of(type);
    uint64_t field = bits >> format.fraction_bits & low_bits(format.exponent_bits);
    number x = {FINITE, bits >> (format.exponent_bits + format.fraction_bits) & 1,
                bits & low_bits(format.fraction_bits), least_exponent(format)};
    if (field == low_bits(format.exponent_bits)) {
        x.kind = x.magnitude ? NOT_A_NUMBER : INFINITE;
    } else if (field) {
        x.magnitude |= UINT64_C(1) << format.fraction_bits;
        x.exponent += (int)field - 1;
    }
    return x;
}

static number unpack(aclsim_dtype type, uint64_t bits)
{
    if (dtype_table[type].is_float)
        return unpack_float(type, bits);
    int64_t value = extend(type, bits);
    bool negative = dtype_table[type].is_signed && value < 0;
    return (number){FINITE, negative, negative ? -(uint64_t)value : (uint64_t)value, 0};
}

/* x's magnitude / 2^shift, rounded; shift > 0. */
static inline uint64_t shift_round(number x, int shift, aclsim_round round)
{
    const uint64_t half = UINT64_C(1) << 63;
    uint64_t kept = shift < 64 ? x.magnitude >> shift : 0;
    uint64_t lost = shift <= 64 ? x.magnitude << (64 - shift) : x.magnitude != 0;
    switch (round) {
    case ACLSIM_ROUND_ROUND:
        return kept + (lost >= half);
    case ACLSIM_ROUND_FLOOR:
        return kept + (lost && x.negative);
    case ACLSIM_ROUND_CEIL:
        return kept + (lost && !x.negative);
    case ACLSIM_ROUND_TRUNC:
        return kept;
    case ACLSIM_ROUND_ODD:
        return kept | (lost != 0);
    default:
        return kept + (lost > half - (kept & 1));
    }
}

static inline number round_to_integer(number x, aclsim_round round)
{
    if (x.kind == FINITE && x.exponent < 0) {
        x.magnitude = shift_round(x, -x.exponent, round);
        x.exponent = 0;
    }
    return x;
}

static inline bool overflows_to_infinity(bool negative, aclsim_round round)
{
    return round != ACLSIM_ROUND_TRUNC && round != ACLSIM_ROUND_ODD &&
           round != (negative ? ACLSIM_ROUND_CEIL : ACLSIM_ROUND_FLOOR);
}

static inline __attribute__((always_inline)) uint64_t pack_float(aclsim_dtype type, number x,
                                                                 aclsim_round round, num_env *env)
{
    float_format format = format_of(type);
    uint64_t infinity = low_bits(format.exponent_bits) << format.fraction_bits;
    uint64_t sign = (uint64_t)x.negative << (format.exponent_bits + format.fraction_bits);
    bool saturate = num_saturates(env, type);
    if (x.kind == NOT_A_NUMBER)
        return saturate ? 0 : infinity | UINT64_C(1) << (format.fraction_bits - 1);
    if (x.kind == INFINITE)
        return sign | (infinity - saturate);
    if (x.magnitude == 0)
        return sign;

    int least = least_exponent(format);
    int last_place = x.exponent + 63 - __builtin_clzll(x.magnitude) - format.fraction_bits;
    if (last_place < least)
        last_place = least;
    int shift = last_place - x.exponent;
    /* The leading one, and a carry out of the fraction, add themselves to the exponent field. */
    uint64_t bits = ((uint64_t)(last_place - least) << format.fraction_bits) +
                    (shift > 0 ? shift_round(x, shift, round) : x.magnitude << (-shift & 63));
    if (bits < infinity)
        return sign | bits;
    if (env)
        env->overflowed = true;
    return sign | (infinity - (saturate || !overflows_to_infinity(x.negative, round)));
}

static uint64_t pack_integer(aclsim_dtype type, number x, aclsim_round round, bool wrap)
{
    if (type == ACLSIM_BOOL)
        return x.kind != FINITE || x.magnitude != 0;
    if (x.kind == NOT_A_NUMBER)
        return 0;
    x = round_to_integer(x, round);
    int width = 8 * dtype_table[type].bytes;
    uint64_t limit = dtype_table[type].is_signed ? low_bits(width - 1) + x.negative
                                                 : (x.negative ? 0 : low_bits(width));
    uint64_t magnitude = limit;
    if (x.kind == FINITE && x.exponent < 64 && (wrap || x.magnitude <= limit >> x.exponent))
        magnitude = x.magnitude << x.exponent;
    else if (x.kind == FINITE && wrap)
        magnitude = 0;
    return (x.negative ? -magnitude : magnitude) & low_bits(width);
}

uint16_t num_f32_to_f16(float value, num_env *env)
{
    uint32_t bits = num_f32_bits(value), magnitude = bits & 0x7fffffff;
    if (magnitude >= 0x38800000 && magnitude < 0x477ff000) /* a shortcut for normal results */
        return (uint16_t)((bits >> 16 & 0x8000) |
                          (magnitude - 0x38000000 + 0xfff + (bits >> 13 & 1)) >> 13);
    number x = unpack_float(ACLSIM_F32, num_f32_bits(value));
    return (uint16_t)pack_float(ACLSIM_F16, x, ACLSIM_ROUND_RINT, env);
}

uint16_t num_f32_to_bf16(float value, num_env *env)
{
    number x = unpack_float(ACLSIM_F32, num_f32_bits(value));
    return (uint16_t)pack_float(ACLSIM_BF16, x, ACLSIM_ROUND_RINT, env);
}

uint32_t num_float_result(aclsim_dtype type, float value, bool finite_operands, num_env *env)
{
    uint32_t bits = num_f32_bits(value);
    if (isinf(value) && finite_operands && env)
        env->overflowed = true;
    if (type == ACLSIM_F32)
        return isfinite(value)
                   ? bits
                   : (uint32_t)pack_float(type, unpack_float(type, bits), ACLSIM_ROUND_RINT, env);
    return type == ACLSIM_F16 ? num_f32_to_f16(value, env) : num_f32_to_bf16(value, env);
}

uint64_t num_convert(aclsim_dtype to, aclsim_dtype from, uint64_t bits, aclsim_round round,
                     bool wrap, num_env *env)
{
    number x = unpack(from, bits);
    if (!dtype_table[to].is_float)
        return pack_integer(to, x, round, wrap);
    if (to == from) {
        x.negative &= to != ACLSIM_F32 || x.kind != FINITE || x.magnitude != 0; /* as on silicon */
        x = round_to_integer(x, round);
    }
    bool widens = dtype_table[from].is_float && dtype_table[to].bytes > dtype_table[from].bytes;
    return pack_float(to, x, round, widens ? NULL : env);
}

double num_to_double(aclsim_dtype type, uint64_t bits)
{
    double value;
    bits = pack_float(ACLSIM_F64, unpack(type, bits), ACLSIM_ROUND_RINT, NULL);
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint64_t num_from_double(aclsim_dtype type, double value, num_env *env)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    number x = unpack_float(ACLSIM_F64, bits);
    return dtype_table[type].is_float ? pack_float(type, x, ACLSIM_ROUND_RINT, env)
                                      : pack_integer(type, x, ACLSIM_ROUND_TRUNC, false);
}

int64_t num_to_register(aclsim_dtype type, uint64_t bits)
{
    if (!dtype_table[type].is_float)
        return extend(type, bits);
    if (type == ACLSIM_F32)
        return (uint32_t)bits;
    return (int64_t)pack_float(ACLSIM_F32, unpack_float(type, bits), ACLSIM_ROUND_RINT, NULL);
}

uint64_t num_from_register(aclsim_dtype type, int64_t value, num_env *env)
{
    if (type == ACLSIM_BOOL)
        return value != 0;
    if (!dtype_table[type].is_float || type == ACLSIM_F32)
        return (uint64_t)value & low_bits(8 * dtype_table[type].bytes);
    return pack_float(type, unpack_float(ACLSIM_F32, (uint32_t)value), ACLSIM_ROUND_RINT, env);
}
