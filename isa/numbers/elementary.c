#include "isa/numbers/elementary.h"

#include <math.h>

#include "isa/numbers/formats.h"

static float polynomial(const float *terms, int count, float x)
{
    float sum = terms[0];
    for (int i = 1; i < count; i++)
        sum = fmaf(sum, x, terms[i]);
    return sum;
}

static float power_of_two(int exponent)
{
    return num_f32_from_bits((uint32_t)(exponent + 127) << 23);
}

float num_exp(float x)
{
    if (isnan(x))
        return x;
    if (x <= NUM_EXP_LEAST || x >= NUM_EXP_MOST)
        return x < 0 ? 0 : INFINITY;
    float n = fmaf(x, NUM_LOG2_E, NUM_INTEGER_SHIFTER) - NUM_INTEGER_SHIFTER;
    float r = fmaf(n, -NUM_LN2_LOW, fmaf(n, -NUM_LN2_HIGH, x));
    /* 2^n may be out of range. The first half scales exactly, so a subnormal is rounded once. */
    int half = (int)n / 2;
    return polynomial(num_exp_terms, NUM_EXP_TERMS, r) * power_of_two(half) *
           power_of_two((int)n - half);
}

float num_ln(float x)
{
    if (!(x > 0 && x < INFINITY))
        return x == 0 ? -INFINITY : (x > 0 ? x : NAN);
    bool subnormal = x < 0x1p-126F;
    uint32_t bits = num_f32_bits(subnormal ? x * 0x1p23F : x);
    int32_t exponent = (int32_t)(bits - NUM_SQRT_HALF_BITS) >> 23;
    float f = num_f32_from_bits(bits - ((uint32_t)exponent << 23)) - 1;
    float n = (float)(subnormal ? exponent - 23 : exponent);
    float tail = fmaf(polynomial(num_ln_terms, NUM_LN_TERMS, f) * f, f, n * NUM_LN2_LOW);
    return fmaf(n, NUM_LN2_HIGH, f + tail);
}
