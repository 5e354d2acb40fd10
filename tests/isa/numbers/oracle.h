/* Elements to and from MPFR, sharing no arithmetic with isa/numbers. */
#ifndef TESTS_ISA_NUMBERS_ORACLE_H
#define TESTS_ISA_NUMBERS_ORACLE_H

#include "tests/isa/numbers/samples.h"

#include <aclsim/isa.h>
#include <mpfr.h>

static inline long exponent_bias(aclsim_dtype type)
{
    return type == ACLSIM_F16 ? 15 : 127;
}

static inline void oracle_read(mpfr_t x, aclsim_dtype type, uint64_t bits)
{
    int width = 8 * (int)dtype_bytes(type), fraction = fraction_bits(type);
    bool negative = dtype_is_signed(type) && bits >> (width - 1);
    if (!dtype_is_float(type)) {
        mpfr_set_uj(x, type == ACLSIM_BOOL ? bits != 0 : (negative ? -bits & ones(width) : bits),
                    MPFR_RNDN);
    } else {
        long field = (long)((bits & ones(width - 1)) >> fraction), bias = exponent_bias(type);
        uint64_t significand = (bits & ones(fraction)) + (field ? ones(fraction) + 1 : 0);
        mpfr_set_uj_2exp(x, significand, (field ? field : 1) - bias - fraction, MPFR_RNDN);
        if (field > 2 * bias && (bits & ones(fraction)))
            mpfr_set_nan(x);
        else if (field > 2 * bias)
            mpfr_set_inf(x, 1);
    }
    mpfr_setsign(x, x, negative, MPFR_RNDN);
}

static inline void oracle_to_integer(mpfr_t x, aclsim_round round)
{
    static const mpfr_rnd_t modes[] = {MPFR_RNDN, MPFR_RNDN, MPFR_RNDN, MPFR_RNDD,
                                       MPFR_RNDU, MPFR_RNDZ, MPFR_RNDZ};
    if (round == ACLSIM_ROUND_ROUND) {
        mpfr_round(x, x);
    } else if (mpfr_rint(x, x, modes[round]) && round == ACLSIM_ROUND_ODD &&
               mpfr_get_sj(x, MPFR_RNDZ) % 2 == 0) {
        mpfr_add_si(x, x, mpfr_signbit(x) ? -1 : 1, MPFR_RNDN);
    }
}

/* The exponent of the last place that the type keeps of a finite x. */
static inline long oracle_last_place(mpfr_t x, aclsim_dtype type)
{
    long least = 1 - exponent_bias(type);
    return (mpfr_zero_p(x) || mpfr_get_exp(x) <= least ? least : mpfr_get_exp(x) - 1) -
           fraction_bits(type);
}

/* Rounds x, which it overwrites, to a float type. Sets *too_large if a finite x does not fit. */
static inline uint64_t oracle_write(mpfr_t x, aclsim_dtype type, aclsim_round round, bool saturate,
                                    bool *too_large)
{
    int fraction = fraction_bits(type);
    long bias = exponent_bias(type);
    uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction;
    uint64_t sign = mpfr_signbit(x) ? ones(8 * (int)dtype_bytes(type) - 1) + 1 : 0;
    if (mpfr_nan_p(x))
        return saturate ? 0 : infinity + ones(fraction - 1) + 1;
    if (mpfr_inf_p(x))
        return sign + infinity - saturate;
    long place = oracle_last_place(x, type);
    mpfr_div_2si(x, x, place, MPFR_RNDN);
    oracle_to_integer(x, round);
    mpfr_abs(x, x, MPFR_RNDN);
    uint64_t bits = mpfr_get_uj(x, MPFR_RNDN);
    if (place > bias || (bits += (uint64_t)(place + fraction + bias - 1) << fraction) >= infinity) {
        *too_large = true;
        bool inward = round == ACLSIM_ROUND_TRUNC || round == ACLSIM_ROUND_ODD ||
                      round == (sign ? ACLSIM_ROUND_CEIL : ACLSIM_ROUND_FLOOR);
        bits = infinity - (saturate || inward);
    }
    return sign + bits;
}

#endif
