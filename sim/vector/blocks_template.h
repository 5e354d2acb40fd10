/* Loops over whole blocks, in plain C. Each level compiles them for its own instructions. */
#ifndef SIM_VECTOR_BLOCKS_TEMPLATE_H
#define SIM_VECTOR_BLOCKS_TEMPLATE_H

#include "sim/vector/level.h"

typedef uint64_t block_bits __attribute__((vector_size(VECTOR_BLOCK), aligned(1), may_alias));

static void copy_blocks(const vector_grid *dst, const vector_grid *src, int64_t repeats,
                        int64_t bytes)
{
    const vector_grid to = *dst, from = *src;
    for (int64_t r = 0; r < repeats; r++) {
        uint8_t *out = to.data + r * to.repeat_stride;
        const uint8_t *in = from.data + r * from.repeat_stride;
        int64_t left = bytes;
#pragma GCC unroll 8
        for (; left >= VECTOR_BLOCK; left -= VECTOR_BLOCK) {
            *(block_bits *)out = *(const block_bits *)in;
            out += to.block_stride;
            in += from.block_stride;
        }
        if (left)
            memcpy(out, in, (size_t)left);
    }
}

VECTOR_INLINE void pack_sized(uint8_t *dst, vector_grid src, int64_t repeats, int64_t blocks,
                              const vector_stencil *stencil, int64_t size)
{
    const block_bits *keep = (const block_bits *)stencil->keep;
    const block_bits *fill = (const block_bits *)stencil->fill;
    block_bits *out = (block_bits *)dst;
    for (int64_t r = 0; r < repeats; r++, out += size) {
        const uint8_t *in = src.data + r * src.repeat_stride;
#pragma GCC unroll 8
        for (int64_t b = 0; b < size; b++) {
            const uint8_t *block = b < blocks ? in + b * src.block_stride : in;
            out[b] = (*(const block_bits *)block & keep[b]) | fill[b];
        }
    }
}

static void pack_blocks(uint8_t *dst, const vector_grid *src, int64_t repeats, int64_t blocks,
                        const vector_stencil *stencil){
    VECTOR_WITH_SIZE(vector_padded_blocks(blocks), size,
                     pack_sized(dst, *src, repeats, blocks, stencil, size))}

VECTOR_INLINE void spread_sized(vector_matrix dst, const uint8_t *src, int64_t count, int64_t size)
{
    aclsim_dtype type =
        size <= 2 ? (size == 1 ? ACLSIM_U8 : ACLSIM_U16) : (size == 4 ? ACLSIM_U32 : ACLSIM_U64);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = vector_splat(num_load(type, src + i * size), size);
        *(block_bits *)(dst.data + i * dst.stride) = (block_bits){bits, bits, bits, bits};
    }
}

static void spread_blocks(vector_matrix dst, const uint8_t *src, int64_t count, int64_t element)
{
    VECTOR_WITH_SIZE(element, size, spread_sized(dst, src, count, size))
}

#endif
