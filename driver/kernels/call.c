/* Reading a call: its views, attributes and constants. */
#include <string.h>

#include "driver/kernels/plan.h"
#include "isa/numbers/formats.h"

op_tensor op_packed(aclsim_dtype type, const tensor_shape *shape)
{
    op_tensor tensor = {.type = type, .shape = *shape};
    shape_strides(shape, tensor.strides);
    return tensor;
}

bool op_is_packed(const op_tensor *tensor)
{
    if (shape_elements(&tensor->shape) == 0)
        return true;
    int64_t stride = 1;
    for (int d = tensor->shape.rank - 1; d >= 0; d--) {
        if (tensor->shape.dims[d] != 1 && tensor->strides[d] != stride)
            return false;
        stride *= tensor->shape.dims[d];
    }
    return true;
}

int64_t op_span_bytes(const op_tensor *tensor, int64_t *first)
{
    int64_t low = 0, high = 0, bytes = (int64_t)dtype_bytes(tensor->type);
    *first = 0;
    if (!bytes || shape_elements(&tensor->shape) == 0)
        return 0;
    for (int d = 0; d < tensor->shape.rank; d++) {
        int64_t reach = (tensor->shape.dims[d] - 1) * tensor->strides[d];
        *(reach < 0 ? &low : &high) += reach;
    }
    *first = low * bytes;
    return (high - low + 1) * bytes;
}

const op_attr *op_attr_find(const op_call *call, const char *name)
{
    for (size_t i = 0; i < call->attr_count; i++)
        if (strcmp(call->attrs[i].name, name) == 0)
            return &call->attrs[i];
    return NULL;
}

int64_t op_attr_int(const op_call *call, const char *name, int64_t fallback)
{
    const op_attr *attr = op_attr_find(call, name);
    if (!attr || attr->kind == OP_ATTR_STRING || !attr->count)
        return fallback;
    return attr->kind == OP_ATTR_INTS ? attr->ints[0]
                                      : (int64_t)num_from_double(ACLSIM_I64, attr->floats[0], NULL);
}

float op_attr_float(const op_call *call, const char *name, float fallback)
{
    const op_attr *attr = op_attr_find(call, name);
    if (!attr || attr->kind == OP_ATTR_STRING || !attr->count)
        return fallback;
    return attr->kind == OP_ATTR_INTS ? (float)attr->ints[0] : attr->floats[0];
}

const char *op_attr_string(const op_call *call, const char *name, const char *fallback)
{
    const op_attr *attr = op_attr_find(call, name);
    return attr && attr->kind == OP_ATTR_STRING ? attr->string : fallback;
}

const op_tensor *op_input(const op_call *call, size_t index)
{
    bool present = index < call->input_count && call->inputs[index].type != ACLSIM_NO_TYPE;
    return present ? &call->inputs[index] : NULL;
}

static uint64_t constant_bits(const op_tensor *tensor, int64_t index)
{
    return num_load(tensor->type,
                    (const char *)tensor->constant + index * dtype_bytes(tensor->type));
}

int64_t op_constant_int(const op_tensor *tensor, int64_t index)
{
    return (int64_t)num_convert(ACLSIM_I64, tensor->type, constant_bits(tensor, index),
                                ACLSIM_ROUND_TRUNC, false, NULL);
}

double op_constant_float(const op_tensor *tensor, int64_t index)
{
    return num_to_double(tensor->type, constant_bits(tensor, index));
}

aclsim_status op_axis(int64_t axis, int rank, int *result, aclsim_error *error)
{
    if (axis < -rank || axis >= rank)
        return set_error(error, ACLSIM_INVALID, "axis %lld is out of range for rank %d",
                         (long long)axis, rank);
    *result = (int)(axis < 0 ? axis + rank : axis);
    return ACLSIM_OK;
}
