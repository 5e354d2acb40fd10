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

/* Half of a tile's columns at a time, as two squares of 8 in the two halves of the registers. */
static AVX2 void transpose(uint8_t *dst, const uint8_t *src, int64_t count)
{
    const int side = CUBE_SIDE / 2;
    for (; count > 0; count--, dst += CUBE_TILE_BYTES, src += CUBE_TILE_BYTES)
        for (int half = 0; half < 2; half++) {
            const __m128i *from = (const __m128i *)src + half;
            __m256i rows[CUBE_SIDE / 2], mixed[CUBE_SIDE / 2];
            UNROLLED_FOR(i, side)
            rows[i] = _mm256_loadu2_m128i(from + 2 * (side + i), from + 2 * i);
            UNROLLED_FOR(round, 3)
            {
                UNROLLED_FOR(i, side / 2)
                {
                    mixed[2 * i] = _mm256_unpacklo_epi16(rows[i], rows[i + side / 2]);
                    mixed[2 * i + 1] = _mm256_unpackhi_epi16(rows[i], rows[i + side / 2]);
                }
                UNROLLED_FOR(i, side)
                rows[i] = mixed[i];
            }
            UNROLLED_FOR(i, side)
            _mm256_store_si256((__m256i *)dst + half * side + i, rows[i]);
        }
}

static inline __attribute__((always_inline)) AVX2 void
row_by_tiles(const cube_piece *p, const uint8_t *b, int64_t stride, const int vectors)
{
    __m256 sums[CUBE_PIECE / AVX2_LANES];
    UNROLLED_FOR(j, vectors)
    sums[j] = _mm256_load_ps((const float *)p->start + j * AVX2_LANES);
    for (int64_t first = 0; first < p->k; first += CUBE_SIDE, b += stride) {
        const uint8_t *row = b;
        for (int64_t k = first; k < min_i64(first + CUBE_SIDE, p->k); k++) {
            __m256 a = _mm256_set1_ps(p->a[k]);
            UNROLLED_FOR(j, vectors)
            {
                const uint8_t *from = row + j / 2 * CUBE_TILE_BYTES + j % 2 * sizeof(__m128i);
                sums[j] = _mm256_fmadd_ps(a, widen_lanes(from, ACLSIM_F16), sums[j]);
            }
            row += ACLSIM_BLOCK_BYTES;
        }
    }
    UNROLLED_FOR(j, vectors)
    _mm256_store_ps((float *)p->dst + j * AVX2_LANES, sums[j]);
}

static AVX2 void multiply_row(const cube_piece *p, const uint8_t *b, int64_t stride)
{
    if (p->n == CUBE_SIDE)
        row_by_tiles(p, b, stride, 2);
    else if (p->n == 2 * CUBE_SIDE)
        row_by_tiles(p, b, stride, 4);
    else if (p->n == 3 * CUBE_SIDE)
        row_by_tiles(p, b, stride, 6);
    else
        row_by_tiles(p, b, stride, 8);
}
#endif

const cube_host *cube_host_for(sim_simd simd)
{
#ifdef __x86_64__
    static const cube_host avx2 = {widen, multiply_avx2, narrow, transpose, multiply_row};
    static const cube_host avx512 = {widen, multiply_avx512, narrow, transpose, multiply_row};
    if (simd != SIM_SIMD_PORTABLE)
        return simd == SIM_SIMD_AVX512 ? &avx512 : &avx2;
#endif
    (void)simd;
    return &cube_host_portable;
}
