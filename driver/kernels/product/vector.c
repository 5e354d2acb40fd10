/*
 * Products on the vector unit, for fp32 on chips whose cube lacks it, and for int32. A tile of C is
 * one repeat wide. For each k, one instruction adds a column of A times a row of B to all its rows.
 */
#include "driver/kernels/product/ring.h"
#include "driver/kernels/product/units.h"

#define BLOCK ACLSIM_BLOCK_BYTES
#define ROW ACLSIM_REPEAT_BYTES
#define SIZE 4
#define MAX_ROWS 128
#define MAX_DEPTH 32

typedef struct vector_tiling {
    int64_t rows, depth;
    int64_t a, b, spread, terms, sums, end; /* places in UB */
} vector_tiling;

static void lay_out(vector_tiling *t, aclsim_dtype type)
{
    t->b = t->a + RING_SLOTS * t->rows * t->depth * SIZE;
    t->spread = t->b + RING_SLOTS * t->depth * ROW;
    t->terms = t->spread + t->rows * t->depth * BLOCK;
    t->sums = t->terms + (type == ACLSIM_I32 ? t->rows * ROW : 0);
    t->end = t->sums + RING_SLOTS * t->rows * ROW;
}

static bool choose_tiling(const dev_chip *chip, const cube_job *job, vector_tiling *t)
{
    int64_t others = batch_count(&job->batch) * ceil_div(job->n, ROW / SIZE);
    int64_t tiles = max_i64(ceil_div(job->m, MAX_ROWS),
                            min_i64(chip->vector_cores / others, ceil_div(job->m, TILE_SIDE)));
    *t = (vector_tiling){.rows = ceil_div(job->m, tiles),
                         .depth = min_i64(round_up(max_i64(job->k, 1), BLOCK / SIZE), MAX_DEPTH)};
    for (lay_out(t, job->type); t->end > chip->ub_bytes; lay_out(t, job->type))
        if (t->depth > BLOCK / SIZE)
            t->depth -= BLOCK / SIZE;
        else if ((t->rows /= 2) == 0)
            return false;
    return true;
}

static void multiply_chunk(aclsim_builder *b, aclsim_dtype type, const vector_tiling *t,
                           const cube_tile *tile, aclsim_value sums, aclsim_value right,
                           aclsim_value depth)
{
    aclsim_value k = aclsim_for(b, 0, depth, 1);
    aclsim_value row = emit_offset(b, right, k, ROW), column = emit_offset(b, t->spread, k, BLOCK);
    bool fused = type == ACLSIM_F32;
    aclsim_barrier(b, ACLSIM_PIPE_V);
    ACLSIM_EMIT_AS(b, vbinary, fused ? ACLSIM_OP_vmla : ACLSIM_OP_vmul, .type = type,
                   .dst = fused ? sums : t->terms, .src0 = row, .src1 = column,
                   .repeat = tile->rows, .lanes = tile->cols, .src0_repeat = 0, .src1_block = 0,
                   .src1_repeat = t->depth);
    if (!fused) {
        aclsim_barrier(b, ACLSIM_PIPE_V);
        ACLSIM_EMIT(b, vadd, .type = type, .dst = sums, .src0 = sums, .src1 = t->terms,
                    .repeat = tile->rows, .lanes = tile->cols);
    }
    aclsim_end(b);
    aclsim_barrier(b, ACLSIM_PIPE_V);
}

static void compute_tile(aclsim_builder *b, const cube_job *job, const vector_tiling *t,
                         const cube_tile *tile, const ring *in, const ring *out)
{
    aclsim_value sums = emit_offset(b, t->sums, out->slot, t->rows * ROW);
    aclsim_value bytes = aclsim_mul(b, tile->cols, SIZE);
    ring_acquire(b, out);
    ACLSIM_EMIT(b, vdup, .type = job->type, .dst = sums, .repeat = tile->rows);

    aclsim_value k = aclsim_for(b, 0, job->k, t->depth);
    aclsim_value depth = emit_piece(b, job->k, k, t->depth);
    aclsim_value left = emit_offset(b, t->a, in->slot, t->rows * t->depth * SIZE);
    aclsim_value right = emit_offset(b, t->b, in->slot, t->depth * ROW);
    ring_acquire(b, in);
    ACLSIM_EMIT(b, load, .dst = left, .src = emit_offset(b, tile->address[PRODUCT_A], k, SIZE),
                .bytes = aclsim_mul(b, depth, SIZE), .rows = tile->rows,
                .dst_stride = t->depth * SIZE, .src_stride = job->a.stride);
    ACLSIM_EMIT(b, load, .dst = right,
                .src = emit_offset(b, tile->address[PRODUCT_B], k, job->b.stride), .bytes = bytes,
                .rows = depth, .dst_stride = ROW, .src_stride = job->b.stride);
    ring_publish(b, in);
    ACLSIM_EMIT(b, vbrcb, .type = job->type, .dst = t->spread, .src = left,
                .count = aclsim_mul(b, tile->rows, t->depth));
    multiply_chunk(b, job->type, t, tile, sums, right, depth);
    ring_release(b, in);
    aclsim_end(b);

    ring_publish(b, out);
    ACLSIM_EMIT(b, store, .dst = tile->address[PRODUCT_C], .src = sums, .bytes = bytes,
                .rows = tile->rows, .dst_stride = job->c_stride, .src_stride = ROW);
    ring_release(b, out);
}

aclsim_status product_on_vector(planner *p, const cube_job *job, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    vector_tiling t;
    if (!choose_tiling(chip, job, &t))
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the unified buffer is too small for a product");
    int64_t down = ceil_div(job->m, t.rows), across = ceil_div(job->n, ROW / SIZE);
    int64_t items = batch_count(&job->batch) * down * across;
    int64_t blocks = min_i64(items, chip->vector_cores);

    aclsim_builder *b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    cube_tile tile = {0};
    aclsim_value *address = tile.address;
    for (int i = 0; i < PRODUCT_BIAS; i++)
        address[i] = aclsim_arg(b, i);
    ring in = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    ring out = ring_open(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, RING_SLOTS);
    aclsim_value item = aclsim_for(b, aclsim_block_id(b), items, blocks);
    batch_emit_addresses(b, &job->batch, aclsim_div(b, item, down * across), address);
    aclsim_value col = aclsim_mul(b, aclsim_rem(b, item, across), ROW / SIZE);
    tile.row = aclsim_mul(b, aclsim_rem(b, aclsim_div(b, item, across), down), t.rows);
    tile.rows = emit_piece(b, job->m, tile.row, t.rows);
    tile.cols = emit_piece(b, job->n, col, ROW / SIZE);
    address[PRODUCT_A] = emit_offset(b, address[PRODUCT_A], tile.row, job->a.stride);
    address[PRODUCT_B] = emit_offset(b, address[PRODUCT_B], col, SIZE);
    address[PRODUCT_C] =
        emit_offset(b, emit_offset(b, address[PRODUCT_C], col, SIZE), tile.row, job->c_stride);
    compute_tile(b, job, &t, &tile, &in, &out);
    aclsim_end(b);
    ring_close(b, &in);
    ring_close(b, &out);
    return plan_kernel(p, b, blocks, job->refs, PRODUCT_BIAS, error);
}
