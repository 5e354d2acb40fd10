/* The literals and small nodes that converters build with. */
#include <string.h>

#include "driver/graph/onnx/convert.h"
#include "isa/numbers/formats.h"

graph_value *cv_literal(conversion *c, aclsim_dtype type, const tensor_shape *shape,
                        const void *data)
{
    importer *im = c->importer;
    graph_value *value = im->placeholder;
    size_t bytes = shape_elements(shape) * dtype_bytes(type);
    void *copy = cv_alloc(c, bytes, 1);
    if (copy)
        succeeds(c, graph_add_literal(im->reader.graph, c->name, type, shape,
                                      bytes ? memcpy(copy, data, bytes) : copy, &value, im->error));
    return value;
}

graph_value *cv_scalar(conversion *c, aclsim_dtype type, double number)
{
    uint64_t bits = num_from_double(type, number, NULL);
    return cv_literal(c, type, &(tensor_shape){0}, &bits);
}

graph_value *cv_list(conversion *c, const int64_t *items, size_t count)
{
    return cv_literal(c, ACLSIM_I64, SHAPE(count), items);
}

graph_value *cv_filled(conversion *c, graph_value *scalar, const tensor_shape *shape)
{
    return OP("BroadcastTo", cv_reshape(c, scalar, &(tensor_shape){0}),
              cv_list(c, shape->dims, shape->rank));
}

graph_value *cv_emit(conversion *c, graph_node spec)
{
    importer *im = c->importer;
    graph_value *only;
    if (!spec.outputs) {
        spec.outputs = &only;
        spec.output_count = 1;
    }
    spec.layer = c->name;
    if (!failed(c) && succeeds(c, graph_add_node(im->reader.graph, &spec, NULL, im->error))) {
        im->reader.graph->last->name = c->name; /* only now, or messages would name it twice */
        return spec.outputs[0];
    }
    for (size_t i = 0; i < spec.output_count; i++)
        spec.outputs[i] = im->placeholder;
    return im->placeholder;
}

graph_value *cv_cast(conversion *c, graph_value *x, aclsim_dtype type)
{
    return !x || x->type == type ? x : OP_WITH("Cast", INPUTS(x), INT_ATTR("dst_type", type));
}

graph_value *cv_reshape(conversion *c, graph_value *x, const tensor_shape *shape)
{
    if (!x || shape_equal(&x->shape, shape))
        return x;
    return OP_WITH("Reshape", INPUTS(x, cv_list(c, shape->dims, shape->rank)),
                   INT_ATTR("allowzero", 1));
}

graph_value *cv_scale(conversion *c, graph_value *x, double factor)
{
    return factor == 1 ? x : OP("Mul", x, cv_scalar(c, x->type, factor));
}

graph_value *cv_slice(conversion *c, graph_value *x, int axis, int64_t start, int64_t end)
{
    if (axis < x->shape.rank && start == 0 && end == x->shape.dims[axis])
        return x;
    return OP("StridedSliceV2", x, LIST(start), LIST(end), LIST(axis));
}

graph_value *cv_concat(conversion *c, graph_value **parts, size_t count, int64_t axis)
{
    if (count == 1 && parts[0])
        return parts[0];
    return cv_emit(c, (graph_node){"ConcatD", .inputs = parts, .input_count = count,
                                   WITH_ATTRS(INT_ATTR("concat_dim", axis))});
}

graph_value *cv_pick(conversion *c, graph_value *x, int axis, int64_t index)
{
    return OP("Squeeze", cv_slice(c, x, axis, index, index + 1), LIST(axis));
}

graph_value *cv_stack(conversion *c, graph_value **parts, size_t count, int64_t axis)
{
    if (count == 1)
        return OP("Unsqueeze", parts[0], LIST(axis));
    return cv_emit(c, (graph_node){"Pack", .inputs = parts, .input_count = count,
                                   WITH_ATTRS(INT_ATTR("axis", axis))});
}

graph_value *cv_along(conversion *c, graph_value *vector, int axis, int rank)
{
    if (!vector || vector->shape.rank != 1 || rank < 1)
        return vector;
    tensor_shape shape = {.rank = rank};
    for (int i = 0; i < rank; i++)
        shape.dims[i] = i == axis ? vector->shape.dims[0] : 1;
    return cv_reshape(c, vector, &shape);
}
