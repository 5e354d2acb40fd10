/* The public functions that build a graph: they check what callers give, and leave the rest to
 * ir.c. */
#include <string.h>

#include "driver/graph/evaluate.h"

static aclsim_status null_argument(aclsim_error *error)
{
    return set_error(error, ACLSIM_INVALID, "an argument is NULL");
}

static aclsim_status find_value(const aclsim_graph *graph, aclsim_tensor tensor,
                                graph_value **value, aclsim_error *error)
{
    if (tensor < 0 || (size_t)tensor >= graph->value_count)
        return set_error(error, ACLSIM_INVALID, "the graph has no tensor %d", tensor);
    *value = graph->values[tensor];
    return ACLSIM_OK;
}

static aclsim_status add_described(aclsim_graph *graph, const aclsim_tensor_info *info,
                                   graph_value **value, aclsim_error *error)
{
    tensor_shape shape;
    TRY(shape_make(&shape, info->rank, info->dims, error));
    return graph_add_value(graph, info->name, info->type, &shape, value, error);
}

aclsim_status aclsim_graph_input(aclsim_graph *graph, const aclsim_tensor_info *info,
                                 aclsim_tensor *tensor, aclsim_error *error)
{
    if (!graph || !info || !tensor)
        return null_argument(error);
    graph_value *value;
    TRY(add_described(graph, info, &value, error));
    TRY(graph_add_port(graph, &graph->inputs, info->name, value, error));
    *tensor = value->id;
    return ACLSIM_OK;
}

aclsim_status aclsim_graph_constant(aclsim_graph *graph, const aclsim_tensor_info *info,
                                    const void *data, aclsim_tensor *tensor, aclsim_error *error)
{
    if (!graph || !info || !tensor)
        return null_argument(error);
    graph_value *value;
    TRY(add_described(graph, info, &value, error));
    size_t bytes = graph_bytes(value);
    if (bytes && !data)
        return null_argument(error);
    void *copy = graph_alloc(graph, bytes, 1);
    if (!copy)
        return out_of_memory(error);
    value->data = bytes ? memcpy(copy, data, bytes) : copy;
    value->constant = value->known = true;
    *tensor = value->id;
    return ACLSIM_OK;
}

static aclsim_status convert_attr(const aclsim_attr *given, op_attr *attr, aclsim_error *error)
{
    int kinds = !!given->ints + !!given->floats + !!given->string;
    if (!given->name || kinds > 1 || (given->count && !kinds))
        return set_error(error, ACLSIM_INVALID,
                         "an attribute has a name, and one of ints, floats and string");
    *attr = (op_attr){.name = given->name, .count = given->count};
    if (given->string)
        *attr = (op_attr){given->name, OP_ATTR_STRING, 1, .string = given->string};
    else if (given->floats)
        *attr = (op_attr){given->name, OP_ATTR_FLOATS, given->count, .floats = given->floats};
    else
        attr->ints = given->ints;
    return ACLSIM_OK;
}

aclsim_status aclsim_graph_node(aclsim_graph *graph, const aclsim_node *node,
                                aclsim_tensor *outputs, size_t output_count, aclsim_error *error)
{
    if (!graph || !node || !node->type || !outputs || (node->input_count && !node->inputs) ||
        (node->attr_count && !node->attrs))
        return null_argument(error);
    graph_node spec = {
        .type = node->type,
        .name = node->name,
        .inputs = graph_alloc(graph, node->input_count, sizeof(graph_value *)),
        .input_count = node->input_count,
        .outputs = graph_alloc(graph, output_count, sizeof(graph_value *)),
        .output_count = output_count,
        .attrs = graph_alloc(graph, node->attr_count, sizeof(op_attr)),
        .attr_count = node->attr_count,
        .keep_precision = node->keep_precision,
    };
    if (!spec.inputs || !spec.outputs || !spec.attrs)
        return out_of_memory(error);
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i] != ACLSIM_NO_TENSOR)
            TRY(find_value(graph, node->inputs[i], &spec.inputs[i], error));
    for (size_t i = 0; i < node->attr_count; i++)
        TRY(convert_attr(&node->attrs[i], &spec.attrs[i], error));
    TRY(graph_add_node(graph, &spec, NULL, error));
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = spec.outputs[i]->id;
    return ACLSIM_OK;
}

aclsim_status aclsim_graph_output(aclsim_graph *graph, const char *name, aclsim_tensor tensor,
                                  aclsim_error *error)
{
    if (!graph)
        return null_argument(error);
    graph_value *value;
    TRY(find_value(graph, tensor, &value, error));
    return graph_add_port(graph, &graph->outputs, name, value, error);
}

aclsim_status aclsim_graph_describe(const aclsim_graph *graph, aclsim_tensor tensor,
                                    aclsim_tensor_info *info, aclsim_error *error)
{
    if (!graph || !info)
        return null_argument(error);
    graph_value *value;
    TRY(find_value(graph, tensor, &value, error));
    graph_describe(value->name, value, info);
    return ACLSIM_OK;
}

static bool describe_port(const graph_ports *ports, size_t index, aclsim_tensor_info *info)
{
    if (index < ports->count && info)
        graph_describe(ports->items[index].name, ports->items[index].value, info);
    return index < ports->count;
}

bool aclsim_graph_describe_input(const aclsim_graph *graph, size_t index, aclsim_tensor_info *info)
{
    return graph && describe_port(&graph->inputs, index, info);
}

bool aclsim_graph_describe_output(const aclsim_graph *graph, size_t index, aclsim_tensor_info *info)
{
    return graph && describe_port(&graph->outputs, index, info);
}

aclsim_status aclsim_graph_evaluate(aclsim_graph *graph, aclsim_tensor tensor, void *data,
                                    aclsim_error *error)
{
    if (!graph)
        return null_argument(error);
    graph_value *value;
    TRY(find_value(graph, tensor, &value, error));
    if (!data && graph_bytes(value))
        return null_argument(error);
    return graph_evaluate_into(value, data, error);
}
