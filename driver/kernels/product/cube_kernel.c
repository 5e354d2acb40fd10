/* Emits the cube template's program for a job and its tiling. */
#include "driver/kernels/product/cube.h"
#include "driver/kernels/product/ring.h"

#define BIAS_FLAG RING_SLOTS /* from M to MTE1, after those of L0 */

typedef struct emitter {
    aclsim_builder *b;
    const dev_chip *chip;
    const cube_job *job;
    const cube_tiling *t;
    bool biased;
    ring l1, l0, l0c, ub;
    int64_t l1_base[2], l1_bias;

    cube_tile tile;
    aclsim_value item, first_k, end_k, sums, accumulate;
} emitter;

/* A, then B, then the bias; a resident factor has a place for every chunk. */
static void lay_out_l1(emitter *e)
{
    const cube_tiling *t = e->t;
    int64_t chunks = ceil_div(max_i64(e->job->k, 1), t->chunk_depth), at = 0;
    for (int factor = PRODUCT_A; factor <= PRODUCT_B; factor++) {
        e->l1_base[factor] = at;
        at += t->chunk_bytes[factor] * (t->resident == factor ? chunks : t->l1_slots);
    }
    e->l1_bias = at;
}

/* Turns the item's number into a batch, a part of k and a tile. */
static void locate_tile(emitter *e, const aclsim_value *args)
{
    aclsim_builder *b = e->b;
    const cube_job *job = e->job;
    const cube_tiling *t = e->t;
    cube_tile *tile = &e->tile;
    int64_t tiles = t->cut.tiles * t->col_tiles, band_tiles = t->band * t->col_tiles;
    bool single = t->splits * batch_count(&job->batch) == 1;
    aclsim_value outer = single ? 0 : aclsim_div(b, e->item, tiles);
    aclsim_value index = single ? e->item : aclsim_rem(b, e->item, tiles);
    aclsim_value split = aclsim_rem(b, outer, t->splits);
    for (int i = 0; i < PRODUCT_TENSORS; i++)
        tile->address[i] = args[i];
    batch_emit_addresses(b, &job->batch, aclsim_div(b, outer, t->splits), tile->address);

    aclsim_value top = 0;
    if (t->band < t->cut.tiles) {
        top = aclsim_mul(b, aclsim_div(b, index, band_tiles), t->band);
        index = aclsim_rem(b, index, band_tiles);
    }
    aclsim_value height = emit_piece(b, t->cut.tiles, top, t->band);
    aclsim_value col = t->col_tiles > 1 ? aclsim_div(b, index, height) : 0;
    if (t->panel > 1) {
        /* Along diagonals, so that cores which start together read different parts of A and B. */
        aclsim_value left = aclsim_mul(b, aclsim_div(b, col, t->panel), t->panel);
        aclsim_value width = emit_piece(b, t->col_tiles, left, t->panel);
        index = aclsim_sub(b, index, aclsim_mul(b, left, height));
        aclsim_value across = aclsim_rem(b, index, width);
        index = aclsim_add(b, aclsim_div(b, index, width), across);
        col = aclsim_add(b, left, across);
    }
    job->left->locate(b, job, &t->cut, aclsim_add(b, top, aclsim_rem(b, index, height)), tile);
    col = aclsim_mul(b, col, t->cols);
    tile->cols = emit_piece(b, job->n, col, t->cols);

    const int64_t col_bytes[PRODUCT_TENSORS] = {
        [PRODUCT_B] = job->b.along_k ? job->b.stride : (int64_t)dtype_bytes(job->type),
        [PRODUCT_C] = (int64_t)dtype_bytes(job->result_type),
        [PRODUCT_BIAS] = (int64_t)dtype_bytes(job->bias_type)};
    for (int i = 0; i < PRODUCT_TENSORS; i++)
        tile->address[i] = emit_offset(b, tile->address[i], col, col_bytes[i]);
    aclsim_value c = emit_offset(b, tile->address[PRODUCT_C], tile->row, job->c_stride);
    tile->address[PRODUCT_C] = emit_offset(b, c, split, t->split_stride);
    e->first_k = aclsim_mul(b, split, t->split_depth);
    e->end_k = aclsim_min(b, e->first_k + t->split_depth, job->k);
}

static cube_chunk fetch_factor(const emitter *e, int factor, aclsim_value k, aclsim_value depth)
{
    aclsim_builder *b = e->b;
    const cube_tiling *t = e->t;
    bool resident = t->resident == factor;
    aclsim_value slot = resident ? aclsim_div(b, k, t->chunk_depth) : e->l1.slot;
    cube_chunk chunk = {emit_offset(b, e->l1_base[factor], slot, t->chunk_bytes[factor]), k, depth,
                        t->chunk_depth};
    if (resident)
        aclsim_if(b, e->item, ACLSIM_COND_LT, t->blocks);
    if (factor == PRODUCT_A)
        e->job->left->fetch(b, e->job, &t->cut, &e->tile, &chunk);
    else
        cube_fetch_matrix(b, e->job, PRODUCT_B, e->tile.address[PRODUCT_B], e->tile.cols, t->cols,
                          &chunk);
    if (resident)
        aclsim_end(b);
    return chunk;
}

/* The bias comes with a tile's first chunk, and its table is free after that chunk's steps. */
static void pass_chunk(const emitter *e)
{
    aclsim_builder *b = e->b;
    if (!e->biased) {
        ring_publish(b, &e->l1);
        return;
    }
    aclsim_dtype type = e->job->bias_type;
    aclsim_if(b, e->accumulate, ACLSIM_COND_EQ, 0);
    aclsim_value staged = emit_offset(b, e->l1_bias, e->l1.slot, e->t->bias_bytes);
    ACLSIM_EMIT(b, load_l1, .dst = staged, .src = e->tile.address[PRODUCT_BIAS],
                .bytes = aclsim_mul(b, e->tile.cols, (int64_t)dtype_bytes(type)));
    ring_publish(b, &e->l1);
    aclsim_wait_flag(b, ACLSIM_PIPE_M, ACLSIM_PIPE_MTE1, BIAS_FLAG);
    ACLSIM_EMIT(b, load_bias, .type = type, .dst = 0, .src = staged, .count = e->tile.cols);
    aclsim_else(b);
    ring_publish(b, &e->l1);
    aclsim_end(b);
}

static void multiply_chunk(const emitter *e, const cube_chunk *left, const cube_chunk *right)
{
    aclsim_builder *b = e->b;
    const cube_job *job = e->job;
    const cube_tiling *t = e->t;
    int64_t unit = cube_unit(job), step_bytes = t->step_cols * (int64_t)dtype_bytes(job->type);
    aclsim_value cols = left->depth;
    if (job->taps)
        cols = aclsim_mul(b, aclsim_div(b, cols + (unit - 1), unit), unit * job->taps);

    /* With k = 0 one empty step still sets the sums. */
    aclsim_value col = aclsim_for(b, 0, job->k ? cols : 1, t->step_cols);
    aclsim_value depth = emit_piece(b, cols, col, t->step_cols);
    aclsim_value l0a = aclsim_mul(b, e->l0.slot, round_up(t->cut.rows, TILE_SIDE) * step_bytes);
    aclsim_value l0b = aclsim_mul(b, e->l0.slot, round_up(t->cols, TILE_SIDE) * step_bytes);
    ring_acquire(b, &e->l0);
    job->left->feed(b, job, &t->cut, &e->tile, left, l0a, col, depth);
    cube_feed_matrix(b, job, PRODUCT_B, e->tile.cols, t->cols, right, l0b, col, depth);
    ring_publish(b, &e->l0);
    ACLSIM_EMIT(b, mmad, .type = job->type, .dst = e->sums, .a = l0a, .b = l0b, .m = e->tile.rows,
                .k = depth, .n = e->tile.cols, .accumulate = e->accumulate,
                .bias = e->biased ? 0 : -1);
    ring_release(b, &e->l0);
    if (e->biased) {
        aclsim_if(b, e->accumulate, ACLSIM_COND_EQ, 0);
        aclsim_set_flag(b, ACLSIM_PIPE_M, ACLSIM_PIPE_MTE1, BIAS_FLAG);
        aclsim_end(b);
    }
    aclsim_assign(b, e->accumulate, 1);
    aclsim_end(b);
}

/* A coupled core's results leave through the unified buffer, some rows at a time. */
static void store_through_ub(const emitter *e)
{
    aclsim_builder *b = e->b;
    const cube_job *job = e->job;
    int64_t size = dtype_table[job->result_type].bytes;
    int64_t stride = round_up(e->t->cols * size, ACLSIM_BLOCK_BYTES);
    int64_t most = min_i64(e->chip->ub_bytes / e->ub.slots / stride, e->t->cut.rows);
    aclsim_value bytes = aclsim_mul(b, e->tile.cols, size);
    aclsim_value sum_stride = aclsim_mul(
        b, aclsim_div(b, e->tile.cols + (TILE_SIDE - 1), TILE_SIDE), TILE_SIDE * SUM_BYTES);
    aclsim_value row = aclsim_for(b, 0, e->tile.rows, most);
    aclsim_value rows = emit_piece(b, e->tile.rows, row, most);
    aclsim_value staged = aclsim_mul(b, e->ub.slot, most * stride);
    ring_acquire(b, &e->ub);
    ACLSIM_EMIT(b, move_c, .type = job->result_type, .dst = staged,
                .src = emit_offset(b, e->sums, row, sum_stride), .rows = rows, .cols = e->tile.cols,
                .dst_stride = stride, .relu = job->relu);
    ring_publish(b, &e->ub);
    ACLSIM_EMIT(b, store, .dst = emit_offset(b, e->tile.address[PRODUCT_C], row, job->c_stride),
                .src = staged, .bytes = bytes, .rows = rows, .dst_stride = job->c_stride,
                .src_stride = stride);
    ring_release(b, &e->ub);
    aclsim_end(b);
}

static void compute_tile(emitter *e)
{
    aclsim_builder *b = e->b;
    const cube_job *job = e->job;
    const cube_tiling *t = e->t;
    e->sums = aclsim_mul(b, e->l0c.slot, t->cut.rows * round_up(t->cols, TILE_SIDE) * SUM_BYTES);
    e->accumulate = aclsim_variable(b, 0);
    ring_acquire(b, &e->l0c);

    aclsim_value k = aclsim_for(b, e->first_k, job->k ? e->end_k : 1, t->chunk_depth);
    aclsim_value depth = emit_piece(b, e->end_k, k, t->chunk_depth);
    ring_acquire(b, &e->l1);
    cube_chunk left = fetch_factor(e, PRODUCT_A, k, depth);
    cube_chunk right = fetch_factor(e, PRODUCT_B, k, depth);
    pass_chunk(e);
    multiply_chunk(e, &left, &right);
    ring_release(b, &e->l1);
    aclsim_end(b);

    ring_publish(b, &e->l0c);
    if (e->chip->split)
        ACLSIM_EMIT(b, store_c, .type = job->result_type, .dst = e->tile.address[PRODUCT_C],
                    .src = e->sums, .rows = e->tile.rows, .cols = e->tile.cols,
                    .dst_stride = job->c_stride, .relu = job->relu);
    else
        store_through_ub(e);
    ring_release(b, &e->l0c);
}

aclsim_status cube_plan_kernel(planner *p, const cube_job *job, const cube_tiling *tiling,
                               aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    aclsim_builder *b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_CUBE);
    emitter e = {
        .b = b, .chip = chip, .job = job, .t = tiling, .biased = job->bias_type != ACLSIM_NO_TYPE};
    lay_out_l1(&e);
    int arg_count = e.biased ? PRODUCT_TENSORS : PRODUCT_BIAS;
    aclsim_value args[PRODUCT_TENSORS] = {0};
    for (int i = 0; i < arg_count; i++)
        args[i] = aclsim_arg(b, i);
    e.l1 = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_MTE1, tiling->l1_slots);
    e.l0 = ring_open(b, ACLSIM_PIPE_MTE1, ACLSIM_PIPE_M, RING_SLOTS);
    e.l0c = ring_open(b, ACLSIM_PIPE_M, chip->split ? ACLSIM_PIPE_FIX : ACLSIM_PIPE_V,
                      tiling->l0c_slots);
    if (!chip->split)
        e.ub = ring_open(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, RING_SLOTS);
    if (e.biased)
        aclsim_set_flag(b, ACLSIM_PIPE_M, ACLSIM_PIPE_MTE1, BIAS_FLAG);

    int64_t items =
        batch_count(&job->batch) * tiling->splits * tiling->cut.tiles * tiling->col_tiles;
    e.item = aclsim_for(b, aclsim_block_id(b), items, tiling->blocks);
    locate_tile(&e, args);
    compute_tile(&e);
    aclsim_end(b);

    if (e.biased)
        aclsim_wait_flag(b, ACLSIM_PIPE_M, ACLSIM_PIPE_MTE1, BIAS_FLAG);
    ring_close(b, &e.l1);
    ring_close(b, &e.l0);
    ring_close(b, &e.l0c);
    ring_close(b, &e.ub);
    return plan_kernel(p, b, tiling->blocks, job->refs, (size_t)arg_count, error);
}
