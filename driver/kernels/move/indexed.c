/*
 * A tile is a run of indices, each of which moves rows of bursts in one transfer. Its dense side
 * takes one transfer in all. Even and odd tiles have their own buffers, so loads overlap stores.
 */
#include "driver/kernels/move/indexed.h"

#include <stdlib.h>

#include "driver/kernels/cpu/scatter.h"
#include "isa/base/dtype.h"

#define MTE2 ACLSIM_PIPE_MTE2
#define MTE3 ACLSIM_PIPE_MTE3

#define LONGEST_RUN 512
#define LEAST_RUN 32        /* where the dense side is contiguous along the run */
#define LEAST_BURST 1024    /* in bytes: a row is not cut shorter to occupy more cores */
#define LEAST_TILE_BYTES 64 /* less is not worth another core's start-up */

/* The tensors, which are also the kernel's arguments. */
enum { DENSE, TABLE, INDICES, MAX_TENSORS = INDICES + SHAPE_MAX_RANK };

typedef struct walk_axis {
    int64_t length, extent;       /* the extent is a whole tile's */
    int64_t strides[MAX_TENSORS]; /* in bytes */
    int64_t pitch;                /* in the unified buffer */
    bool indexed;                 /* some index varies along it */
    aclsim_value count;           /* in the tile that is being emitted */
} walk_axis;

typedef struct walk {
    const indexed *job;
    bool scatters, ordered;
    int rank;
    walk_axis axes[SHAPE_MAX_RANK + 3]; /* outermost first */
    walk_axis *run, *rows, *burst;
    int64_t tiles, group; /* each `group` tiles may meet in the table, and so share a core */
    int64_t buffer_bytes, index_bytes;
    aclsim_builder *b;
    aclsim_value at[MAX_TENSORS]; /* the tile's first element in each tensor */
} walk;

static const plan_tensor *tensor_of(const indexed *job, int t)
{
    return t == DENSE ? &job->dense : t == TABLE ? &job->table : &job->picks[t - INDICES].indices;
}

static int64_t element_bytes(const indexed *job, int t)
{
    return dtype_table[tensor_of(job, t)->view.type].bytes;
}

/* ---- Tiling ---- */

static walk_axis make_axis(const indexed *job, int d)
{
    walk_axis axis = {.length = job->dense.view.shape.dims[d], .extent = 1};
    for (int t = 0; t < INDICES + job->count; t++) {
        const op_tensor *view = &tensor_of(job, t)->view;
        int64_t stride =
            t == TABLE ? job->table_strides[d] : view->strides[d] * (view->shape.dims[d] > 1);
        axis.strides[t] = stride * element_bytes(job, t);
        axis.indexed |= t >= INDICES && stride;
    }
    return axis;
}

static bool can_merge(const walk_axis *outer, const walk_axis *inner)
{
    for (int t = 0; t < MAX_TENSORS; t++)
        if (outer->strides[t] != inner->strides[t] * inner->length)
            return false;
    return true;
}

/* Lists the fewest axes, in the order of the dense tensor's memory. */
static void find_axes(walk *w)
{
    walk_axis sorted[SHAPE_MAX_RANK];
    int count = 0;
    for (int d = 0; d < w->job->dense.view.shape.rank; d++) {
        walk_axis axis = make_axis(w->job, d);
        if (axis.length == 1)
            continue;
        int at = count++;
        for (; at && llabs(sorted[at - 1].strides[DENSE]) < llabs(axis.strides[DENSE]); at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = axis;
    }
    for (int d = 0; d < count; d++) {
        if (w->rank && can_merge(&w->axes[w->rank - 1], &sorted[d]))
            sorted[d].length *= w->axes[--w->rank].length;
        w->axes[w->rank++] = sorted[d];
    }
}

/* A role that no axis can play goes to a new one of length 1. */
static void choose_roles(walk *w)
{
    int64_t size = element_bytes(w->job, DENSE);
    for (walk_axis *axis = w->axes; axis < w->axes + w->rank; axis++) {
        if (axis->indexed)
            w->run = axis;
        else if (axis->strides[DENSE] == size && axis->strides[TABLE] == size)
            w->burst = axis;
        else if (!w->rows || axis->length > w->rows->length)
            w->rows = axis;
    }
    walk_axis **roles[] = {&w->rows, &w->run, &w->burst};
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (!*roles[i]) {
            *roles[i] = &w->axes[w->rank++];
            **roles[i] = (walk_axis){.length = 1};
        }
    }
}

static int64_t tile_count(const walk_axis *axis)
{
    return ceil_div(axis->length, axis->extent);
}

static bool in_group(const walk *w, const walk_axis *axis)
{
    return w->ordered && axis->strides[TABLE] == 0;
}

static void set_extent(walk_axis *axis, int64_t most)
{
    axis->extent = ceil_div(axis->length, ceil_div(axis->length, max_i64(most, 1)));
}

/* A quarter of the buffer each for even tiles, odd tiles, products and indices. */
static bool choose_tile(walk *w, const dev_chip *chip)
{
    const indexed *job = w->job;
    int64_t size = element_bytes(job, DENSE);
    w->buffer_bytes = round_down(chip->ub_bytes / 4, ACLSIM_BLOCK_BYTES);
    w->index_bytes = round_down(w->buffer_bytes / max_i64(job->count, 1), ACLSIM_BLOCK_BYTES);
    int64_t share = ceil_div(shape_elements(&job->dense.view.shape), chip->vector_cores) * size;
    int64_t wanted = min_i64(w->buffer_bytes, max_i64(share, LEAST_TILE_BYTES));
    int64_t burst = min_i64(w->buffer_bytes, max_i64(wanted, LEAST_BURST));
    w->burst->extent = min_i64(w->burst->length, round_down(burst, ACLSIM_BLOCK_BYTES) / size);

    int64_t bytes = w->burst->extent * size;
    int64_t bursts = w->scatters && job->mode == SCATTER_MUL ? 1 : wanted / bytes;
    bool run_inside = w->run > w->rows;
    set_extent(w->rows, bursts / (run_inside ? min_i64(w->run->length, LEAST_RUN) : 1));
    set_extent(w->run, min_i64(bursts / w->rows->extent,
                               min_i64(LONGEST_RUN, w->index_bytes / (int64_t)sizeof(int64_t))));
    w->run->pitch = run_inside ? bytes : bytes * w->rows->extent;
    w->rows->pitch = run_inside ? bytes * w->run->extent : bytes;

    w->tiles = w->group = 1;
    for (const walk_axis *axis = w->axes; axis < w->axes + w->rank; axis++) {
        w->tiles *= tile_count(axis);
        w->group *= in_group(w, axis) ? tile_count(axis) : 1;
    }
    return w->index_bytes > 0;
}

/* ---- The kernel ---- */

static void emit_handover(aclsim_builder *b, aclsim_pipe from, aclsim_pipe to, aclsim_value id)
{
    aclsim_set_flag(b, from, to, id);
    aclsim_wait_flag(b, from, to, id);
}

/* Sets `at`, and each axis's count. The tiles of a group have neighbouring numbers. */
static void emit_position(walk *w, aclsim_value tile)
{
    aclsim_builder *b = w->b;
    for (int t = 0; t < INDICES + w->job->count; t++)
        w->at[t] = aclsim_arg(b, t);
    int64_t inner = 1;
    for (int i = 2 * w->rank - 1; i >= 0; i--) {
        walk_axis *axis = &w->axes[i % w->rank];
        if (in_group(w, axis) != (i >= w->rank))
            continue;
        axis->count = axis->extent;
        if (tile_count(axis) == 1)
            continue;
        aclsim_value position = aclsim_rem(b, aclsim_div(b, tile, inner), tile_count(axis));
        aclsim_value first = aclsim_mul(b, position, axis->extent);
        inner *= tile_count(axis);
        if (axis->length % axis->extent)
            axis->count = aclsim_min(b, aclsim_sub(b, axis->length, first), axis->extent);
        for (int t = 0; t < INDICES + w->job->count; t++) {
            if (!axis->strides[t])
                continue;
            aclsim_begin(b);
            aclsim_assign(b, w->at[t],
                          aclsim_add(b, w->at[t], aclsim_mul(b, first, axis->strides[t])));
            aclsim_end(b);
        }
    }
}

/* Moves the tile's bursts along two axes of tensor `t`; `outer` may be NULL. */
static void emit_transfer(const walk *w, bool stores, int t, aclsim_value ub, aclsim_value gm,
                          const walk_axis *outer, const walk_axis *inner)
{
    static const aclsim_atomic atomics[] = {[SCATTER_ADD] = ACLSIM_ATOMIC_ADD,
                                            [SCATTER_MAX] = ACLSIM_ATOMIC_MAX,
                                            [SCATTER_MIN] = ACLSIM_ATOMIC_MIN};
    static const walk_axis none = {.extent = 1, .count = 1};
    int64_t size = element_bytes(w->job, DENSE);
    aclsim_value bytes = aclsim_mul(w->b, w->burst->count, size);
    outer = outer && outer->extent > 1 ? outer : &none;
    inner = inner->extent > 1 ? inner : &none;
    if (bytes == inner->pitch && bytes == inner->strides[t]) {
        bytes = aclsim_mul(w->b, inner->count, bytes);
        inner = &none;
    }
    int64_t start = t == TABLE && w->run->extent > 1 ? w->run->pitch : 0;
    bool packed = (start | inner->pitch | outer->pitch) % ACLSIM_BLOCK_BYTES != 0;
    aclsim_atomic atomic = w->scatters ? atomics[w->job->mode] : ACLSIM_ATOMIC_NONE;
    if (stores)
        ACLSIM_EMIT(w->b, store, .type = atomic ? w->job->table.view.type : ACLSIM_U8, .dst = gm,
                    .src = ub, .bytes = bytes, .rows = inner->count,
                    .dst_stride = inner->strides[t], .src_stride = inner->pitch,
                    .planes = outer->count, .dst_plane = outer->strides[t],
                    .src_plane = outer->pitch, .packed = packed, .atomic = atomic);
    else
        ACLSIM_EMIT(w->b, load, .dst = ub, .src = gm, .bytes = bytes, .rows = inner->count,
                    .dst_stride = inner->pitch, .src_stride = inner->strides[t],
                    .planes = outer->count, .dst_plane = outer->pitch,
                    .src_plane = outer->strides[t], .packed = packed);
}

static void emit_dense_side(const walk *w, aclsim_value buffer)
{
    bool run_inside = w->run > w->rows;
    emit_transfer(w, !w->scatters, DENSE, buffer, w->at[DENSE], run_inside ? w->rows : w->run,
                  run_inside ? w->run : w->rows);
}

static int64_t index_buffer(const walk *w, int t)
{
    return 3 * w->buffer_bytes + (t - INDICES) * w->index_bytes;
}

static void emit_index_loads(const walk *w)
{
    for (int t = INDICES; t < INDICES + w->job->count; t++) {
        int64_t size = element_bytes(w->job, t), stride = w->run->strides[t];
        if (stride == size)
            ACLSIM_EMIT(w->b, load, .dst = index_buffer(w, t), .src = w->at[t],
                        .bytes = aclsim_mul(w->b, w->run->count, size));
        else
            ACLSIM_EMIT(w->b, load, .dst = index_buffer(w, t), .src = w->at[t], .bytes = size,
                        .rows = w->run->count, .dst_stride = size, .src_stride = stride,
                        .packed = 1);
    }
}

/* No store multiplies, so the row comes in, and is back before the next is read. */
static void emit_product(const walk *w, aclsim_value ub, aclsim_value gm, aclsim_value odd)
{
    int64_t product = 2 * w->buffer_bytes;
    emit_transfer(w, false, TABLE, product, gm, NULL, w->rows);
    emit_handover(w->b, MTE2, ACLSIM_PIPE_V, 0);
    ACLSIM_EMIT(w->b, vmul, .type = w->job->table.view.type, .dst = product, .src0 = product,
                .src1 = ub, .count = w->burst->count);
    emit_handover(w->b, ACLSIM_PIPE_V, MTE3, 0);
    emit_transfer(w, true, TABLE, product, gm, NULL, w->rows);
    emit_handover(w->b, MTE3, MTE2, odd);
}

static void emit_table_side(const walk *w, aclsim_value buffer, aclsim_value odd)
{
    const indexed *job = w->job;
    aclsim_builder *b = w->b;
    aclsim_value i = aclsim_for(b, 0, w->run->count, 1);
    aclsim_value gm = aclsim_add(b, w->at[TABLE], aclsim_mul(b, i, w->run->strides[TABLE]));
    for (int t = INDICES; t < INDICES + job->count; t++) {
        int axis = job->picks[t - INDICES].axis;
        aclsim_value index = aclsim_register(b);
        aclsim_value address = aclsim_mul(b, i, element_bytes(job, t)) + index_buffer(w, t);
        ACLSIM_EMIT(b, ld_ub, .type = tensor_of(job, t)->view.type, .rd = index,
                    .address = address);
        if (job->skips_negative)
            aclsim_if(b, index, ACLSIM_COND_GE, 0);
        ACLSIM_EMIT(b, check_index, .rd = index, .a = index, .b = job->table.view.shape.dims[axis]);
        int64_t stride = job->table.view.strides[axis] * element_bytes(job, TABLE);
        gm = aclsim_add(b, gm, aclsim_mul(b, index, stride));
    }
    aclsim_value ub = aclsim_add(b, buffer, aclsim_mul(b, i, w->run->pitch));
    if (w->scatters && job->mode == SCATTER_REPLACE)
        aclsim_barrier(b, MTE3); /* of equal indices, the last must win */
    if (w->scatters && job->mode == SCATTER_MUL)
        emit_product(w, ub, gm, odd);
    else
        emit_transfer(w, w->scatters, TABLE, ub, gm, NULL, w->rows);
    if (w->scatters && job->mode == SCATTER_REPLACE) /* the next index may be the same */
        ACLSIM_EMIT(b, barrier, .pipe = MTE3);
    for (int k = 0; job->skips_negative && k < job->count; k++)
        aclsim_end(b);
    aclsim_end(b);
}

static void emit_tile(walk *w, aclsim_value tile)
{
    aclsim_builder *b = w->b;
    aclsim_value odd = aclsim_compute(b, ACLSIM_OP_band, tile, 1);
    aclsim_value buffer = aclsim_mul(b, odd, w->buffer_bytes);
    emit_position(w, tile);
    emit_index_loads(w);
    emit_handover(b, MTE2, ACLSIM_PIPE_S, 0);
    aclsim_wait_flag(b, MTE3, MTE2, odd);
    if (w->scatters)
        emit_dense_side(w, buffer);
    else
        emit_table_side(w, buffer, odd);
    emit_handover(b, MTE2, MTE3, odd);
    if (w->scatters)
        emit_table_side(w, buffer, odd);
    else
        emit_dense_side(w, buffer);
    aclsim_set_flag(b, MTE3, MTE2, odd);
    emit_handover(b, ACLSIM_PIPE_S, MTE2, 0);
}

static aclsim_status plan_walk(planner *p, const indexed *job, bool scatters, aclsim_error *error)
{
    const dev_chip *chip = plan_chip(p);
    walk w = {.job = job, .scatters = scatters};
    w.ordered = scatters && (job->mode == SCATTER_REPLACE || job->mode == SCATTER_MUL);
    if (shape_elements(&job->dense.view.shape) == 0)
        return ACLSIM_OK;
    find_axes(&w);
    choose_roles(&w);
    if (!choose_tile(&w, chip) || chip->flag_ids < 2)
        return set_error(error, ACLSIM_UNSUPPORTED, "needs 2 flag ids and a larger unified buffer");

    int64_t groups = w.tiles / w.group;
    int64_t blocks = ceil_div(groups, ceil_div(groups, chip->vector_cores));
    aclsim_builder *b = w.b = aclsim_builder_new(plan_name(p), ACLSIM_ENGINE_VECTOR);
    aclsim_value share = aclsim_mul(b, aclsim_block_id(b), groups);
    aclsim_value first = aclsim_mul(b, aclsim_div(b, share, blocks), w.group);
    aclsim_value limit = aclsim_mul(b, aclsim_div(b, share + groups, blocks), w.group);
    for (int flag = 0; flag < 2; flag++)
        aclsim_set_flag(b, MTE3, MTE2, flag);
    emit_tile(&w, aclsim_for(b, first, limit, 1));
    aclsim_end(b);
    for (int flag = 0; flag < 2; flag++)
        aclsim_wait_flag(b, MTE3, MTE2, flag);

    plan_ref args[MAX_TENSORS];
    for (int t = 0; t < INDICES + job->count; t++)
        args[t] = tensor_of(job, t)->ref;
    return plan_kernel(p, b, blocks, args, INDICES + (size_t)job->count, error);
}

indexed indexed_along(const plan_tensor *dense, const plan_tensor *table, int axis,
                      const plan_tensor *indices)
{
    indexed job = {.dense = *dense, .table = *table, .count = 1, .picks = {{axis, *indices}}};
    for (int d = 0; d < table->view.shape.rank; d++)
        job.table_strides[d] = d == axis ? 0 : table->view.strides[d];
    return job;
}

aclsim_status plan_gather(planner *p, const indexed *job, aclsim_error *error)
{
    return plan_walk(p, job, false, error);
}

aclsim_status plan_scatter(planner *p, const indexed *job, aclsim_error *error)
{
    aclsim_dtype type = job->table.view.type;
    if (job->mode == SCATTER_MUL ? !dtype_in_set(type, ACLSIM_TYPES_NUMBER)
                                 : job->mode != SCATTER_REPLACE && type == ACLSIM_F64)
        return plan_scatter_on_cpu(p, job, error);
    return plan_walk(p, job, true, error);
}
