/* The attention kernel's tiling, its buffers, and the loop that keeps its stages a step apart. */
#include "driver/kernels/llm/attention.h"
#include "driver/kernels/product/views.h"

#define MAX_ROWS 128
#define MAX_CHUNK 512 /* the results of its blocks fill one repeat */
#define MIN_CHUNK 32
#define LAG 2 /* steps from the first stage to the last */

/* ---- Places ---- */

int64_t attention_row_stride(const attention_job *job, int tensor)
{
    return job->has[tensor] ? view_stride_bytes(&job->tensors[tensor], -2) : 0;
}

int64_t attention_pitch(const attention_job *job, attention_parcel parcel)
{
    return (parcel == ATT_SUMS ? job->width : job->chunk) *
           (parcel == ATT_WEIGHTS ? ATT_HALF : ATT_FLOAT);
}

/* Where a parcel starts in a slot that holds them all in order. */
static int64_t parcel_offset(const attention_job *job, attention_parcel parcel)
{
    int64_t bytes = 0;
    for (attention_parcel earlier = ATT_SCORES; earlier < parcel; earlier++)
        bytes += job->rows * attention_pitch(job, earlier);
    return bytes;
}

aclsim_value attention_in_memory(const attention_emitter *e, const attention_step *step,
                                 attention_parcel parcel)
{
    return emit_offset(e->b, e->args[ATT_TENSORS] + parcel_offset(e->job, parcel), step->slot,
                       parcel_offset(e->job, ATT_PARCELS));
}

aclsim_value attention_in_l0c(const attention_emitter *e, const attention_step *step,
                              attention_parcel parcel, ring *flag)
{
    aclsim_value slot = e->job->sum_slots > 1 ? step->slot : 0;
    *flag = attention_flag(&e->l0c, slot + parcel * e->job->sum_slots);
    return emit_offset(e->b, parcel_offset(e->job, parcel), slot,
                       parcel_offset(e->job, ATT_WEIGHTS));
}

/* ---- Tiling ---- */

static int64_t take(attention_ub *ub, int64_t bytes)
{
    int64_t at = ub->end;
    ub->end += round_up(bytes, ACLSIM_REPEAT_BYTES);
    return at;
}

static attention_ub lay_out_ub(const attention_job *job)
{
    attention_ub ub = {0};
    int64_t scores = job->share * job->chunk, sums = job->share * job->width;
    int64_t blocks = job->share * ACLSIM_BLOCK_BYTES;
    ub.scores = take(&ub, scores * ATT_FLOAT);
    ub.sums = take(&ub, sums * ATT_FLOAT);
    ub.shift = take(&ub, job->has[ATT_SHIFT] * scores * ATT_HALF);
    ub.wide_shift = take(&ub, job->has[ATT_SHIFT] * scores * ATT_FLOAT);
    ub.mask = take(&ub, job->has[ATT_MASK] * scores);
    ub.weights = take(&ub, scores * ATT_HALF);
    ub.total = take(&ub, sums * ATT_FLOAT);
    ub.result = take(&ub, sums * ATT_HALF);
    ub.partial = take(&ub, job->share * ACLSIM_REPEAT_BYTES);
    ub.local = take(&ub, job->share * ATT_FLOAT);
    ub.maximum = take(&ub, job->share * ATT_FLOAT);
    ub.decay = take(&ub, job->share * ATT_FLOAT);
    ub.divisor = take(&ub, job->share * ATT_FLOAT);
    ub.spread = take(&ub, blocks);
    ub.decays = take(&ub, RING_SLOTS * blocks);
    ub.divisors = take(&ub, RING_SLOTS * blocks);
    ub.hidden = take(&ub, ACLSIM_BLOCK_BYTES);
    return ub;
}

static bool fits(const dev_chip *chip, attention_job *job)
{
    int64_t depth = round_up(job->depth, ATT_SIDE), step_bytes = RING_SLOTS * ATT_SIDE * ATT_HALF;
    job->share = ceil_div(job->rows, job->sharers);
    job->ub = lay_out_ub(job);
    job->l1_left = job->rows * max_i64(depth, job->chunk) * ATT_HALF;
    job->l1_slot = job->l1_left + job->chunk * max_i64(depth, job->width) * ATT_HALF;
    return job->ub.end <= chip->ub_bytes &&
           RING_SLOTS * job->l1_slot + (chip->split ? 0 : job->l1_left) <= chip->l1_bytes &&
           round_up(job->rows, ATT_SIDE) * step_bytes <= chip->l0a_bytes &&
           max_i64(job->chunk, job->width) * step_bytes <= chip->l0b_bytes &&
           job->sum_slots * parcel_offset(job, ATT_WEIGHTS) <= chip->l0c_bytes;
}

/* Tiles are small enough to occupy every core, and then shrink until they fit the buffers. */
static bool choose_tiling(const dev_chip *chip, attention_job *job)
{
    int64_t batches =
        shape_elements(&job->tensors[ATT_QUERY].view.shape) / job->queries / job->depth;
    int64_t tiles = max_i64(chip->cube_cores / batches, ceil_div(job->queries, MAX_ROWS));
    job->rows = min_i64(round_up(ceil_div(job->queries, tiles), ATT_SIDE), job->queries);
    job->chunk = min_i64(round_up(job->keys, MIN_CHUNK), MAX_CHUNK);
    job->width = round_up(job->value_depth, ATT_SIDE);
    job->sharers = chip->split ? chip->vector_cores / chip->cube_cores : 1;
    job->sum_slots = chip->split ? 1 : RING_SLOTS;
    while (!fits(chip, job)) {
        if (job->chunk > max_i64(MIN_CHUNK, job->rows))
            job->chunk = round_up(job->chunk / 2, MIN_CHUNK);
        else if (job->rows > 1)
            job->rows = job->rows > ATT_SIDE ? round_up(job->rows / 2, ATT_SIDE) : job->rows / 2;
        else
            return false;
    }
    job->tiles = ceil_div(job->queries, job->rows);
    job->chunks = ceil_div(job->keys, job->chunk);
    job->items = batches * job->tiles;
    job->blocks = min_i64(job->items, chip->cube_cores);
    return true;
}

/* ---- The program ---- */

static const struct stage {
    void (*emit)(const attention_emitter *e, const attention_step *step);
    int lag;
    bool on_cube;
    unsigned tensors; /* bit N: it needs the address of tensor N */
} stages[] = {
    {attention_scores, 0, true, 1U << ATT_QUERY | 1U << ATT_KEY},
    {attention_softmax, 1, false, 1U << ATT_SHIFT | 1U << ATT_MASK},
    {attention_weigh, 1, true, 1U << ATT_VALUE},
    {attention_update, LAG, false, 1U << ATT_RESULT},
};

static attention_step locate(const attention_emitter *e, aclsim_value number, unsigned tensors)
{
    aclsim_builder *b = e->b;
    const attention_job *job = e->job;
    attention_step step = {.slot = aclsim_rem(b, number, RING_SLOTS),
                           .chunk = aclsim_rem(b, number, job->chunks)};
    aclsim_value block = aclsim_block_id(b);
    aclsim_value item = emit_offset(b, block, aclsim_div(b, number, job->chunks), job->blocks);
    aclsim_value row = aclsim_mul(b, aclsim_rem(b, item, job->tiles), job->rows);
    aclsim_value key = aclsim_mul(b, step.chunk, job->chunk), at[ATT_BATCH_RANK];
    step.rows = emit_piece(b, job->queries, row, job->rows);
    step.keys = emit_piece(b, job->keys, key, job->chunk);
    item = aclsim_div(b, item, job->tiles);
    for (int d = ATT_BATCH_RANK - 1; d >= 0; d--) {
        int64_t size = view_dim(&job->tensors[ATT_QUERY], d);
        at[d] = aclsim_rem(b, item, size);
        item = aclsim_div(b, item, size);
    }
    for (int i = 0; i < ATT_TENSORS; i++) {
        if (!job->has[i] || !(tensors >> i & 1))
            continue;
        const plan_tensor *t = &job->tensors[i];
        aclsim_value address =
            emit_offset(b, e->args[i], i == ATT_KEY || i == ATT_VALUE ? key : row,
                        attention_row_stride(job, i));
        for (int d = 0; d < ATT_BATCH_RANK; d++)
            address = emit_offset(b, address, at[d], view_stride_bytes(t, d));
        if (i == ATT_SHIFT || i == ATT_MASK)
            address = emit_offset(b, address, key, (int64_t)dtype_bytes(t->view.type));
        step.address[i] = address;
    }
    return step;
}

static void emit_core(attention_emitter e, bool cube, bool vector)
{
    aclsim_builder *b = e.b;
    const attention_job *job = e.job;
    for (int i = 0; i <= ATT_TENSORS; i++)
        e.args[i] = aclsim_arg(b, i);
    e.args[ATT_TENSORS] = emit_offset(b, e.args[ATT_TENSORS], aclsim_block_id(b),
                                      RING_SLOTS * parcel_offset(job, ATT_PARCELS));
    if (cube) {
        e.l1 = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_MTE1, RING_SLOTS);
        e.l0 = ring_open(b, ACLSIM_PIPE_MTE1, ACLSIM_PIPE_M, RING_SLOTS);
        e.l0c = ring_open(b, ACLSIM_PIPE_M, vector ? ACLSIM_PIPE_V : ACLSIM_PIPE_FIX,
                          2 * job->sum_slots);
    }
    if (vector) {
        e.loads = ring_open(b, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_V, 2);
        e.stores = ring_open(b, ACLSIM_PIPE_V, ACLSIM_PIPE_MTE3, 2);
    }
    if (cube && vector)
        e.moves = ring_open(b, ACLSIM_PIPE_MTE3, ACLSIM_PIPE_MTE1, 1);

    aclsim_value items = aclsim_sub(b, job->items + job->blocks - 1, aclsim_block_id(b));
    aclsim_value steps = aclsim_mul(b, aclsim_div(b, items, job->blocks), job->chunks);
    aclsim_value turn = aclsim_for(b, 0, steps + LAG, 1);
    for (const struct stage *stage = stages; stage < stages + COUNT_OF(stages); stage++) {
        if (!(stage->on_cube ? cube : vector))
            continue;
        aclsim_if(b, turn, ACLSIM_COND_GE, stage->lag);
        aclsim_if(b, turn, ACLSIM_COND_LT, steps + stage->lag);
        attention_step step = locate(&e, turn - stage->lag, stage->tensors);
        stage->emit(&e, &step);
        aclsim_end(b);
        aclsim_end(b);
    }
    aclsim_end(b);

    const ring *rings[] = {&e.l1, &e.l0, &e.l0c, &e.loads, &e.stores, &e.moves};
    for (size_t i = 0; i < COUNT_OF(rings); i++)
        ring_close(b, rings[i]);
}

aclsim_status attention_plan_kernel(planner *p, attention_job *job, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    if (!choose_tiling(chip, job))
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the chip's buffers cannot hold heads of depth %lld",
                         (long long)max_i64(job->depth, job->value_depth));
    plan_ref args[ATT_TENSORS + 1];
    for (int i = 0; i <= ATT_TENSORS; i++)
        args[i] =
            i < ATT_TENSORS && job->has[i] ? job->tensors[i].ref : (plan_ref){.base = PLAN_ABSENT};
    attention_emitter e = {.chip = chip, .job = job};
    e.b = aclsim_builder_new(plan_name(p), chip->split ? ACLSIM_ENGINE_MIXED : ACLSIM_ENGINE_CUBE);
    emit_core(e, true, !chip->split);
    if (chip->split) {
        aclsim_begin_vector_part(e.b);
        emit_core(e, false, true);
        const tensor_shape *slots = DIMS(job->blocks, RING_SLOTS, parcel_offset(job, ATT_PARCELS));
        args[ATT_TENSORS] = plan_temporary(p, ACLSIM_U8, slots).ref;
    }
    return plan_kernel(p, e.b, job->blocks, args, COUNT_OF(args), error);
}
