/*
 * Depthwise convolution on the vector unit, in fp32. A tile is a box of pixels by up to one repeat
 * of channels. One instruction adds a tap to a row of it, leaving out what falls on the padding.
 */
#include "driver/kernels/conv/conv.h"
#include "driver/kernels/product/batch.h"
#include "driver/kernels/product/ring.h"
#include "driver/kernels/product/views.h"
#include "isa/base/dtype.h"

#define WIDE 4 /* bytes of an fp32 */
#define MAX_CHANNELS (ACLSIM_REPEAT_BYTES / WIDE)
#define MIN_CHANNELS 16
#define MAX_WIDTH 64

/* In UB every tensor is packed pixels of `channels` elements; the bias is one pixel. */
typedef struct tiling {
    int64_t extent[2], channels;
    int64_t pixels[PRODUCT_TENSORS];
    int64_t raw[PRODUCT_TENSORS], wide[PRODUCT_TENSORS], end;
} tiling;

typedef struct emitter {
    aclsim_builder *b;
    const conv *c;
    const plan_tensor *tensors[PRODUCT_TENSORS];
    tiling t;
    ring in, out;
    aclsim_value address[PRODUCT_TENSORS], channels, counts[2];
    conv_span spans[2];
} emitter;

static int64_t pixel_bytes(const emitter *e, int tensor)
{
    return e->tensors[tensor] ? e->t.channels * (int64_t)dtype_bytes(e->tensors[tensor]->view.type)
                              : 0;
}

static int64_t lay_out(emitter *e)
{
    tiling *t = &e->t;
    t->pixels[PRODUCT_A] = min_i64(conv_reach(e->c, 0, t->extent[0]), view_dim(&e->c->x, 1)) *
                           min_i64(conv_reach(e->c, 1, t->extent[1]), view_dim(&e->c->x, 2));
    t->pixels[PRODUCT_B] = view_dim(&e->c->filter, 1) * view_dim(&e->c->filter, 2);
    t->pixels[PRODUCT_C] = t->extent[0] * t->extent[1];
    t->pixels[PRODUCT_BIAS] = 1;
    t->end = 0;
    for (int i = 0; i < PRODUCT_TENSORS; i++) {
        t->raw[i] = t->end;
        t->wide[i] = t->raw[i] + RING_SLOTS * t->pixels[i] * pixel_bytes(e, i);
        t->end = t->wide[i] + t->pixels[i] * t->channels * WIDE;
    }
    return t->end;
}

static int64_t tiles_along(const emitter *e, int dim)
{
    const int64_t extents[] = {1, e->t.extent[0], e->t.extent[1], e->t.channels};
    return ceil_div(view_dim(&e->c->y, dim), extents[dim]);
}

static int64_t tile_count(const emitter *e)
{
    return tiles_along(e, 0) * tiles_along(e, 1) * tiles_along(e, 2) * tiles_along(e, 3);
}

static bool choose_tiling(const dev_chip *chip, emitter *e)
{
    tiling *t = &e->t;
    int64_t height = view_dim(&e->c->y, 1), width = view_dim(&e->c->y, 2);
    t->channels = min_i64(round_up(view_dim(&e->c->y, 3), MIN_CHANNELS), MAX_CHANNELS);
    t->extent[1] = ceil_div(width, ceil_div(width, MAX_WIDTH));
    t->extent[0] = min_i64(height, ACLSIM_MAX_REPEAT / t->extent[1]);
    while (t->extent[0] > 1 && 2 * tile_count(e) <= chip->vector_cores)
        t->extent[0] = ceil_div(t->extent[0], 2);
    while (lay_out(e) > chip->ub_bytes)
        if (t->extent[0] > 1 && 4 * t->extent[0] > t->extent[1])
            t->extent[0]--;
        else if (t->extent[1] > 1)
            t->extent[1] = ceil_div(t->extent[1], 2);
        else if ((t->channels -= MIN_CHANNELS) == 0)
            return false;
    return true;
}

static void locate_tile(emitter *e, aclsim_value index)
{
    aclsim_builder *b = e->b;
    const conv *c = e->c;
    for (int dim = 3; dim >= 0; dim--) {
        aclsim_value first = aclsim_rem(b, index, tiles_along(e, dim)), x_first = first;
        index = aclsim_div(b, index, tiles_along(e, dim));
        if (dim == 3) {
            x_first = first = aclsim_mul(b, first, e->t.channels);
            e->channels = emit_piece(b, view_dim(&c->y, 3), first, e->t.channels);
            e->address[PRODUCT_B] =
                emit_offset(b, e->address[PRODUCT_B], first, view_stride_bytes(&c->filter, 0));
            if (c->bias)
                e->address[PRODUCT_BIAS] =
                    emit_offset(b, e->address[PRODUCT_BIAS], first, view_stride_bytes(c->bias, 0));
        } else if (dim > 0) {
            int axis = dim - 1;
            first = aclsim_mul(b, first, e->t.extent[axis]);
            e->counts[axis] = emit_piece(b, view_dim(&c->y, dim), first, e->t.extent[axis]);
            e->spans[axis] = conv_emit_span(b, c, axis, first, e->counts[axis]);
            x_first = e->spans[axis].first;
        }
        e->address[PRODUCT_A] =
            emit_offset(b, e->address[PRODUCT_A], x_first, view_stride_bytes(&c->x, dim));
        e->address[PRODUCT_C] =
            emit_offset(b, e->address[PRODUCT_C], first, view_stride_bytes(&c->y, dim));
    }
}

static aclsim_value raw_place(const emitter *e, int tensor, const ring *r)
{
    return emit_offset(e->b, e->t.raw[tensor], r->slot,
                       e->t.pixels[tensor] * pixel_bytes(e, tensor));
}

static aclsim_value channel_bytes(const emitter *e, int tensor)
{
    return aclsim_mul(e->b, e->channels, (int64_t)dtype_bytes(e->tensors[tensor]->view.type));
}

static void convert(const emitter *e, aclsim_dtype to, aclsim_value dst, aclsim_dtype from,
                    aclsim_value src, aclsim_value pixels)
{
    aclsim_value count = aclsim_mul(e->b, pixels, e->t.channels);
    if (to == from)
        ACLSIM_EMIT(e->b, vcopy, .type = to, .dst = dst, .src = src, .count = count);
    else
        ACLSIM_EMIT(e->b, vcast, .type = to, .src_type = from, .dst = dst, .src = src,
                    .count = count);
}

static void load_inputs(const emitter *e)
{
    aclsim_builder *b = e->b;
    const aclsim_value boxes[PRODUCT_TENSORS][2] = {
        [PRODUCT_A] = {e->spans[0].count, e->spans[1].count},
        [PRODUCT_B] = {view_dim(&e->c->filter, 1), view_dim(&e->c->filter, 2)},
        [PRODUCT_BIAS] = {1, 1}};
    aclsim_value places[PRODUCT_TENSORS] = {0};
    ring_acquire(b, &e->in);
    for (int i = 0; i < PRODUCT_TENSORS; i++) {
        if (i == PRODUCT_C || !e->tensors[i])
            continue;
        bool boxed = i != PRODUCT_BIAS;
        places[i] = raw_place(e, i, &e->in);
        ACLSIM_EMIT(b, load, .dst = places[i], .src = e->address[i], .bytes = channel_bytes(e, i),
                    .rows = boxes[i][1], .dst_stride = pixel_bytes(e, i),
                    .src_stride = boxed ? view_stride_bytes(e->tensors[i], 2) : 0,
                    .planes = boxes[i][0],
                    .dst_plane = aclsim_mul(b, boxes[i][1], pixel_bytes(e, i)),
                    .src_plane = boxed ? view_stride_bytes(e->tensors[i], 1) : 0);
    }
    ring_publish(b, &e->in);
    for (int i = 0; i < PRODUCT_TENSORS; i++)
        if (i != PRODUCT_C && e->tensors[i])
            convert(e, ACLSIM_F32, e->t.wide[i], e->tensors[i]->view.type, places[i],
                    aclsim_mul(b, boxes[i][0], boxes[i][1]));
    ring_release(b, &e->in);
}

/* The tile's results, from `first` to `end`, whose tap falls on the image; the first reads `at`. */
typedef struct tap_range {
    aclsim_value first, end, at;
} tap_range;

static tap_range reach_of_tap(const emitter *e, int axis, aclsim_value tap)
{
    aclsim_builder *b = e->b;
    int64_t stride = e->c->axes[axis].stride;
    aclsim_value skip = emit_offset(b, e->spans[axis].pad, tap, -e->c->axes[axis].dilation);
    aclsim_value past = aclsim_add(b, skip, e->spans[axis].count);
    tap_range r;
    r.first = aclsim_div(b, aclsim_max(b, skip, 0) + (stride - 1), stride);
    r.end = aclsim_min(b, aclsim_div(b, aclsim_max(b, past, 0) + (stride - 1), stride),
                       e->counts[axis]);
    r.at = aclsim_sub(b, aclsim_mul(b, r.first, stride), skip);
    return r;
}

static void add_taps(const emitter *e)
{
    aclsim_builder *b = e->b;
    const conv *c = e->c;
    const tiling *t = &e->t;
    int64_t pixel = t->channels * WIDE, blocks = pixel / ACLSIM_BLOCK_BYTES;
    aclsim_value x_row = aclsim_mul(b, e->spans[1].count, pixel);
    aclsim_value y_row = aclsim_mul(b, e->counts[1], pixel);
    aclsim_value x_step = aclsim_mul(b, x_row, c->axes[0].stride);

    aclsim_value tap_y = aclsim_for(b, 0, view_dim(&c->filter, 1), 1);
    tap_range down = reach_of_tap(e, 0, tap_y);
    aclsim_value tap_x = aclsim_for(b, 0, view_dim(&c->filter, 2), 1);
    tap_range across = reach_of_tap(e, 1, tap_x);
    aclsim_value tap = emit_offset(b, tap_x, tap_y, view_dim(&c->filter, 2));
    aclsim_value weights = emit_offset(b, t->wide[PRODUCT_B], tap, pixel);
    aclsim_value repeat = aclsim_max(b, aclsim_sub(b, across.end, across.first), 0);
    aclsim_value sums = emit_offset(b, t->wide[PRODUCT_C], across.first, pixel);
    aclsim_value src = aclsim_variable(
        b, emit_offset(b, emit_offset(b, t->wide[PRODUCT_A], across.at, pixel), down.at, x_row));
    aclsim_barrier(b, ACLSIM_PIPE_V);
    aclsim_value row = aclsim_for(b, down.first, down.end, 1);
    ACLSIM_EMIT(b, vmla, .type = ACLSIM_F32, .dst = emit_offset(b, sums, row, y_row), .src0 = src,
                .src1 = weights, .repeat = repeat, .lanes = e->channels, .dst_repeat = blocks,
                .src0_repeat = blocks * c->axes[1].stride, .src1_repeat = 0);
    ACLSIM_EMIT(b, add, .rd = src, .a = src, .b = x_step);
    aclsim_end(b);
    aclsim_end(b);
    aclsim_end(b);
    aclsim_barrier(b, ACLSIM_PIPE_V);
}

static void compute_tile(const emitter *e)
{
    aclsim_builder *b = e->b;
    const conv *c = e->c;
    aclsim_value sums = e->t.wide[PRODUCT_C], pixels = aclsim_mul(b, e->counts[0], e->counts[1]);
    aclsim_value count = aclsim_mul(b, pixels, e->t.channels);
    load_inputs(e);
    aclsim_barrier(b, ACLSIM_PIPE_V);
    ACLSIM_EMIT(b, vdup, .type = ACLSIM_F32, .dst = sums, .count = count);
    if (c->bias) {
        aclsim_barrier(b, ACLSIM_PIPE_V);
        ACLSIM_EMIT(b, vcopy, .type = ACLSIM_F32, .dst = sums, .src = e->t.wide[PRODUCT_BIAS],
                    .repeat = pixels, .lanes = e->channels,
                    .dst_repeat = e->t.channels * WIDE / ACLSIM_BLOCK_BYTES, .src_repeat = 0);
    }
    add_taps(e);
    if (c->relu) {
        ACLSIM_EMIT(b, vrelu, .type = ACLSIM_F32, .dst = sums, .src = sums, .count = count);
        aclsim_barrier(b, ACLSIM_PIPE_V);
    }
    aclsim_value result = raw_place(e, PRODUCT_C, &e->out);
    int64_t pixel = pixel_bytes(e, PRODUCT_C);
    ring_acquire(b, &e->out);
    convert(e, c->y.view.type, result, ACLSIM_F32, sums, pixels);
    ring_publish(b, &e->out);
    ACLSIM_EMIT(b, store, .dst = e->address[PRODUCT_C], .src = result,
                .bytes = channel_bytes(e, PRODUCT_C), .rows = e->counts[1],
                .dst_stride = view_stride_bytes(&c->y, 2), .src_stride = pixel,
                .planes = e->counts[0], .dst_plane = view_stride_bytes(&c->y, 1),
                .src_plane = aclsim_mul(b, e->counts[1], pixel));
    ring_release(b, &e->out);
}

static aclsim_status plan_tiles(planner *p, emitter *e, aclsim_error *error)
{
    aclsim_builder *b = e->b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    plan_ref refs[PRODUCT_TENSORS];
    int count = e->c->bias ? PRODUCT_TENSORS : PRODUCT_BIAS;
    for (int i = 0; i < count; i++) {
        refs[i] = e->tensors[i]->ref;
        e->address[i] = aclsim_arg(b, i);
    }
    e->in = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    e->out = ring_open(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, RING_SLOTS);
    int64_t blocks = min_i64(tile_count(e), plan_chip(p)->vector_cores);
    locate_tile(e, aclsim_for(b, aclsim_block_id(b), tile_count(e), blocks));
    compute_tile(e);
    aclsim_end(b);
    ring_close(b, &e->in);
    ring_close(b, &e->out);
    return plan_kernel(p, b, blocks, refs, (size_t)count, error);
}

aclsim_status conv_depthwise(planner *p, const conv *c, bool *done, aclsim_error *error)
{
    conv ready = *c;
    plan_tensor bias = c->bias ? *c->bias : c->y;
    ready.bias = c->bias ? &bias : NULL;
    emitter e = {.c = &ready, .tensors = {&ready.x, &ready.filter, &ready.y, ready.bias}};
    *done = c->groups > 1 && view_dim(&c->x, -1) == c->groups && view_dim(&c->y, -1) == c->groups;
    for (int i = 0; i < PRODUCT_TENSORS; i++)
        if (e.tensors[i])
            *done &=
                dtype_is_float(e.tensors[i]->view.type) && e.tensors[i]->view.type != ACLSIM_F64;
    *done = *done && choose_tiling(plan_chip(p), &e);
    if (!*done)
        return ACLSIM_OK;

    if (!view_is_dense(&c->x, -1))
        TRY(plan_repack(p, &ready.x, c->x.view.type, error));
    if (!view_is_dense(&c->filter, 0)) {
        plan_tensor filter = view_move(c->filter, 0, -1);
        TRY(plan_repack(p, &filter, filter.view.type, error));
        ready.filter = view_move(filter, -1, 0);
    }
    if (c->bias && !view_is_dense(&bias, 0))
        TRY(plan_repack(p, &bias, bias.view.type, error));
    if (!view_is_dense(&c->y, -1))
        ready.y = plan_temporary(p, c->y.view.type, &c->y.view.shape);
    TRY(plan_tiles(p, &e, error));
    return plan_unstage(p, &c->y, ready.y, error);
}
