/* Instructions that work lane by lane: turns repeats, masks and strides into a kernel's rows. */
#include <math.h>

#include "isa/base/shape.h"
#include "sim/vector/run.h"

typedef struct walk {
    sim_core *core;
    const vector_level *level;
    const vector_plan *plan;
    vector_kernel *kernel;
    vector_job job;
    bool stage_dst, stage_src[VECTOR_MAX_SOURCES];
    int64_t chunk; /* repeats that may be done together */
} walk;

/* Only arithmetic reports a scalar that is too large; as a bound or a filler it is meant so. */
static uint64_t scalar_element(const vector_plan *plan, num_env *env)
{
    aclsim_opcode opcode = plan->function.opcode;
    bool finite = isfinite(num_f32_from_bits((uint32_t)plan->scalar));
    uint64_t bits = num_from_register(plan->function.type, plan->scalar, finite ? env : NULL);
    env->overflowed &= opcode != ACLSIM_OP_vmaxs && opcode != ACLSIM_OP_vmins &&
                       opcode != ACLSIM_OP_vcmps && opcode != ACLSIM_OP_vdup;
    return bits;
}

static inline bool overlaps_dst(const vector_plan *plan, const vector_stream *src)
{
    return src->address < vector_end_of(plan, &plan->dst) &&
           plan->dst.address < vector_end_of(plan, src);
}

/* Whether, going up a repeat's packed lanes, no write can reach a lane that is still to be read. */
static inline bool reads_first(const vector_plan *plan, const vector_stream *src)
{
    int64_t first = src->address - plan->dst.address;
    int64_t last = first + (plan->repeats - 1) * (src->repeat_stride - plan->dst.repeat_stride);
    int64_t ahead = src->element >= plan->dst.element ? 0 : plan->width * plan->dst.element;
    return min_i64(first, last) >= ahead || max_i64(first, last) <= -plan->width * src->element;
}

static inline bool has_packed_rows(const vector_plan *plan, const vector_stream *stream)
{
    return stream->block_stride == VECTOR_BLOCK || plan->width * stream->element <= VECTOR_BLOCK;
}

/* Whether no two repeats write the same block: each lies after the last, or between its blocks. */
static bool repeats_are_apart(const vector_plan *plan)
{
    const vector_stream *dst = &plan->dst;
    return dst->repeat_stride > (vector_blocks_of(dst, plan->width) - 1) * dst->block_stride ||
           (dst->repeat_stride && (plan->repeats - 1) * dst->repeat_stride < dst->block_stride);
}

static void choose_staging(walk *w)
{
    const vector_plan *plan = w->plan;
    w->stage_dst = plan->sparse || !has_packed_rows(plan, &plan->dst);
    bool staged = w->stage_dst;
    bool one_by_one = plan->sparse || (staged && plan->reads_dst && !repeats_are_apart(plan));
    for (int i = 0; i < plan->sources; i++) {
        const vector_stream *src = &plan->src[i];
        bool overlaps = overlaps_dst(plan, src);
        if (i == 1 && src->block_stride == 0 && !overlaps && !plan->sparse)
            w->job.broadcast = true;
        w->stage_src[i] = !(i == 1 && w->job.broadcast) &&
                          (!has_packed_rows(plan, src) || (overlaps && !reads_first(plan, src)));
        staged |= w->stage_src[i];
        if (overlaps && (w->stage_src[i] || w->stage_dst))
            one_by_one |= memcmp(src, &plan->dst, sizeof *src) != 0 || !repeats_are_apart(plan);
    }
    w->chunk = one_by_one ? 1 : (staged ? VECTOR_CHUNK_REPEATS : plan->repeats);
}

/* Where the kernel finds an operand: in place, or in a stage, to which it is copied if `read`. */
static vector_grid place(const walk *w, const vector_stream *stream, int stage, bool staged,
                         bool read, int64_t first)
{
    vector_grid home = vector_grid_of(w->core, stream, first);
    if (!staged)
        return home;
    bool once = stream->repeat_stride == 0 && stream != &w->plan->dst;
    vector_grid copy = {vector_stage(w->core, stage), VECTOR_BLOCK, once ? 0 : ACLSIM_REPEAT_BYTES};
    if (read)
        w->level->copy(&copy, &home, once ? 1 : w->job.rows,
                       vector_blocks_of(stream, w->job.count) * VECTOR_BLOCK);
    return copy;
}

static void run_sparse_row(walk *w)
{
    const vector_plan *plan = w->plan;
    for (int64_t first, end = 0; vector_next_run(plan, plan->width, &first, &end);) {
        vector_job run = w->job;
        run.count = end - first;
        run.index += first;
        run.dst += first * plan->dst.element;
        for (int i = 0; i < plan->sources; i++)
            run.src[i] += first * plan->src[i].element;
        w->kernel(&run);
        w->job.env = run.env;
    }
}

static void run_repeats(walk *w, int64_t first, int64_t end, int64_t width)
{
    const vector_plan *plan = w->plan;
    vector_job *job = &w->job;
    for (job->count = width; first < end; first += job->rows) {
        job->rows = min_i64(w->chunk, end - first);
        job->index = first * plan->lanes;
        vector_grid dst =
            place(w, &plan->dst, 0, w->stage_dst, plan->reads_dst || plan->sparse, first);
        job->dst = dst.data;
        job->dst_stride = dst.repeat_stride;
        job->src[0] = dst.data; /* for a fill, which has no source */
        for (int i = 0; i < plan->sources; i++) {
            vector_grid src = place(w, &plan->src[i], 1 + i, w->stage_src[i], true, first);
            job->src[i] = src.data;
            job->src_stride[i] = src.repeat_stride;
        }
        if (plan->sparse)
            run_sparse_row(w);
        else
            w->kernel(job);
        if (w->stage_dst) {
            vector_grid home = vector_grid_of(w->core, &plan->dst, first);
            w->level->copy(&home, &dst, job->rows, width * plan->dst.element);
        }
    }
}

/* The common case: the whole instruction is one row. False if it is not. */
static inline bool run_packed(walk *w)
{
    const vector_plan *plan = w->plan;
    uint8_t *ub = w->core->buffer[SIM_UB];
    if (!vector_is_packed(plan, &plan->dst))
        return false;
    w->job.src[0] = w->job.dst = ub + plan->dst.address;
    for (int i = 0; i < plan->sources; i++) {
        const vector_stream *src = &plan->src[i];
        if (!vector_is_packed(plan, src) || (!reads_first(plan, src) && overlaps_dst(plan, src)))
            return false;
        w->job.src[i] = ub + src->address;
    }
    w->job.count = plan->elements;
    w->job.rows = 1;
    w->kernel(&w->job);
    return true;
}

void vector_run_lanes(sim_core *core, const vector_level *level, const vector_plan *plan)
{
    uint64_t scalar[2 * VECTOR_BLOCK / sizeof(uint64_t)];
    walk w; /* not cleared as a whole: that would be a good part of a short instruction's time */
    w.core = core;
    w.level = level;
    w.plan = plan;
    w.kernel = level->kernel(&plan->function);
    if (w.kernel == vector_reference)
        core->slow_work += plan->elements * VECTOR_REFERENCE_WORK;
    w.job.function = plan->function;
    w.job.env = vector_env(core);
    w.job.broadcast = plan->has_scalar;
    w.job.dst_stride = w.job.index = 0;
    w.job.index_stride = plan->lanes;
    for (int i = 0; i < VECTOR_MAX_SOURCES; i++) {
        w.job.src[i] = core->buffer[SIM_UB];
        w.job.src_stride[i] = 0;
    }
    if (plan->has_scalar) {
        uint64_t bits =
            vector_splat(scalar_element(plan, &w.job.env), dtype_table[plan->function.type].bytes);
        for (size_t i = 0; i < COUNT_OF(scalar); i++)
            scalar[i] = bits;
        w.job.src[1] = (const uint8_t *)scalar;
    }
    if (!run_packed(&w)) {
        int64_t whole = vector_whole_repeats(plan);
        choose_staging(&w);
        run_repeats(&w, 0, whole, plan->width);
        run_repeats(&w, whole, plan->repeats, plan->last_width);
    }
    core->overflowed |= w.job.env.overflowed;
}
