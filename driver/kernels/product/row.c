/*
 * A tile is some whole columns of the matrix. It is widened, multiplied by the row and summed by
 * blocks; scales apply to those sums, which are an eighth as many.
 */
#include "driver/kernels/product/row.h"

#include <math.h>

#include "driver/kernels/product/ring.h"
#include "driver/kernels/product/views.h"

#define FLOAT 4
#define LANES (ACLSIM_REPEAT_BYTES / FLOAT)
#define BLOCK_LANES (ACLSIM_BLOCK_BYTES / FLOAT)
#define REPEATS_PER_CORE_START 48 /* the work that takes as long as starting one more core */
#define RESULTS_SHARE 16          /* a block keeps its results, in at most this part of UB */
#define MULTIPLIES 4              /* for a tile */

enum { ROW, MATRIX, RESULT, SCALES, TENSORS };

typedef struct tiling {
    int64_t k, n, pitch, groups; /* a column's padded elements, and its padded scales */
    int64_t cols, share, blocks; /* columns of a tile, and of a block */
    int64_t copies;              /* of the row: the columns that one instruction multiplies */
    int64_t slot_bytes, scales_in_slot;
    int64_t row, wide, sums, index, scales, results, end; /* places in UB, after the slots */
} tiling;

static int64_t size_of(const plan_tensor *t)
{
    return (int64_t)dtype_bytes(t->view.type);
}

static int64_t take(tiling *t, int64_t bytes)
{
    int64_t at = t->end;
    t->end += round_up(bytes, ACLSIM_REPEAT_BYTES);
    return at;
}

static void lay_out(tiling *t, const row_product *x)
{
    int64_t elements = t->cols * t->pitch, scaled = x->scales != NULL;
    t->end = 0;
    take(t, elements * size_of(&x->matrix));
    t->scales_in_slot = take(t, scaled ? t->cols * t->groups * size_of(x->scales) : 0);
    t->slot_bytes = t->end;
    t->end *= RING_SLOTS;
    t->copies = ceil_div(t->cols, MULTIPLIES);
    t->row = take(t, t->copies * t->pitch * FLOAT);
    t->wide = take(t, elements * FLOAT);
    t->sums = take(t, elements / BLOCK_LANES * FLOAT);
    t->index = take(t, scaled * elements / BLOCK_LANES * FLOAT);
    t->scales = take(t, scaled * t->cols * t->groups * FLOAT);
    t->results = take(t, t->share * FLOAT);
}

static bool choose_tiling(const dev_chip *chip, const row_product *x, tiling *t)
{
    *t = (tiling){.k = view_dim(&x->matrix, -2), .n = view_dim(&x->matrix, -1), .groups = 1};
    t->pitch = round_up(t->k, LANES);
    if (x->scales && x->group < t->k) {
        t->pitch = round_up(t->k, max_i64(x->group, LANES));
        t->groups = t->pitch / x->group;
    }
    int64_t repeats = t->n * t->pitch / LANES;
    int64_t useful = (int64_t)sqrt((double)repeats / REPEATS_PER_CORE_START);
    t->share = min_i64(ceil_div(t->n, min_i64(max_i64(useful, 1), chip->vector_cores)),
                       chip->ub_bytes / RESULTS_SHARE / FLOAT);
    t->blocks = ceil_div(t->n, t->share);
    t->cols = min_i64(min_i64(t->share, ACLSIM_MAX_REPEAT), chip->ub_bytes / (t->pitch * FLOAT));
    for (lay_out(t, x); t->cols > 0 && t->end > chip->ub_bytes; lay_out(t, x))
        t->cols--;
    if (t->cols == 0 || t->blocks > UINT16_MAX)
        return false;
    t->cols = ceil_div(t->share, ceil_div(t->share, t->cols));
    lay_out(t, x);
    return true;
}

bool row_product_fits(const dev_chip *chip, const row_product *x)
{
    int64_t k = view_dim(&x->matrix, -2), n = view_dim(&x->matrix, -1);
    bool whole_blocks = x->group >= k || (x->group >= BLOCK_LANES && !(x->group & (x->group - 1)));
    tiling t;
    return k > 0 && n > 0 && shape_elements(&x->row.view.shape) == k &&
           shape_elements(&x->matrix.view.shape) == k * n && view_is_dense(&x->row, -1) &&
           view_is_dense(&x->matrix, -2) &&
           (!x->scales || (whole_blocks && view_is_dense(x->scales, -2))) &&
           choose_tiling(chip, x, &t);
}

static void settle(aclsim_builder *b)
{
    aclsim_barrier(b, ACLSIM_PIPE_V);
}

static void widen(aclsim_builder *b, int64_t dst, const plan_tensor *t, aclsim_value src,
                  aclsim_value count)
{
    ACLSIM_EMIT(b, vcast, .type = ACLSIM_F32, .src_type = t->view.type, .dst = dst, .src = src,
                .count = count);
}

/* Columns that follow each other are one burst. */
static void load_columns(aclsim_builder *b, aclsim_value dst, int64_t pitch, const plan_tensor *t,
                         aclsim_value address, aclsim_value first, aclsim_value cols)
{
    int64_t bytes = view_dim(t, -2) * size_of(t), stride = view_stride_bytes(t, -1);
    aclsim_value src = emit_offset(b, address, first, stride);
    pitch *= size_of(t);
    if (stride == bytes && pitch == bytes)
        ACLSIM_EMIT(b, load, .dst = dst, .src = src, .bytes = aclsim_mul(b, cols, bytes));
    else
        ACLSIM_EMIT(b, load, .dst = dst, .src = src, .bytes = bytes, .rows = cols,
                    .dst_stride = pitch, .src_stride = stride,
                    .packed = pitch % ACLSIM_BLOCK_BYTES != 0);
}

/* Zeros the padding, widens the row, and lists the scale of each block. */
static void prepare(aclsim_builder *b, const row_product *x, const tiling *t, aclsim_value row)
{
    bool wide = x->row.view.type == ACLSIM_F32;
    if (t->pitch != t->k) {
        ACLSIM_EMIT(b, vdup, .type = ACLSIM_I32, .dst = 0, .count = t->sums / FLOAT);
        aclsim_barrier(b, ACLSIM_PIPE_ALL);
    }
    ACLSIM_EMIT(b, load, .dst = wide ? t->row : t->wide, .src = row,
                .bytes = t->k * size_of(&x->row), .rows = t->copies,
                .dst_stride = t->pitch * size_of(&x->row));
    aclsim_set_flag(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    if (x->scales) {
        int64_t count = t->cols * t->pitch / BLOCK_LANES, each = t->pitch / t->groups / BLOCK_LANES;
        bool shifts = !(each & (each - 1));
        ACLSIM_EMIT(b, viota, .type = ACLSIM_I32, .dst = t->index, .count = count);
        if (!shifts)
            ACLSIM_EMIT(b, vdup, .type = ACLSIM_I32, .dst = t->sums, .value = each, .count = count);
        settle(b);
        if (shifts)
            ACLSIM_EMIT(b, vshr, .type = ACLSIM_I32, .dst = t->index, .src = t->index,
                        .value = __builtin_ctzll((uint64_t)each), .count = count);
        else
            ACLSIM_EMIT(b, vdiv, .type = ACLSIM_I32, .dst = t->index, .src0 = t->index,
                        .src1 = t->sums, .count = count);
    }
    aclsim_wait_flag(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    if (!wide)
        widen(b, t->row, &x->row, t->wide, t->copies * t->pitch);
    settle(b);
}

static void multiply(aclsim_builder *b, const tiling *t, aclsim_value count)
{
    aclsim_value done = aclsim_for(b, 0, count, t->copies * t->pitch);
    aclsim_value at = emit_offset(b, t->wide, done, FLOAT);
    ACLSIM_EMIT(b, vmul, .type = ACLSIM_F32, .dst = at, .src0 = at, .src1 = t->row,
                .count = emit_piece(b, count, done, t->copies * t->pitch));
    aclsim_end(b);
    settle(b);
}

static void scale(aclsim_builder *b, const tiling *t, aclsim_value cols)
{
    aclsim_value count = aclsim_mul(b, cols, t->pitch / BLOCK_LANES);
    ACLSIM_EMIT(b, vgather, .type = ACLSIM_F32, .dst = t->wide, .src = t->scales, .index = t->index,
                .count = count);
    settle(b);
    ACLSIM_EMIT(b, vmul, .type = ACLSIM_F32, .dst = t->sums, .src0 = t->sums, .src1 = t->wide,
                .count = count);
    settle(b);
}

/* Each column's sums by blocks, padded to whole blocks. */
static void sum_blocks(aclsim_builder *b, int64_t to, int64_t from, aclsim_value cols,
                       int64_t length)
{
    if (length % LANES == 0) {
        ACLSIM_EMIT(b, vcgadd, .type = ACLSIM_F32, .dst = to, .src = from,
                    .count = aclsim_mul(b, cols, length));
        return;
    }
    int64_t blocks = ceil_div(length, BLOCK_LANES);
    aclsim_value block = aclsim_for(b, 0, blocks, LANES / BLOCK_LANES);
    aclsim_value lanes = emit_piece(b, length, aclsim_mul(b, block, BLOCK_LANES), LANES);
    ACLSIM_EMIT(b, vcgadd, .type = ACLSIM_F32, .dst = emit_offset(b, to, block, FLOAT),
                .src = emit_offset(b, from, block, ACLSIM_BLOCK_BYTES), .repeat = cols,
                .lanes = lanes, .dst_stride = round_up(blocks, BLOCK_LANES), .src_repeat = blocks);
    aclsim_end(b);
}

/* Shortens each column to one repeat, and then sums that. */
static void finish(aclsim_builder *b, const tiling *t, aclsim_value cols, aclsim_value result)
{
    int64_t length = t->pitch / BLOCK_LANES, from = t->sums, to = t->wide;
    for (; length > 2 * LANES; length = ceil_div(length, BLOCK_LANES)) {
        int64_t source = from;
        sum_blocks(b, to, from, cols, length);
        settle(b);
        from = to;
        to = source;
    }
    int64_t blocks = ceil_div(length, BLOCK_LANES);
    if (length > LANES) {
        ACLSIM_EMIT(b, vadd, .type = ACLSIM_F32, .dst = from, .src0 = from,
                    .src1 = from + ACLSIM_REPEAT_BYTES, .repeat = cols, .lanes = length - LANES,
                    .dst_repeat = blocks, .src0_repeat = blocks, .src1_repeat = blocks);
        settle(b);
    }
    ACLSIM_EMIT(b, vcadd, .type = ACLSIM_F32, .dst = result, .src = from, .repeat = cols,
                .lanes = min_i64(length, LANES), .src_repeat = blocks);
    settle(b);
}

static void store_results(aclsim_builder *b, const tiling *t, const plan_tensor *c,
                          aclsim_value dst, aclsim_value count)
{
    if (c->view.type != ACLSIM_F32)
        ACLSIM_EMIT(b, vcast, .type = c->view.type, .src_type = ACLSIM_F32, .dst = t->results,
                    .src = t->results, .count = count);
    aclsim_set_flag(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, 0);
    aclsim_wait_flag(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, 0);
    ACLSIM_EMIT(b, store, .dst = dst, .src = t->results, .bytes = aclsim_mul(b, count, size_of(c)));
}

static aclsim_status add_kernel(planner *p, const plan_tensor *c, const row_product *x,
                                aclsim_error *error)
{
    tiling t;
    choose_tiling(plan_chip(p), x, &t);
    aclsim_builder *b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    plan_ref refs[TENSORS] = {x->row.ref, x->matrix.ref, c->ref,
                              x->scales ? x->scales->ref : (plan_ref){.base = PLAN_ABSENT}};
    aclsim_value args[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        args[i] = aclsim_arg(b, i);
    ring loads = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    prepare(b, x, &t, args[ROW]);

    aclsim_value base = aclsim_mul(b, aclsim_block_id(b), t.share);
    aclsim_value share = emit_piece(b, t.n, base, t.share);
    aclsim_value done = aclsim_for(b, 0, share, t.cols), first = aclsim_add(b, base, done);
    aclsim_value cols = emit_piece(b, share, done, t.cols), count = aclsim_mul(b, cols, t.pitch);
    aclsim_value slot = aclsim_mul(b, loads.slot, t.slot_bytes);
    ring_acquire(b, &loads);
    load_columns(b, slot, t.pitch, &x->matrix, args[MATRIX], first, cols);
    if (x->scales)
        load_columns(b, slot + t.scales_in_slot, t.groups, x->scales, args[SCALES], first, cols);
    ring_publish(b, &loads);
    widen(b, t.wide, &x->matrix, slot, count);
    if (x->scales)
        widen(b, t.scales, x->scales, slot + t.scales_in_slot, aclsim_mul(b, cols, t.groups));
    ring_release(b, &loads);
    settle(b);
    multiply(b, &t, count);
    ACLSIM_EMIT(b, vcgadd, .type = ACLSIM_F32, .dst = t.sums, .src = t.wide, .count = count);
    settle(b);
    if (x->scales)
        scale(b, &t, cols);
    finish(b, &t, cols, emit_offset(b, t.results, done, FLOAT));
    aclsim_end(b);

    store_results(b, &t, c, emit_offset(b, args[RESULT], base, size_of(c)), share);
    ring_close(b, &loads);
    return plan_kernel(p, b, t.blocks, refs, TENSORS, error);
}

aclsim_status plan_row_product(planner *p, const plan_tensor *c, const row_product *x,
                               const product_ending *ending, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    if (!chip->has_bf16 && (c->view.type == ACLSIM_BF16 || x->row.view.type == ACLSIM_BF16 ||
                            x->matrix.view.type == ACLSIM_BF16))
        return set_error(error, ACLSIM_UNSUPPORTED, "%s has no bfloat16", chip->name);
    if (!ending->bias && !ending->alpha && !ending->relu && view_is_dense(c, -1))
        return add_kernel(p, c, x, error);
    plan_tensor sums = plan_temporary(p, ACLSIM_F32, &c->view.shape);
    TRY(add_kernel(p, &sums, x, error));
    return plan_product_ending(p, c, &sums, 1, ending, error);
}
