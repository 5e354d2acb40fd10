/* Reductions. Repeats are laid end to end, and each pass over them combines neighbours. */
#include "isa/base/shape.h"
#include "isa/numbers/lanes.h"
#include "sim/vector/run.h"

#define CHUNK_REPEATS (4 * VECTOR_CHUNK_REPEATS)
#define BLOCK_FLOATS 8

static void make_stencil(const vector_plan *plan, int64_t width, const num_env *env,
                         vector_stencil *stencil)
{
    int64_t element = plan->dst.element;
    uint64_t neutral = vector_splat(
        num_neutral(vector_reduction_step(plan->function.opcode), plan->function.type, env),
        element);
    memset(stencil->keep, 0, sizeof stencil->keep);
    for (int64_t first, end = 0; vector_next_run(plan, width, &first, &end);)
        memset(stencil->keep + first * element, 0xff, (size_t)((end - first) * element));
    for (size_t at = 0; at < sizeof stencil->fill; at += sizeof neutral) {
        uint64_t bits;
        memcpy(&bits, stencil->keep + at, sizeof bits);
        bits = neutral & ~bits;
        memcpy(stencil->fill + at, &bits, sizeof bits);
    }
}

VECTOR_INLINE void store_results(const vector_plan *plan, uint8_t *dst, const uint8_t *results,
                                 int64_t repeats, int64_t each, int64_t used, int64_t size)
{
    int64_t stride = plan->dst.repeat_stride;
    if (used == VECTOR_BLOCKS && !plan->sparse) {
        for (int64_t r = 0; r < repeats; r++)
            memcpy(dst + r * stride, results + r * each * size, (size_t)(VECTOR_BLOCKS * size));
        return;
    }
    for (int64_t r = 0; r < repeats; r++)
        for (int64_t i = 0; i < used; i++)
            if (each == 1 || vector_block_is_active(plan, i))
                memcpy(dst + r * stride + i * size, results + (r * each + i) * size, (size_t)size);
}

/* Whether a result may land on lanes that a later repeat reads. */
static bool feeds_back(const vector_plan *plan, int64_t each)
{
    const vector_stream *dst = &plan->dst, *src = plan->src;
    int64_t dst_end = dst->address + (plan->repeats - 1) * dst->repeat_stride + each * dst->element;
    bool stays_behind = dst->address <= src->address &&
                        max_i64(dst->repeat_stride, VECTOR_BLOCK) <= src->repeat_stride;
    return !stays_behind && src->address < dst_end && dst->address < vector_end_of(plan, src);
}

/* Three steps of an fp32 sum. The blocks that the level leaves take them one by one. */
static void sum_blocks(const vector_level *level, vector_kernel *step, vector_job *job,
                       int64_t blocks)
{
    int64_t done = level->sum_blocks(job->dst, job->src[0], blocks);
    if (done < blocks) {
        vector_job rest = *job;
        rest.dst += done * (VECTOR_BLOCK / BLOCK_FLOATS);
        rest.src[0] += done * VECTOR_BLOCK;
        for (int64_t left = BLOCK_FLOATS / 2; left >= 1; left /= 2) {
            rest.count = (blocks - done) * left;
            step(&rest);
            rest.src[0] = rest.dst;
        }
        job->env = rest.env;
    }
    job->src[0] = job->dst;
}

static void reduce_repeats(sim_core *core, const vector_level *level, const vector_plan *plan,
                           int64_t first, int64_t end, int64_t width)
{
    const vector_stream *src = plan->src;
    int64_t blocks = vector_blocks_of(src, width), padded = vector_padded_blocks(blocks);
    int64_t lanes = plan->lanes / VECTOR_BLOCKS * padded;
    int64_t each = vector_reduces_blocks(plan->function.opcode) ? padded : 1;
    int64_t used = min_i64(each, blocks);
    int64_t chunk = feeds_back(plan, each) ? 1 : CHUNK_REPEATS;
    bool whole_blocks = width == lanes && !plan->sparse;
    bool in_place = whole_blocks && src->block_stride == VECTOR_BLOCK &&
                    (src->repeat_stride == padded * VECTOR_BLOCK || end - first == 1);
    vector_kernel *step = level->kernel(&plan->function);
    vector_job job = {
        .function = plan->function, .env = vector_env(core), .rows = 1, .dst = core->scratch};
    if (step == vector_reference)
        core->slow_work += (end - first) * lanes * VECTOR_REFERENCE_WORK;
    bool by_blocks = level->sum_blocks && plan->function.type == ACLSIM_F32 &&
                     vector_reduction_step(plan->function.opcode) == ACLSIM_OP_vadd;
    vector_stencil stencil;
    if (!in_place && !whole_blocks)
        make_stencil(plan, width, &job.env, &stencil);

    for (int64_t repeats; first < end; first += repeats) {
        repeats = min_i64(chunk, end - first);
        vector_grid home = vector_grid_of(core, src, first);
        if (!in_place && whole_blocks)
            level->copy(&(vector_grid){job.dst, VECTOR_BLOCK, blocks * VECTOR_BLOCK}, &home,
                        repeats, blocks * VECTOR_BLOCK);
        else if (!in_place)
            level->pack(job.dst, &home, repeats, blocks, &stencil);
        job.src[0] = in_place ? home.data : job.dst;
        int64_t left = lanes;
        for (; by_blocks && left >= each * BLOCK_FLOATS; left /= BLOCK_FLOATS)
            sum_blocks(level, step, &job, repeats * left / BLOCK_FLOATS);
        for (left /= 2; left >= each; left /= 2) {
            job.count = repeats * left;
            step(&job);
            job.src[0] = job.dst;
        }
        uint8_t *dst = vector_grid_of(core, &plan->dst, first).data;
        if (!plan->sparse && used == each && plan->dst.repeat_stride == each * src->element)
            memcpy(dst, job.dst, (size_t)(repeats * each * src->element));
        else if (src->element == 2)
            store_results(plan, dst, job.dst, repeats, each, used, 2);
        else
            store_results(plan, dst, job.dst, repeats, each, used, 4);
    }
    core->overflowed |= job.env.overflowed;
}

void vector_run_reduction(sim_core *core, const vector_level *level, const vector_plan *plan)
{
    int64_t whole = vector_whole_repeats(plan);
    reduce_repeats(core, level, plan, 0, whole, plan->width);
    if (whole < plan->repeats)
        reduce_repeats(core, level, plan, whole, plan->repeats, plan->last_width);
}
