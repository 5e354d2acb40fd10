/* Operators that read or write a tensor at given indices. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

/* Adds axes `first` to `end` of another shape to the end of a view, as axes of stride 0. */
static aclsim_status append_axes(op_tensor *view, const tensor_shape *from, int first, int end,
                                 aclsim_error *error)
{
    for (int d = first; d < end; d++)
        TRY(view_insert_axis(view, view->shape.rank, from->dims[d], 0, error));
    return ACLSIM_OK;
}

/* Gives a view more axes of length 1, at `axis`, until it has this rank. */
static plan_tensor with_rank(plan_tensor tensor, int axis, int rank)
{
    while (tensor.view.shape.rank < rank)
        view_insert_axis(&tensor.view, axis, 1, 0, NULL);
    return tensor;
}

/* The dense tensor's last `count` axes are the table's, and so are its first `leading`. */
static indexed pair_ends(const plan_tensor *dense, const plan_tensor *table, int leading, int count)
{
    indexed job = {.dense = *dense, .table = *table};
    for (int d = 0; d < leading; d++)
        job.table_strides[d] = table->view.strides[d];
    for (int d = 1; d <= count; d++)
        job.table_strides[dense->view.shape.rank - d] =
            table->view.strides[table->view.shape.rank - d];
    return job;
}

static aclsim_status read_batch_dims(const op_call *call, int most, int *batch, aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape, *indices = &call->inputs[1].shape;
    int64_t given = op_attr_int(call, "batch_dims", 0);
    int64_t count = given < 0 ? given + indices->rank : given;
    bool fits = count >= 0 && count <= most && count <= indices->rank;
    for (int d = 0; fits && d < count; d++)
        fits = x->dims[d] == indices->dims[d];
    if (!fits)
        return set_error(error, ACLSIM_INVALID, "batch_dims of %lld does not fit %s and %s",
                         (long long)given, shape_format(x).text, shape_format(indices).text);
    *batch = (int)count;
    return check_type(&call->inputs[1], 1, TYPES_INTEGER, error);
}

/* ---- Whole slices along one axis ---- */

static aclsim_status read_gather(const op_call *call, int *axis, int *batch, aclsim_error *error)
{
    int64_t fallback = max_i64(op_attr_int(call, "batch_dims", 0), 0);
    TRY(list_axis(call, 2, "axis", fallback, call->inputs[0].shape.rank, axis, error));
    return read_batch_dims(call, *axis, batch, error);
}

static aclsim_status gather_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    const tensor_shape *x = &call->inputs[0].shape, *indices = &call->inputs[1].shape;
    int axis, batch;
    TRY(read_gather(call, &axis, &batch, error));
    outputs[0] = (op_tensor){.type = call->inputs[0].type};
    TRY(append_axes(&outputs[0], x, 0, axis, error));
    TRY(append_axes(&outputs[0], indices, batch, indices->rank, error));
    return append_axes(&outputs[0], x, axis + 1, x->rank, error);
}

static aclsim_status gather_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *x = &c->inputs[0], *y = &c->outputs[0];
    int axis, batch;
    TRY(read_gather(c->call, &axis, &batch, error));
    int rank = y->view.shape.rank, after = x->view.shape.rank - axis - 1;
    indexed job = pair_ends(y, x, axis, after);
    plan_tensor indices = with_rank(c->inputs[1], batch, rank - after);
    job.picks[job.count++] = (index_axis){axis, with_rank(indices, rank - after, rank)};
    return plan_gather(p, &job, error);
}

/* ---- Single elements along one axis ---- */

static aclsim_status read_element_axis(const op_call *call, int *axis, aclsim_error *error)
{
    const tensor_shape *x = &call->inputs[0].shape, *indices = &call->inputs[1].shape;
    TRY(check_type(&call->inputs[1], 1, TYPES_INTEGER, error));
    TRY(check_rank(call, 1, x->rank, x->rank, error));
    TRY(list_axis(call, NO_INPUT, op_attr_find(call, "dim") ? "dim" : "axis", 0, x->rank, axis,
                  error));
    for (int d = 0; d < x->rank; d++)
        if (d != *axis && indices->dims[d] > x->dims[d])
            return set_error(error, ACLSIM_INVALID, "indices %s reach beyond %s along axis %d",
                             shape_format(indices).text, shape_format(x).text, d);
    return ACLSIM_OK;
}

static aclsim_status gather_elements_infer(const op_def *def, const op_call *call,
                                           op_tensor *outputs, aclsim_error *error)
{
    (void)def;
    int axis;
    outputs[0] = (op_tensor){.type = call->inputs[0].type, .shape = call->inputs[1].shape};
    return read_element_axis(call, &axis, error);
}

static aclsim_status gather_elements_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int axis;
    TRY(read_element_axis(c->call, &axis, error));
    indexed job = indexed_along(&c->outputs[0], &c->inputs[0], axis, &c->inputs[1]);
    return plan_gather(p, &job, error);
}

/* The row's own mode, or else the attribute's. */
static aclsim_status read_mode(const op_def *def, const op_call *call, scatter_mode *mode,
                               aclsim_error *error)
{
    int choice = SCATTER_REPLACE;
    if (!def->data)
        TRY(read_choice(call, "reduction", CHOICES("none", "add", "mul", "max", "min"), &choice,
                        error));
    *mode = def->data ? *(const scatter_mode *)def->data : (scatter_mode)choice;
    return check_type(&call->inputs[0], 0, *mode == SCATTER_REPLACE ? TYPES_ALL : TYPES_NUMBER,
                      error);
}

static aclsim_status scatter_elements_infer(const op_def *def, const op_call *call,
                                            op_tensor *outputs, aclsim_error *error)
{
    int axis;
    scatter_mode mode;
    outputs[0] = call->inputs[0];
    TRY(read_mode(def, call, &mode, error));
    TRY(read_element_axis(call, &axis, error));
    return check_input(call, 2, outputs[0].type, &call->inputs[1].shape, error);
}

static aclsim_status scatter_elements_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int axis;
    TRY(read_element_axis(c->call, &axis, error));
    indexed job = indexed_along(&c->inputs[2], &c->outputs[0], axis, &c->inputs[1]);
    TRY(read_mode(c->def, c->call, &job.mode, error));
    TRY(plan_copy(p, &c->outputs[0], &c->inputs[0], error));
    return plan_scatter(p, &job, error);
}

/* ---- Slices at tuples of indices ---- */

/* Gives the dense tensor that the tuples in one input select from the table. */
static aclsim_status selected_by(const op_call *call, size_t input, const op_tensor *table,
                                 int batch, op_tensor *dense, aclsim_error *error)
{
    const tensor_shape *indices = &call->inputs[input].shape;
    TRY(check_type(&call->inputs[input], input, TYPES_INTEGER, error));
    TRY(check_rank(call, input, batch + 1, SHAPE_MAX_RANK, error));
    int64_t end = batch + indices->dims[indices->rank - 1];
    if (end > table->shape.rank)
        return set_error(error, ACLSIM_INVALID, "the tuples of %s are too long for %s",
                         shape_format(indices).text, shape_format(&table->shape).text);
    *dense = (op_tensor){.type = table->type};
    TRY(append_axes(dense, indices, 0, indices->rank - 1, error));
    return append_axes(dense, &table->shape, (int)end, table->shape.rank, error);
}

static indexed at_tuples(const plan_tensor *dense, const plan_tensor *table,
                         const plan_tensor *tuples, int batch)
{
    int last = tuples->view.shape.rank - 1, rank = dense->view.shape.rank;
    indexed job = pair_ends(dense, table, batch, rank - last);
    for (; job.count < tuples->view.shape.dims[last]; job.count++) {
        plan_tensor indices = plan_slice(tuples, last, job.count, 1, 1);
        view_remove_axis(&indices.view, last);
        job.picks[job.count] = (index_axis){batch + job.count, with_rank(indices, last, rank)};
    }
    return job;
}

static aclsim_status gather_nd_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                     aclsim_error *error)
{
    (void)def;
    int batch;
    TRY(read_batch_dims(call, call->inputs[0].shape.rank, &batch, error));
    return selected_by(call, 1, &call->inputs[0], batch, &outputs[0], error);
}

static aclsim_status gather_nd_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int batch;
    TRY(read_batch_dims(c->call, c->inputs[0].view.shape.rank, &batch, error));
    indexed job = at_tuples(&c->outputs[0], &c->inputs[0], &c->inputs[1], batch);
    return plan_gather(p, &job, error);
}

static aclsim_status update_nd_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                     aclsim_error *error)
{
    scatter_mode mode;
    op_tensor updates;
    outputs[0] = call->inputs[0];
    TRY(read_mode(def, call, &mode, error));
    TRY(selected_by(call, 1, &outputs[0], 0, &updates, error));
    return check_input(call, 2, updates.type, &updates.shape, error);
}

static aclsim_status update_nd_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    indexed job = at_tuples(&c->inputs[2], &c->outputs[0], &c->inputs[1], 0);
    TRY(read_mode(c->def, c->call, &job.mode, error));
    TRY(plan_copy(p, &c->outputs[0], &c->inputs[0], error));
    return plan_scatter(p, &job, error);
}

/* ---- Sums that start from zero ---- */

static aclsim_status plan_sums(planner *p, indexed *job, aclsim_error *error)
{
    job->mode = SCATTER_ADD;
    TRY(plan_fill(p, &job->table, 0, error));
    return plan_scatter(p, job, error);
}

static aclsim_status scatter_nd_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                      aclsim_error *error)
{
    (void)def;
    op_tensor updates;
    outputs[0].type = call->inputs[1].type;
    TRY(check_type(&call->inputs[1], 1, TYPES_NUMBER, error));
    TRY(list_shape(call, 2, "shape", &outputs[0].shape, error));
    TRY(selected_by(call, 0, &outputs[0], 0, &updates, error));
    return check_input(call, 1, updates.type, &updates.shape, error);
}

static aclsim_status scatter_nd_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    indexed job = at_tuples(&c->inputs[1], &c->outputs[0], &c->inputs[0], 0);
    return plan_sums(p, &job, error);
}

static aclsim_status segments_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    const op_tensor *x = &call->inputs[0], *ids = &call->inputs[1];
    tensor_shape leading = x->shape;
    int_list count;
    leading.rank = (int)min_i64(x->shape.rank, ids->shape.rank);
    TRY(check_type(x, 0, TYPES_NUMBER, error));
    TRY(check_type(ids, 1, TYPES_INTEGER, error));
    TRY(check_input(call, 1, ids->type, &leading, error));
    TRY(list_need(call, 2, "num_segments", 1, &count, error));
    outputs[0] = (op_tensor){.type = x->type, .shape = {1, {list_at(&count, 0)}}};
    return append_axes(&outputs[0], &x->shape, leading.rank, x->shape.rank, error);
}

static aclsim_status segments_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *x = &c->inputs[0], *ids = &c->inputs[1], *y = &c->outputs[0];
    indexed job = pair_ends(x, y, 0, y->view.shape.rank - 1);
    job.picks[job.count++] =
        (index_axis){0, with_rank(*ids, ids->view.shape.rank, x->view.shape.rank)};
    job.skips_negative = true;
    return plan_sums(p, &job, error);
}

/* ---- ReverseSequence ---- */

static aclsim_status read_sequence_axes(const op_call *call, int *sequence, int *batch,
                                        aclsim_error *error)
{
    int rank = call->inputs[0].shape.rank;
    TRY(list_axis(call, NO_INPUT, "seq_dim", 0, rank, sequence, error));
    TRY(list_axis(call, NO_INPUT, "batch_dim", 0, rank, batch, error));
    if (*sequence == *batch)
        return set_error(error, ACLSIM_INVALID, "seq_dim and batch_dim must differ");
    return ACLSIM_OK;
}

static aclsim_status sequence_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def;
    int sequence, batch;
    outputs[0] = call->inputs[0];
    TRY(read_sequence_axes(call, &sequence, &batch, error));
    TRY(check_type(&call->inputs[1], 1, TYPES_INTEGER, error));
    return check_input(call, 1, call->inputs[1].type,
                       &(tensor_shape){1, {outputs[0].shape.dims[batch]}}, error);
}

static aclsim_status sequence_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    const plan_tensor *x = &c->inputs[0];
    int sequence, batch;
    TRY(read_sequence_axes(c->call, &sequence, &batch, error));
    tensor_shape shape = x->view.shape;
    for (int d = 0; d < shape.rank; d++)
        shape.dims[d] = d == sequence || d == batch ? shape.dims[d] : 1;
    plan_tensor lengths = with_rank(with_rank(c->inputs[1], 0, batch + 1), batch + 1, shape.rank);
    expr e;
    expr_init(&e, &shape, 0);
    ex length = ex_widen(ex_input(&e, &lengths));
    ex position = ex_cast(ex_type(length), ex_index(&e, sequence));
    plan_tensor sources = plan_temporary(p, ex_type(length), &shape);
    expr_output(&sources, ex_select(ex_is(position, LT, length),
                                    ex_sub(ex_sub(length, 1), position), position));
    TRY(expr_plan(p, &e, error));
    indexed job = indexed_along(&c->outputs[0], x, sequence, &sources);
    return plan_gather(p, &job, error);
}

static const scatter_mode adds = SCATTER_ADD;

const op_def op_gather_defs[] = {
    {"Gather", 2, 3, 1, 1, 4, gather_infer, gather_plan, NULL},
    {"GatherV2", 2, 3, 1, 1, 4, gather_infer, gather_plan, NULL},
    {"GatherV2D", 2, 3, 1, 1, 4, gather_infer, gather_plan, NULL},
    {"GatherElements", 2, 2, 1, 1, 0, gather_elements_infer, gather_elements_plan, NULL},
    {"GatherNd", 2, 2, 1, 1, 0, gather_nd_infer, gather_nd_plan, NULL},
    {"ScatterElements", 3, 3, 1, 1, 0, scatter_elements_infer, scatter_elements_plan, NULL},
    {"TensorScatterUpdate", 3, 3, 1, 1, 0, update_nd_infer, update_nd_plan, NULL},
    {"ScatterNdUpdate", 3, 3, 1, 1, 0, update_nd_infer, update_nd_plan, NULL},
    {"TensorScatterAdd", 3, 3, 1, 1, 0, update_nd_infer, update_nd_plan, &adds},
    {"ScatterNdAdd", 3, 3, 1, 1, 0, update_nd_infer, update_nd_plan, &adds},
    {"ScatterNd", 2, 3, 1, 1, 4, scatter_nd_infer, scatter_nd_plan, NULL},
    {"UnsortedSegmentSum", 2, 3, 1, 1, 4, segments_infer, segments_plan, NULL},
    {"ReverseSequence", 2, 2, 1, 1, 0, sequence_infer, sequence_plan, NULL},
    {0},
};
