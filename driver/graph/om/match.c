#include "driver/graph/om/match.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "isa/base/dtype.h"

typedef struct comparison {
    size_t differences;
    aclsim_error *why;
} comparison;

PRINTF_LIKE(2, 3) static void differ(comparison *c, const char *format, ...)
{
    if (c->differences++ > 0)
        return;
    va_list args;
    va_start(args, format);
    error_vformat(c->why, ACLSIM_NOT_FOUND, format, args);
    va_end(args);
}

static bool same_bytes(const byte_buffer *a, const byte_buffer *b)
{
    return a->size == b->size && (a->size == 0 || !memcmp(a->data, b->data, a->size));
}

static void compare_shapes(comparison *c, const om_tensor *model, const tensor_shape *call,
                           const char *side, size_t index)
{
    const tensor_shape *shape = &model->shape;
    if (om_shape_has_any_rank(shape) || (om_shape_has_any_rank(call) && om_shape_is_dynamic(shape)))
        return;
    bool fits = shape->rank == call->rank;
    for (int i = 0; fits && i < shape->rank; i++) {
        int64_t dim = call->dims[i], low = model->ranges[i][0], high = model->ranges[i][1];
        if (shape->dims[i] != OM_ANY_SIZE)
            fits = dim == shape->dims[i];
        else if (dim != OM_ANY_SIZE && (dim < low || (high != OM_ANY_SIZE && dim > high)))
            differ(c,
                   "%s %zu has shape %s in the call; the model's range for dimension %d is "
                   "[%" PRId64 ", %" PRId64 "]",
                   side, index, shape_format(call).text, i, low, high);
    }
    if (!fits)
        differ(c, "%s %zu has shape %s in the call and %s in the model", side, index,
               shape_format(call).text, shape_format(shape).text);
}

static void compare_tensors(comparison *c, const om_tensor *model, const om_tensor *call,
                            const char *side, size_t index)
{
    if ((model->type == ACLSIM_NO_TYPE) != (call->type == ACLSIM_NO_TYPE))
        differ(c, "%s %zu is absent only in the %s", side, index,
               call->type == ACLSIM_NO_TYPE ? "call" : "model");
    if (model->type == ACLSIM_NO_TYPE || call->type == ACLSIM_NO_TYPE)
        return;
    if (model->type != call->type)
        differ(c, "%s %zu has type %s in the call and %s in the model", side, index,
               dtype_name(call->type), dtype_name(model->type));
    c->differences += model->type != call->type; /* another type is further than another shape */
    if (model->format != call->format)
        differ(c, "%s %zu has format %s in the call and %s in the model", side, index,
               om_format_name(call->format), om_format_name(model->format));
    compare_shapes(c, model, &call->shape, side, index);
    if (model->is_const && !call->is_const)
        differ(c, "%s %zu is a constant in the model; give its value with aclSetTensorConst", side,
               index);
    else if (model->is_const && !same_bytes(&model->value, &call->value))
        differ(c, "%s %zu has one constant value in the call and another in the model", side,
               index);
}

typedef struct attr_text {
    char text[160];
} attr_text;

static attr_text format_attr(const om_attr *attr)
{
    attr_text out = {"not set"};
    if (!attr)
        return out;
    if (attr->kind == OP_ATTR_STRING) {
        snprintf(out.text, sizeof out.text, "\"%s\"", attr->value.data);
        return out;
    }
    const void *items = attr->value.data;
    bool ints = attr->kind == OP_ATTR_INTS;
    size_t count = attr->value.size / (ints ? sizeof(int64_t) : sizeof(float));
    byte_buffer list = {0};
    for (size_t i = 0; i < count && list.size < sizeof out.text; i++) {
        if (ints)
            buffer_printf(&list, "%s%" PRId64, i ? ", " : "", ((const int64_t *)items)[i]);
        else
            buffer_printf(&list, "%s%#.9g", i ? ", " : "", ((const float *)items)[i]);
    }
    snprintf(out.text, sizeof out.text, count == 1 ? "%s" : "[%s]", list.data ? list.data : "");
    buffer_free(&list);
    return out;
}

static void compare_attr(comparison *c, const char *name, const om_attr *model, const om_attr *call)
{
    if (!model || !call || model->kind != call->kind || !same_bytes(&model->value, &call->value))
        differ(c, "attribute %s is %s in the call and %s in the model", name,
               format_attr(call).text, format_attr(model).text);
}

size_t om_distance(const om_signature *model, const om_signature *call, bool compare_attrs,
                   aclsim_error *why)
{
    comparison c = {.why = why};
    if (model->input_count != call->input_count || model->output_count != call->output_count) {
        differ(&c, "the call has %zu inputs and %zu outputs, and the model %zu and %zu",
               call->input_count, call->output_count, model->input_count, model->output_count);
        return SIZE_MAX;
    }
    for (size_t i = 0; i < om_tensor_count(call); i++)
        compare_tensors(&c, &model->tensors[i], &call->tensors[i], OM_PLACE(call, i));
    for (size_t i = 0; compare_attrs && i < model->attrs.count; i++) {
        const om_attr *attr = &model->attrs.items[i];
        compare_attr(&c, attr->name, attr, om_attrs_find(&call->attrs, attr->name));
    }
    for (size_t i = 0; compare_attrs && i < call->attrs.count; i++) {
        const om_attr *attr = &call->attrs.items[i];
        if (!om_attrs_find(&model->attrs, attr->name))
            compare_attr(&c, attr->name, NULL, attr);
    }
    return c.differences;
}
