#include "driver/kernels/move/list.h"

#include <strings.h>

#include "driver/kernels/math/elementwise.h"

aclsim_status list_find(const op_call *call, size_t input, const char *name, int_list *list,
                        aclsim_error *error)
{
    *list = (int_list){.input = op_input(call, input)};
    if (list->input) {
        list->count = shape_elements(&list->input->shape);
        return list->count ? check_type(list->input, input, TYPES_INTEGER, error) : ACLSIM_OK;
    }
    list->attr = op_attr_find(call, name);
    if (!list->attr)
        return ACLSIM_OK;
    if (list->attr->kind == OP_ATTR_STRING ||
        (list->attr->kind != OP_ATTR_INTS && list->attr->count))
        return set_error(error, ACLSIM_INVALID, "attribute %s must hold integers", name);
    list->count = (int64_t)list->attr->count;
    return ACLSIM_OK;
}

aclsim_status list_need(const op_call *call, size_t input, const char *name, int64_t count,
                        int_list *list, aclsim_error *error)
{
    TRY(list_find(call, input, name, list, error));
    if (!list_given(list))
        return set_error(error, ACLSIM_INVALID, "%s is missing", name);
    if (count >= 0 && list->count != count)
        return set_error(error, ACLSIM_INVALID, "%s needs a length of %lld, not %lld", name,
                         (long long)count, (long long)list->count);
    return ACLSIM_OK;
}

int64_t list_at(const int_list *list, int64_t index)
{
    return list->input ? op_constant_int(list->input, index) : list->attr->ints[index];
}

aclsim_status list_scalar(const op_call *call, size_t input, const char *name, int64_t *value,
                          aclsim_error *error)
{
    int_list list;
    TRY(list_find(call, input, name, &list, error));
    if (!list_given(&list))
        return ACLSIM_OK;
    TRY(list_need(call, input, name, 1, &list, error));
    *value = list_at(&list, 0);
    return ACLSIM_OK;
}

aclsim_status list_axis(const op_call *call, size_t input, const char *name, int64_t fallback,
                        int rank, int *axis, aclsim_error *error)
{
    TRY(list_scalar(call, input, name, &fallback, error));
    return op_axis(fallback, rank, axis, error);
}

aclsim_status list_shape(const op_call *call, size_t input, const char *name, tensor_shape *shape,
                         aclsim_error *error)
{
    int_list list;
    int64_t dims[SHAPE_MAX_RANK] = {0};
    TRY(list_need(call, input, name, -1, &list, error));
    for (int d = 0; d < list.count && d < SHAPE_MAX_RANK; d++)
        dims[d] = list_at(&list, d);
    return shape_make(shape, list.count, dims, error);
}

aclsim_status list_axes(const int_list *list, int rank, unsigned *axes, aclsim_error *error)
{
    *axes = 0;
    for (int64_t i = 0; i < list->count; i++) {
        int axis;
        TRY(op_axis(list_at(list, i), rank, &axis, error));
        if (*axes >> axis & 1)
            return set_error(error, ACLSIM_INVALID, "axis %d is listed twice", axis);
        *axes |= 1U << axis;
    }
    return ACLSIM_OK;
}

aclsim_status read_choice(const op_call *call, const char *name, const char *const *choices,
                          int *choice, aclsim_error *error)
{
    const char *text = op_attr_string(call, name, choices[0]);
    for (*choice = 0; choices[*choice]; ++*choice)
        if (strcasecmp(text, choices[*choice]) == 0)
            return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID, "attribute %s cannot be '%s'", name, text);
}

aclsim_status read_dtype(const op_call *call, aclsim_dtype fallback, aclsim_dtype *type,
                         aclsim_error *error)
{
    int64_t number = op_attr_int(call, "dtype", fallback);
    if (!dtype_is_valid(number))
        return set_error(error, ACLSIM_UNSUPPORTED, "data type %lld is not supported",
                         (long long)number);
    *type = (aclsim_dtype)number;
    return ACLSIM_OK;
}

aclsim_status check_scalar(const op_call *call, size_t input, aclsim_dtype type,
                           aclsim_error *error)
{
    const op_tensor *x = &call->inputs[input];
    return check_input(call, input, type == ACLSIM_NO_TYPE ? x->type : type,
                       shape_elements(&x->shape) == 1 ? &x->shape : &(tensor_shape){0}, error);
}

aclsim_status check_input(const op_call *call, size_t input, aclsim_dtype type,
                          const tensor_shape *shape, aclsim_error *error)
{
    const op_tensor *x = &call->inputs[input];
    if (x->type == type && shape_equal(&x->shape, shape))
        return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID, "input %zu must be %s %s, not %s %s", input,
                     dtype_name(type), shape_format(shape).text, dtype_name(x->type),
                     shape_format(&x->shape).text);
}

aclsim_status check_rank(const op_call *call, size_t input, int least, int most,
                         aclsim_error *error)
{
    int rank = call->inputs[input].shape.rank;
    if (rank >= least && rank <= most)
        return ACLSIM_OK;
    const char *side = least == most ? "" : rank < least ? "at least " : "at most ";
    return set_error(error, ACLSIM_INVALID, "input %zu must have a rank of %s%d, not %d", input,
                     side, rank < least ? least : most, rank);
}

aclsim_dtype index_output_type(const op_call *call, size_t output, aclsim_dtype fallback)
{
    aclsim_dtype type = call->outputs ? call->outputs[output].type : fallback;
    return type == ACLSIM_I32 || type == ACLSIM_I64 ? type : fallback;
}
