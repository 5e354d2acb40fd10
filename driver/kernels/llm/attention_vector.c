/* Attention's vector stages, in float32: the running softmax, and the running result. */
#include <float.h>

#include "driver/kernels/llm/attention.h"

#define LANES (ACLSIM_REPEAT_BYTES / ATT_FLOAT)
#define BLOCK_LANES (ACLSIM_BLOCK_BYTES / ATT_FLOAT)

/* A row's maximum is at least LEAST, so that a row with no visible key has weights of 0. */
#define LEAST (-1e38F)
#define HIDDEN (2 * LEAST)

/* One core's rows of a step. A repeat takes up to 64 columns of one row. */
typedef struct tile {
    aclsim_builder *b;
    aclsim_value first, rows, cols;
    int64_t pitch; /* in elements */
} tile;

typedef struct strip {
    aclsim_value col, lanes;
} strip;

static tile open_tile(const attention_emitter *e, const attention_step *step, aclsim_value cols,
                      int64_t pitch)
{
    aclsim_builder *b = e->b;
    tile t = {b, 0, step->rows, cols, pitch};
    if (e->job->sharers > 1) {
        t.first = aclsim_mul(b, aclsim_sub_id(b), e->job->share);
        t.rows = aclsim_max(b, aclsim_min(b, aclsim_sub(b, step->rows, t.first), e->job->share), 0);
    }
    return t;
}

static strip begin_strips(const tile *t)
{
    aclsim_value col = aclsim_for(t->b, 0, t->cols, LANES);
    return (strip){col, emit_piece(t->b, t->cols, col, LANES)};
}

static void settle(const tile *t)
{
    aclsim_barrier(t->b, ACLSIM_PIPE_V);
}

static void end_strips(const tile *t)
{
    aclsim_end(t->b);
    settle(t);
}

/* A strip of the matrix at `base`, whose elements have `size` bytes, as the operand `name`. */
#define STRIP(name, base, size)                                                                    \
    .name = emit_offset(t->b, base, s.col, size),                                                  \
    .name##_repeat = t->pitch * (size) / ACLSIM_BLOCK_BYTES
#define EXTENT .repeat = t->rows, .lanes = s.lanes

static void unary(const tile *t, aclsim_opcode opcode, int64_t dst, int64_t src)
{
    strip s = begin_strips(t);
    ACLSIM_EMIT_AS(t->b, vunary, opcode, .type = ACLSIM_F32, STRIP(dst, dst, ATT_FLOAT),
                   STRIP(src, src, ATT_FLOAT), EXTENT);
    end_strips(t);
}

static void add(const tile *t, int64_t dst, int64_t src)
{
    strip s = begin_strips(t);
    ACLSIM_EMIT(t->b, vadd, .type = ACLSIM_F32, STRIP(dst, dst, ATT_FLOAT),
                STRIP(src0, dst, ATT_FLOAT), STRIP(src1, src, ATT_FLOAT), EXTENT);
    end_strips(t);
}

/* The second operand is one block for each row. */
static void by_row(const tile *t, aclsim_opcode opcode, int64_t dst, aclsim_value blocks)
{
    strip s = begin_strips(t);
    ACLSIM_EMIT_AS(t->b, vbinary, opcode, .type = ACLSIM_F32, STRIP(dst, dst, ATT_FLOAT),
                   STRIP(src0, dst, ATT_FLOAT), .src1 = blocks, .src1_block = 0, .src1_repeat = 1,
                   EXTENT);
    end_strips(t);
}

static void convert(const tile *t, aclsim_dtype to, int64_t dst, aclsim_dtype from, int64_t src)
{
    strip s = begin_strips(t);
    ACLSIM_EMIT(t->b, vcast, .type = to, .src_type = from,
                STRIP(dst, dst, (int64_t)dtype_bytes(to)),
                STRIP(src, src, (int64_t)dtype_bytes(from)), EXTENT);
    end_strips(t);
}

/* Each row of the scores to one element of `local`: first by blocks, which is the faster way. */
static void reduce(const tile *t, const attention_ub *ub, aclsim_opcode blocks, aclsim_opcode whole)
{
    strip s = begin_strips(t);
    ACLSIM_EMIT_AS(t->b, vreduce, blocks, .type = ACLSIM_F32,
                   .dst = aclsim_div(t->b, s.col, BLOCK_LANES / ATT_FLOAT) + ub->partial,
                   .dst_stride = LANES, STRIP(src, ub->scores, ATT_FLOAT), EXTENT);
    end_strips(t);
    ACLSIM_EMIT_AS(t->b, vreduce, whole, .type = ACLSIM_F32, .dst = ub->local, .src = ub->partial,
                   .repeat = t->rows,
                   .lanes = aclsim_div(t->b, t->cols + (BLOCK_LANES - 1), BLOCK_LANES));
    settle(t);
}

/* An instruction on one element for each row. */
#define EACH_ROW(t, mnemonic, ...)                                                                 \
    ACLSIM_EMIT((t)->b, mnemonic, .type = ACLSIM_F32, .count = (t)->rows, __VA_ARGS__)

static aclsim_value in_slot(const attention_emitter *e, const attention_step *step, int64_t base)
{
    return emit_offset(e->b, base, step->slot, e->job->share * ACLSIM_BLOCK_BYTES);
}

static void load_rows(const tile *t, int64_t dst, aclsim_value src, int64_t stride, int64_t size)
{
    aclsim_value first = emit_offset(t->b, src, t->first, stride);
    ACLSIM_EMIT(t->b, load, .dst = dst, .src = first, .bytes = aclsim_mul(t->b, t->cols, size),
                .rows = t->rows, .dst_stride = t->pitch * size, .src_stride = stride);
}

static void store_rows(const tile *t, aclsim_value dst, int64_t stride, int64_t src)
{
    aclsim_value first = emit_offset(t->b, dst, t->first, stride);
    ACLSIM_EMIT(t->b, store, .dst = first, .src = src, .bytes = aclsim_mul(t->b, t->cols, ATT_HALF),
                .rows = t->rows, .dst_stride = stride, .src_stride = t->pitch * ATT_HALF);
}

/* Takes a parcel from the cube, and waits for it and for the loads since `loads` was acquired. */
static void receive(const attention_emitter *e, const attention_step *step, const tile *t,
                    attention_parcel parcel, const ring *loads)
{
    int64_t dst = parcel == ATT_SCORES ? e->job->ub.scores : e->job->ub.sums;
    int64_t pitch = attention_pitch(e->job, parcel);
    if (e->chip->split) {
        ACLSIM_EMIT(e->b, wait_cross, .id = parcel);
        load_rows(t, dst, attention_in_memory(e, step, parcel), pitch, ATT_FLOAT);
    } else {
        ring flag;
        aclsim_value sums = attention_in_l0c(e, step, parcel, &flag);
        aclsim_wait_flag(e->b, flag.producer, flag.consumer, flag.slot);
        ACLSIM_EMIT(e->b, move_c, .type = ACLSIM_F32, .dst = dst, .src = sums, .rows = t->rows,
                    .cols = t->cols, .dst_stride = pitch);
        ring_release(e->b, &flag);
        settle(t);
    }
    ring_publish(e->b, loads);
}

static void adjust_scores(const attention_job *job, const tile *t)
{
    const attention_ub *ub = &job->ub;
    if (job->has[ATT_MASK])
        ACLSIM_EMIT(t->b, vdup, .type = ACLSIM_F32, .dst = ub->hidden,
                    .value = aclsim_float(HIDDEN), .count = BLOCK_LANES);
    strip s = begin_strips(t);
    ACLSIM_EMIT(t->b, vmuls, .type = ACLSIM_F32, STRIP(dst, ub->scores, ATT_FLOAT),
                STRIP(src, ub->scores, ATT_FLOAT), .value = aclsim_float(job->scale), EXTENT);
    end_strips(t);
    if (job->has[ATT_SHIFT]) {
        convert(t, ACLSIM_F32, ub->wide_shift, job->type, ub->shift);
        add(t, ub->scores, ub->wide_shift);
    }
    if (!job->has[ATT_MASK])
        return;
    s = begin_strips(t);
    ACLSIM_EMIT(t->b, vsel, .type = ACLSIM_F32, STRIP(dst, ub->scores, ATT_FLOAT),
                .src0 = ub->hidden, .src0_block = 0, .src0_repeat = 0,
                STRIP(src1, ub->scores, ATT_FLOAT), STRIP(pick, ub->mask, 1), EXTENT);
    end_strips(t);
}

/*
 * Turns the scores into exp(score - maximum), for the maximum so far. What earlier chunks gave
 * decays by exp(old maximum - maximum).
 */
static void exponentiate(const attention_emitter *e, const attention_step *step, const tile *t)
{
    const attention_ub *ub = &e->job->ub;
    aclsim_if(t->b, step->chunk, ACLSIM_COND_EQ, 0);
    EACH_ROW(t, vdup, .dst = ub->maximum, .value = aclsim_float(LEAST));
    EACH_ROW(t, vdup, .dst = ub->divisor, .value = aclsim_float(0));
    aclsim_end(t->b);
    reduce(t, ub, ACLSIM_OP_vcgmax, ACLSIM_OP_vcmax);
    EACH_ROW(t, vmax, .dst = ub->local, .src0 = ub->local, .src1 = ub->maximum);
    settle(t);
    EACH_ROW(t, vsub, .dst = ub->decay, .src0 = ub->maximum, .src1 = ub->local);
    EACH_ROW(t, vbrcb, .dst = ub->spread, .src = ub->local);
    settle(t);
    EACH_ROW(t, vcopy, .dst = ub->maximum, .src = ub->local);
    EACH_ROW(t, vexp, .dst = ub->decay, .src = ub->decay);
    by_row(t, ACLSIM_OP_vsub, ub->scores, ub->spread);
    unary(t, ACLSIM_OP_vexp, ub->scores, ub->scores);
}

/* Leaves the decay and the divisor in the step's slot, as the next softmax precedes its update. */
static void sum_weights(const attention_emitter *e, const attention_step *step, const tile *t)
{
    const attention_ub *ub = &e->job->ub;
    reduce(t, ub, ACLSIM_OP_vcgadd, ACLSIM_OP_vcadd);
    EACH_ROW(t, vmadd, .dst = ub->divisor, .src0 = ub->decay, .src1 = ub->local);
    EACH_ROW(t, vbrcb, .dst = in_slot(e, step, ub->decays), .src = ub->decay);
    settle(t);
    aclsim_if(t->b, step->chunk, ACLSIM_COND_EQ, e->job->chunks - 1);
    EACH_ROW(t, vmaxs, .dst = ub->divisor, .src = ub->divisor, .value = aclsim_float(FLT_MIN));
    settle(t);
    EACH_ROW(t, vbrcb, .dst = in_slot(e, step, ub->divisors), .src = ub->divisor);
    settle(t);
    aclsim_end(t->b);
}

static void send_weights(const attention_emitter *e, const attention_step *step, const tile *t)
{
    aclsim_builder *b = e->b;
    const attention_job *job = e->job;
    int64_t pitch = attention_pitch(job, ATT_WEIGHTS);
    ring stores = attention_flag(&e->stores, ATT_SCORES);
    ring_acquire(b, &stores);
    convert(t, job->type, job->ub.weights, ACLSIM_F32, job->ub.scores);
    ring_publish(b, &stores);
    if (e->chip->split) {
        store_rows(t, attention_in_memory(e, step, ATT_WEIGHTS), pitch, job->ub.weights);
        ACLSIM_EMIT(b, set_cross, .scope = ACLSIM_SCOPE_GROUP, .pipe = ACLSIM_PIPE_MTE3,
                    .id = ATT_WEIGHTS);
    } else {
        ring_acquire(b, &e->moves);
        ACLSIM_EMIT(b, move_l1, .dst = RING_SLOTS * job->l1_slot, .src = job->ub.weights,
                    .bytes = ACLSIM_BLOCK_BYTES, .rows = t->rows, .dst_stride = ACLSIM_BLOCK_BYTES,
                    .src_stride = pitch,
                    .planes = aclsim_div(b, t->cols + (ATT_SIDE - 1), ATT_SIDE),
                    .dst_plane = job->rows * ACLSIM_BLOCK_BYTES, .src_plane = ACLSIM_BLOCK_BYTES);
    }
    ring_release(b, &stores);
}

void attention_softmax(const attention_emitter *e, const attention_step *step)
{
    const attention_job *job = e->job;
    tile t = open_tile(e, step, step->keys, job->chunk);
    ring loads = attention_flag(&e->loads, ATT_SCORES);
    ring_acquire(e->b, &loads);
    if (job->has[ATT_SHIFT])
        load_rows(&t, job->ub.shift, step->address[ATT_SHIFT], attention_row_stride(job, ATT_SHIFT),
                  ATT_HALF);
    if (job->has[ATT_MASK])
        load_rows(&t, job->ub.mask, step->address[ATT_MASK], attention_row_stride(job, ATT_MASK),
                  1);
    receive(e, step, &t, ATT_SCORES, &loads);
    adjust_scores(job, &t);
    exponentiate(e, step, &t);
    send_weights(e, step, &t);
    sum_weights(e, step, &t);
    ring_release(e->b, &loads);
}

void attention_update(const attention_emitter *e, const attention_step *step)
{
    aclsim_builder *b = e->b;
    const attention_job *job = e->job;
    const attention_ub *ub = &job->ub;
    tile t = open_tile(e, step, job->value_depth, job->width);
    ring loads = attention_flag(&e->loads, ATT_SUMS), stores = attention_flag(&e->stores, ATT_SUMS);
    ring_acquire(b, &loads);
    receive(e, step, &t, ATT_SUMS, &loads);
    aclsim_if(b, step->chunk, ACLSIM_COND_EQ, 0);
    unary(&t, ACLSIM_OP_vcopy, ub->total, ub->sums);
    aclsim_else(b);
    by_row(&t, ACLSIM_OP_vmul, ub->total, in_slot(e, step, ub->decays));
    add(&t, ub->total, ub->sums);
    aclsim_end(b);
    ring_release(b, &loads);

    aclsim_if(b, step->chunk, ACLSIM_COND_EQ, job->chunks - 1);
    by_row(&t, ACLSIM_OP_vdiv, ub->total, in_slot(e, step, ub->divisors));
    ring_acquire(b, &stores);
    convert(&t, job->type, ub->result, ACLSIM_F32, ub->total);
    ring_publish(b, &stores);
    store_rows(&t, step->address[ATT_RESULT], attention_row_stride(job, ATT_RESULT), ub->result);
    ring_release(b, &stores);
    aclsim_end(b);
}
