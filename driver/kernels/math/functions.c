/*
 * Both sides of a selection are computed in every lane. Arguments are therefore clamped to where
 * each formula holds, lest the unused side overflow and raise the device's overflow status.
 * Polynomials are minimax fits or Taylor series, highest power first.
 */
#include "driver/kernels/math/functions.h"

#include <math.h>

#include "isa/base/dtype.h"

#define SMALL_POWER_BITS 4 /* whole exponents below 2^4 multiply, so that 3^2 is exactly 9 */

#define POLYNOMIAL(x, ...)                                                                         \
    polynomial(x, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

static ex polynomial(ex x, const double *terms, size_t count)
{
    ex sum = ex_fma(x, terms[0], terms[1]);
    for (size_t i = 2; i < count; i++)
        sum = ex_fma(sum, x, terms[i]);
    return sum;
}

static bool is_double(ex x)
{
    return ex_type(x) == ACLSIM_F64;
}

static ex sign_bit(ex x)
{
    return ex_and(ex_bits(ACLSIM_I32, x), INT32_MIN);
}

/* Flips the sign of x where `bit` has the sign bit. */
static ex flip_sign(ex x, ex bit)
{
    return ex_bits(ACLSIM_F32, ex_xor(ex_bits(ACLSIM_I32, x), bit));
}

static ex whole(ex x, aclsim_round round)
{
    return ex_convert(ex_type(x), x, round);
}

ex ex_neg(ex x)
{
    return dtype_is_signed(ex_type(x)) || dtype_is_float(ex_type(x)) ? ex_mul(x, -1) : ex_sub(0, x);
}

ex ex_square(ex x)
{
    return ex_mul(x, x);
}

ex ex_is_nan(ex x)
{
    return ex_not(ex_is(x, EQ, x));
}

/* ---- Kin of exp and ln ---- */

ex ex_expm1(ex x)
{
    if (is_double(x))
        return ex_library_unary(expm1l, x);
    ex near = ex_clamp(x, -0.5, 0.5);
    ex series =
        POLYNOMIAL(near, 1 / 40320., 1 / 5040., 1 / 720., 1 / 120., 1 / 24., 1 / 6., 0.5, 1);
    return ex_select(ex_is(near, EQ, x), ex_mul(series, near), ex_sub(ex_exp(x), 1));
}

ex ex_log1p(ex x)
{
    if (is_double(x))
        return ex_library_unary(log1pl, x);
    ex near = ex_clamp(x, -0.5, 1), sum = ex_add(near, 1);
    ex lost = ex_sub(near, ex_sub(sum, 1)); /* what rounding 1 + x dropped */
    return ex_add(ex_ln(ex_add(x, 1)), ex_div(lost, sum));
}

ex ex_sigmoid(ex x)
{
    ex power = ex_exp(ex_min(x, 40));
    return ex_div(power, ex_add(power, 1));
}

/* (e^x + sign / e^x) / 2, from e^(x/2), which overflows no sooner than the result. */
static ex exp_pair(ex magnitude, double sign)
{
    ex root = ex_exp(ex_mul(magnitude, 0.5)), half = ex_mul(ex_mul(root, 0.5), root);
    return ex_add(half, ex_div(sign / 4, half));
}

ex ex_sinh(ex x)
{
    if (is_double(x))
        return ex_library_unary(sinhl, x);
    ex near = ex_clamp(x, -1, 1);
    ex series = POLYNOMIAL(ex_square(near), 1 / 362880., 1 / 5040., 1 / 120., 1 / 6., 1);
    ex far = flip_sign(exp_pair(ex_abs(x), -1), sign_bit(x));
    return ex_select(ex_is(near, EQ, x), ex_mul(series, near), far);
}

ex ex_cosh(ex x)
{
    return exp_pair(ex_abs(x), 1);
}

ex ex_tanh(ex x)
{
    if (is_double(x))
        return ex_library_unary(tanhl, x);
    ex power = ex_expm1(ex_mul(ex_clamp(x, -10, 10), 2));
    return ex_div(power, ex_add(power, 2));
}

/* Beyond this, asinh and acosh grow as ln does. */
#define LOGARITHMIC 0x1p20

static ex logarithmic_excess(ex x)
{
    return ex_ln(ex_max(ex_mul(x, 1 / LOGARITHMIC), 1));
}

ex ex_asinh(ex x)
{
    if (is_double(x))
        return ex_library_unary(asinhl, x);
    ex a = ex_min(ex_abs(x), LOGARITHMIC), square = ex_square(a);
    ex near = ex_log1p(ex_add(a, ex_div(square, ex_add(ex_sqrt(ex_add(square, 1)), 1))));
    return flip_sign(ex_add(near, logarithmic_excess(ex_abs(x))), sign_bit(x));
}

ex ex_acosh(ex x)
{
    if (is_double(x))
        return ex_library_unary(acoshl, x);
    ex t = ex_sub(ex_clamp(x, 0, LOGARITHMIC), 1);
    ex near = ex_log1p(ex_add(t, ex_sqrt(ex_mul(t, ex_add(t, 2)))));
    return ex_add(near, logarithmic_excess(x));
}

ex ex_atanh(ex x)
{
    if (is_double(x))
        return ex_library_unary(atanhl, x);
    ex a = ex_min(ex_abs(x), 2);
    return flip_sign(ex_mul(ex_log1p(ex_div(ex_add(a, a), ex_sub(1, a))), 0.5), sign_bit(x));
}

ex ex_erf(ex x)
{
    if (is_double(x))
        return ex_library_unary(erfl, x);
    ex a = ex_min(ex_abs(x), 4);
    ex near = POLYNOMIAL(ex_square(a), 7.88916368e-05, -0.00080208556, 0.00518953707, -0.0268544462,
                         0.112836003, -0.37612626, 1.12837911);
    ex log_erfc = POLYNOMIAL(a, 0.000166679572, -0.00276058703, 0.0211134162, -0.101640023,
                             -0.63978231, -1.12613237, -0.000570404169);
    ex result = ex_select(ex_is(a, LT, 1), ex_mul(near, a), ex_sub(1, ex_exp(log_erfc)));
    return flip_sign(result, sign_bit(x));
}

ex ex_erfc(ex x)
{
    if (is_double(x))
        return ex_library_unary(erfcl, x);
    ex a = ex_min(ex_abs(x), 11), t = ex_div(2, ex_add(a, 2));
    ex rest = POLYNOMIAL(t, 0.142944396, -0.670180917, 1.13217497, -0.664378643, -0.105818622,
                         0.0143058589, 0.0303831492, 0.387470782, 0.998543084, -1.26544392);
    ex tail = ex_mul(t, ex_exp(ex_fma(ex_neg(a), a, rest)));
    return ex_select(ex_is(x, LT, 0), ex_sub(2, tail), tail);
}

ex ex_gelu(ex x)
{
    if (is_double(x))
        return ex_mul(ex_mul(x, 0.5), ex_erfc(ex_mul(x, -M_SQRT1_2)));
    /* x P(x) = max(x, 0) - |x| P(-|x|), and the logarithm of the normal tail P is nearly a
     * parabola. */
    ex a = ex_min(ex_abs(x), 16);
    ex log_tail = POLYNOMIAL(a, -1.02640206e-06, 3.8178121e-05, -0.000613370677, 0.00579141499,
                             -0.0372277014, -0.317914367, -0.7979514, -0.693145335);
    return ex_sub(ex_relu(x), ex_mul(ex_exp(log_tail), a));
}

ex ex_gelu_tanh(ex x)
{
    const double scale = 2 * M_2_SQRTPI * M_SQRT1_2; /* 1 + tanh(u) is 2 sigmoid(2u) */
    ex near = ex_clamp(x, -30, 30);
    return ex_mul(x, ex_sigmoid(ex_mul(ex_fma(ex_square(near), scale * 0.044715, scale), near)));
}

/* ---- Trigonometry ---- */

/* x as a number of quarter turns plus an angle within pi / 4, with that angle's sine and cosine. */
typedef struct reduced_angle {
    ex quarters, sine, cosine;
} reduced_angle;

static ex less_quarter_turns(ex x, ex quarters)
{
    x = ex_fma(quarters, -0x1.921fb6p0, x);
    x = ex_fma(quarters, 0x1.777a5cp-25, x);
    return ex_fma(quarters, 0x1.ee59dap-50, x);
}

static reduced_angle reduce_angle(ex x)
{
    /* For large x the first count is rounded, and the second makes up for it. */
    ex first = whole(ex_mul(x, M_2_PI), ACLSIM_ROUND_RINT), rest = less_quarter_turns(x, first);
    ex second = whole(ex_mul(rest, M_2_PI), ACLSIM_ROUND_RINT);
    ex r = ex_clamp(less_quarter_turns(rest, second), -1, 1), square = ex_square(r);
    ex turns = whole(ex_mul(first, 0.25), ACLSIM_ROUND_FLOOR);
    return (reduced_angle){
        ex_cast(ACLSIM_I32, ex_clamp(ex_add(ex_fma(turns, -4, first), second), -0x1p30, 0x1p30)),
        ex_mul(POLYNOMIAL(square, 1 / 362880., -1 / 5040., 1 / 120., -1 / 6., 1), r),
        POLYNOMIAL(square, -1 / 3628800., 1 / 40320., -1 / 720., 1 / 24., -0.5, 1)};
}

static ex sine_after(reduced_angle a, int more_quarters)
{
    ex quarters = more_quarters ? ex_add(a.quarters, more_quarters) : a.quarters;
    ex half_turn = ex_binary(ACLSIM_OP_vshl, ex_and(quarters, 2), ex_number(30));
    return flip_sign(ex_select(ex_is(ex_and(quarters, 1), EQ, 0), a.sine, a.cosine), half_turn);
}

ex ex_sin(ex x)
{
    return is_double(x) ? ex_library_unary(sinl, x) : sine_after(reduce_angle(x), 0);
}

ex ex_cos(ex x)
{
    return is_double(x) ? ex_library_unary(cosl, x) : sine_after(reduce_angle(x), 1);
}

ex ex_tan(ex x)
{
    return is_double(x) ? ex_library_unary(tanl, x) : ex_div(ex_sin(x), ex_cos(x));
}

/* The angle, from 0 to pi / 2, of a point with no negative coordinate; `ratio` is the lesser over
 * the greater. */
static ex first_quadrant(ex ratio, ex steep)
{
    ex angle =
        ex_mul(POLYNOMIAL(ex_square(ratio), 0.00290361908, -0.0162832923, 0.0430398658,
                          -0.0753372237, 0.106547013, -0.142071411, 0.199930549, -0.333330929, 1),
               ratio);
    return ex_select(steep, ex_sub(M_PI_2, angle), angle);
}

ex ex_atan(ex x)
{
    if (is_double(x))
        return ex_library_unary(atanl, x);
    ex a = ex_abs(x);
    return flip_sign(first_quadrant(ex_div(ex_min(a, 1), ex_max(a, 1)), ex_is(a, GT, 1)),
                     sign_bit(x));
}

ex ex_atan2(ex y, ex x)
{
    if (is_double(x))
        return ex_library_binary(atan2l, y, x);
    ex a = ex_abs(y), b = ex_abs(x);
    ex level = ex_cast(ACLSIM_F32, ex_is(a, GT, 0)); /* for 0 / 0 and Inf / Inf */
    ex ratio = ex_select(ex_is(a, EQ, b), level, ex_div(ex_min(a, b), ex_max(a, b)));
    ex angle = first_quadrant(ratio, ex_is(a, GT, b));
    return flip_sign(ex_select(ex_is(sign_bit(x), EQ, 0), angle, ex_sub(M_PI, angle)), sign_bit(y));
}

static ex other_leg(ex x)
{
    x = ex_clamp(x, -2, 2);
    return ex_sqrt(ex_mul(ex_sub(1, x), ex_add(x, 1)));
}

ex ex_asin(ex x)
{
    return ex_atan2(x, other_leg(x));
}

ex ex_acos(ex x)
{
    return ex_atan2(other_leg(x), x);
}

/* ---- Powers and remainders ---- */

/* By squaring, for an integer exponent from 0 to 2^bits - 1. */
static ex whole_power(ex x, ex exponent, int bits)
{
    ex result = ex_select(ex_is(ex_and(exponent, 1), NE, 0), x, 1);
    for (int bit = 1; bit < bits; bit++) {
        double weight = ldexp(1, bit);
        x = ex_square(dtype_is_float(ex_type(x)) ? ex_select(ex_is(exponent, GE, weight), x, 1)
                                                 : x);
        result = ex_mul(result, ex_select(ex_is(ex_and(exponent, weight), NE, 0), x, 1));
    }
    return result;
}

static ex constant_power(ex x, int exponent)
{
    if (exponent < 2)
        return exponent ? x : ex_constant(x.owner, ex_type(x), 1);
    ex square = ex_square(constant_power(x, exponent / 2));
    return exponent % 2 ? ex_mul(square, x) : square;
}

static ex float_power(ex x, ex y)
{
    ex a = ex_abs(x), zero = ex_is(a, EQ, 0);
    ex logarithm = ex_select(zero, -INFINITY, ex_ln(ex_select(zero, 1, a)));
    ex magnitude = ex_select(ex_is(a, EQ, 1), 1, ex_exp(ex_mul(logarithm, y)));

    ex is_whole = ex_is(whole(y, ACLSIM_ROUND_TRUNC), EQ, y), half = ex_mul(y, 0.5);
    ex is_odd = ex_and(is_whole, ex_is(whole(half, ACLSIM_ROUND_TRUNC), NE, half));
    ex no_root = ex_and(ex_not(is_whole), ex_and(ex_is(x, LT, 0), ex_is(x, GT, -INFINITY)));
    ex result = ex_select(no_root, NAN, flip_sign(magnitude, ex_select(is_odd, sign_bit(x), 0)));

    double exponent;
    if (ex_is_constant(y, &exponent))
        return result;
    ex is_small = ex_and(is_whole, ex_is(ex_clamp(y, 0, (1 << SMALL_POWER_BITS) - 1), EQ, y));
    ex count = ex_cast(ACLSIM_I32, ex_select(is_small, y, 0));
    return ex_select(is_small, whole_power(x, count, SMALL_POWER_BITS), result);
}

ex ex_pow(ex x, ex y)
{
    aclsim_dtype type = ex_type(x);
    double exponent = NAN;
    if (ex_is_constant(y, &exponent) && exponent >= 0 && exponent < 1 << SMALL_POWER_BITS &&
        exponent == (int)exponent)
        return constant_power(x, (int)exponent);
    if (!dtype_is_float(type) && !dtype_is_float(ex_type(y))) {
        int bits = 8 * (int)dtype_bytes(ex_type(y)) - dtype_is_signed(ex_type(y));
        ex vanishes = ex_and(ex_is(y, LT, 0), ex_and(ex_is(x, NE, 1), ex_is(x, NE, -1)));
        return ex_select(vanishes, 0, whole_power(x, y, bits));
    }
    if (type != ACLSIM_F32) /* an integer result must not be a little too small */
        return ex_library_binary(powl, ex_cast(ACLSIM_F64, x), ex_cast(ACLSIM_F64, y));
    return exponent == 0.5  ? ex_sqrt(x)
           : exponent == -1 ? ex_rec(x)
                            : float_power(x, ex_cast(type, y));
}

/* Each round is exact, and takes 23 bits off a quotient of up to 2^128. */
static ex reduce_modulo(ex x, ex modulus)
{
    for (int round = 0; round < 6; round++)
        x = ex_fma(whole(ex_div(x, modulus), ACLSIM_ROUND_TRUNC), ex_neg(modulus), x);
    return x;
}

ex ex_remainder(ex x, ex y)
{
    if (is_double(x))
        return ex_library_binary(fmodl, x, y);
    if (!dtype_is_float(ex_type(x)))
        return ex_select(ex_is(y, EQ, 0), 0, ex_sub(x, ex_mul(ex_div(x, y), y)));
    /* First by a multiple of y that is at least 1, so that no quotient overflows. */
    ex a = ex_abs(x), b = ex_abs(y);
    ex multiple = ex_select(ex_is(b, LT, 1), ex_mul(ex_min(b, 1), 0x1p126), b);
    ex rest = reduce_modulo(reduce_modulo(a, multiple), b);
    rest = ex_abs(ex_add(rest, ex_select(ex_is(rest, LT, 0), b, 0)));
    return ex_select(ex_is(a, LT, b), x, flip_sign(rest, sign_bit(x)));
}
