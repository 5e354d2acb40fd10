/* Views that keep the order of the elements and change only the shape. */
#include "driver/kernels/move/list.h"
#include "driver/kernels/move/views.h"

static aclsim_status identity_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    (void)def, (void)error;
    outputs[0] = call->inputs[0];
    return ACLSIM_OK;
}

static aclsim_status reshape_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    const tensor_shape *from = &call->inputs[0].shape;
    int_list list;
    int64_t dims[SHAPE_MAX_RANK] = {0};
    int open = -1;
    TRY(list_need(call, 1, "shape", -1, &list, error));
    for (int d = 0; d < list.count && d < SHAPE_MAX_RANK; d++) {
        dims[d] = list_at(&list, d);
        if (dims[d] == 0 && d < from->rank && !op_attr_int(call, "allowzero", 0))
            dims[d] = from->dims[d];
        if (dims[d] == -1 && open < 0)
            dims[open = d] = 1;
    }
    tensor_shape *shape = &outputs[0].shape;
    outputs[0].type = call->inputs[0].type;
    TRY(shape_make(shape, list.count, dims, error));
    int64_t known = shape_elements(shape), elements = shape_elements(from);
    if (open >= 0)
        shape->dims[open] = known && elements % known == 0 ? elements / known : -1;
    if (open >= 0 ? shape->dims[open] < 0 : known != elements)
        return set_error(error, ACLSIM_INVALID, "cannot reshape %s to %s", shape_format(from).text,
                         shape_format(shape).text);
    return ACLSIM_OK;
}

static aclsim_status find_axes(const op_call *call, int_list *list, aclsim_error *error)
{
    return list_find(call, 1, op_attr_find(call, "axes") ? "axes" : "axis", list, error);
}

static aclsim_status squeeze_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    int_list list;
    unsigned axes;
    op_tensor x = call->inputs[0];
    TRY(find_axes(call, &list, error));
    TRY(list_axes(&list, x.shape.rank, &axes, error));
    for (int d = x.shape.rank - 1; d >= 0; d--) {
        if ((axes >> d & 1) && x.shape.dims[d] != 1)
            return set_error(error, ACLSIM_INVALID, "axis %d of %s is not 1", d,
                             shape_format(&call->inputs[0].shape).text);
        if (axes ? axes >> d & 1 : x.shape.dims[d] == 1)
            view_remove_axis(&x, d);
    }
    outputs[0] = x;
    return ACLSIM_OK;
}

static aclsim_status unsqueeze_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                     aclsim_error *error)
{
    (void)def;
    int_list list;
    unsigned axes;
    op_tensor x = call->inputs[0];
    TRY(find_axes(call, &list, error));
    if (!list_given(&list))
        return set_error(error, ACLSIM_INVALID, "axes is missing");
    if (x.shape.rank + list.count > SHAPE_MAX_RANK)
        return set_error(error, ACLSIM_UNSUPPORTED, "the rank would be above %d", SHAPE_MAX_RANK);
    TRY(list_axes(&list, x.shape.rank + (int)list.count, &axes, error));
    for (int d = 0; axes >> d; d++)
        if (axes >> d & 1)
            TRY(view_insert_axis(&x, d, 1, 0, error));
    outputs[0] = x;
    return ACLSIM_OK;
}

static aclsim_status flatten_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    (void)def;
    op_tensor x = call->inputs[0];
    int axis = x.shape.rank;
    if (op_attr_int(call, "axis", 1) != axis)
        TRY(op_axis(op_attr_int(call, "axis", 1), x.shape.rank, &axis, error));
    outputs[0] = (op_tensor){.type = x.type, .shape = {2, {1, 1}}};
    for (int d = 0; d < x.shape.rank; d++)
        outputs[0].shape.dims[d >= axis] *= x.shape.dims[d];
    return ACLSIM_OK;
}

static bool reshaped_view(const op_def *def, const op_call *call, size_t output, op_tensor *view,
                          int64_t *offset_bytes)
{
    (void)def, (void)output;
    tensor_shape shape = view->shape;
    *view = call->inputs[0];
    *offset_bytes = 0;
    return view_reshape(view, &shape);
}

static const op_view_data reshaped = {reshaped_view};

const op_def op_reshape_defs[] = {
    {"Identity", 1, 1, 1, 1, 0, identity_infer, plan_view, &reshaped},
    {"TensorMove", 1, 1, 1, 1, 0, identity_infer, plan_view, &reshaped},
    {"Reshape", 1, 2, 1, 1, 2, reshape_infer, plan_view, &reshaped},
    {"Squeeze", 1, 2, 1, 1, 2, squeeze_infer, plan_view, &reshaped},
    {"Unsqueeze", 1, 2, 1, 1, 2, unsqueeze_infer, plan_view, &reshaped},
    {"ExpandDims", 1, 2, 1, 1, 2, unsqueeze_infer, plan_view, &reshaped},
    {"Flatten", 1, 1, 1, 1, 0, flatten_infer, plan_view, &reshaped},
    {0},
};
