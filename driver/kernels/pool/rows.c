/*
 * The pooling kernel. A tile is a box of results, [rows, columns, channels]. Its part of the image
 * comes in once, each pixel in whole blocks, and is reduced first down and then across, so that
 * neighbouring windows share the work. Even and odd tiles have their own buffers.
 */
#include <math.h>

#include "driver/kernels/pool/pool.h"
#include "isa/numbers/formats.h"

#define MTE2 ACLSIM_PIPE_MTE2
#define MTE3 ACLSIM_PIPE_MTE3
#define VECTOR ACLSIM_PIPE_V

#define REPEAT_BYTES 256 /* a pixel's channels are at most one repeat */
#define MOST_REPEATS 255
#define MOST_BLOCK_STRIDE 255
#define LARGEST_WINDOW 64 /* along an axis: taps are unrolled */

enum { BATCH, DOWN, ACROSS, CHANNELS, RANK };
enum { IMAGE, RESULTS, WINNERS, TENSORS };

/* Rows of working space, in the search for winners. */
enum { CANDIDATES, NUMBER, IS_LARGEST, IS_NUMBER, SEARCH_ROWS };

typedef struct pool_kernel {
    aclsim_builder *b;
    bool averages, finds_winners;
    pool_axis axes[RANK]; /* batches and channels have windows of 1 */
    int64_t strides[TENSORS][RANK], extent[RANK];
    aclsim_dtype type, sum_type;
    float scale;

    /* Bytes in the unified buffer. `wide` ones are of `sum_type`. */
    int64_t lanes, pixel, wide_pixel;
    int64_t results, winners, twin, wide_image, column, sums, search, end;
} pool_kernel;

/* One tile, along one axis. */
typedef struct span {
    aclsim_value first, results; /* of its windows */
    aclsim_value start, count;   /* of the image within their reach */
    aclsim_value pad;            /* the part of their reach before that */
} span;

static int64_t reach(const pool_kernel *k, int d)
{
    return pool_reach(&k->axes[d], k->extent[d]);
}

static int64_t tile_count(const pool_kernel *k, int d)
{
    return ceil_div(k->axes[d].results, k->extent[d]);
}

static int64_t all_tiles(const pool_kernel *k)
{
    int64_t tiles = 1;
    for (int d = 0; d < RANK; d++)
        tiles *= tile_count(k, d);
    return tiles;
}

/* ---- Tiling ---- */

static void lay_out(pool_kernel *k)
{
    int64_t size = dtype_table[k->type].bytes, pixels = reach(k, DOWN) * reach(k, ACROSS);
    bool widens = k->sum_type != k->type;
    k->pixel = round_up(k->extent[CHANNELS] * size, ACLSIM_BLOCK_BYTES);
    k->lanes = k->pixel / size;
    k->wide_pixel = k->lanes * dtype_table[k->sum_type].bytes;
    k->results = pixels * k->pixel;
    int64_t result_row = k->extent[ACROSS] * k->pixel;
    k->winners = k->results + k->extent[DOWN] * result_row;
    k->twin = k->winners + k->finds_winners * k->extent[DOWN] * result_row;
    k->wide_image = 2 * k->twin;
    k->column = k->wide_image + widens * pixels * k->wide_pixel;
    k->sums = k->column + reach(k, ACROSS) * k->wide_pixel;
    k->search = k->sums + widens * k->extent[ACROSS] * k->wide_pixel;
    k->end = k->search + k->finds_winners * result_row * SEARCH_ROWS;
}

/* Cuts the tile until it fits, and every core has one. */
static bool choose_tile(pool_kernel *k, const dev_chip *chip)
{
    const int64_t least_channels = ACLSIM_BLOCK_BYTES / dtype_table[k->type].bytes;
    int64_t *extent = k->extent;
    extent[BATCH] = 1;
    extent[DOWN] = k->axes[DOWN].results;
    extent[ACROSS] = min_i64(k->axes[ACROSS].results, MOST_REPEATS);
    extent[CHANNELS] =
        min_i64(k->axes[CHANNELS].results, REPEAT_BYTES / dtype_table[k->sum_type].bytes);
    for (;;) {
        lay_out(k);
        bool fits = k->end <= chip->ub_bytes;
        if (fits && (extent[DOWN] == 1 || all_tiles(k) >= chip->vector_cores))
            return k->axes[ACROSS].stride * k->wide_pixel / ACLSIM_BLOCK_BYTES <= MOST_BLOCK_STRIDE;
        if (extent[DOWN] > 1)
            extent[DOWN] = ceil_div(extent[DOWN], 2);
        else if (extent[ACROSS] > 1)
            extent[ACROSS] = ceil_div(extent[ACROSS], 2);
        else if (extent[CHANNELS] > least_channels)
            extent[CHANNELS] = round_up(extent[CHANNELS] / 2, least_channels);
        else
            return false;
    }
}

/* ---- The kernel ---- */

static void emit_spans(const pool_kernel *k, aclsim_value tile, span *spans)
{
    aclsim_builder *b = k->b;
    for (int d = RANK - 1; d >= 0; d--) {
        const pool_axis *axis = &k->axes[d];
        span *s = &spans[d];
        s->first = aclsim_mul(b, aclsim_rem(b, tile, tile_count(k, d)), k->extent[d]);
        tile = aclsim_div(b, tile, tile_count(k, d));
        s->results = k->extent[d];
        if (axis->results % k->extent[d])
            s->results = aclsim_min(b, aclsim_sub(b, axis->results, s->first), k->extent[d]);
        if (d == BATCH || d == CHANNELS) {
            *s = (span){s->first, s->results, s->first, s->results, 0};
            continue;
        }
        aclsim_value start = aclsim_mul(b, s->first, axis->stride) - axis->before;
        s->start = aclsim_max(b, start, 0);
        s->pad = aclsim_sub(b, s->start, start);
        s->count = aclsim_sub(b, aclsim_min(b, start + reach(k, d), axis->length), s->start);
    }
}

static aclsim_value emit_address(const pool_kernel *k, const span *spans, int tensor)
{
    aclsim_value address = aclsim_arg(k->b, tensor);
    for (int d = 0; d < RANK; d++)
        address = aclsim_add(k->b, address,
                             aclsim_mul(k->b, tensor == IMAGE ? spans[d].start : spans[d].first,
                                        k->strides[tensor][d]));
    return address;
}

static void emit_handover(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id)
{
    aclsim_set_flag(b, from, to, id);
    aclsim_wait_flag(b, from, to, id);
}

/* Where the image does not cover the buffer, neutral values go in first. */
static void emit_load(const pool_kernel *k, const span *spans, aclsim_value image, aclsim_value odd)
{
    aclsim_builder *b = k->b;
    const span *down = &spans[DOWN], *across = &spans[ACROSS];
    int64_t row = reach(k, ACROSS) * k->pixel, size = dtype_table[k->type].bytes;
    aclsim_value bytes = aclsim_mul(b, spans[CHANNELS].count, size);
    aclsim_wait_flag(b, VECTOR, MTE2, odd);
    aclsim_if(b, aclsim_mul(b, aclsim_mul(b, down->count, across->count), bytes), ACLSIM_COND_LT,
              k->results);
    aclsim_barrier(b, VECTOR);
    ACLSIM_EMIT(b, vdup, .type = size == 2 ? ACLSIM_U16 : ACLSIM_U32, .dst = image,
                .value = k->averages ? 0 : (int64_t)num_from_double(k->type, -INFINITY, NULL),
                .count = k->results / size);
    emit_handover(b, VECTOR, MTE2, odd);
    aclsim_end(b);
    aclsim_value offset =
        aclsim_add(b, aclsim_mul(b, down->pad, row), aclsim_mul(b, across->pad, k->pixel));
    aclsim_value dst = aclsim_add(b, image, offset), src = emit_address(k, spans, IMAGE);
    bool joined = bytes == k->pixel && bytes == k->strides[IMAGE][ACROSS];
    aclsim_value burst = joined ? aclsim_mul(b, across->count, bytes) : bytes;
    ACLSIM_EMIT(b, load, .dst = dst, .src = src, .bytes = burst, .rows = joined ? 1 : across->count,
                .dst_stride = k->pixel, .src_stride = k->strides[IMAGE][ACROSS],
                .planes = down->count, .dst_plane = row, .src_plane = k->strides[IMAGE][DOWN]);
    aclsim_set_flag(b, MTE2, VECTOR, odd);
}

static void emit_store(const pool_kernel *k, const span *spans, int tensor, aclsim_value results)
{
    aclsim_builder *b = k->b;
    aclsim_value bytes = aclsim_mul(b, spans[CHANNELS].count, dtype_table[k->type].bytes);
    aclsim_value dst = emit_address(k, spans, tensor), columns = spans[ACROSS].results;
    bool joined = bytes == k->pixel && bytes == k->strides[tensor][ACROSS];
    aclsim_value burst = joined ? aclsim_mul(b, columns, bytes) : bytes;
    ACLSIM_EMIT(b, store, .dst = dst, .src = results, .bytes = burst, .rows = joined ? 1 : columns,
                .dst_stride = k->strides[tensor][ACROSS], .src_stride = k->pixel,
                .planes = spans[DOWN].results, .dst_plane = k->strides[tensor][DOWN],
                .src_plane = k->extent[ACROSS] * k->pixel);
}

/* Reduces the taps along one axis, which are `pitch` bytes times the dilation apart. */
static void emit_taps(const pool_kernel *k, int d, aclsim_value dst, aclsim_value src,
                      int64_t pitch)
{
    const pool_axis *axis = &k->axes[d];
    int64_t blocks = k->wide_pixel / ACLSIM_BLOCK_BYTES, step = blocks * axis->stride;
    aclsim_opcode opcode = k->averages ? ACLSIM_OP_vadd : ACLSIM_OP_vmax;
    bool packed = d == DOWN || axis->stride == 1;
    int64_t count = packed ? (d == DOWN ? reach(k, ACROSS) : k->extent[ACROSS]) * k->lanes : -1;
    int64_t repeat = packed ? 1 : k->extent[ACROSS], lanes = packed ? -1 : k->lanes;
    int64_t dst_repeat = packed ? -1 : blocks, src_repeat = packed ? -1 : step;
    for (int64_t tap = axis->size > 1; tap < axis->size; tap++) {
        aclsim_barrier(k->b, VECTOR);
        if (tap == 0)
            ACLSIM_EMIT(k->b, vcopy, .type = k->sum_type, .dst = dst, .src = src, .count = count,
                        .repeat = repeat, .lanes = lanes, .dst_repeat = dst_repeat,
                        .src_repeat = src_repeat);
        else
            ACLSIM_EMIT_AS(
                k->b, vbinary, opcode, .type = k->sum_type, .dst = dst,
                .src0 = tap == 1 ? src : dst, .src1 = src + tap * axis->dilation * pitch,
                .count = count, .repeat = repeat, .lanes = lanes, .dst_repeat = dst_repeat,
                .src0_repeat = tap == 1 ? src_repeat : dst_repeat, .src1_repeat = src_repeat);
    }
}

/* Compares a row of maxima with each tap of its windows, from the last to the first. */
static void emit_search(const pool_kernel *k, aclsim_value top, aclsim_value maxima)
{
    aclsim_builder *b = k->b;
    const pool_axis *down = &k->axes[DOWN], *across = &k->axes[ACROSS];
    int64_t count = k->extent[ACROSS] * k->lanes, row = k->extent[ACROSS] * k->pixel;
    int64_t blocks = k->pixel / ACLSIM_BLOCK_BYTES, taps = down->size * across->size;
    int64_t number = k->search + NUMBER * row, is_largest = k->search + IS_LARGEST * row,
            is_number = k->search + IS_NUMBER * row;
    aclsim_dtype bits = dtype_table[k->type].bytes == 2 ? ACLSIM_U16 : ACLSIM_U32;
    aclsim_value winners = maxima + (k->winners - k->results);
    ACLSIM_EMIT(b, vdup, .type = bits, .dst = winners, .count = count);

    aclsim_value tap = aclsim_sub(b, taps - 1, aclsim_for(b, 0, taps, 1));
    aclsim_value pixels = aclsim_add(
        b, aclsim_mul(b, aclsim_div(b, tap, across->size), down->dilation * reach(k, ACROSS)),
        aclsim_mul(b, aclsim_rem(b, tap, across->size), across->dilation));
    aclsim_value x = aclsim_add(b, top, aclsim_mul(b, pixels, k->pixel));
    if (across->stride > 1) {
        ACLSIM_EMIT(b, vcopy, .type = bits, .dst = k->search + CANDIDATES * row, .src = x,
                    .repeat = k->extent[ACROSS], .lanes = k->lanes, .dst_repeat = blocks,
                    .src_repeat = blocks * across->stride);
        x = k->search + CANDIDATES * row;
    }
    aclsim_barrier(b, VECTOR);
    ACLSIM_EMIT(b, vdup, .type = bits, .dst = number, .value = tap, .count = count);
    ACLSIM_EMIT(b, vcmp, .type = k->type, .dst = is_largest, .src0 = x, .src1 = maxima,
                .cond = ACLSIM_COND_GE, .count = count);
    ACLSIM_EMIT(b, vcmp, .type = k->type, .dst = is_number, .src0 = x, .src1 = x,
                .cond = ACLSIM_COND_EQ, .count = count);
    aclsim_barrier(b, VECTOR);
    ACLSIM_EMIT(b, vsel, .type = bits, .dst = winners, .src0 = number, .src1 = winners,
                .pick = is_largest, .count = count);
    aclsim_barrier(b, VECTOR);
    ACLSIM_EMIT(b, vsel, .type = bits, .dst = winners, .src0 = winners, .src1 = number,
                .pick = is_number, .count = count);
    aclsim_end(b);
}

static void emit_windows(const pool_kernel *k, aclsim_value image, aclsim_value results,
                         aclsim_value rows)
{
    aclsim_builder *b = k->b;
    int64_t row = reach(k, ACROSS) * k->wide_pixel, count = k->extent[ACROSS] * k->lanes;
    bool widens = k->sum_type != k->type;
    if (widens) {
        aclsim_barrier(b, VECTOR);
        ACLSIM_EMIT(b, vcast, .type = k->sum_type, .src_type = k->type, .dst = k->wide_image,
                    .src = image, .count = k->results / dtype_table[k->type].bytes);
        image = k->wide_image;
    }
    aclsim_value i = aclsim_for(b, 0, rows, 1);
    aclsim_value top = aclsim_add(b, image, aclsim_mul(b, i, k->axes[DOWN].stride * row));
    aclsim_value result = aclsim_add(b, results, aclsim_mul(b, i, k->extent[ACROSS] * k->pixel));
    aclsim_value sums = widens ? k->sums : result;
    emit_taps(k, DOWN, k->column, top, row);
    emit_taps(k, ACROSS, sums, k->column, k->wide_pixel);
    if (k->averages) {
        aclsim_barrier(b, VECTOR);
        ACLSIM_EMIT(b, vmuls, .type = k->sum_type, .dst = sums, .src = sums,
                    .value = aclsim_float(k->scale), .count = count);
    }
    if (widens) {
        aclsim_barrier(b, VECTOR);
        ACLSIM_EMIT(b, vcast, .type = k->type, .src_type = k->sum_type, .dst = result, .src = sums,
                    .count = count);
    }
    if (k->finds_winners)
        emit_search(k, top, result);
    aclsim_end(b);
}

/* Its load, or else the rest. */
static void emit_tile(const pool_kernel *k, aclsim_value tile, bool loads)
{
    aclsim_builder *b = k->b;
    span spans[RANK];
    emit_spans(k, tile, spans);
    aclsim_value odd = aclsim_compute(b, ACLSIM_OP_band, tile, 1);
    aclsim_value image = aclsim_mul(b, odd, k->twin);
    if (loads) {
        emit_load(k, spans, image, odd);
        return;
    }
    aclsim_wait_flag(b, MTE2, VECTOR, odd);
    aclsim_wait_flag(b, MTE3, VECTOR, odd);
    emit_windows(k, image, image + k->results, spans[DOWN].results);
    aclsim_set_flag(b, VECTOR, MTE2, odd);
    emit_handover(b, VECTOR, MTE3, odd);
    for (int tensor = RESULTS; tensor <= RESULTS + k->finds_winners; tensor++) {
        aclsim_begin(b);
        emit_store(k, spans, tensor, image + (tensor == RESULTS ? k->results : k->winners));
        aclsim_end(b);
    }
    aclsim_set_flag(b, MTE3, VECTOR, odd);
}

static void emit_kernel(const pool_kernel *k, int64_t blocks)
{
    aclsim_builder *b = k->b;
    for (int flag = 0; flag < 2; flag++) {
        aclsim_set_flag(b, VECTOR, MTE2, flag);
        aclsim_set_flag(b, MTE3, VECTOR, flag);
    }
    aclsim_value share = aclsim_mul(b, aclsim_block_id(b), all_tiles(k));
    aclsim_value first = aclsim_div(b, share, blocks);
    aclsim_value limit = aclsim_div(b, share + all_tiles(k), blocks);
    aclsim_value tile = aclsim_for(b, first, limit + 1, 1);
    aclsim_if(b, tile, ACLSIM_COND_LT, limit);
    emit_tile(k, tile, true);
    aclsim_end(b);
    aclsim_if(b, tile, ACLSIM_COND_GT, first);
    emit_tile(k, tile - 1, false);
    aclsim_end(b);
    aclsim_end(b);
    for (int flag = 0; flag < 2; flag++) {
        aclsim_wait_flag(b, VECTOR, MTE2, flag);
        aclsim_wait_flag(b, MTE3, VECTOR, flag);
    }
}

/* Every window must touch the image, and an average have one divisor. */
static bool suits(const pooling *pool, const pool_axis *axis)
{
    int64_t end = pool_reach(axis, axis->results) - axis->before;
    bool even = pool->counts_padding ? end <= axis->length + axis->after
                                     : axis->before == 0 && end <= axis->length;
    return axis->size <= LARGEST_WINDOW && axis->length > 0 && axis->before < pool_reach(axis, 1) &&
           end - pool_reach(axis, 1) < axis->length && (pool->kind == POOL_MAX || even);
}

/* Winners are as wide as the image's elements, and one in the padding must have a neighbour. */
static bool can_search(const pool_kernel *k)
{
    bool dilated_padding = false;
    for (int d = DOWN; d <= ACROSS; d++)
        dilated_padding |= k->axes[d].dilation > 1 && k->axes[d].before > 0;
    return k->sum_type == k->type && !dilated_padding;
}

static bool describe(pool_kernel *k, const pooling *pool, const op_tensor *x, const op_tensor *y)
{
    int64_t size = dtype_table[x->type].bytes;
    for (int d = 0, from = 0; d < RANK; d++) {
        bool missing = d == DOWN && pool->axis_count == 1;
        int64_t length = missing ? 1 : x->shape.dims[from];
        k->axes[d] = (pool_axis){length, length, 1, 1, 1, 0, 0};
        if (missing)
            continue;
        if (d == DOWN || d == ACROSS)
            k->axes[d] = pool->axes[from - 1];
        k->strides[IMAGE][d] = x->strides[from] * size;
        k->strides[RESULTS][d] = y->strides[from++] * size;
    }
    for (int64_t d = RANK - 1, stride = size; d >= 0; stride *= k->axes[d--].results)
        k->strides[WINNERS][d] = stride;
    k->averages = pool->kind == POOL_AVERAGE;
    k->type = x->type;
    k->sum_type = k->averages || x->type == ACLSIM_BF16 ? ACLSIM_F32 : x->type;
    k->scale = 1 / (float)(k->axes[DOWN].size * k->axes[ACROSS].size);
    return k->strides[IMAGE][CHANNELS] == size && k->strides[RESULTS][CHANNELS] == size &&
           suits(pool, &k->axes[DOWN]) && suits(pool, &k->axes[ACROSS]) &&
           (!k->finds_winners || can_search(k));
}

aclsim_status pool_by_rows(planner *p, const pooling *pool, const plan_tensor *x,
                           const plan_tensor *y, plan_tensor *winners, bool *done,
                           aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    uint32_t types = ACLSIM_TYPES_FLOAT | (chip->has_bf16 ? ACLSIM_TYPE_BIT(BF16) : 0);
    pool_kernel k = {.finds_winners = winners != NULL};
    *done = pool->kind != POOL_NORM && pool->axis_count <= 2 && chip->flag_ids >= 2 &&
            dtype_in_set(x->view.type, types) && describe(&k, pool, &x->view, &y->view) &&
            choose_tile(&k, chip);
    if (!*done)
        return ACLSIM_OK;
    int64_t blocks = ceil_div(all_tiles(&k), ceil_div(all_tiles(&k), chip->vector_cores));
    k.b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    emit_kernel(&k, blocks);
    plan_ref args[TENSORS] = {x->ref, y->ref};
    if (winners) {
        *winners =
            plan_temporary(p, dtype_bytes(k.type) == 2 ? ACLSIM_I16 : ACLSIM_I32, &y->view.shape);
        args[WINNERS] = winners->ref;
    }
    return plan_kernel(p, k.b, blocks, args, winners ? TENSORS : WINNERS, error);
}
