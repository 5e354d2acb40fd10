/*
 * The inner loops, once for each SIMD level. All levels give the same bits and the same overflow
 * status. They may read up to SIM_BUFFER_SLACK bytes past a source, and write only their results.
 */
#ifndef SIM_VECTOR_LEVEL_H
#define SIM_VECTOR_LEVEL_H

#include "isa/numbers/formats.h"
#include "sim/vector/plan.h"

/* Rows of packed lanes, done in order. Every source points at readable memory, used or not. */
typedef struct vector_job {
    vector_function function;
    num_env env;
    int64_t count, rows;
    uint8_t *dst;
    const uint8_t *src[VECTOR_MAX_SOURCES];
    int64_t dst_stride, src_stride[VECTOR_MAX_SOURCES]; /* bytes from row to row */
    bool broadcast;              /* each row of src[1] is one block, over and over: a scalar, say */
    int64_t index, index_stride; /* of the first lane, for viota */
} vector_job;

/* For a reduction's opcode it does one step on one row: dst[i] from src[0][2i] and [2i + 1]. */
typedef void vector_kernel(vector_job *job);

/* Blocks in memory: the strides are in bytes. */
typedef struct vector_grid {
    uint8_t *data;
    int64_t block_stride, repeat_stride;
} vector_grid;

/* Turns a repeat's byte i into (byte & keep[i]) | fill[i]. */
typedef struct vector_stencil {
    _Alignas(64) uint8_t keep[ACLSIM_REPEAT_BYTES];
    uint8_t fill[ACLSIM_REPEAT_BYTES];
} vector_stencil;

typedef struct vector_matrix {
    uint8_t *data;
    int64_t stride;
} vector_matrix;

typedef struct vector_level {
    vector_kernel *(*kernel)(const vector_function *function);

    /* Copies the first `bytes` of each repeat. */
    void (*copy)(const vector_grid *dst, const vector_grid *src, int64_t repeats, int64_t bytes);

    /* Packs vector_padded_blocks of each repeat through a stencil, reading only `blocks`. */
    void (*pack)(uint8_t *dst, const vector_grid *src, int64_t repeats, int64_t blocks,
                 const vector_stencil *stencil);

    /* In these, dst overlaps no source. */
    void (*spread)(vector_matrix dst, const uint8_t *src, int64_t count, int64_t element);
    void (*transpose)(vector_matrix dst, vector_matrix src, int64_t rows, int64_t cols,
                      int64_t element);
    void (*gather)(uint8_t *dst, const uint8_t *src, const uint8_t *index, int64_t count,
                   int64_t element);
    void (*index_bounds)(const uint8_t *index, int64_t count, int32_t *least, int32_t *most);

    /*
     * Three steps of an fp32 sum at once: dst[i] from block i of src, which may be dst. It stops
     * short of a ragged end and of any sum that is not finite, and returns the blocks done. NULL if
     * there is no fast way.
     */
    int64_t (*sum_blocks)(uint8_t *dst, const uint8_t *src, int64_t blocks);
} vector_level;

extern const vector_level vector_portable;
#ifdef __x86_64__
extern const vector_level vector_avx2, vector_avx512;
#endif

/* The reference semantics, lane by lane. The other levels leave their rare cases to it. */
vector_kernel vector_reference;
#define VECTOR_REFERENCE_WORK 6 /* a lane's `slow_work` there */

/* The instruction that a reduction's steps apply. */
static inline aclsim_opcode vector_reduction_step(aclsim_opcode opcode)
{
    if (opcode == ACLSIM_OP_vcadd || opcode == ACLSIM_OP_vcgadd)
        return ACLSIM_OP_vadd;
    return opcode == ACLSIM_OP_vcmax || opcode == ACLSIM_OP_vcgmax ? ACLSIM_OP_vmax
                                                                   : ACLSIM_OP_vmin;
}

/* A reduction's blocks, up to a power of two. Further neutral ones would change nothing. */
static inline int64_t vector_padded_blocks(int64_t blocks)
{
    return blocks <= 2 ? blocks : (blocks <= 4 ? 4 : VECTOR_BLOCKS);
}

/* Runs a statement with `size` as a constant equal to `element`: 1, 2, 4 or 8. */
#define VECTOR_SIZE_CASE(bytes, size, statement)                                                   \
    case bytes: {                                                                                  \
        const int64_t(size) = (bytes);                                                             \
        (statement);                                                                               \
    } break
#define VECTOR_WITH_SIZE(element, size, statement)                                                 \
    switch (element) {                                                                             \
        VECTOR_SIZE_CASE(1, size, statement);                                                      \
        VECTOR_SIZE_CASE(2, size, statement);                                                      \
        VECTOR_SIZE_CASE(4, size, statement);                                                      \
    default:                                                                                       \
        VECTOR_SIZE_CASE(8, size, statement);                                                      \
    }

#define VECTOR_INLINE static inline __attribute__((always_inline))

static inline int32_t vector_index_at(const uint8_t *index, int64_t i)
{
    int32_t value;
    memcpy(&value, index + i * 4, sizeof value);
    return value;
}

/* The element, repeated to fill eight bytes. */
static inline uint64_t vector_splat(uint64_t bits, int64_t element)
{
    static const uint64_t ones[] = {
        [1] = 0x0101010101010101U, [2] = 0x0001000100010001U, [4] = 0x0000000100000001U, [8] = 1};
    return bits * ones[element];
}

#endif
