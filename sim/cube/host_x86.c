/* The cube's arithmetic in AVX2 and AVX-512. */
#include "sim/cube/host.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,fma,f16c")))
#define AVX2_LANES 8
#define TILE_ROWS 6
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 8") for (int i = 0; i < (count); i++)

#define NAME(name) name##_avx2
#define TARGET AVX2
#define LANES AVX2_LANES
#define VECTORS 2
#define OP(name) _mm256_##name
#define INT_OP(name) _mm256_##name##_si256
#include "sim/cube/host_x86_multiply.h"

#define NAME(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define LANES 16
#define VECTORS 4
#define OP(name) _mm512_##name
#define INT_OP(name) _mm512_##name##_si512
#include "sim/cube/host_x86_multiply.h"

static inline __attribute__((always_inline)) AVX2 __m256 widen_lanes(const void *src,
                                                                     const aclsim_dtype type)
{
    switch (type) {
    case ACLSIM_F16:
        return _mm256_cvtph_ps(_mm_loadu_si128(src));
    case ACLSIM_BF16:
        return _mm256_castsi256_ps(
            _mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(src)), 16));
    case ACLSIM_I8:
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64(src)));
    default:
        return _mm256_loadu_ps(src);
    }
}

static inline __attribute__((always_inline)) AVX2 void widen_rows(float *dst, const uint8_t *src,
                                                                  const aclsim_dtype type,
                                                                  const int size, int64_t rows,
                                                                  int64_t width)
{
    for (int64_t row = 0; row < rows; row++, dst += CUBE_PIECE)
        for (int64_t i = 0; i < width; i += AVX2_LANES, src += AVX2_LANES * size)
            _mm256_store_ps(dst + i, widen_lanes(src, type));
}

static AVX2 void widen(float *dst, const uint8_t *src, aclsim_dtype type, int64_t rows,
                       int64_t width)
{
    /* Rows of 16-bit tiles have one width on both sides of the product. */
    if (type == ACLSIM_F16)
        widen_rows(dst, src, ACLSIM_F16, 2, rows, CUBE_SIDE);
    else if (type == ACLSIM_BF16)
        widen_rows(dst, src, ACLSIM_BF16, 2, rows, CUBE_SIDE);
    else if (type == ACLSIM_I8)
        widen_rows(dst, src, ACLSIM_I8, 1, rows, width);
    else
        widen_rows(dst, src, ACLSIM_F32, 4, rows, width);
}

static AVX2 __m128i round_to_bf16(__m256 x)
{
    __m256i bits = _mm256_castps_si256(x);
    __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    bits = _mm256_add_epi32(bits, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff)));
    bits = _mm256_srli_epi32(bits, 16);
    return _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1));
}

static AVX2 int64_t narrow(uint8_t *dst, const uint8_t *src, aclsim_dtype type, int64_t count,
                           bool relu)
{
    const __m256 largest = _mm256_set1_ps(type == ACLSIM_F16 ? 0x1.ffcp15F : 0x1.fep127F);
    int64_t done = 0;
    for (; done + AVX2_LANES <= count; done += AVX2_LANES) {
        __m256 x = _mm256_load_ps((const float *)src + done);
        __m256 magnitude = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), x);
        if (_mm256_movemask_ps(_mm256_cmp_ps(magnitude, largest, _CMP_NLE_UQ)))
            break;
        if (relu)
            x = _mm256_max_ps(x, _mm256_setzero_ps());
        if (type == ACLSIM_F32)
            _mm256_storeu_ps((void *)(dst + done * 4), x);
        else
            _mm_storeu_si128((void *)(dst + done * 2),
                             type == ACLSIM_F16 ? _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)
                                                : round_to_bf16(x));
    }
    return done;
}
#endif

const cube_host *cube_host_for(sim_simd simd)
{
#ifdef __x86_64__
    static const cube_host avx2 = {widen, multiply_avx2, narrow};
    static const cube_host avx512 = {widen, multiply_avx512, narrow};
    if (simd != SIM_SIMD_PORTABLE)
        return simd == SIM_SIMD_AVX512 ? &avx512 : &avx2;
#endif
    (void)simd;
    return &cube_host_portable;
}
