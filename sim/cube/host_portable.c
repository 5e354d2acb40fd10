/* The reference arithmetic, in plain C. */
#include "sim/cube/host.h"

#include <math.h>

#include "isa/numbers/formats.h"

static float widen_element(aclsim_dtype type, uint64_t bits)
{
    switch (type) {
    case ACLSIM_F16:
        return num_f16_to_f32((uint16_t)bits);
    case ACLSIM_BF16:
        return num_bf16_to_f32((uint16_t)bits);
    case ACLSIM_I8:
        return (float)(int8_t)bits;
    default:
        return num_f32_from_bits((uint32_t)bits);
    }
}

static void widen(float *dst, const uint8_t *src, aclsim_dtype type, int64_t rows, int64_t width)
{
    size_t size = dtype_bytes(type);
    for (int64_t row = 0; row < rows; row++)
        for (int64_t i = 0; i < width; i++, src += size)
            dst[row * CUBE_PIECE + i] = widen_element(type, num_load(type, src));
}

/* fmaf is a slow call on hosts that lack the instruction, so it is avoided where it can be. */
static void add_products(float *restrict sums, const cube_piece *p, const float *a, const float *b)
{
    if (p->exact) {
        for (int64_t k = 0; k < p->k; k++)
#pragma GCC unroll 16
            for (int i = 0; i < CUBE_SIDE; i++)
                sums[i] += a[k] * b[k * CUBE_PIECE + i];
        return;
    }
    for (int64_t k = 0; k < p->k; k++)
        for (int i = 0; i < CUBE_SIDE; i++)
            sums[i] = fmaf(a[k], b[k * CUBE_PIECE + i], sums[i]);
}

static void multiply(const cube_piece *p)
{
    for (int64_t row = 0; row < p->m; row++)
        for (int64_t col = 0; col < p->n; col += CUBE_SIDE) {
            const uint8_t *start = p->start + row * p->start_stride + col * CUBE_SUM_BYTES;
            uint8_t *dst = p->dst + row * p->dst_stride + col * CUBE_SUM_BYTES;
            float sums[CUBE_SIDE] = {0};
            if (!p->integer)
                memcpy(sums, start, sizeof sums);
            add_products(sums, p, p->a + row * CUBE_PIECE, p->b + col);
            if (!p->integer) {
                memcpy(dst, sums, sizeof sums);
                continue;
            }
            uint32_t totals[CUBE_SIDE];
            memcpy(totals, start, sizeof totals);
            for (int i = 0; i < CUBE_SIDE; i++)
                totals[i] += (uint32_t)(int32_t)sums[i];
            memcpy(dst, totals, sizeof totals);
        }
}

const cube_host cube_host_portable = {.widen = widen, .multiply = multiply};
