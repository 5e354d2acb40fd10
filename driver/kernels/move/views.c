#include "driver/kernels/move/views.h"

#include <stdlib.h>

#include "driver/kernels/move/list.h"

bool view_reshape(op_tensor *view, const tensor_shape *shape)
{
    op_tensor result = op_packed(view->type, shape);
    /* From the innermost axis out, `run` elements that are `stride` apart are yet to be used. */
    int64_t run = 1, stride = 1;
    int from = view->shape.rank - 1;
    for (int d = shape->rank - 1; d >= 0 && shape_elements(shape); d--) {
        for (; run % shape->dims[d]; from--) {
            if (view->shape.dims[from] == 1)
                continue;
            if (run > 1 && view->strides[from] != stride * run)
                return false;
            stride = run > 1 ? stride : view->strides[from];
            run *= view->shape.dims[from];
        }
        result.strides[d] = stride;
        stride *= shape->dims[d];
        run /= shape->dims[d];
    }
    *view = result;
    return true;
}

void view_permute(op_tensor *view, const int *order)
{
    op_tensor before = *view;
    for (int d = 0; d < before.shape.rank; d++) {
        view->shape.dims[d] = before.shape.dims[order[d]];
        view->strides[d] = before.strides[order[d]];
    }
}

aclsim_status view_insert_axis(op_tensor *view, int axis, int64_t length, int64_t stride,
                               aclsim_error *error)
{
    if (view->shape.rank == SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_UNSUPPORTED, "needs a rank above the limit of %d",
                         SHAPE_MAX_RANK);
    for (int d = view->shape.rank++; d > axis; d--) {
        view->shape.dims[d] = view->shape.dims[d - 1];
        view->strides[d] = view->strides[d - 1];
    }
    view->shape.dims[axis] = length;
    view->strides[axis] = stride;
    return ACLSIM_OK;
}

void view_remove_axis(op_tensor *view, int axis)
{
    view->shape.rank--;
    for (int d = axis; d < view->shape.rank; d++) {
        view->shape.dims[d] = view->shape.dims[d + 1];
        view->strides[d] = view->strides[d + 1];
    }
}

void view_move_axis(op_tensor *view, int from, int to)
{
    int64_t length = view->shape.dims[from], stride = view->strides[from];
    view_remove_axis(view, from);
    view_insert_axis(view, to, length, stride, NULL);
}

aclsim_status view_range(plan_tensor *tensor, int axis, int64_t begin, int64_t end, int64_t step,
                         aclsim_error *error)
{
    if (step == 0)
        return set_error(error, ACLSIM_INVALID, "the stride of axis %d is 0", axis);
    int64_t length = tensor->view.shape.dims[axis], low = step > 0 ? 0 : -1;
    step = max_i64(-length - 1, min_i64(step, length + 1));
    begin = max_i64(low, min_i64(begin < 0 ? begin + length : begin, length + low));
    end = max_i64(low, min_i64(end < 0 ? end + length : end, length + low));
    int64_t count = step > 0 ? ceil_div(max_i64(end - begin, 0), step)
                             : ceil_div(max_i64(begin - end, 0), -step);
    *tensor = plan_slice(tensor, axis, count ? begin : 0, count, count > 1 ? step : 1);
    return ACLSIM_OK;
}

static bool masked(const op_call *call, const char *mask, int64_t position)
{
    return (uint64_t)op_attr_int(call, mask, 0) >> position & 1;
}

static aclsim_status take_position(plan_tensor *tensor, int axis, int64_t at, aclsim_error *error)
{
    int64_t length = tensor->view.shape.dims[axis];
    if (at < -length || at >= length)
        return set_error(error, ACLSIM_INVALID, "index %lld is out of range for a length of %lld",
                         (long long)at, (long long)length);
    *tensor = plan_slice(tensor, axis, at < 0 ? at + length : at, 1, 1);
    view_remove_axis(&tensor->view, axis);
    return ACLSIM_OK;
}

aclsim_status view_strided_slice(const op_call *call, size_t first, plan_tensor *tensor,
                                 aclsim_error *error)
{
    int_list begin, end, strides;
    TRY(list_need(call, first, "begin", -1, &begin, error));
    TRY(list_need(call, first + 1, "end", begin.count, &end, error));
    TRY(list_find(call, first + 2, "strides", &strides, error));
    if (list_given(&strides))
        TRY(list_need(call, first + 2, "strides", begin.count, &strides, error));
    if (begin.count > 2 * SHAPE_MAX_RANK + 1)
        return set_error(error, ACLSIM_INVALID, "begin is too long");

    int unnamed = tensor->view.shape.rank, ellipses = 0;
    for (int i = 0; i < begin.count; i++) {
        ellipses += masked(call, "ellipsis_mask", i);
        unnamed -= !masked(call, "ellipsis_mask", i) && !masked(call, "new_axis_mask", i);
    }
    if (unnamed < 0 || ellipses > 1)
        return set_error(error, ACLSIM_INVALID, "the slice has too many %s",
                         unnamed < 0 ? "axes" : "ellipses");
    for (int i = 0, axis = 0; i < begin.count; i++) {
        int64_t step = strides.count ? list_at(&strides, i) : 1;
        int64_t start = step > 0 ? 0 : INT64_MAX, stop = step > 0 ? INT64_MAX : INT64_MIN;
        if (masked(call, "ellipsis_mask", i))
            axis += unnamed;
        else if (masked(call, "new_axis_mask", i))
            TRY(view_insert_axis(&tensor->view, axis++, 1, 0, error));
        else if (masked(call, "shrink_axis_mask", i))
            TRY(take_position(tensor, axis, list_at(&begin, i), error));
        else
            TRY(view_range(tensor, axis++,
                           masked(call, "begin_mask", i) ? start : list_at(&begin, i),
                           masked(call, "end_mask", i) ? stop : list_at(&end, i), step, error));
    }
    return ACLSIM_OK;
}

plan_tensor plan_temporary_like(planner *p, aclsim_dtype type, const tensor_shape *shape,
                                const op_tensor *model)
{
    plan_tensor tensor = plan_temporary(p, type, shape);
    for (int d = 0; d < shape->rank; d++) {
        tensor.view.strides[d] = 1;
        for (int other = 0; other < shape->rank; other++) {
            int64_t gap = llabs(model->strides[d]) - llabs(model->strides[other]);
            if (gap > 0 || (gap == 0 && other > d))
                tensor.view.strides[d] *= shape->dims[other];
        }
    }
    return tensor;
}

aclsim_status plan_reshaped(planner *p, plan_tensor *tensor, const tensor_shape *shape,
                            aclsim_error *error)
{
    if (view_reshape(&tensor->view, shape))
        return ACLSIM_OK;
    plan_tensor packed = plan_temporary(p, tensor->view.type, &tensor->view.shape);
    TRY(plan_copy(p, &packed, tensor, error));
    *tensor = (plan_tensor){op_packed(packed.view.type, shape), packed.ref};
    return ACLSIM_OK;
}
