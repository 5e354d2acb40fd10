/* vcast, as num_convert does it. Part of simd_template.h. */

VECTOR_INLINE floats round_lanes(floats x, aclsim_round round)
{
    switch (round) {
    case ACLSIM_ROUND_FLOOR:
        return ROUND(x, _MM_FROUND_TO_NEG_INF);
    case ACLSIM_ROUND_CEIL:
        return ROUND(x, _MM_FROUND_TO_POS_INF);
    case ACLSIM_ROUND_TRUNC:
        return ROUND(x, _MM_FROUND_TO_ZERO);
    case ACLSIM_ROUND_ROUND: /* just under a half, lest the sum round up to the next integer */
        return ROUND(x + (floats)(((ints)x & SIGN_BIT) | (ints)all_floats(0x1.fffffep-2F)),
                     _MM_FROUND_TO_ZERO);
    default:
        return ROUND(x, _MM_FROUND_TO_NEAREST_INT);
    }
}

VECTOR_INLINE ints clamp_lanes(aclsim_dtype type, ints x)
{
    if (type == ACLSIM_I32)
        return x;
    int32_t range = size_of(type) == 1 ? 0x100 : 0x10000;
    int32_t least = type == ACLSIM_I8 || type == ACLSIM_I16 ? -range / 2 : 0;
    return max_ints(min_ints(x, all_ints(least + range - 1)), all_ints(least));
}

VECTOR_INLINE ints floats_to_integers(aclsim_dtype to, floats x, aclsim_round round, bool wrap)
{
    x = choose_floats(COMPARE(x, x, _CMP_ORD_Q), round_lanes(x, round), all_floats(0));
    ints whole = (ints)INTRINSIC(cvttps_epi32)(x);
    ints clamped = clamp_lanes(
        to, choose(COMPARE(x, all_floats(0x1p31F), _CMP_GE_OQ), all_ints(INT32_MAX), whole));
    if (!wrap)
        return clamped;
    /* From 2^31 up, the low bits are those of the shifted significand. */
    uints bits = (uints)x, sign = (uints)((ints)x >> 31);
    uints low = (uints)INTRINSIC(sllv_epi32)((native)((bits & 0x7fffff) | 0x800000),
                                             (native)((bits >> 23 & 0xff) - 150));
    whole = choose(equal(whole, all_ints(INT32_MIN)), (ints)((low ^ sign) - sign), whole);
    return choose(is_finite(x), whole, clamped);
}

VECTOR_INLINE ints cast_lanes(const vector_function *f, aclsim_dtype to, aclsim_dtype from, ints x,
                              outcome *status)
{
    ints zero = all_ints(0);
    if (to == ACLSIM_BOOL || from == ACLSIM_BOOL)
        x = choose(equal(is_float(from) ? x & ~SIGN_BIT : x, zero), zero, all_ints(1));
    if (to == ACLSIM_BOOL)
        return x;
    if (!is_float(to) && !is_float(from))
        return f->wrap ? x : clamp_lanes(to, x);
    floats value = is_float(from) ? (floats)x : to_floats(x);
    if (!is_float(to))
        return floats_to_integers(to, value, f->round, f->wrap);
    if (to == ACLSIM_F32 && size_of(from) == 1)
        return (ints)value;
    if (to == ACLSIM_F32 && size_of(from) < 4)
        return choose(COMPARE(value, value, _CMP_UNORD_Q), all_ints(NUM_F32_NAN), (ints)value);
    if (to == from) {
        if (to == ACLSIM_F32)
            value = choose_floats(equal(x, all_ints(SIGN_BIT)), all_floats(0), value);
        value = round_lanes(value, f->round);
    }
    return float_result(to, value, value, value, value, status);
}

VECTOR_INLINE void cast_rows(vector_job *shared, aclsim_dtype to, aclsim_dtype from)
{
    const vector_job job = *shared;
    outcome status = {.saturate = num_saturates(&job.env, to)};
    for (int64_t row = 0; row < job.rows; row++) {
        uint8_t *dst = job.dst + row * job.dst_stride;
        const uint8_t *src = job.src[0] + row * job.src_stride[0];
        int64_t i = 0;
        if (__builtin_constant_p(from) && to == ACLSIM_F32 && size_of(from) < 4)
#pragma GCC unroll 4
            for (; i + LANES <= job.count; i += LANES) {
                ints x = widen(from, src + i * size_of(from));
                store_all(dst + i * 4, cast_lanes(&job.function, to, from, x, &status), 4);
            }
        for (; i < job.count; i += LANES) {
            status.live = job.count - i;
            ints x = widen(from, src + i * size_of(from));
            store(to, dst + i * size_of(to), cast_lanes(&job.function, to, from, x, &status),
                  status.live);
        }
    }
    shared->env.overflowed |= status.overflowed;
}

/* The pairs that models use most have loops of their own. The rest share one that branches. */
// clang-format off
#define FREQUENT_CASTS(X) \
    X(F32, F16) X(F16, F32) X(F32, BF16) X(BF16, F32) X(F32, F32) X(I32, F32) X(F32, I32) \
    X(I8, F32) X(I8, F16) X(F16, I8) X(F32, I8) X(F32, U8) X(F16, U8) X(F32, BOOL) X(F16, BOOL)
// clang-format on

#define DEFINE_CAST(to, from)                                                                      \
    static void cast_##to##_##from(vector_job *job)                                                \
    {                                                                                              \
        cast_rows(job, ACLSIM_##to, ACLSIM_##from);                                                \
    }
FREQUENT_CASTS(DEFINE_CAST)

static void cast_any(vector_job *job)
{
    cast_rows(job, job->function.type, job->function.src_type);
}

static vector_kernel *find_cast(const vector_function *f)
{
    const uint32_t beyond_i32 = ACLSIM_TYPE_BIT(I64) | ACLSIM_TYPE_BIT(U32);
    aclsim_dtype to = f->type, from = f->src_type;
    bool nearest = f->round == ACLSIM_ROUND_NONE || f->round == ACLSIM_ROUND_RINT;
    bool exact = to == ACLSIM_F32 && size_of(from) < 4;
    if (dtype_in_set(to, beyond_i32) || dtype_in_set(from, beyond_i32) ||
        f->round == ACLSIM_ROUND_ODD || (is_float(to) && to != from && !nearest && !exact) ||
        (to == ACLSIM_BF16 && from == ACLSIM_I32)) /* through fp32, that would round twice */
        return vector_reference;
#define FIND_CAST(a, b)                                                                            \
    if (to == ACLSIM_##a && from == ACLSIM_##b)                                                    \
        return cast_##a##_##b;
    FREQUENT_CASTS(FIND_CAST)
    return cast_any;
}
