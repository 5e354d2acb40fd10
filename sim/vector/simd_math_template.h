/*
 * isa/numbers on LANES lanes at once, step for step. Every element is widened to 32 bits: floats to
 * fp32, integers by their sign. Part of simd_template.h.
 */

typedef uint32_t uints __attribute__((vector_size(4 * LANES)));

#define SIGN_BIT INT32_MIN
#define INFINITY_BITS 0x7f800000

/* The overflow mode and status of a kernel, in a form that stays in registers. */
typedef struct outcome {
    bool saturate, overflowed;
    int64_t live; /* lanes from this vector's first to the row's end */
} outcome;

VECTOR_INLINE ints all_ints(int32_t value)
{
    return (ints)INTRINSIC(set1_epi32)(value);
}

VECTOR_INLINE floats all_floats(float value)
{
    return INTRINSIC(set1_ps)(value);
}

VECTOR_INLINE floats choose_floats(flags which, floats yes, floats no)
{
    return (floats)choose(which, (ints)yes, (ints)no);
}

VECTOR_INLINE floats magnitude(floats x)
{
    return (floats)((ints)x & ~SIGN_BIT);
}

VECTOR_INLINE flags is_finite(floats x)
{
    return greater(all_ints(INFINITY_BITS), (ints)magnitude(x));
}

VECTOR_INLINE floats fused(floats a, floats b, floats c)
{
    return INTRINSIC(fmadd_ps)(a, b, c);
}

VECTOR_INLINE floats to_floats(ints x)
{
    return INTRINSIC(cvtepi32_ps)((native)x);
}

VECTOR_INLINE ints min_ints(ints a, ints b)
{
    return (ints)INTRINSIC(min_epi32)((native)a, (native)b);
}

VECTOR_INLINE ints max_ints(ints a, ints b)
{
    return (ints)INTRINSIC(max_epi32)((native)a, (native)b);
}

VECTOR_INLINE ints load_words(const void *from)
{
    ints x;
    memcpy(&x, from, sizeof x);
    return x;
}

VECTOR_INLINE ints lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_words(numbers);
}

VECTOR_INLINE flags live_lanes(const outcome *status)
{
    return greater(all_ints((int32_t)status->live), lane_numbers());
}

/* Unlike dtype_table, these fold when the type is a constant. */
VECTOR_INLINE bool is_float(aclsim_dtype type)
{
    return type == ACLSIM_F32 || type == ACLSIM_F16 || type == ACLSIM_BF16;
}

VECTOR_INLINE int64_t size_of(aclsim_dtype type)
{
    if (type == ACLSIM_F32 || type == ACLSIM_I32 || type == ACLSIM_U32)
        return 4;
    return type == ACLSIM_I8 || type == ACLSIM_U8 || type == ACLSIM_BOOL ? 1 : 2;
}

VECTOR_INLINE ints widen(aclsim_dtype type, const uint8_t *from)
{
    switch (type) {
    case ACLSIM_F16:
        return (ints)INTRINSIC(cvtph_ps)(load_half(from));
    case ACLSIM_BF16:
        return (ints)((uints)INTRINSIC(cvtepu16_epi32)(load_half(from)) << 16);
    case ACLSIM_I16:
        return (ints)INTRINSIC(cvtepi16_epi32)(load_half(from));
    case ACLSIM_U16:
        return (ints)INTRINSIC(cvtepu16_epi32)(load_half(from));
    case ACLSIM_I8:
        return (ints)INTRINSIC(cvtepi8_epi32)(load_quarter(from));
    case ACLSIM_U8:
    case ACLSIM_BOOL:
        return (ints)INTRINSIC(cvtepu8_epi32)(load_quarter(from));
    default:
        return load_words(from);
    }
}

/* Floats round to nearest, and integers keep their low bits. */
VECTOR_INLINE void store(aclsim_dtype type, uint8_t *to, ints x, int64_t live)
{
    int64_t size = size_of(type);
    if (type == ACLSIM_BF16)
        x = (ints)(((uints)x + 0x7fff + ((uints)x >> 16 & 1)) >> 16);
    if (type == ACLSIM_F16)
        x = narrow_to_f16((floats)x);
    else if (size < 4)
        x = size == 2 ? narrow_to_16(x) : narrow_to_8(x);
    if (__builtin_expect(live >= LANES, 1))
        store_all(to, x, size);
    else
        store_some(to, x, live * size);
}

/* num_float_result, short of the rounding that `store` does. Most vectors need only the test. */
VECTOR_INLINE ints float_result(aclsim_dtype type, floats x, floats a, floats b, floats c,
                                outcome *status)
{
    bool half = type == ACLSIM_F16, brain = type == ACLSIM_BF16;
    floats too_large = (floats)all_ints(half ? 0x477ff000 : (brain ? 0x7f7f8000 : INFINITY_BITS));
    if (__builtin_expect(!any(COMPARE(magnitude(x), too_large, _CMP_NLT_UQ)), 1))
        return (ints)x;
    flags large = COMPARE(magnitude(x), too_large, _CMP_GE_OQ), nan = COMPARE(x, x, _CMP_UNORD_Q);
    status->overflowed |=
        any(large & is_finite(a) & is_finite(b) & is_finite(c) & live_lanes(status));
    if (!status->saturate)
        return choose(nan, all_ints(NUM_F32_NAN), (ints)x);
    ints largest = all_ints(half ? 0x477fe000 : (brain ? 0x7f7f0000 : NUM_F32_MAX));
    return choose(nan, all_ints(0), choose(large, ((ints)x & SIGN_BIT) | largest, (ints)x));
}

/* The host's instructions give their second operand for NaN and for two zeros: try both orders. */
VECTOR_INLINE floats larger(floats a, floats b)
{
    ints both = (ints)INTRINSIC(max_ps)(a, b) & (ints)INTRINSIC(max_ps)(b, a);
    return (floats)choose(COMPARE(a, b, _CMP_UNORD_Q), all_ints(NUM_F32_NAN), both);
}

VECTOR_INLINE floats smaller(floats a, floats b)
{
    return (floats)((ints)INTRINSIC(min_ps)(a, b) | (ints)INTRINSIC(min_ps)(b, a));
}

/* a * b + c; for fp16, rounded to odd. */
VECTOR_INLINE floats fused_for(aclsim_dtype type, floats a, floats b, floats c)
{
    floats sum = fused(a, b, c);
    if (type == ACLSIM_F32)
        return sum;
    floats product = a * b, part = sum - product;
    floats error = (product - (sum - part)) + (c - part);
    ints odd = (ints)((uints)sum - (((uints)error ^ (uints)sum) >> 31)) | 1;
    return choose_floats(COMPARE(error, all_floats(0), _CMP_NEQ_OQ), (floats)odd, sum);
}

VECTOR_INLINE floats polynomial(const float *terms, int count, floats x)
{
    floats sum = all_floats(terms[0]);
#pragma GCC unroll 16
    for (int i = 1; i < count; i++)
        sum = fused(sum, x, all_floats(terms[i]));
    return sum;
}

VECTOR_INLINE floats exponential(floats x)
{
    /* Masked-out softmax inputs are common, and an underflow is very slow on the host. */
    flags vanishes = COMPARE(x, all_floats(NUM_EXP_LEAST), _CMP_LE_OQ);
    x = choose_floats(vanishes, all_floats(0), INTRINSIC(min_ps)(all_floats(NUM_EXP_MOST), x));
    floats n =
        fused(x, all_floats(NUM_LOG2_E), all_floats(NUM_INTEGER_SHIFTER)) - NUM_INTEGER_SHIFTER;
    floats r = fused(n, all_floats(-NUM_LN2_LOW), fused(n, all_floats(-NUM_LN2_HIGH), x));
    return choose_floats(vanishes, all_floats(0),
                         scale(polynomial(num_exp_terms, NUM_EXP_TERMS, r), n));
}

VECTOR_INLINE floats logarithm(floats x)
{
    floats zero = all_floats(0);
    flags subnormal = greater(all_ints(0x00800000), (ints)x);
    uints bits = (uints)choose_floats(subnormal, x * 0x1p23F, x);
    ints exponent = (ints)(bits - NUM_SQRT_HALF_BITS) >> 23;
    floats f = (floats)(bits - ((uints)exponent << 23)) - 1;
    floats n = to_floats(choose(subnormal, exponent - 23, exponent));
    floats tail = fused(polynomial(num_ln_terms, NUM_LN_TERMS, f) * f, f, n * NUM_LN2_LOW);
    floats result = choose_floats(is_finite(x), fused(n, all_floats(NUM_LN2_HIGH), f + tail), x);
    ints edge = choose(COMPARE(x, zero, _CMP_EQ_OQ), all_ints(SIGN_BIT | INFINITY_BITS),
                       all_ints(NUM_F32_NAN));
    return choose_floats(COMPARE(x, zero, _CMP_GT_OQ), result, (floats)edge);
}

/* For the scalar forms, `opcode` is that of the two-source twin. */
VECTOR_INLINE ints float_lanes(aclsim_opcode opcode, aclsim_dtype type, floats a, floats b,
                               floats old, outcome *status)
{
    floats x, zero = all_floats(0);
    switch (opcode) {
    case ACLSIM_OP_vadd:
    case ACLSIM_OP_viota:
        x = a + b;
        break;
    case ACLSIM_OP_vsub:
        x = a - b;
        break;
    case ACLSIM_OP_vmul:
        x = a * b;
        break;
    case ACLSIM_OP_vdiv:
        x = a / b;
        break;
    case ACLSIM_OP_vmax:
        x = larger(a, b);
        break;
    case ACLSIM_OP_vmin:
        x = smaller(a, b);
        break;
    case ACLSIM_OP_vmla:
        return float_result(type, fused_for(type, a, b, old), a, b, old, status);
    case ACLSIM_OP_vmadd:
        return float_result(type, fused_for(type, old, a, b), a, b, old, status);
    case ACLSIM_OP_vlrelu:
        x = choose_floats(COMPARE(a, zero, _CMP_LT_OQ), a * b, a);
        break;
    case ACLSIM_OP_vabs:
        x = magnitude(a);
        break;
    case ACLSIM_OP_vrelu:
        x = choose_floats(COMPARE(a, zero, _CMP_LE_OQ), zero, a);
        break;
    case ACLSIM_OP_vexp:
        x = exponential(a);
        break;
    case ACLSIM_OP_vln:
        x = logarithm(a);
        break;
    case ACLSIM_OP_vsqrt:
        x = INTRINSIC(sqrt_ps)(a);
        break;
    case ACLSIM_OP_vrsqrt:
        x = 1 / INTRINSIC(sqrt_ps)(a);
        break;
    default: /* vrec */
        x = 1 / a;
    }
    return float_result(type, x, a, b, b, status);
}

VECTOR_INLINE ints integer_sum(aclsim_dtype type, ints a, ints b, bool subtract, outcome *status)
{
    ints sum = (ints)(subtract ? (uints)a - (uints)b : (uints)a + (uints)b), clamped;
    if (type == ACLSIM_I16) {
        clamped = max_ints(min_ints(sum, all_ints(INT16_MAX)), all_ints(INT16_MIN));
    } else {
        ints wrapped = (a ^ sum) & (subtract ? a ^ b : b ^ sum);
        clamped = choose(greater(all_ints(0), wrapped), a >> 31 ^ INT32_MAX, sum);
    }
    flags wrong = ~equal(sum, clamped);
    if (__builtin_expect(!any(wrong), 1))
        return sum;
    status->overflowed |= any(wrong & live_lanes(status));
    return status->saturate ? clamped : sum;
}

VECTOR_INLINE ints integer_lanes(aclsim_opcode opcode, aclsim_dtype type, ints a, ints b,
                                 outcome *status)
{
    ints zero = all_ints(0);
    switch (opcode) {
    case ACLSIM_OP_vadd:
    case ACLSIM_OP_vsub:
        return integer_sum(type, a, b, opcode == ACLSIM_OP_vsub, status);
    case ACLSIM_OP_viota:
        return (ints)((uints)a + (uints)b);
    case ACLSIM_OP_vabs:
        return integer_sum(type, max_ints(a, zero), min_ints(a, zero), true, status);
    case ACLSIM_OP_vmul:
        return (ints)((uints)a * (uints)b);
    case ACLSIM_OP_vmax:
        return max_ints(a, b);
    case ACLSIM_OP_vmin:
        return min_ints(a, b);
    case ACLSIM_OP_vrelu:
        return max_ints(a, zero);
    case ACLSIM_OP_vshl:
        return (ints)INTRINSIC(sllv_epi32)((native)a, (native)b);
    default: /* vshr */
        return type == ACLSIM_U32 ? (ints)INTRINSIC(srlv_epi32)((native)a, (native)b)
                                  : (ints)INTRINSIC(srav_epi32)((native)a, (native)b);
    }
}

VECTOR_INLINE ints compare_lanes(aclsim_cond cond, aclsim_dtype type, ints a, ints b)
{
    bool if_less = cond == ACLSIM_COND_LT || cond == ACLSIM_COND_LE || cond == ACLSIM_COND_NE;
    bool if_same = cond == ACLSIM_COND_EQ || cond == ACLSIM_COND_LE || cond == ACLSIM_COND_GE;
    bool if_more = cond == ACLSIM_COND_GT || cond == ACLSIM_COND_GE || cond == ACLSIM_COND_NE;
    flags less = is_float(type) ? COMPARE((floats)a, (floats)b, _CMP_LT_OQ) : greater(b, a);
    flags same = is_float(type) ? COMPARE((floats)a, (floats)b, _CMP_EQ_OQ) : equal(a, b);
    flags more = is_float(type) ? COMPARE((floats)a, (floats)b, _CMP_GT_OQ) : greater(a, b);
    return choose(less, all_ints(if_less),
                  choose(same, all_ints(if_same), choose(more, all_ints(if_more), all_ints(0))));
}
