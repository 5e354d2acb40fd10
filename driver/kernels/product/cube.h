/*
 * The cube template: C = A * B + bias, over batches. Each block takes tiles of C in turn. For a
 * tile, chunks of k come into L1, and smaller steps go on through L0A and L0B to the cube. A is a
 * matrix or the windows of an image; a cube_left hides which.
 */
#ifndef DRIVER_KERNELS_PRODUCT_CUBE_H
#define DRIVER_KERNELS_PRODUCT_CUBE_H

#include "driver/kernels/product/batch.h"
#include "isa/base/dtype.h"

#define TILE_SIDE 16
#define SUM_BYTES 4

typedef struct cube_job cube_job;

/* A factor in global memory. */
typedef struct cube_matrix {
    bool along_k;       /* its contiguous runs go along k, rather than along m or n */
    int64_t stride;     /* bytes from one run to the next */
    int64_t tap_stride; /* of a filter: bytes from one tap to the next */
} cube_matrix;

/* One way to cut the rows of C into tiles. */
typedef struct cube_cut {
    int64_t rows, tiles;
    int64_t held; /* blocks that a tile's A takes in L1, for each block's worth of k */
} cube_cut;

/* The tile that a block is working on. */
typedef struct cube_tile {
    aclsim_value row, rows, cols;
    aclsim_value address[PRODUCT_TENSORS];
    aclsim_value window[4]; /* the cube_left's own */
} cube_tile;

/* Part of k in L1. */
typedef struct cube_chunk {
    aclsim_value address, first, depth;
    int64_t capacity; /* the largest depth */
} cube_chunk;

typedef struct cube_left {
    /* The most even cut with at most `rows` rows in a tile; `rows` is a multiple of 16. */
    cube_cut (*cut)(const cube_job *job, int64_t rows);

    /* Sets the tile's `row` and `rows`, and moves its address of A. */
    void (*locate)(aclsim_builder *b, const cube_job *job, const cube_cut *cut, aclsim_value index,
                   cube_tile *tile);
    void (*fetch)(aclsim_builder *b, const cube_job *job, const cube_cut *cut,
                  const cube_tile *tile, const cube_chunk *chunk);

    /* Moves `cols` of the chunk's columns to L0A. */
    void (*feed)(aclsim_builder *b, const cube_job *job, const cube_cut *cut, const cube_tile *tile,
                 const cube_chunk *chunk, aclsim_value dst, aclsim_value first_col,
                 aclsim_value cols);
} cube_left;

extern const cube_left cube_left_matrix;

struct cube_job {
    aclsim_dtype type, result_type;
    aclsim_dtype bias_type; /* or ACLSIM_NO_TYPE */
    bool relu;
    int64_t m, k, n;
    plan_ref refs[PRODUCT_TENSORS];
    batch_space batch;
    cube_matrix a, b;
    int64_t c_stride;

    const cube_left *left;
    const void *context; /* the cube_left's */
    /*
     * For a convolution, k counts channels, and each block of them (padded with zeros) gives a
     * block of columns for every one of `taps`. 0 for a plain product.
     */
    int64_t taps;
    int64_t feed_slowdown; /* how many times slower than `load_a` the feed is, beyond 1 */
    bool may_split;        /* whether the caller can add up partial sums */
};

/* C0: the elements in one block. */
static inline int64_t cube_unit(const cube_job *job)
{
    return ACLSIM_BLOCK_BYTES / dtype_table[job->type].bytes;
}

/* Blocks of L1 that `side` rows of A or columns of B take, for each block's worth of k. */
static inline int64_t cube_held(const cube_job *job, const cube_matrix *matrix, int64_t side)
{
    return matrix->along_k ? side : round_up(side, cube_unit(job));
}

typedef struct cube_tiling {
    cube_cut cut;
    int64_t cols, col_tiles;
    int64_t splits, split_depth; /* split s sums its part of k into the C at s * split_stride */
    int64_t split_stride;
    int64_t chunk_depth, step_cols;
    int64_t l1_slots, l0c_slots;
    int64_t chunk_bytes[2]; /* of A and B */
    int64_t bias_bytes;
    int resident; /* PRODUCT_A or PRODUCT_B if a block keeps all its k in L1; else -1 */
    /*
     * Tiles go down `band` rows of tiles, then across. With a `panel` above 1, they go along the
     * diagonals of patches that are so many tiles wide.
     */
    int64_t band, panel;
    int64_t blocks;
    double cycles; /* the estimate that chose it */
} cube_tiling;

/* The cheapest tiling by a model of the chip. False if none fits its buffers. */
bool cube_choose_tiling(const dev_chip *chip, const cube_job *job, cube_tiling *tiling);

aclsim_status cube_plan_kernel(planner *p, const cube_job *job, const cube_tiling *tiling,
                               aclsim_error *error);

/* `fetch` and `feed` for either factor as a matrix, whose tiles are `side` of at most `most`. */
void cube_fetch_matrix(aclsim_builder *b, const cube_job *job, int factor, aclsim_value address,
                       aclsim_value side, int64_t most, const cube_chunk *chunk);
void cube_feed_matrix(aclsim_builder *b, const cube_job *job, int factor, aclsim_value side,
                      int64_t most, const cube_chunk *chunk, aclsim_value dst,
                      aclsim_value first_col, aclsim_value cols);

#endif
