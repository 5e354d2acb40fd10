/* The AVX-512 level: the primitives that simd_template.h asks for, on sixteen lanes. */
#include "sim/vector/level.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "isa/numbers/elementary.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,fma"))),    \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512dq,avx512vl,fma")
#endif

#define LEVEL vector_avx512
#define LANES 16
#define INTRINSIC(name) _mm512_##name
#define COMPARE(a, b, predicate) _mm512_cmp_ps_mask(a, b, predicate)
#define ROUND(x, mode) _mm512_roundscale_ps(x, (mode) | _MM_FROUND_NO_EXC)

typedef __m512 floats;
typedef __m512i native;
typedef int32_t ints __attribute__((vector_size(64)));
typedef __mmask16 flags;

VECTOR_INLINE flags greater(ints a, ints b)
{
    return _mm512_cmpgt_epi32_mask((native)a, (native)b);
}

VECTOR_INLINE flags equal(ints a, ints b)
{
    return _mm512_cmpeq_epi32_mask((native)a, (native)b);
}

VECTOR_INLINE ints choose(flags which, ints yes, ints no)
{
    return (ints)_mm512_mask_mov_epi32((native)no, which, (native)yes);
}

VECTOR_INLINE bool any(flags which)
{
    return which != 0;
}

VECTOR_INLINE __m128i load_quarter(const uint8_t *from)
{
    return _mm_loadu_si128((const __m128i *)from);
}

VECTOR_INLINE __m256i load_half(const uint8_t *from)
{
    return _mm256_loadu_si256((const __m256i *)from);
}

VECTOR_INLINE ints load_block(const uint8_t *from)
{
    return (ints)_mm512_broadcast_i64x4(load_half(from));
}

VECTOR_INLINE ints narrow_to_8(ints x)
{
    return (ints)_mm512_castsi128_si512(_mm512_cvtepi32_epi8((native)x));
}

VECTOR_INLINE ints narrow_to_16(ints x)
{
    return (ints)_mm512_castsi256_si512(_mm512_cvtepi32_epi16((native)x));
}

VECTOR_INLINE ints narrow_to_f16(floats x)
{
    return (ints)_mm512_castsi256_si512(_mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

VECTOR_INLINE void store_all(uint8_t *to, ints x, int64_t element)
{
    if (element == 1)
        _mm_storeu_si128((__m128i *)to, _mm512_castsi512_si128((native)x));
    else if (element == 2)
        _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256((native)x));
    else
        _mm512_storeu_si512(to, (native)x);
}

VECTOR_INLINE void store_some(uint8_t *to, ints x, int64_t bytes)
{
    _mm512_mask_storeu_epi8(to, (UINT64_C(1) << bytes) - 1, (native)x);
}

VECTOR_INLINE ints alternate_lanes(ints low, ints high, bool odd)
{
    const ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (ints)_mm512_permutex2var_epi32((native)low, (native)(even + (int)odd), (native)high);
}

VECTOR_INLINE floats scale(floats x, floats exponent)
{
    return _mm512_scalef_ps(x, exponent);
}

VECTOR_INLINE ints pick_lanes(ints x, ints numbers)
{
    return (ints)_mm512_permutexvar_epi32((native)numbers, (native)x);
}

VECTOR_INLINE ints gather_words(const uint8_t *from, ints offsets)
{
    return (ints)_mm512_i32gather_epi32((native)offsets, from, 1);
}

#include "sim/vector/simd_template.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
