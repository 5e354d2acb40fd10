/*
 * cube_host.multiply for one SIMD width; host_x86.c includes it once for each. It takes NAME, which
 * makes names unique, TARGET, LANES, VECTORS (of sums in a row), and OP and INT_OP, which name an
 * intrinsic and an integer load or store.
 */

/* `rows` and `vectors` are constants, so that the sums stay in registers. */
static inline __attribute__((always_inline)) TARGET void
NAME(tile)(const cube_piece *p, int64_t row, int64_t col, const int rows, const int vectors)
{
    const uint8_t *start = p->start + row * p->start_stride + col * CUBE_SUM_BYTES;
    uint8_t *dst = p->dst + row * p->dst_stride + col * CUBE_SUM_BYTES;
    const int64_t start_stride = p->start_stride, dst_stride = p->dst_stride;
    const float *a = p->a + row * CUBE_PIECE, *b = p->b + col, *end = a + p->k;
    const bool integer = p->integer;
    __typeof__(OP(setzero_ps)()) sums[TILE_ROWS][VECTORS], factors[VECTORS];
    UNROLLED_FOR(i, rows)
    {
        UNROLLED_FOR(j, vectors)
        {
            const float *from = (const float *)(start + i * start_stride) + j * LANES;
            sums[i][j] = integer ? OP(setzero_ps)() : OP(load_ps)(from);
            uintptr_t below = (uintptr_t)dst + (uintptr_t)((i + rows) * dst_stride);
            __builtin_prefetch((const void *)(below + sizeof sums[0][0] * j));
        }
    }
#pragma GCC unroll 2
    for (; a < end; a++, b += CUBE_PIECE) {
        UNROLLED_FOR(j, vectors)
        factors[j] = OP(load_ps)(b + j * LANES);
        UNROLLED_FOR(i, rows)
        {
            UNROLLED_FOR(j, vectors)
            sums[i][j] = OP(fmadd_ps)(OP(set1_ps)(a[i * CUBE_PIECE]), factors[j], sums[i][j]);
        }
    }
    UNROLLED_FOR(i, rows)
    {
        UNROLLED_FOR(j, vectors)
        {
            const void *from = start + i * start_stride + j * sizeof sums[0][0];
            void *to = dst + i * dst_stride + j * sizeof sums[0][0];
            if (integer)
                INT_OP(store)(to, OP(add_epi32)(INT_OP(load)(from), OP(cvtps_epi32)(sums[i][j])));
            else
                OP(store_ps)(to, sums[i][j]);
        }
    }
}

static inline __attribute__((always_inline)) TARGET void NAME(strip)(const cube_piece *p,
                                                                     int64_t col, const int vectors)
{
    int64_t row = 0;
    for (; p->m - row >= TILE_ROWS; row += TILE_ROWS)
        NAME(tile)(p, row, col, TILE_ROWS, vectors);
    for (; p->m - row >= 2; row += 2)
        NAME(tile)(p, row, col, 2, vectors);
    if (row < p->m)
        NAME(tile)(p, row, col, 1, vectors);
}

static TARGET void NAME(multiply)(const cube_piece *p)
{
    int64_t col = 0;
    for (; p->n - col >= VECTORS * LANES; col += VECTORS * LANES)
        NAME(strip)(p, col, VECTORS);
#if VECTORS * LANES > CUBE_SIDE
    if (p->n - col == 3 * LANES)
        NAME(strip)(p, col, 3);
    else if (p->n - col == 2 * LANES)
        NAME(strip)(p, col, 2);
    else if (p->n - col == LANES)
        NAME(strip)(p, col, 1);
#endif
}

#undef NAME
#undef TARGET
#undef LANES
#undef VECTORS
#undef OP
#undef INT_OP
