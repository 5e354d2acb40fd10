/*
 * Moves and combines data across lanes, within the unified buffer.
 *
 * Vector operands must start on a block. Where rows do, strided instructions do the work; where
 * they do not, transposes bring the axis to a place where they do.
 */
#include <math.h>

#include "driver/kernels/vector/vector.h"

#define BLOCK ACLSIM_BLOCK_BYTES
#define WORD 4 /* bytes of the types that fold and scan */
#define BLOCK_WORDS (BLOCK / WORD)
#define REPEAT_WORDS (ACLSIM_REPEAT_BYTES / WORD)
#define REPEAT_BLOCKS (ACLSIM_REPEAT_BYTES / BLOCK)

/* Good until the step ends. */
static aclsim_value scratch(vector_emitter *v, int64_t bytes)
{
    int64_t start = v->scratch_end;
    v->scratch_end += round_up(bytes, 2 * BLOCK);
    v->scratch_peak = max_i64(v->scratch_peak, v->scratch_end);
    return start;
}

static aclsim_dtype unsigned_type(int64_t bytes)
{
    return bytes % 8 == 0   ? ACLSIM_U64
           : bytes % 4 == 0 ? ACLSIM_U32
           : bytes % 2 == 0 ? ACLSIM_U16
                            : ACLSIM_U8;
}

/* A scope that runs for 0 to count - 1, with no loop if that is once. */
static aclsim_value open_range(aclsim_builder *b, int64_t count)
{
    if (count > 1)
        return aclsim_for(b, 0, count, 1);
    aclsim_begin(b);
    return 0;
}

static aclsim_value advance(aclsim_builder *b, aclsim_value base, aclsim_value index, int64_t step)
{
    return aclsim_add(b, base, aclsim_mul(b, index, step));
}

void emit_copy(vector_emitter *v, aclsim_value dst, aclsim_value src, int64_t bytes)
{
    int64_t size = bytes % 2 ? 1 : bytes % WORD ? 2 : WORD;
    EMIT_AFTER(v, vcopy, .type = unsigned_type(size), .dst = dst, .src = src,
               .count = bytes / size);
}

/* Strides are in elements. */
static void transpose(vector_emitter *v, aclsim_dtype type, aclsim_value dst, int64_t dst_stride,
                      aclsim_value src, int64_t src_stride, int64_t rows, int64_t cols)
{
    int64_t size = (int64_t)dtype_bytes(type);
    EMIT_AFTER(v, vtranspose, .type = unsigned_type(size), .dst = dst, .src = src, .rows = rows,
               .cols = cols, .dst_stride = dst_stride * size, .src_stride = src_stride * size);
}

void emit_transpose(vector_emitter *v, aclsim_dtype type, aclsim_value dst, aclsim_value src,
                    int64_t rows, int64_t cols)
{
    if (rows == 1 || cols == 1)
        emit_copy(v, dst, src, rows * cols * (int64_t)dtype_bytes(type));
    else
        transpose(v, type, dst, rows, src, cols, rows, cols);
}

void emit_half(vector_emitter *v, aclsim_value dst, aclsim_value src, int half, int64_t count)
{
    int64_t pitch = round_up(count, BLOCK_WORDS);
    aclsim_value halves = scratch(v, 2 * pitch * WORD);
    transpose(v, ACLSIM_U32, halves, pitch, src, 2, count, 2);
    emit_copy(v, dst, halves + half * pitch * WORD, count * WORD);
}

void emit_join(vector_emitter *v, aclsim_value dst, aclsim_value low, aclsim_value high,
               int64_t count)
{
    int64_t pitch = round_up(count, BLOCK_WORDS);
    aclsim_value halves = scratch(v, 2 * pitch * WORD);
    emit_copy(v, halves, low, count * WORD);
    emit_copy(v, halves + pitch * WORD, high, count * WORD);
    transpose(v, ACLSIM_U32, dst, 2, halves, pitch, 2, count);
}

void emit_fill(vector_emitter *v, aclsim_dtype type, aclsim_value dst, uint64_t bits, int64_t count)
{
    int64_t size = (int64_t)dtype_bytes(type);
    if (size == 8 && bits >> 32 == (uint32_t)bits) {
        emit_fill(v, ACLSIM_U32, dst, bits >> 32, 2 * count);
    } else if (size == 8) {
        aclsim_value halves = scratch(v, 2 * BLOCK), element = scratch(v, BLOCK);
        emit_fill(v, ACLSIM_U32, halves, (uint32_t)bits, 1);
        emit_fill(v, ACLSIM_U32, halves + BLOCK, bits >> 32, 1);
        transpose(v, ACLSIM_U32, element, 2, halves, BLOCK_WORDS, 2, 1);
        emit_spread(v, (ub_box){type, 1, count, 1}, dst, element);
    } else {
        /* As a float, an infinity would be subject to the overflow mode. */
        if (type == ACLSIM_BF16 || !isfinite(num_to_double(type, bits)))
            type = unsigned_type(size);
        EMIT_AFTER(v, vdup, .type = type, .dst = dst, .value = num_to_register(type, bits),
                   .count = count);
    }
}

/* ---- Spreading ---- */

/* All in blocks. With a `src_block` of 0, each row repeats its first block. */
typedef struct row_copy {
    int64_t rows, blocks, dst_pitch, src_pitch, src_block;
} row_copy;

/* One instruction for each row, or one for each repeat's width of many rows if that is fewer. */
static void copy_rows(aclsim_builder *b, aclsim_value dst, aclsim_value src, row_copy c)
{
    int64_t columns = ceil_div(c.blocks, REPEAT_BLOCKS);
    if (c.rows <= columns * ceil_div(c.rows, ACLSIM_MAX_REPEAT)) {
        aclsim_value row = open_range(b, c.rows);
        aclsim_value to = advance(b, dst, row, c.dst_pitch * BLOCK);
        aclsim_value from = advance(b, src, row, c.src_pitch * BLOCK);
        ACLSIM_EMIT(b, vcopy, .type = ACLSIM_U32, .dst = to, .src = from,
                    .count = c.blocks * BLOCK_WORDS, .src_block = c.src_block,
                    .src_repeat = c.src_block * REPEAT_BLOCKS);
        aclsim_end(b);
        return;
    }
    for (int64_t row = 0; row < c.rows; row += ACLSIM_MAX_REPEAT)
        for (int64_t block = 0; block < c.blocks; block += REPEAT_BLOCKS)
            ACLSIM_EMIT(
                b, vcopy, .type = ACLSIM_U32, .dst = dst + (row * c.dst_pitch + block) * BLOCK,
                .src = src + (row * c.src_pitch + block * c.src_block) * BLOCK,
                .repeat = min_i64(c.rows - row, ACLSIM_MAX_REPEAT),
                .lanes = min_i64(c.blocks - block, REPEAT_BLOCKS) * BLOCK_WORDS,
                .dst_repeat = c.dst_pitch, .src_block = c.src_block, .src_repeat = c.src_pitch);
}

static void spread_blocks(vector_emitter *v, ub_box box, aclsim_value dst, aclsim_value src,
                          int64_t blocks)
{
    aclsim_builder *b = v->b;
    vector_order(v);
    aclsim_value i = open_range(b, min_i64(box.outer, box.length));
    if (box.outer <= box.length) {
        dst = advance(b, dst, i, box.length * blocks * BLOCK);
        copy_rows(b, dst, advance(b, src, i, blocks * BLOCK),
                  (row_copy){box.length, blocks, blocks, 0, 1});
    } else {
        copy_rows(b, advance(b, dst, i, blocks * BLOCK), src,
                  (row_copy){box.outer, blocks, box.length * blocks, blocks, 1});
    }
    aclsim_end(b);
}

void emit_spread(vector_emitter *v, ub_box box, aclsim_value dst, aclsim_value src)
{
    int64_t size = (int64_t)dtype_bytes(box.type), width = box.outer * box.inner;
    if (box.length == 1) {
        emit_copy(v, dst, src, width * size);
    } else if (box.inner * size % BLOCK == 0) {
        spread_blocks(v, box, dst, src, box.inner * size / BLOCK);
    } else if (box.inner == 1 && (box.outer == 1 || box.length * size % BLOCK == 0)) {
        int64_t blocks = ceil_div(box.length * size, BLOCK);
        aclsim_value seeds = blocks == 1 ? dst : scratch(v, box.outer * BLOCK);
        EMIT_AFTER(v, vbrcb, .type = unsigned_type(size), .dst = seeds, .src = src,
                   .count = box.outer);
        if (blocks > 1) {
            vector_order(v);
            copy_rows(v->b, dst, seeds, (row_copy){box.outer, blocks, blocks, 1, 0});
        }
    } else if (box.inner == 1) {
        transpose(v, box.type, dst, box.length, src, 0, box.length, width);
    } else {
        /* Through [inner, outer] and [inner, outer, length]. */
        aclsim_value turned = scratch(v, width * box.length * size);
        if (box.outer > 1) {
            emit_transpose(v, box.type, dst, src, box.outer, box.inner);
            src = dst;
        }
        emit_spread(v, (ub_box){box.type, width, box.length, 1}, turned, src);
        emit_transpose(v, box.type, dst, turned, box.inner, box.outer * box.length);
    }
}

/* ---- Folding ---- */

typedef struct folding {
    vector_emitter *v;
    aclsim_dtype type;
    aclsim_opcode opcode;
} folding;

static void combine(const folding *f, aclsim_value dst, aclsim_value x, aclsim_value y,
                    int64_t count)
{
    EMIT_AFTER_AS(f->v, vbinary, f->opcode, .type = f->type, .dst = dst, .src0 = x, .src1 = y,
                  .count = count);
}

/* Folds each of `width` short rows, having turned them into columns. */
static void fold_short_rows(const folding *f, aclsim_value dst, aclsim_value src, int64_t width,
                            int64_t length)
{
    int64_t pitch = round_up(width, BLOCK_WORDS);
    aclsim_value rows = scratch(f->v, length * pitch * WORD);
    transpose(f->v, f->type, rows, pitch, src, length, width, length);
    for (int64_t row = 1; row < length; row++)
        combine(f, dst, row == 1 ? rows : dst, rows + row * pitch * WORD, width);
}

/* Folds the columns of [length, width] by halves. It writes to `src` only if that is `disposable`.
 */
static void fold_columns(const folding *f, aclsim_value dst, aclsim_value src, bool disposable,
                         int64_t length, int64_t width)
{
    int64_t unit = 1; /* the rows from one that starts on a block to the next */
    while (unit * width % BLOCK_WORDS)
        unit *= 2;
    while (length > unit) {
        int64_t half = round_up(ceil_div(length, 2), unit);
        aclsim_value to = half == 1 ? dst : disposable ? src : scratch(f->v, half * width * WORD);
        bool uneven = to != src && 2 * half > length;
        if (uneven)
            emit_copy(f->v, to, src, half * width * WORD);
        combine(f, to, uneven ? to : src, src + half * width * WORD, (length - half) * width);
        src = to;
        length = half;
        disposable = true;
    }
    if (length > 1) {
        aclsim_value rows = scratch(f->v, length * width * WORD);
        emit_transpose(f->v, f->type, rows, src, length, width);
        fold_short_rows(f, dst, rows, width, length);
    }
}

/* The instruction that folds each repeat, or each block. */
static aclsim_opcode lane_fold(aclsim_opcode opcode, bool by_block)
{
    if (opcode == ACLSIM_OP_vadd)
        return by_block ? ACLSIM_OP_vcgadd : ACLSIM_OP_vcadd;
    if (opcode == ACLSIM_OP_vmax)
        return by_block ? ACLSIM_OP_vcgmax : ACLSIM_OP_vcmax;
    return by_block ? ACLSIM_OP_vcgmin : ACLSIM_OP_vcmin;
}

static void fold_rows(const folding *f, aclsim_value dst, aclsim_value src, int64_t rows,
                      int64_t length)
{
    vector_emitter *v = f->v;
    while (f->opcode != ACLSIM_OP_vmul && (rows == 1 || length % BLOCK_WORDS == 0)) {
        if (length > BLOCK_WORDS && length < REPEAT_WORDS) {
            vector_order(v);
            for (int64_t row = 0; row < rows; row += ACLSIM_MAX_REPEAT)
                ACLSIM_EMIT_AS(v->b, vreduce, lane_fold(f->opcode, false), .type = f->type,
                               .dst = dst + row * WORD, .src = src + row * length * WORD,
                               .repeat = min_i64(rows - row, ACLSIM_MAX_REPEAT), .lanes = length,
                               .src_repeat = length / BLOCK_WORDS);
            return;
        }
        int64_t shorter = ceil_div(length, BLOCK_WORDS);
        aclsim_value to = shorter == 1 ? dst : scratch(v, rows * shorter * WORD);
        EMIT_AFTER_AS(v, vreduce, lane_fold(f->opcode, true), .type = f->type, .dst = to,
                      .src = src, .count = rows * length);
        if (shorter == 1)
            return;
        src = to;
        length = shorter;
    }
    if (length <= BLOCK_WORDS) {
        fold_short_rows(f, dst, src, rows, length);
        return;
    }
    aclsim_value columns = scratch(v, rows * length * WORD);
    emit_transpose(v, f->type, columns, src, rows, length);
    fold_columns(f, dst, columns, true, length, rows);
}

void emit_fold(vector_emitter *v, ub_box box, aclsim_opcode opcode, aclsim_value dst,
               aclsim_value src)
{
    folding f = {v, box.type, opcode};
    int64_t width = box.outer * box.inner;
    if (box.length == 1) {
        emit_copy(v, dst, src, width * WORD);
    } else if (box.inner == 1) {
        fold_rows(&f, dst, src, box.outer, box.length);
    } else if (box.outer == 1) {
        fold_columns(&f, dst, src, false, box.length, box.inner);
    } else {
        aclsim_value turned = scratch(v, box.length * width * WORD),
                     folded = scratch(v, width * WORD);
        emit_transpose(v, box.type, turned, src, box.outer, box.length * box.inner);
        fold_columns(&f, folded, turned, true, box.length, width);
        emit_transpose(v, box.type, dst, folded, box.inner, box.outer);
    }
}

void emit_scan(vector_emitter *v, ub_box box, aclsim_value dst, aclsim_value src)
{
    /* The sums run down the rows of [length, inner, pitch], in which `outer` is padded. */
    int64_t pitch = box.outer, cols = box.length * box.inner;
    while (pitch * box.inner % BLOCK_WORDS)
        pitch++;
    int64_t row_bytes = box.inner * pitch * WORD;
    aclsim_value rows = scratch(v, box.length * row_bytes);
    if (pitch > box.outer)
        emit_fill(v, box.type, rows, 0, cols * pitch);
    transpose(v, box.type, rows, pitch, src, cols, box.outer, cols);
    aclsim_value row = aclsim_for(v->b, rows + row_bytes, rows + box.length * row_bytes, row_bytes);
    combine(&(folding){v, box.type, ACLSIM_OP_vadd}, row, row - row_bytes, row, row_bytes / WORD);
    aclsim_end(v->b);
    transpose(v, box.type, dst, cols, rows, pitch, cols, box.outer);
}
