/* Attention's two products: queries by keys, and weights by values. */
#include "driver/kernels/llm/attention.h"

/* Both factors are in L1, with pitches of the job's `rows` and `chunk`. */
typedef struct l1_product {
    aclsim_value left, right, depth, cols;
    int64_t most_cols;
    bool transposed; /* the right factor */
} l1_product;

static void fetch(const attention_emitter *e, aclsim_value dst, aclsim_value src, aclsim_value rows,
                  aclsim_value cols, int64_t stride, int64_t pitch)
{
    ACLSIM_EMIT(e->b, load_nz, .type = e->job->type, .dst = dst, .src = src, .rows = rows,
                .cols = cols, .src_stride = stride, .pitch = pitch);
}

/* Multiplies, frees the slot of L1, and sends the sums to the vector unit. */
static void multiply(const attention_emitter *e, const attention_step *step, const l1_product *x,
                     attention_parcel parcel)
{
    aclsim_builder *b = e->b;
    const attention_job *job = e->job;
    int64_t rows = round_up(job->rows, ATT_SIDE);
    int64_t room = min_i64(e->chip->l0a_bytes / rows, e->chip->l0b_bytes / x->most_cols);
    int64_t stride = round_down(room / RING_SLOTS / ATT_HALF, ATT_SIDE);
    ring flag;
    aclsim_value sums = attention_in_l0c(e, step, parcel, &flag);
    ring_publish(b, &e->l1);
    ring_acquire(b, &flag);

    aclsim_value k = aclsim_for(b, 0, x->depth, stride);
    aclsim_value depth = emit_piece(b, x->depth, k, stride);
    aclsim_value l0a = aclsim_mul(b, e->l0.slot, e->chip->l0a_bytes / RING_SLOTS);
    aclsim_value l0b = aclsim_mul(b, e->l0.slot, e->chip->l0b_bytes / RING_SLOTS);
    ring_acquire(b, &e->l0);
    ACLSIM_EMIT(b, load_a, .type = job->type, .dst = l0a,
                .src = emit_offset(b, x->left, k, job->rows * ATT_HALF), .rows = step->rows,
                .cols = depth, .pitch = job->rows);
    ACLSIM_EMIT(b, load_b, .type = job->type, .dst = l0b,
                .src = emit_offset(b, x->right, k,
                                   x->transposed ? job->chunk * ATT_HALF : ACLSIM_BLOCK_BYTES),
                .rows = depth, .cols = x->cols, .pitch = job->chunk, .transpose = x->transposed);
    ring_publish(b, &e->l0);
    ACLSIM_EMIT(b, mmad, .type = job->type, .dst = sums, .a = l0a, .b = l0b, .m = step->rows,
                .k = depth, .n = x->cols, .accumulate = k);
    ring_release(b, &e->l0);
    aclsim_end(b);
    ring_release(b, &e->l1);

    if (!e->chip->split) { /* the vector stage takes them from L0C, a turn later */
        aclsim_set_flag(b, flag.producer, flag.consumer, flag.slot);
        return;
    }
    ring_publish(b, &flag);
    ACLSIM_EMIT(b, store_c, .type = ACLSIM_F32, .dst = attention_in_memory(e, step, parcel),
                .src = sums, .rows = step->rows, .cols = x->cols,
                .dst_stride = attention_pitch(job, parcel));
    ring_release(b, &flag);
    ACLSIM_EMIT(b, set_cross, .scope = ACLSIM_SCOPE_GROUP, .pipe = ACLSIM_PIPE_FIX, .id = parcel);
}

void attention_scores(const attention_emitter *e, const attention_step *step)
{
    const attention_job *job = e->job;
    aclsim_value slot = aclsim_mul(e->b, e->l1.slot, job->l1_slot);
    l1_product x = {slot, slot + job->l1_left, job->depth, step->keys, job->chunk, true};
    ring_acquire(e->b, &e->l1);
    fetch(e, x.left, step->address[ATT_QUERY], step->rows, job->depth,
          attention_row_stride(job, ATT_QUERY), job->rows);
    fetch(e, x.right, step->address[ATT_KEY], step->keys, job->depth,
          attention_row_stride(job, ATT_KEY), job->chunk);
    multiply(e, step, &x, ATT_SCORES);
}

void attention_weigh(const attention_emitter *e, const attention_step *step)
{
    aclsim_builder *b = e->b;
    const attention_job *job = e->job;
    aclsim_value slot = aclsim_mul(b, e->l1.slot, job->l1_slot);
    l1_product x = {slot, slot + job->l1_left, step->keys, job->value_depth, job->width, false};
    ring_acquire(b, &e->l1);
    fetch(e, x.right, step->address[ATT_VALUE], step->keys, job->value_depth,
          attention_row_stride(job, ATT_VALUE), job->chunk);
    if (e->chip->split) {
        ACLSIM_EMIT(b, wait_cross, .id = ATT_WEIGHTS);
        fetch(e, x.left, attention_in_memory(e, step, ATT_WEIGHTS), step->rows, step->keys,
              attention_pitch(job, ATT_WEIGHTS), job->rows);
    } else {
        x.left = RING_SLOTS * job->l1_slot;
        ring_publish(b, &e->moves);
    }
    multiply(e, step, &x, ATT_SUMS);
    if (!e->chip->split)
        ring_release(b, &e->moves);
}
