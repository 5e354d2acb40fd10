#include "driver/kernels/math/axes.h"

#include "driver/kernels/math/elementwise.h"

aclsim_status read_axes(const op_def *def, const op_call *call, const char *attribute,
                        unsigned *axes, aclsim_error *error)
{
    const op_tensor *input = def->constant_inputs & 2 ? op_input(call, 1) : NULL;
    const op_attr *attr = op_attr_find(call, attribute);
    if (input)
        TRY(check_type(input, 1, TYPES_INTEGER, error));
    else if (attr && attr->kind != OP_ATTR_INTS && attr->count)
        return set_error(error, ACLSIM_INVALID, "attribute %s must hold integers", attribute);
    int64_t count = input ? shape_elements(&input->shape) : attr ? (int64_t)attr->count : 0;
    int rank = call->inputs[0].shape.rank;
    *axes = 0;
    for (int64_t i = 0; i < count; i++) {
        int axis; /* a scalar has an axis 0 too */
        TRY(op_axis(input ? op_constant_int(input, i) : attr->ints[i], rank ? rank : 1, &axis,
                    error));
        *axes |= 1U << axis;
    }
    return ACLSIM_OK;
}

aclsim_status read_axis(const op_def *def, const op_call *call, const char *attribute, int *axis,
                        aclsim_error *error)
{
    unsigned axes;
    TRY(read_axes(def, call, attribute, &axes, error));
    if (axes & (axes - 1))
        return set_error(error, ACLSIM_INVALID, "takes one axis only");
    return op_axis(axes ? __builtin_ctz(axes) : 0, call->inputs[0].shape.rank, axis, error);
}

tensor_shape reduced_shape(const tensor_shape *shape, unsigned axes, bool keep_dims)
{
    tensor_shape result = {0};
    for (int d = 0; d < shape->rank; d++)
        if (keep_dims || !(axes >> d & 1))
            result.dims[result.rank++] = axes >> d & 1 ? 1 : shape->dims[d];
    return result;
}

plan_tensor with_kept_dims(const plan_tensor *tensor, int rank, unsigned axes)
{
    plan_tensor result = *tensor;
    result.view.shape.rank = rank;
    for (int d = 0, from = 0; d < rank && tensor->view.shape.rank < rank; d++) {
        bool reduced = axes >> d & 1;
        result.view.shape.dims[d] = reduced ? 1 : tensor->view.shape.dims[from];
        result.view.strides[d] = reduced ? 0 : tensor->view.strides[from++];
    }
    return result;
}
