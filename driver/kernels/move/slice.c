/* Views that any strides allow: slices, transposes, broadcasts and reversals. */
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

/* Turns `x`, which arrives as input 0, into one output. */
typedef aclsim_status narrow_function(const op_call *call, size_t output, plan_tensor *x,
                                      aclsim_error *error);

typedef struct slice_data {
    op_view_data base;
    narrow_function *narrow;
} slice_data;

static aclsim_status transpose(const op_call *call, size_t output, plan_tensor *x,
                               aclsim_error *error)
{
    (void)output;
    int rank = x->view.shape.rank, order[SHAPE_MAX_RANK];
    int_list perm;
    unsigned axes;
    TRY(list_find(call, 1, "perm", &perm, error));
    if (perm.count)
        TRY(list_need(call, 1, "perm", rank, &perm, error));
    TRY(list_axes(&perm, rank, &axes, error));
    for (int d = 0; d < rank; d++)
        TRY(op_axis(perm.count ? list_at(&perm, d) : rank - 1 - d, rank, &order[d], error));
    view_permute(&x->view, order);
    return ACLSIM_OK;
}

static aclsim_status slice(const op_call *call, size_t output, plan_tensor *x, aclsim_error *error)
{
    (void)output;
    int_list offsets, sizes;
    TRY(list_need(call, 1, "offsets", x->view.shape.rank, &offsets, error));
    TRY(list_need(call, 2, "size", x->view.shape.rank, &sizes, error));
    for (int d = 0; d < x->view.shape.rank; d++) {
        int64_t first = list_at(&offsets, d), size = list_at(&sizes, d);
        int64_t length = x->view.shape.dims[d];
        if (first < 0 || first > length || size < -1 || size > length - first)
            return set_error(error, ACLSIM_INVALID,
                             "offset %lld and size %lld do not fit axis %d, of length %lld",
                             (long long)first, (long long)size, d, (long long)length);
        *x = plan_slice(x, d, first, size < 0 ? length - first : size, 1);
    }
    return ACLSIM_OK;
}

static aclsim_status strided_slice(const op_call *call, size_t output, plan_tensor *x,
                                   aclsim_error *error)
{
    (void)output;
    return view_strided_slice(call, 1, x, error);
}

static aclsim_status slice_axes(const op_call *call, size_t output, plan_tensor *x,
                                aclsim_error *error)
{
    (void)output;
    int_list begin, end, axes, strides;
    unsigned set;
    TRY(list_need(call, 1, "begin", -1, &begin, error));
    TRY(list_need(call, 2, "end", begin.count, &end, error));
    TRY(list_find(call, 3, "axes", &axes, error));
    TRY(list_find(call, 4, "strides", &strides, error));
    if (axes.count)
        TRY(list_need(call, 3, "axes", begin.count, &axes, error));
    if (strides.count)
        TRY(list_need(call, 4, "strides", begin.count, &strides, error));
    TRY(list_axes(&axes, x->view.shape.rank, &set, error));
    for (int64_t i = 0; i < begin.count; i++) {
        int axis;
        TRY(op_axis(axes.count ? list_at(&axes, i) : i, x->view.shape.rank, &axis, error));
        /* Unlike Python, ONNX starts a backward slice from before the axis at its first element. */
        int64_t first = max_i64(list_at(&begin, i), -x->view.shape.dims[axis]);
        TRY(view_range(x, axis, first, list_at(&end, i), strides.count ? list_at(&strides, i) : 1,
                       error));
    }
    return ACLSIM_OK;
}

static aclsim_status split(const op_call *call, size_t output, plan_tensor *x, aclsim_error *error)
{
    int axis;
    TRY(list_axis(call, NO_INPUT, "split_dim", 0, x->view.shape.rank, &axis, error));
    int64_t length = x->view.shape.dims[axis], parts = (int64_t)call->output_count;
    int64_t size = ceil_div(length, parts), first = size * (int64_t)output;
    if (size * (parts - 1) > length)
        return set_error(error, ACLSIM_INVALID, "cannot split a length of %lld in %lld parts",
                         (long long)length, (long long)parts);
    *x = plan_slice(x, axis, first, min_i64(size, length - first), 1);
    return ACLSIM_OK;
}

static aclsim_status split_sizes(const op_call *call, size_t output, plan_tensor *x,
                                 aclsim_error *error)
{
    int axis;
    int_list sizes;
    TRY(list_axis(call, 2, "split_dim", 0, x->view.shape.rank, &axis, error));
    TRY(list_need(call, 1, "size_splits", (int64_t)call->output_count, &sizes, error));
    int64_t length = x->view.shape.dims[axis], rest = length, first = 0, size = 0, open = -1;
    for (int64_t i = 0; i < sizes.count && rest >= 0; i++) {
        size = list_at(&sizes, i);
        if (size == -1 && open < 0)
            open = i;
        else
            rest = size < 0 ? -1 : rest - size;
    }
    if (rest < 0 || (rest && open < 0))
        return set_error(error, ACLSIM_INVALID, "size_splits do not add up to %lld",
                         (long long)length);
    for (int64_t i = 0; i <= (int64_t)output; i++, first += size)
        size = i == open ? rest : list_at(&sizes, i);
    *x = plan_slice(x, axis, first - size, size, 1);
    return ACLSIM_OK;
}

static aclsim_status unpack(const op_call *call, size_t output, plan_tensor *x, aclsim_error *error)
{
    int axis;
    TRY(list_axis(call, NO_INPUT, "axis", 0, x->view.shape.rank, &axis, error));
    if (x->view.shape.dims[axis] != (int64_t)call->output_count)
        return set_error(error, ACLSIM_INVALID, "needs %lld outputs, not %zu",
                         (long long)x->view.shape.dims[axis], call->output_count);
    *x = plan_slice(x, axis, (int64_t)output, 1, 1);
    view_remove_axis(&x->view, axis);
    return ACLSIM_OK;
}

static aclsim_status expand(const op_call *call, size_t output, plan_tensor *x, aclsim_error *error)
{
    (void)output;
    tensor_shape shape;
    TRY(list_shape(call, 1, "shape", &shape, error));
    TRY(shape_broadcast(&x->view.shape, &shape, &shape, error));
    while (x->view.shape.rank < shape.rank)
        TRY(view_insert_axis(&x->view, 0, 1, 0, error));
    for (int d = 0; d < shape.rank; d++)
        x->view.strides[d] *= x->view.shape.dims[d] == shape.dims[d];
    x->view.shape = shape;
    return ACLSIM_OK;
}

static aclsim_status broadcast(const op_call *call, size_t output, plan_tensor *x,
                               aclsim_error *error)
{
    tensor_shape shape;
    TRY(list_shape(call, 1, "shape", &shape, error));
    TRY(expand(call, output, x, error));
    if (!shape_equal(&shape, &x->view.shape))
        return set_error(error, ACLSIM_INVALID, "cannot broadcast %s to %s",
                         shape_format(&call->inputs[0].shape).text, shape_format(&shape).text);
    return ACLSIM_OK;
}

static aclsim_status reverse(const op_call *call, size_t output, plan_tensor *x,
                             aclsim_error *error)
{
    (void)output;
    int_list list;
    unsigned axes;
    TRY(list_need(call, 1, "axis", -1, &list, error));
    TRY(list_axes(&list, x->view.shape.rank, &axes, error));
    for (int d = 0; axes >> d; d++)
        if (axes >> d & 1)
            TRY(view_range(x, d, -1, INT64_MIN, -1, error));
    return ACLSIM_OK;
}

static aclsim_status narrowed_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    for (size_t i = 0; i < call->output_count; i++) {
        plan_tensor x = {.view = call->inputs[0]};
        TRY(((const slice_data *)def->data)->narrow(call, i, &x, error));
        outputs[i] = x.view;
    }
    return ACLSIM_OK;
}

static bool narrowed_view(const op_def *def, const op_call *call, size_t output, op_tensor *view,
                          int64_t *offset_bytes)
{
    plan_tensor x = {.view = call->inputs[0]};
    x.view.constant = NULL;
    if (((const slice_data *)def->data)->narrow(call, output, &x, NULL) != ACLSIM_OK)
        return false;
    *view = x.view;
    *offset_bytes = x.ref.offset;
    return true;
}

/* Split is SplitD with its axis as the first input. */
static aclsim_status split_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    (void)def;
    int64_t axis = 0;
    TRY(list_scalar(call, 0, "split_dim", &axis, error));
    op_attr attr = {"split_dim", OP_ATTR_INTS, 1, {.ints = &axis}};
    op_call inner = {"SplitD", &call->inputs[1], 1, NULL, call->output_count, &attr, 1};
    return narrowed_infer(op_find(inner.type), &inner, outputs, error);
}

static aclsim_status split_plan(planner *p, const plan_call *c, aclsim_error *error)
{
    int64_t axis = op_constant_int(&c->inputs[0].view, 0);
    op_attr attr = {"split_dim", OP_ATTR_INTS, 1, {.ints = &axis}};
    return plan_op(p, "SplitD", &c->inputs[1], 1, c->outputs, c->call->output_count, &attr, 1,
                   error);
}

/* All inputs but the first are constants. */
#define VIEW(type, inputs, outputs, narrow)                                                        \
    {                                                                                              \
        type, 1, inputs, 1, outputs, (1U << (inputs)) - 2, narrowed_infer, plan_view,              \
            &(const slice_data)                                                                    \
        {                                                                                          \
            {narrowed_view}, narrow                                                                \
        }                                                                                          \
    }

const op_def op_slice_defs[] = {
    VIEW("Transpose", 2, 1, transpose),
    VIEW("TransposeD", 2, 1, transpose),
    VIEW("Slice", 3, 1, slice),
    VIEW("SliceD", 3, 1, slice),
    VIEW("StridedSlice", 4, 1, strided_slice),
    VIEW("StridedSliceD", 4, 1, strided_slice),
    VIEW("StridedSliceV2", 5, 1, slice_axes),
    {"Split", 2, 2, 1, 255, 1, split_infer, split_plan, NULL},
    VIEW("SplitD", 1, 255, split),
    VIEW("SplitV", 3, 255, split_sizes),
    VIEW("SplitVD", 3, 255, split_sizes),
    VIEW("Unpack", 1, 255, unpack),
    VIEW("BroadcastTo", 2, 1, broadcast),
    VIEW("BroadcastToD", 2, 1, broadcast),
    VIEW("Expand", 2, 1, expand),
    VIEW("ExpandD", 2, 1, expand),
    VIEW("ReverseV2", 2, 1, reverse),
    VIEW("ReverseV2D", 2, 1, reverse),
    {0},
};
