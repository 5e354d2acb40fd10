/* The AVX2 level: the primitives that simd_template.h asks for, on eight lanes. */
#include "sim/vector/level.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "isa/numbers/elementary.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c")
#endif

#define LEVEL vector_avx2
#define LANES 8
#define INTRINSIC(name) _mm256_##name
#define COMPARE(a, b, predicate) ((flags)_mm256_cmp_ps(a, b, predicate))
#define ROUND(x, mode) _mm256_round_ps(x, (mode) | _MM_FROUND_NO_EXC)

typedef __m256 floats;
typedef __m256i native;
typedef int32_t ints __attribute__((vector_size(32)));
typedef ints flags;

VECTOR_INLINE flags greater(ints a, ints b)
{
    return a > b;
}

VECTOR_INLINE flags equal(ints a, ints b)
{
    return a == b;
}

VECTOR_INLINE ints choose(flags which, ints yes, ints no)
{
    return (ints)_mm256_blendv_ps((floats)no, (floats)yes, (floats)which);
}

VECTOR_INLINE bool any(flags which)
{
    return _mm256_movemask_ps((floats)which) != 0;
}

VECTOR_INLINE __m128i load_quarter(const uint8_t *from)
{
    return _mm_loadl_epi64((const __m128i *)from);
}

VECTOR_INLINE __m128i load_half(const uint8_t *from)
{
    return _mm_loadu_si128((const __m128i *)from);
}

VECTOR_INLINE ints load_block(const uint8_t *from)
{
    return (ints)_mm256_loadu_si256((const __m256i *)from);
}

VECTOR_INLINE ints narrow_to_8(ints x)
{
    native bytes = _mm256_shuffle_epi8((native)x, _mm256_set1_epi32(0x0c080400));
    return (ints)_mm256_permutevar8x32_epi32(bytes, _mm256_set1_epi64x(INT64_C(4) << 32));
}

VECTOR_INLINE ints narrow_to_16(ints x)
{
    native halves = _mm256_shuffle_epi8((native)x, _mm256_set1_epi64x(0x0d0c090805040100));
    return (ints)_mm256_permute4x64_epi64(halves, 0x08);
}

VECTOR_INLINE ints narrow_to_f16(floats x)
{
    return (ints)_mm256_castsi128_si256(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

VECTOR_INLINE void store_all(uint8_t *to, ints x, int64_t element)
{
    if (element == 1)
        _mm_storel_epi64((__m128i *)to, _mm256_castsi256_si128((native)x));
    else if (element == 2)
        _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128((native)x));
    else
        _mm256_storeu_si256((__m256i *)to, (native)x);
}

VECTOR_INLINE void store_some(uint8_t *to, ints x, int64_t bytes)
{
    const ints words = {0, 1, 2, 3, 4, 5, 6, 7};
    int32_t whole = (int32_t)(bytes / 4);
    _mm256_maskstore_epi32((int *)to, (native)(words < whole), (native)x);
    native rest = _mm256_permutevar8x32_epi32((native)x, _mm256_set1_epi32(whole));
    for (int i = 0; i < (bytes & 3); i++)
        to[whole * 4 + i] = (uint8_t)(((ints)rest)[0] >> 8 * i);
}

VECTOR_INLINE ints alternate_lanes(ints low, ints high, bool odd)
{
    floats picked = odd ? _mm256_shuffle_ps((floats)low, (floats)high, 0xdd)
                        : _mm256_shuffle_ps((floats)low, (floats)high, 0x88);
    return (ints)_mm256_permute4x64_epi64((native)picked, 0xd8);
}

/* In two steps, of which the first is exact, as num_exp does. */
VECTOR_INLINE floats scale(floats x, floats exponent)
{
    ints whole = (ints)_mm256_cvtps_epi32(exponent), half = whole >> 1;
    return x * (floats)_mm256_slli_epi32((native)(half + 127), 23) *
           (floats)_mm256_slli_epi32(_mm256_sub_epi32((native)whole, (native)(half - 127)), 23);
}

VECTOR_INLINE ints pick_lanes(ints x, ints numbers)
{
    return (ints)_mm256_permutevar8x32_epi32((native)x, (native)numbers);
}

VECTOR_INLINE ints gather_words(const uint8_t *from, ints offsets)
{
    return (ints)_mm256_i32gather_epi32((const int *)from, (native)offsets, 1);
}

#include "sim/vector/simd_template.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
