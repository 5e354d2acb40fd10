/* Transposes and gathers. Part of simd_template.h. */

VECTOR_INLINE __m256i interleave(__m256i a, __m256i b, bool high, int64_t size)
{
    if (size == 1)
        return high ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    if (size == 2)
        return high ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    if (size == 4)
        return high ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
    return high ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
}

/* Two squares of 16-byte rows, one above the other, each in its own half of the registers. */
VECTOR_INLINE void transpose_tile(vector_matrix dst, vector_matrix src, int64_t size)
{
    const int side = (int)(16 / size);
    __m256i lines[2][16];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        lines[0][i] = _mm256_loadu2_m128i((const __m128i *)(src.data + (side + i) * src.stride),
                                          (const __m128i *)(src.data + i * src.stride));
    const int rounds = __builtin_ctz((unsigned)side);
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++) {
        const __m256i *from = lines[round & 1];
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            lines[~round & 1][i] = interleave(from[i / 2], from[(side + i) / 2], i & 1, size);
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++)
        _mm256_storeu_si256((__m256i *)(dst.data + i * dst.stride), lines[rounds & 1][i]);
}

/* The last tile each way steps back to fit, and so repeats some of its neighbour's work. */
VECTOR_INLINE void transpose_tiles(vector_matrix dst, vector_matrix src, int64_t rows, int64_t cols,
                                   int64_t size)
{
    const int64_t height = 32 / size, width = 16 / size;
    if (rows < height || cols < width) {
        vector_portable.transpose(dst, src, rows, cols, size);
        return;
    }
    for (int64_t left = 0; left < cols; left += width) {
        int64_t c = left < cols - width ? left : cols - width;
        for (int64_t top = 0; top < rows; top += height) {
            int64_t r = top < rows - height ? top : rows - height;
            transpose_tile((vector_matrix){dst.data + c * dst.stride + r * size, dst.stride},
                           (vector_matrix){src.data + r * src.stride + c * size, src.stride}, size);
        }
    }
}

static void transpose(vector_matrix dst, vector_matrix src, int64_t rows, int64_t cols,
                      int64_t element)
{
    VECTOR_WITH_SIZE(element, size, transpose_tiles(dst, src, rows, cols, size))
}

/* Fetches four bytes for every element; the buffers' slack covers the excess. */
static void gather(uint8_t *dst, const uint8_t *src, const uint8_t *index, int64_t count,
                   int64_t element)
{
    aclsim_dtype type = element == 4 ? ACLSIM_U32 : (element == 2 ? ACLSIM_U16 : ACLSIM_U8);
    int shift = __builtin_ctzll((uint64_t)element);
    int64_t i = 0;
    for (; element <= 4 && i + LANES <= count; i += LANES) {
        int32_t first = vector_index_at(index, i);
        ints indices = load_words(index + i * 4), near = indices - first;
        if (element == 4 && !any(greater((ints)((uints)near / LANES), all_ints(0)))) {
            store_all(dst + i * 4, pick_lanes(load_words(src + (int64_t)first * 4), near), 4);
            continue; /* one load held them all */
        }
        ints offsets = (ints)((uints)indices << shift);
        store(type, dst + i * element, gather_words(src, offsets), LANES);
    }
    vector_portable.gather(dst + i * element, src, index + i * 4, count - i, element);
}

static void index_bounds(const uint8_t *index, int64_t count, int32_t *least, int32_t *most)
{
    if (count < LANES) {
        vector_portable.index_bounds(index, count, least, most);
        return;
    }
    ints low = load_words(index + (count - LANES) * 4), high = low;
    for (int64_t i = 0; i + LANES < count; i += LANES) {
        low = min_ints(low, load_words(index + i * 4));
        high = max_ints(high, load_words(index + i * 4));
    }
    for (int left = LANES; left > 1; left /= 2) {
        low = min_ints(alternate_lanes(low, low, false), alternate_lanes(low, low, true));
        high = max_ints(alternate_lanes(high, high, false), alternate_lanes(high, high, true));
    }
    *least = low[0];
    *most = high[0];
}
