/*
 * Number formats: conversion, rounding and overflow, one element at a time (see docs/numbers.md).
 * Conversions work in integers, so the host's rounding and flush-to-zero settings do not matter.
 * An element travels as its raw bits, zero-extended to 64.
 */
#ifndef ISA_NUMBERS_FORMATS_H
#define ISA_NUMBERS_FORMATS_H

#include <aclsim/isa.h>
#include <string.h>

#include "isa/base/dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Every NaN that arithmetic or a conversion produces is one of these. */
#define NUM_F16_NAN 0x7e00U
#define NUM_BF16_NAN 0x7fc0U
#define NUM_F32_NAN 0x7fc00000U

#define NUM_F16_MAX 0x7bffU
#define NUM_BF16_MAX 0x7f7fU
#define NUM_F32_MAX 0x7f7fffffU

/* The overflow mode and the sticky status. Functions that take one accept NULL for plain IEEE. */
typedef struct num_env {
    bool saturate;      /* fp16 and bf16 results: +-Inf becomes +-MAX and NaN 0; int sums clamp */
    bool saturate_fp32; /* `saturate` covers fp32 results too */
    bool overflowed;    /* finite operands gave too large a result, in either mode */
} num_env;

static inline bool num_saturates(const num_env *env, aclsim_dtype type)
{
    return env && env->saturate && type != ACLSIM_F64 && (type != ACLSIM_F32 || env->saturate_fp32);
}

static inline uint32_t num_f32_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float num_f32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Exact; a NaN keeps its sign and payload. */
static inline float num_f16_to_f32(uint16_t bits)
{
    uint32_t sign = (uint32_t)(bits & 0x8000U) << 16, magnitude = bits & 0x7fffU;
    if (magnitude < 0x400)
        return num_f32_from_bits(sign | num_f32_bits((float)magnitude * 0x1p-24F));
    uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    return num_f32_from_bits(sign | ((magnitude << 13) + (rebias << 23)));
}

static inline float num_bf16_to_f32(uint16_t bits)
{
    return num_f32_from_bits((uint32_t)bits << 16);
}

/* To nearest, ties to even. */
uint16_t num_f32_to_f16(float value, num_env *env);
uint16_t num_f32_to_bf16(float value, num_env *env);

/*
 * The result of an fp32 computation as an element of a float type: rounds to nearest, makes NaN
 * canonical and applies the overflow mode. An infinite value counts as an overflow if
 * `finite_operands`.
 */
uint32_t num_float_result(aclsim_dtype type, float value, bool finite_operands, num_env *env);

/*
 * The `vcast` instruction on one element, for any two types. From a float type to itself it rounds
 * to an integral value. Integer results clamp, or keep their low bits if `wrap`; NaN gives 0.
 */
uint64_t num_convert(aclsim_dtype to, aclsim_dtype from, uint64_t bits, aclsim_round round,
                     bool wrap, num_env *env);

/* The element's value; exact, apart from 64-bit integers beyond 2^53. */
double num_to_double(aclsim_dtype type, uint64_t bits);

/* Floats round to nearest; integers go towards zero and clamp. */
uint64_t num_from_double(aclsim_dtype type, double value, num_env *env);

/*
 * A scalar register or ELEMENT operand holds fp32 bits for a float type and the extended value
 * for an integer one. Going back, floats round to nearest and integers keep their low bits.
 */
int64_t num_to_register(aclsim_dtype type, uint64_t bits);
uint64_t num_from_register(aclsim_dtype type, int64_t value, num_env *env);

/* One element of a valid type in memory, at any alignment. */
static inline uint64_t num_load(aclsim_dtype type, const void *address)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (dtype_table[type].bytes) {
    case 1:
        memcpy(&byte, address, sizeof byte);
        return byte;
    case 2:
        memcpy(&half, address, sizeof half);
        return half;
    case 4:
        memcpy(&word, address, sizeof word);
        return word;
    default:
        memcpy(&wide, address, sizeof wide);
        return wide;
    }
}

static inline void num_store(aclsim_dtype type, void *address, uint64_t bits)
{
    uint8_t byte = (uint8_t)bits;
    uint16_t half = (uint16_t)bits;
    uint32_t word = (uint32_t)bits;
    switch (dtype_table[type].bytes) {
    case 1:
        memcpy(address, &byte, sizeof byte);
        break;
    case 2:
        memcpy(address, &half, sizeof half);
        break;
    case 4:
        memcpy(address, &word, sizeof word);
        break;
    default:
        memcpy(address, &bits, sizeof bits);
    }
}

#ifdef __cplusplus
}
#endif

#endif
