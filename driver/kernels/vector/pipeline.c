/*
 * Emits a kernel around a tile's steps: transfers, flags and the loop over tiles.
 *
 * Each core takes a run of tiles. It queues a tile's loads before it works on the one before, and
 * even and odd tiles have their own buffers and flag ids, so the three pipes overlap. The code for
 * each shape of tile (whole, or cut short along some axes) is separate, and so has constant sizes.
 */
#include "driver/kernels/vector/vector.h"

#define MTE2 ACLSIM_PIPE_MTE2
#define MTE3 ACLSIM_PIPE_MTE3
#define VECTOR ACLSIM_PIPE_V

typedef enum phase { PHASE_LOAD = 1, PHASE_WORK = 2 } phase;

typedef struct kernel_emitter {
    vector_emitter v;
    const tile_program *program;
    aclsim_value inputs[EXPR_MAX_INPUTS], outputs[EXPR_MAX_OUTPUTS];
    aclsim_pipe consumer; /* of loads: MTE3 in a plain copy */
} kernel_emitter;

/* ---- Transfers ---- */

/* Bursts in nested loops, innermost first. The unified buffer's side is packed. */
typedef struct transfer {
    bool stores;
    int64_t bytes;
    int levels;
    int64_t count[SHAPE_MAX_RANK], stride[SHAPE_MAX_RANK];
} transfer;

static void add_level(transfer *t, int64_t count, int64_t stride)
{
    int last = t->levels - 1;
    if (count == 1)
        return;
    if (last < 0 && stride == t->bytes) {
        t->bytes *= count;
    } else if (last >= 0 && stride == t->count[last] * t->stride[last]) {
        t->count[last] *= count;
    } else {
        t->count[t->levels] = count;
        t->stride[t->levels++] = stride;
    }
}

static void emit_bursts(aclsim_builder *b, const transfer *t, aclsim_value ub, aclsim_value gm)
{
    /* An instruction covers two levels. */
    for (int level = t->levels - 1; level >= 2; level--) {
        aclsim_value i = aclsim_for(b, 0, t->count[level], 1);
        int64_t ub_stride = t->bytes * extent_product(t->count, (1U << level) - 1);
        ub = aclsim_add(b, ub, aclsim_mul(b, i, ub_stride));
        gm = aclsim_add(b, gm, aclsim_mul(b, i, t->stride[level]));
    }
    int64_t rows = t->levels > 0 ? t->count[0] : 1, planes = t->levels > 1 ? t->count[1] : 1;
    int64_t ub_row = rows > 1 ? t->bytes : 0, ub_plane = planes > 1 ? rows * t->bytes : 0;
    bool packed = ub_row % ACLSIM_BLOCK_BYTES != 0;
    if (t->stores)
        ACLSIM_EMIT(b, store, .dst = gm, .src = ub, .bytes = t->bytes, .rows = rows,
                    .dst_stride = t->stride[0], .src_stride = ub_row, .planes = planes,
                    .dst_plane = t->stride[1], .src_plane = ub_plane, .packed = packed);
    else
        ACLSIM_EMIT(b, load, .dst = ub, .src = gm, .bytes = t->bytes, .rows = rows,
                    .dst_stride = ub_row, .src_stride = t->stride[0], .planes = planes,
                    .dst_plane = ub_plane, .src_plane = t->stride[1], .packed = packed);
    for (int level = 2; level < t->levels; level++)
        aclsim_end(b);
}

/* Loads the step's value, or stores it if `output` is not -1. */
static void emit_transfer(kernel_emitter *k, const tile_place *place, int index, int output)
{
    const tile_program *program = k->program;
    const tile_step *step = &program->steps[index];
    const expr *e = program->e;
    aclsim_builder *b = k->v.b;
    transfer t = {.stores = output >= 0, .bytes = (int64_t)dtype_bytes(step->type)};
    const op_tensor *view = t.stores ? &e->outputs[output].view : &e->inputs[step->index].view;
    aclsim_value gm = t.stores ? k->outputs[output] : k->inputs[step->index];
    int rank = e->shape.rank, innermost = t.stores || step->axis < 0 ? rank - 1 : step->axis;

    aclsim_begin(b);
    for (int i = 0; i < rank; i++) {
        int d = (innermost - i + rank) % rank;
        int64_t stride = view->strides[d] * (int64_t)dtype_bytes(step->type);
        bool by_tile = t.stores && program->partial && has_axis(e->reduced, d);
        if (has_axis(step->axes, d))
            add_level(&t, place->extent[d], stride);
        if (stride && program->tiling.count[d] > 1)
            gm = aclsim_add(b, gm,
                            aclsim_mul(b, place->position[d],
                                       by_tile ? stride : stride * program->tiling.extent[d]));
    }
    emit_bursts(b, &t, step_address(program, place, index), gm);
    aclsim_end(b);
}

static void emit_loads(kernel_emitter *k, const tile_place *place, bool once)
{
    for (int i = 0; i < k->program->step_count; i++)
        if (k->program->steps[i].kind == STEP_LOAD && k->program->steps[i].once == once)
            emit_transfer(k, place, i, -1);
}

/* ---- One tile ---- */

static void emit_load_phase(kernel_emitter *k, const tile_place *place, aclsim_value flag)
{
    if (k->program->loops)
        aclsim_wait_flag(k->v.b, k->consumer, MTE2, flag);
    emit_loads(k, place, false);
    aclsim_set_flag(k->v.b, MTE2, k->consumer, flag);
}

static void emit_work_phase(kernel_emitter *k, const tile_place *place, aclsim_value flag)
{
    const tile_program *program = k->program;
    aclsim_builder *b = k->v.b;
    aclsim_wait_flag(b, MTE2, k->consumer, flag);
    if (k->consumer == VECTOR) {
        if (program->loops)
            aclsim_wait_flag(b, MTE3, VECTOR, flag);
        k->v.busy = program->loops;
        emit_compute(&k->v, program, place, false);
        if (program->loops)
            aclsim_set_flag(b, VECTOR, MTE2, flag);
        aclsim_set_flag(b, VECTOR, MTE3, flag);
        aclsim_wait_flag(b, VECTOR, MTE3, flag);
    }
    for (int i = 0; i < program->e->output_count; i++)
        emit_transfer(k, place, program->results[i], i);
    if (program->loops)
        aclsim_set_flag(b, MTE3, k->consumer == VECTOR ? VECTOR : MTE2, flag);
}

/* Branches on whether the tile is cut short along each axis from `axis` on. */
static void emit_shapes(kernel_emitter *k, tile_place place, int axis, phase phases,
                        aclsim_value flag)
{
    const tiling *t = &k->program->tiling;
    const tensor_shape *shape = &k->program->e->shape;
    while (axis < shape->rank && shape->dims[axis] % t->extent[axis] == 0)
        axis++;
    if (axis == shape->rank) {
        if (phases & PHASE_LOAD)
            emit_load_phase(k, &place, flag);
        if (phases & PHASE_WORK)
            emit_work_phase(k, &place, flag);
        return;
    }
    aclsim_if(k->v.b, place.position[axis], ACLSIM_COND_LT, t->count[axis] - 1);
    emit_shapes(k, place, axis + 1, phases, flag);
    aclsim_else(k->v.b);
    place.extent[axis] = shape->dims[axis] % t->extent[axis];
    emit_shapes(k, place, axis + 1, phases, flag);
    aclsim_end(k->v.b);
}

static tile_place first_tile(const tile_program *program)
{
    tile_place place = {0};
    memcpy(place.extent, program->tiling.extent, sizeof place.extent);
    return place;
}

static void emit_tile(kernel_emitter *k, aclsim_value index, phase phases)
{
    const tile_program *program = k->program;
    aclsim_builder *b = k->v.b;
    tile_place place = first_tile(program);
    aclsim_value odd = program->loops ? aclsim_compute(b, ACLSIM_OP_band, index, 1) : 0;
    place.twin = aclsim_mul(b, odd, program->twin_bytes);
    int64_t left = program->tiling.tiles;
    for (int d = program->e->shape.rank - 1; d >= 0; d--) {
        int64_t count = program->tiling.count[d];
        if (count == 1)
            continue;
        left /= count;
        place.position[d] = left > 1 ? aclsim_rem(b, index, count) : index;
        index = left > 1 ? aclsim_div(b, index, count) : 0;
    }
    emit_shapes(k, place, 0, phases, odd);
}

/* ---- The kernel ---- */

/* Every buffer starts free; and the kernel leaves no flag up. */
static void mark_buffers(kernel_emitter *k,
                         void (*mark)(aclsim_builder *, aclsim_pipe, aclsim_pipe, aclsim_value))
{
    for (int flag = 0; flag < 2; flag++) {
        mark(k->v.b, k->consumer, MTE2, flag);
        if (k->consumer == VECTOR)
            mark(k->v.b, MTE3, VECTOR, flag);
    }
}

static void emit_invariants(kernel_emitter *k)
{
    bool any = false;
    for (int i = 0; i < k->program->step_count; i++)
        any |= k->program->steps[i].once;
    if (!any)
        return;
    tile_place place = first_tile(k->program);
    emit_loads(k, &place, true);
    aclsim_set_flag(k->v.b, MTE2, VECTOR, 0);
    aclsim_wait_flag(k->v.b, MTE2, VECTOR, 0);
    emit_compute(&k->v, k->program, &place, true);
}

static void emit_loop(kernel_emitter *k)
{
    const tiling *t = &k->program->tiling;
    aclsim_builder *b = k->v.b;
    emit_invariants(k);
    mark_buffers(k, aclsim_set_flag);
    aclsim_value share = aclsim_mul(b, aclsim_block_id(b), t->tiles);
    aclsim_value first = aclsim_div(b, share, t->blocks),
                 limit = aclsim_div(b, share + t->tiles, t->blocks);
    aclsim_value index = aclsim_for(b, first, limit + 1, 1);
    aclsim_if(b, index, ACLSIM_COND_LT, limit);
    emit_tile(k, index, PHASE_LOAD);
    aclsim_end(b);
    aclsim_if(b, index, ACLSIM_COND_GT, first);
    emit_tile(k, index - 1, PHASE_WORK);
    aclsim_end(b);
    aclsim_end(b);
    mark_buffers(k, aclsim_wait_flag);
}

static void emit_kernel(kernel_emitter *k, aclsim_builder *b, const tile_program *program)
{
    const expr *e = program->e;
    bool plain_copy = program->step_count == 1 && program->steps[0].kind == STEP_LOAD;
    *k = (kernel_emitter){
        .v = {.b = b, .scratch = program->scratch_offset, .scratch_peak = program->scratch_offset},
        .program = program,
        .consumer = plain_copy ? MTE3 : VECTOR};
    for (int i = 0; i < e->input_count; i++)
        k->inputs[i] = aclsim_arg(b, i);
    for (int i = 0; i < e->output_count; i++)
        k->outputs[i] = aclsim_arg(b, e->input_count + i);
    if (program->loops)
        emit_loop(k);
    else
        emit_tile(k, program->tiling.blocks > 1 ? aclsim_block_id(b) : 0, PHASE_LOAD | PHASE_WORK);
}

int64_t program_ub_bytes(const tile_program *program)
{
    kernel_emitter k;
    emit_kernel(&k, NULL, program);
    return k.v.scratch_peak;
}

aclsim_status program_emit(planner *p, const tile_program *program, aclsim_error *error)
{
    const expr *e = program->e;
    plan_ref args[EXPR_MAX_INPUTS + EXPR_MAX_OUTPUTS];
    int count = e->input_count + e->output_count;
    for (int i = 0; i < count; i++)
        args[i] = i < e->input_count ? e->inputs[i].ref : e->outputs[i - e->input_count].ref;
    kernel_emitter k;
    emit_kernel(&k, aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR), program);
    return plan_kernel(p, k.v.b, program->tiling.blocks, args, (size_t)count, error);
}
