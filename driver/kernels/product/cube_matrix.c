/* A factor that is a plain matrix: its way from global memory through L1 to L0. */
#include "driver/kernels/product/cube.h"
#include "driver/kernels/product/ring.h"

void cube_fetch_matrix(aclsim_builder *b, const cube_job *job, int factor, aclsim_value address,
                       aclsim_value side, int64_t most, const cube_chunk *chunk)
{
    const cube_matrix *matrix = factor == PRODUCT_A ? &job->a : &job->b;
    int64_t size = (int64_t)dtype_bytes(job->type), taps = max_i64(job->taps, 1);
    aclsim_value src =
        emit_offset(b, address, chunk->first, matrix->along_k ? size : matrix->stride);
    if (matrix->along_k)
        ACLSIM_EMIT(b, load_nz, .type = job->type, .dst = chunk->address, .src = src, .rows = side,
                    .cols = chunk->depth, .src_stride = matrix->stride, .pitch = most * taps,
                    .planes = taps, .dst_plane = taps > 1 ? most * ACLSIM_BLOCK_BYTES : 0,
                    .src_plane = matrix->tap_stride);
    else
        ACLSIM_EMIT(b, load_nz, .type = job->type, .dst = chunk->address, .src = src,
                    .rows = chunk->depth, .cols = side, .src_stride = matrix->stride,
                    .pitch = chunk->capacity);
}

void cube_feed_matrix(aclsim_builder *b, const cube_job *job, int factor, aclsim_value side,
                      int64_t most, const cube_chunk *chunk, aclsim_value dst,
                      aclsim_value first_col, aclsim_value cols)
{
    bool along_k = factor == PRODUCT_A ? job->a.along_k : job->b.along_k;
    int64_t col_bytes = along_k ? most * (int64_t)dtype_bytes(job->type) : ACLSIM_BLOCK_BYTES;
    int64_t pitch = along_k ? most : chunk->capacity;
    aclsim_value src = emit_offset(b, chunk->address, first_col, col_bytes);
    if (factor == PRODUCT_A)
        ACLSIM_EMIT(b, load_a, .type = job->type, .dst = dst, .src = src, .rows = side,
                    .cols = cols, .pitch = pitch, .transpose = !along_k);
    else
        ACLSIM_EMIT(b, load_b, .type = job->type, .dst = dst, .src = src, .rows = cols,
                    .cols = side, .pitch = pitch, .transpose = along_k);
}

static cube_cut cut_rows(const cube_job *job, int64_t rows)
{
    int64_t tiles = ceil_div(job->m, rows);
    rows = min_i64(round_up(ceil_div(job->m, tiles), TILE_SIDE), job->m);
    return (cube_cut){rows, tiles, cube_held(job, &job->a, rows)};
}

static void locate(aclsim_builder *b, const cube_job *job, const cube_cut *cut, aclsim_value index,
                   cube_tile *tile)
{
    tile->row = aclsim_mul(b, index, cut->rows);
    tile->rows = emit_piece(b, job->m, tile->row, cut->rows);
    tile->address[PRODUCT_A] =
        emit_offset(b, tile->address[PRODUCT_A], tile->row,
                    job->a.along_k ? job->a.stride : (int64_t)dtype_bytes(job->type));
}

static void fetch(aclsim_builder *b, const cube_job *job, const cube_cut *cut,
                  const cube_tile *tile, const cube_chunk *chunk)
{
    cube_fetch_matrix(b, job, PRODUCT_A, tile->address[PRODUCT_A], tile->rows, cut->rows, chunk);
}

static void feed(aclsim_builder *b, const cube_job *job, const cube_cut *cut, const cube_tile *tile,
                 const cube_chunk *chunk, aclsim_value dst, aclsim_value first_col,
                 aclsim_value cols)
{
    cube_feed_matrix(b, job, PRODUCT_A, tile->rows, cut->rows, chunk, dst, first_col, cols);
}

const cube_left cube_left_matrix = {cut_rows, locate, fetch, feed};
