/*
 * The concatenation kernel. Each input is a matrix of bytes whose rows become part of the output's.
 * Wide rows pass straight through the unified buffer. Narrow ones would make bursts of a few bytes,
 * so they are interleaved there, and leave in long bursts.
 */
#include "driver/kernels/move/concat.h"

#include "driver/kernels/product/ring.h"
#include "isa/base/dtype.h"

#define MAX_PIECES (PLAN_MAX_ARGS - 1)
#define LEAST_TILE_BYTES 4096 /* less is not worth another core's start-up */
#define LINE_BYTES 512        /* bursts are fastest in whole L2 lines */
#define NARROW_UNITS 16       /* the side of the tiles in which `vtranspose` works */
#define LEAST_NARROW_ROWS 64

typedef struct piece {
    int64_t bytes, stride; /* of a row of the input */
    int64_t at;            /* its place in a row of the output */
} piece;

typedef struct concat {
    const dev_chip *chip;
    aclsim_builder *b;
    int64_t rows, bytes, stride; /* of the output; `bytes` counts only these pieces */
    size_t count;
    piece pieces[MAX_PIECES];
    plan_ref args[PLAN_MAX_ARGS]; /* the pieces, then the output */
} concat;

/* ---- Seeing tensors as rows ---- */

/* The axes from the output's innermost to its outermost. */
static void order_axes(const op_tensor *y, int *order)
{
    for (int d = y->shape.rank - 1, count = 0; d >= 0; d--) {
        int i = count++;
        for (; i > 0 && y->strides[order[i - 1]] > y->strides[d]; i--)
            order[i] = order[i - 1];
        order[i] = d;
    }
}

/* False unless the view is packed up to `axis`, and the axes beyond it merge into one. */
static bool see_rows(const op_tensor *view, const int *order, int axis, piece *row)
{
    int64_t size = (int64_t)dtype_bytes(view->type), next = size;
    *row = (piece){0};
    for (int i = 0; i < view->shape.rank; i++) {
        int64_t length = view->shape.dims[order[i]], stride = view->strides[order[i]] * size;
        if (length > 1 && row->bytes && !row->stride)
            row->stride = next = stride;
        if (length > 1 && (stride != next || stride <= 0))
            return false;
        next *= length;
        if (order[i] == axis)
            row->bytes = next;
    }
    row->stride = row->stride ? row->stride : row->bytes;
    return true;
}

/* An even share of `total` for each core, in as few rounds as tiles of at most `most` allow. */
static int64_t even_share(const concat *c, int64_t total, int64_t most)
{
    int64_t cores = c->chip->vector_cores;
    return ceil_div(total, cores * ceil_div(total, cores * most));
}

/* ---- Wide rows ---- */

/* A piece's tiles are some whole rows, or part of one. */
typedef struct grid {
    int64_t rows, bytes, across, tiles;
} grid;

static grid cut_piece(const concat *c, const piece *x, int64_t tile_bytes)
{
    grid g = {.rows = max_i64(1, min_i64(tile_bytes / x->bytes, c->rows)), .bytes = x->bytes};
    if (x->bytes > tile_bytes)
        g.bytes = round_up(ceil_div(x->bytes, ceil_div(x->bytes, tile_bytes)), LINE_BYTES);
    g.across = ceil_div(x->bytes, g.bytes);
    g.tiles = g.across * ceil_div(c->rows, g.rows);
    return g;
}

static void emit_wide_tile(const concat *c, size_t index, const grid *g, aclsim_value tile,
                           const ring *buffers, int64_t tile_bytes)
{
    aclsim_builder *b = c->b;
    const piece *x = &c->pieces[index];
    aclsim_value row = aclsim_mul(b, aclsim_div(b, tile, g->across), g->rows);
    aclsim_value first = aclsim_mul(b, aclsim_rem(b, tile, g->across), g->bytes);
    aclsim_value rows = emit_piece(b, c->rows, row, g->rows);
    aclsim_value bytes = emit_piece(b, x->bytes, first, g->bytes);
    aclsim_value src = emit_offset(b, aclsim_arg(b, (int64_t)index), row, x->stride);
    aclsim_value dst = emit_offset(b, aclsim_arg(b, (int64_t)c->count) + x->at, row, c->stride);
    aclsim_value staged = aclsim_mul(b, buffers->slot, tile_bytes);
    int64_t pitch = g->rows > 1 ? x->bytes : 0;
    bool packed = pitch % ACLSIM_BLOCK_BYTES != 0;
    ring_acquire(b, buffers);
    ACLSIM_EMIT(b, load, .dst = staged, .src = aclsim_add(b, src, first), .bytes = bytes,
                .rows = rows, .dst_stride = pitch, .src_stride = x->stride, .packed = packed);
    ring_publish(b, buffers);
    ACLSIM_EMIT(b, store, .dst = aclsim_add(b, dst, first), .src = staged, .bytes = bytes,
                .rows = rows, .dst_stride = c->stride, .src_stride = pitch, .packed = packed);
    ring_release(b, buffers);
}

/* The tiles of all the pieces go round the blocks. Gives the number of blocks. */
static int64_t emit_wide(const concat *c)
{
    aclsim_builder *b = c->b;
    int64_t total = c->rows * c->bytes, tiles = 0;
    int64_t most = round_down(c->chip->ub_bytes / RING_SLOTS, LINE_BYTES);
    int64_t tile_bytes =
        min_i64(round_up(max_i64(even_share(c, total, most), LEAST_TILE_BYTES), LINE_BYTES), most);
    int64_t blocks = min_i64(ceil_div(total, tile_bytes), c->chip->vector_cores);
    ring buffers = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_MTE3, RING_SLOTS);
    aclsim_value block = aclsim_block_id(b);
    for (size_t i = 0; i < c->count; i++) {
        grid g = cut_piece(c, &c->pieces[i], tile_bytes);
        aclsim_begin(b);
        aclsim_value first = aclsim_rem(b, block + (blocks - tiles % blocks), blocks);
        emit_wide_tile(c, i, &g, aclsim_for(b, first, g.tiles, blocks), &buffers, tile_bytes);
        aclsim_end(b);
        aclsim_end(b);
        tiles += g.tiles;
    }
    ring_close(b, &buffers);
    return blocks;
}

/* ---- Narrow rows ---- */

/* A slot holds the pieces as they come, all their columns as rows, and the result. */
enum { ARRIVED, COLUMNS, RESULT, AREAS };

/* The widest element that all the rows are made of; 0 if they are not narrow and packed. */
static int64_t narrow_unit(const concat *c)
{
    int64_t sizes = 8;
    bool packed = c->stride == c->bytes;
    for (size_t i = 0; i < c->count; i++) {
        sizes |= c->pieces[i].bytes;
        packed &= c->pieces[i].stride == c->pieces[i].bytes;
    }
    int64_t unit = sizes & -sizes;
    bool fits = c->bytes * AREAS * RING_SLOTS * ACLSIM_BLOCK_BYTES <= c->chip->ub_bytes;
    return packed && fits && c->bytes <= NARROW_UNITS * unit && c->rows >= LEAST_NARROW_ROWS ? unit
                                                                                             : 0;
}

static int64_t emit_narrow(const concat *c, int64_t unit)
{
    aclsim_builder *b = c->b;
    aclsim_dtype type = unit == 8   ? ACLSIM_U64
                        : unit == 4 ? ACLSIM_U32
                        : unit == 2 ? ACLSIM_U16
                                    : ACLSIM_U8;
    int64_t most =
        round_down(c->chip->ub_bytes / RING_SLOTS / AREAS / c->bytes, ACLSIM_BLOCK_BYTES);
    int64_t height = max_i64(even_share(c, c->rows, most), LEAST_TILE_BYTES / c->bytes);
    height = min_i64(round_up(height, LINE_BYTES / unit), most);
    int64_t area = height * c->bytes;
    int64_t blocks = min_i64(ceil_div(c->rows, height), c->chip->vector_cores);
    ring in = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, RING_SLOTS);
    ring out = ring_open(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, RING_SLOTS);

    aclsim_value row =
        aclsim_for(b, aclsim_mul(b, aclsim_block_id(b), height), c->rows, blocks * height);
    aclsim_value rows = emit_piece(b, c->rows, row, height);
    aclsim_value slot = aclsim_mul(b, in.slot, AREAS * area);
    ring_acquire(b, &in);
    for (size_t i = 0; i < c->count; i++) {
        const piece *x = &c->pieces[i];
        aclsim_begin(b);
        ACLSIM_EMIT(b, load,
                    .dst = slot + (x->bytes == unit ? COLUMNS : ARRIVED) * area + x->at * height,
                    .src = emit_offset(b, aclsim_arg(b, (int64_t)i), row, x->bytes),
                    .bytes = aclsim_mul(b, rows, x->bytes));
        aclsim_end(b);
    }
    ring_publish(b, &in);
    for (const piece *x = c->pieces; x < c->pieces + c->count; x++)
        if (x->bytes > unit)
            ACLSIM_EMIT(b, vtranspose, .type = type, .dst = slot + COLUMNS * area + x->at * height,
                        .src = slot + ARRIVED * area + x->at * height, .rows = rows,
                        .cols = x->bytes / unit, .dst_stride = height * unit);
    aclsim_barrier(b, ACLSIM_PIPE_V);
    ring_acquire(b, &out);
    ACLSIM_EMIT(b, vtranspose, .type = type, .dst = slot + RESULT * area,
                .src = slot + COLUMNS * area, .rows = c->bytes / unit, .cols = rows,
                .src_stride = height * unit);
    ring_publish(b, &out);
    ACLSIM_EMIT(b, store, .dst = emit_offset(b, aclsim_arg(b, (int64_t)c->count), row, c->bytes),
                .src = slot + RESULT * area, .bytes = aclsim_mul(b, rows, c->bytes));
    ring_release(b, &in);
    ring_release(b, &out);
    aclsim_end(b);

    ring_close(b, &in);
    ring_close(b, &out);
    return blocks;
}

/* ---- Planning ---- */

/* Adds the kernel for the pieces gathered so far, and forgets them. */
static aclsim_status plan_pieces(planner *p, concat *c, const plan_tensor *y, aclsim_error *error)
{
    if (c->count == 0)
        return ACLSIM_OK;
    int64_t unit = narrow_unit(c);
    c->b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    c->args[c->count] = y->ref;
    int64_t blocks = unit ? emit_narrow(c, unit) : emit_wide(c);
    size_t arg_count = c->count + 1;
    c->count = 0;
    c->bytes = 0;
    return plan_kernel(p, c->b, blocks, c->args, arg_count, error);
}

aclsim_status plan_concat(planner *p, const plan_tensor *inputs, size_t count, int axis,
                          const plan_tensor *y, aclsim_error *error)
{
    concat c = {.chip = plan_chip(p)};
    int order[SHAPE_MAX_RANK] = {0};
    piece whole;
    order_axes(&y->view, order);
    bool in_rows = see_rows(&y->view, order, axis, &whole) && whole.bytes > 0 &&
                   c.chip->flag_ids >= RING_SLOTS && c.chip->ub_bytes / RING_SLOTS >= LINE_BYTES &&
                   (y->view.type != ACLSIM_BF16 || c.chip->has_bf16);
    if (in_rows) {
        c.rows = shape_elements(&y->view.shape) * (int64_t)dtype_bytes(y->view.type) / whole.bytes;
        c.stride = whole.stride;
    }
    int64_t at = 0;
    for (const plan_tensor *x = inputs; x < inputs + count; at += x++->view.shape.dims[axis]) {
        piece *row = &c.pieces[c.count];
        if (x->view.shape.dims[axis] == 0)
            continue;
        if (!in_rows || x->view.constant || !see_rows(&x->view, order, axis, row)) {
            plan_tensor part = plan_slice(y, axis, at, x->view.shape.dims[axis], 1);
            TRY(plan_copy(p, &part, x, error));
            continue;
        }
        row->at = whole.bytes / y->view.shape.dims[axis] * at;
        c.bytes += row->bytes;
        c.args[c.count++] = x->ref;
        if (c.count == MAX_PIECES)
            TRY(plan_pieces(p, &c, y, error));
    }
    return plan_pieces(p, &c, y, error);
}
