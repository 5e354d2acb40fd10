#include "driver/graph/passes/pass.h"

#include <stdlib.h>
#include <string.h>

#include "driver/graph/evaluate.h"
#include "driver/kernels/fusion.h"
#include "driver/kernels/plan.h"

bool pass_check(pass_context *c, aclsim_status status)
{
    if (c->status == ACLSIM_OK)
        c->status = status;
    return c->status == ACLSIM_OK;
}

void *pass_alloc(pass_context *c, size_t count, size_t item_bytes)
{
    void *memory = c->status ? NULL : graph_alloc(c->graph, count, item_bytes);
    if (!memory && !c->status)
        c->status = out_of_memory(c->error);
    return memory;
}

bool pass_in_list(const char *word, const char *list)
{
    size_t length = strlen(word);
    for (const char *at = list; at && length && (at = strstr(at, word)); at++)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

graph_value *pass_input(const graph_node *node, size_t index)
{
    return index < node->input_count ? node->inputs[index] : NULL;
}

int64_t pass_int(const graph_node *node, const char *attribute, int64_t fallback)
{
    return op_attr_int(&(op_call){.attrs = node->attrs, .attr_count = node->attr_count}, attribute,
                       fallback);
}

bool pass_channels_first(const graph_node *convolution)
{
    op_call call = {.attrs = convolution->attrs, .attr_count = convolution->attr_count};
    return strncmp(op_attr_string(&call, "data_format", "NCHW"), "NC", 2) == 0;
}

graph_node *pass_sole_producer(const graph_value *value, const char *types)
{
    bool found = value && !value->constant && value->uses == 1 && value->producer &&
                 pass_in_list(value->producer->type, types);
    return found ? value->producer : NULL;
}

bool pass_is_elementwise(pass_context *c, const graph_node *node)
{
    op_call call;
    op_tensor *views;
    if (c->status || node->output_count != 1 ||
        !pass_check(c, graph_call(node, &call, &views, c->error)))
        return false;
    bool accepted = fusion_accepts(&call);
    free(views);
    return accepted;
}

bool pass_scalar(pass_context *c, graph_value *value, double *number)
{
    if (c->status || !value || !value->constant || shape_elements(&value->shape) != 1 ||
        !pass_check(c, graph_evaluate(c->graph, value, c->error)))
        return false;
    *number = op_constant_float(&(op_tensor){.type = value->type, .constant = value->data}, 0);
    return true;
}

graph_value *pass_emit(pass_context *c, graph_node *before, graph_node spec)
{
    graph_value *result = NULL;
    spec.outputs = &result;
    spec.output_count = 1;
    if (!spec.name && before)
        spec.name = before->name;
    if (c->status || !pass_check(c, graph_add_node(c->graph, &spec, before, c->error)))
        return NULL;
    /* Dumps are compared by these names, which only a copy or a cast may share. */
    result->name = pass_in_list(spec.type, "Cast,Identity") ? spec.inputs[0]->name : "";
    return result;
}

static graph_value *add_literal(pass_context *c, aclsim_dtype type, tensor_shape shape,
                                const void *data, size_t bytes)
{
    graph_value *value = NULL;
    void *copy = pass_alloc(c, bytes, 1);
    if (copy)
        pass_check(c, graph_add_literal(c->graph, NULL, type, &shape, memcpy(copy, data, bytes),
                                        &value, c->error));
    return value;
}

graph_value *pass_number(pass_context *c, float number)
{
    return add_literal(c, ACLSIM_F32, (tensor_shape){0}, &number, sizeof number);
}

graph_value *pass_cast(pass_context *c, graph_node *before, graph_value *value, aclsim_dtype type)
{
    if (!value || value->type == type)
        return value;
    return pass_emit(
        c, before,
        (graph_node){"Cast", WITH_INPUTS(value), WITH_ATTRS(INT_ATTR("dst_type", type))});
}

graph_value *pass_reshape(pass_context *c, graph_node *before, graph_value *value,
                          const tensor_shape *shape)
{
    if (!value || shape_equal(&value->shape, shape))
        return value;
    graph_value *dims = add_literal(c, ACLSIM_I64, (tensor_shape){1, {shape->rank}}, shape->dims,
                                    shape->rank * sizeof(int64_t));
    return pass_emit(c, before, (graph_node){"Reshape", WITH_INPUTS(value, dims)});
}

bool pass_infer(pass_context *c, const graph_node *spec, op_tensor *outputs)
{
    graph_node open = *spec;
    open.outputs = NULL;
    op_call call;
    op_tensor *views;
    if (c->status || !pass_check(c, graph_call(&open, &call, &views, c->error)))
        return false;
    aclsim_status status = op_infer(&call, outputs, NULL);
    free(views);
    return status == ACLSIM_OK;
}

static const char *join_layers(pass_context *c, graph_node *const *sources, size_t count)
{
    byte_buffer names = {0};
    for (size_t i = 0; i < count; i++)
        if (!pass_in_list(sources[i]->layer, names.data))
            buffer_printf(&names, "%s%s", names.size ? "," : "", sources[i]->layer);
    char *text = names.failed ? NULL : pass_alloc(c, names.size + 1, 1);
    if (text && names.size)
        memcpy(text, names.data, names.size);
    buffer_free(&names);
    return text;
}

bool pass_replace(pass_context *c, graph_node *const *sources, size_t count, graph_node spec)
{
    graph_node *last = sources[count - 1];
    op_tensor result;
    spec.outputs = last->outputs;
    spec.output_count = 1;
    if (last->output_count != 1 || !pass_infer(c, &spec, &result) ||
        result.type != last->outputs[0]->type ||
        !shape_equal(&result.shape, &last->outputs[0]->shape))
        return false;
    spec.name = sources[0]->name;
    spec.layer = join_layers(c, sources, count);
    for (size_t i = 0; i < count; i++)
        spec.keep_precision |= sources[i]->keep_precision;
    if (c->status || !pass_check(c, graph_link_node(c->graph, &spec, last, NULL, c->error)))
        return false;
    graph_unlink_node(c->graph,
                      last); /* its links stay good, for a caller that is walking the list */
    return true;
}
