/* Seeded inputs that lean towards the edges of a format. */
#ifndef TESTS_ISA_NUMBERS_SAMPLES_H
#define TESTS_ISA_NUMBERS_SAMPLES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "isa/base/dtype.h"
#include "isa/base/error.h"

static const aclsim_dtype cast_types[] = {ACLSIM_F32, ACLSIM_F16, ACLSIM_BF16, ACLSIM_I8,
                                          ACLSIM_U8,  ACLSIM_I16, ACLSIM_U16,  ACLSIM_I32,
                                          ACLSIM_U32, ACLSIM_I64, ACLSIM_BOOL};

static inline uint64_t random_bits(void)
{
    static uint64_t state = 0x2545f4914f6cdd1dU;
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    return state;
}

/* For a limit up to 2^32. */
static inline int64_t random_below(int64_t limit)
{
    return (int64_t)((random_bits() >> 32) * (uint64_t)limit >> 32);
}

static inline uint64_t ones(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count % 64) - 1;
}

static inline int fraction_bits(aclsim_dtype type)
{
    return type == ACLSIM_F32 ? 23 : (type == ACLSIM_F16 ? 10 : 7);
}

/* Random bits, often with a tail of zeros or ones: ties, carries and powers of two. */
static inline uint64_t random_pattern(int width)
{
    uint64_t tail = ones(random_below(width + 1));
    uint64_t heads[] = {random_bits(), random_bits(), 0, UINT64_MAX};
    uint64_t tails[] = {random_bits(), 0, 0, 1, UINT64_MAX};
    return ((heads[random_below(4)] & ~tail) | (tails[random_below(5)] & tail)) & ones(width);
}

static inline uint64_t sample(aclsim_dtype type)
{
    int width = 8 * dtype_table[type].bytes, fraction = fraction_bits(type);
    if (!dtype_is_float(type))
        return random_pattern(width);
    int64_t top = (int64_t)ones(width - 1 - fraction), bias = top / 2;
    int64_t fields[] = {
        random_below(top + 1),      random_below(3),
        top - random_below(3),      bias - 3 + random_below(8),
        bias - 3 + random_below(8), (bias + 100 * (top + 1) - 26 + random_below(92)) & top};
    return (random_below(2) ? ones(width - 1) + 1 : 0) |
           (uint64_t)fields[random_below(6)] << fraction | random_pattern(fraction);
}

#endif
