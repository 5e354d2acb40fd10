/* Operators that repeat, rotate or replace the slices along an axis, and Im2col. */
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/indexed.h"
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

#define MAX_WINDOW (1 << 24) /* for sizes, strides and pads, whose products must not overflow */

static aclsim_status read_dim(const op_call *call, const char *name, int *axis, aclsim_error *error)
{
    return list_axis(call, NO_INPUT, name, 0, call->inputs[0].shape.rank, axis, error);
}

/* ---- RepeatInterleave ---- */

static aclsim_status repeat_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    int axis;
    TRY(read_dim(call, "axis", &axis, error));
    outputs[0] = call->inputs[0];
    int64_t repeats = op_attr_int(call, "repeats", 1), *length = &outputs[0].shape.dims[axis];
    if (repeats < 0 || __builtin_mul_overflow(*length, repeats, length))
        return set_error(error, ACLSIM_INVALID, "repeats cannot be %lld", (long long)repeats);
    return ACLSIM_OK;
}

static aclsim_status repeat_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int axis;
    plan_tensor x = c->inputs[0], y = c->outputs[0];
    TRY(read_dim(c->call, "axis", &axis, error));
    TRY(view_insert_axis(&x.view, axis + 1, 1, 0, error));
    TRY(plan_split_axis(&y, axis, op_attr_int(c->call, "repeats", 1), error));
    return plan_copy(p, &y, &x, error);
}

/* ---- Roll ---- */

/* How far each axis moves, from 0 to its length. With no `dims`, the tensor is seen as `flat`. */
static aclsim_status read_shifts(const op_call *call, bool *flat, int64_t *by_axis,
                                 aclsim_error *error)
{
    const tensor_shape *shape = &call->inputs[0].shape;
    int_list shifts, dims;
    TRY(list_find(call, NO_INPUT, "dims", &dims, error));
    *flat = dims.count == 0;
    TRY(list_need(call, NO_INPUT, "shifts", *flat ? 1 : dims.count, &shifts, error));
    for (int64_t i = 0; i < shifts.count; i++) {
        int axis = 0;
        if (!*flat)
            TRY(op_axis(list_at(&dims, i), shape->rank, &axis, error));
        int64_t length = max_i64(*flat ? shape_elements(shape) : shape->dims[axis], 1);
        by_axis[axis] = (by_axis[axis] + list_at(&shifts, i) % length + length) % length;
    }
    return ACLSIM_OK;
}

static aclsim_status roll_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    (void)def;
    bool flat;
    outputs[0] = call->inputs[0];
    return read_shifts(call, &flat, (int64_t[SHAPE_MAX_RANK]){0}, error);
}

/* One copy for each corner: along each axis, the part that wraps round or the part that does not.
 */
static aclsim_status plan_corners(planner *p, const plan_tensor *y, const plan_tensor *x,
                                  const int64_t *shifts, aclsim_error *error)
{
    for (unsigned corner = 0; corner < 1U << x->view.shape.rank; corner++) {
        plan_tensor from = *x, to = *y;
        for (int d = 0; d < x->view.shape.rank; d++) {
            int64_t rest = x->view.shape.dims[d] - shifts[d];
            bool wraps = corner >> d & 1;
            from = plan_slice(&from, d, wraps ? rest : 0, wraps ? shifts[d] : rest, 1);
            to = plan_slice(&to, d, wraps ? 0 : shifts[d], wraps ? shifts[d] : rest, 1);
        }
        if (shape_elements(&to.view.shape))
            TRY(plan_copy(p, &to, &from, error));
    }
    return ACLSIM_OK;
}

static aclsim_status roll_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    bool flat;
    int64_t shifts[SHAPE_MAX_RANK] = {0};
    TRY(read_shifts(c->call, &flat, shifts, error));
    plan_tensor x = c->inputs[0], y = c->outputs[0];
    tensor_shape line = {1, {shape_elements(&x.view.shape)}};
    if (flat)
        TRY(plan_reshaped(p, &x, &line, error));
    if (!flat || view_reshape(&y.view, &line))
        return plan_corners(p, &y, &x, shifts, error);
    y = plan_temporary(p, x.view.type, &line);
    TRY(plan_corners(p, &y, &x, shifts, error));
    y.view = op_packed(y.view.type, &c->outputs[0].view.shape);
    return plan_copy(p, &c->outputs[0], &y, error);
}

/* ---- IndexCopy and IndexFill ---- */

static aclsim_status plan_start(planner *p, const plan_call *c, int *axis, aclsim_error *error)
{
    TRY(read_dim(c->call, "dim", axis, error));
    return op_attr_int(c->call, "in_place", 0) ? ACLSIM_OK
                                               : plan_copy(p, c->outputs, c->inputs, error);
}

static aclsim_status index_copy_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                      aclsim_error *error)
{
    (void)def;
    int axis;
    TRY(read_dim(call, "dim", &axis, error));
    TRY(check_type(&call->inputs[1], 1, TYPES_INTEGER, error));
    TRY(check_rank(call, 1, 1, 1, error));
    op_tensor source = outputs[0] = call->inputs[0];
    source.shape.dims[axis] = call->inputs[1].shape.dims[0];
    return check_input(call, 2, source.type, &source.shape, error);
}

static aclsim_status index_copy_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int axis;
    TRY(plan_start(p, c, &axis, error));
    plan_tensor indices = c->inputs[1];
    if (!indices.view.shape.dims[0])
        return ACLSIM_OK;
    for (int d = 0; d < c->outputs[0].view.shape.rank; d++)
        if (d != axis)
            TRY(view_insert_axis(&indices.view, d, 1, 0, error));
    indexed job = indexed_along(&c->inputs[2], &c->outputs[0], axis, &indices);
    return plan_scatter(p, &job, error);
}

static aclsim_status index_fill_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                      aclsim_error *error)
{
    (void)def;
    int axis;
    int_list index;
    outputs[0] = call->inputs[0];
    TRY(read_dim(call, "dim", &axis, error));
    TRY(list_need(call, NO_INPUT, "index", -1, &index, error));
    int64_t length = outputs[0].shape.dims[axis];
    for (int64_t i = 0; i < index.count; i++)
        if (list_at(&index, i) < -length || list_at(&index, i) >= length)
            return set_error(error, ACLSIM_INVALID,
                             "index holds %lld, and the axis has a length of %lld",
                             (long long)list_at(&index, i), (long long)length);
    return check_scalar(call, 1, outputs[0].type, error);
}

static aclsim_status index_fill_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int axis;
    int_list index;
    TRY(plan_start(p, c, &axis, error));
    TRY(list_need(c->call, NO_INPUT, "index", -1, &index, error));
    plan_tensor value = c->inputs[1];
    value.view.shape.rank = 0;
    int64_t length = c->outputs[0].view.shape.dims[axis];
    for (int64_t i = 0, run; i < index.count; i += run) {
        int64_t first = (list_at(&index, i) + length) % length;
        run = 1;
        while (i + run < index.count && (list_at(&index, i + run) + length) % length == first + run)
            run++;
        plan_tensor part = plan_slice(&c->outputs[0], axis, first, run, 1);
        TRY(plan_copy(p, &part, &value, error));
    }
    return ACLSIM_OK;
}

/* ---- Im2col: [N, C, H, W] to [N, C x taps, positions] ---- */

typedef struct windows {
    int64_t size[2], dilation[2], pad[2], stride[2], count[2];
} windows;

static aclsim_status read_pair(const op_call *call, const char *name, int64_t least, int64_t *pair,
                               aclsim_error *error)
{
    int_list list;
    TRY(list_find(call, NO_INPUT, name, &list, error));
    for (int i = 0; i < 2; i++) {
        pair[i] = list.count ? list_at(&list, i % list.count) : least;
        if (list.count > 2 || pair[i] < least || pair[i] > MAX_WINDOW)
            return set_error(error, ACLSIM_INVALID, "%s must be one or two numbers from %lld to %d",
                             name, (long long)least, MAX_WINDOW);
    }
    return ACLSIM_OK;
}

static aclsim_status read_windows(const op_call *call, windows *w, aclsim_error *error)
{
    TRY(check_rank(call, 0, 4, 4, error));
    TRY(read_pair(call, "ksizes", 1, w->size, error));
    TRY(read_pair(call, "dilations", 1, w->dilation, error));
    TRY(read_pair(call, "pads", 0, w->pad, error));
    TRY(read_pair(call, "strides", 1, w->stride, error));
    tensor_shape padded = call->inputs[0].shape;
    for (int i = 0; i < 2; i++) {
        padded.dims[2 + i] += 2 * w->pad[i];
        int64_t spare = padded.dims[2 + i] - (w->size[i] - 1) * w->dilation[i] - 1;
        if (spare < 0)
            return set_error(error, ACLSIM_INVALID,
                             "the window is larger than input 0 with its pads");
        w->count[i] = spare / w->stride[i] + 1;
    }
    return shape_check(&padded, error);
}

static aclsim_status im2col_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    (void)def;
    windows w;
    TRY(read_windows(call, &w, error));
    const int64_t *x = call->inputs[0].shape.dims;
    outputs[0].type = call->inputs[0].type;
    outputs[0].shape =
        (tensor_shape){3, {x[0], x[1] * w.size[0] * w.size[1], w.count[0] * w.count[1]}};
    return ACLSIM_OK;
}

static aclsim_status im2col_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    windows w;
    TRY(read_windows(c->call, &w, error));
    plan_tensor x = c->inputs[0], y = c->outputs[0];
    if (w.pad[0] || w.pad[1]) {
        int64_t pads[] = {0, 0, 0, 0, w.pad[0], w.pad[0], w.pad[1], w.pad[1]};
        x.view.shape.dims[2] += 2 * w.pad[0];
        x.view.shape.dims[3] += 2 * w.pad[1];
        x = plan_temporary(p, x.view.type, &x.view.shape);
        TRY(plan_op(p, "PadD", c->inputs, 1, &x, 1,
                    &(op_attr){"paddings", OP_ATTR_INTS, COUNT_OF(pads), .ints = pads}, 1, error));
    }
    TRY(plan_split_axis(&y, 2, w.count[1], error));
    TRY(plan_split_axis(&y, 1, w.size[1], error));
    TRY(plan_split_axis(&y, 1, w.size[0], error));
    x.view.shape = y.view.shape;
    for (int i = 0; i < 2; i++) {
        x.view.strides[4 + i] = x.view.strides[2 + i] * w.stride[i];
        x.view.strides[2 + i] *= w.dilation[i];
    }
    return plan_copy(p, &y, &x, error);
}

const op_def op_along_defs[] = {
    {"RepeatInterleave", 1, 1, 1, 1, 0, repeat_infer, repeat_plan, NULL},
    {"Roll", 1, 1, 1, 1, 0, roll_infer, roll_plan, NULL},
    {"IndexCopy", 3, 3, 1, 1, 0, index_copy_infer, index_copy_plan, NULL},
    {"IndexFill", 2, 2, 1, 1, 0, index_fill_infer, index_fill_plan, NULL},
    {"Im2col", 1, 1, 1, 1, 0, im2col_infer, im2col_plan, NULL},
    {0},
};
