#include "driver/graph/onnx/import.h"

#include <stdlib.h>
#include <string.h>

#include "driver/graph/onnx/convert.h"

#define MAX_CONVERTED 1000000 /* nodes and bodies, with loops unrolled and functions inlined */

static bool is_standard(const char *domain)
{
    return !*domain || !strcmp(domain, "ai.onnx");
}

int64_t import_opset(OnnxPb__Opset *const *opsets, size_t count, int64_t fallback)
{
    for (size_t i = 0; i < count; i++)
        if (is_standard(opsets[i]->domain))
            return opsets[i]->version;
    return fallback;
}

const onnx_converter *import_find_converter(const pb_node *node)
{
    static const onnx_converter *const families[] = {onnx_math,     onnx_products,  onnx_norms,
                                                     onnx_movement, onnx_constants, onnx_windows,
                                                     onnx_control,  onnx_recurrent, onnx_attention};
    for (size_t i = 0; is_standard(node->domain) && i < COUNT_OF(families); i++)
        for (const onnx_converter *row = families[i]; row->name; row++)
            if (!strcmp(row->name, node->type))
                return row;
    return NULL;
}

const pb_function *import_find_function(const onnx_file *file, const pb_node *node)
{
    for (size_t i = 0; i < file->model->n_functions; i++) {
        const pb_function *function = file->model->functions[i];
        if (!strcmp(function->name, node->type) && !strcmp(function->domain, node->domain) &&
            !strcmp(function->overload, node->overload))
            return function;
    }
    return NULL;
}

aclsim_status import_item(const import_frame *frame, const char *name, onnx_item *item)
{
    importer *im = frame->importer;
    scope_name *found = scope_find(&frame->scope, name);
    if (found && found->unusable)
        return set_error(im->error, ACLSIM_UNSUPPORTED,
                         "input %s is not a tensor of bools, integers or floats of 16 to 64 bits",
                         name);
    if (found && found->initializer && !found->item.tensor)
        TRY(onnx_read_tensor(&im->reader, found->initializer, name, &found->item.tensor,
                             im->error));
    *item = found ? found->item : (onnx_item){0};
    return ACLSIM_OK;
}

static aclsim_status spend(importer *im)
{
    if (++im->converted > MAX_CONVERTED)
        return set_error(im->error, ACLSIM_UNSUPPORTED,
                         "with loops unrolled and functions inlined, a model has at most %d nodes",
                         MAX_CONVERTED);
    return ACLSIM_OK;
}

/* ---- Bodies ---- */

static aclsim_status enter(const import_frame *outer, const char *node, import_frame *frame)
{
    importer *im = outer->importer;
    *frame = *outer;
    frame->scope = (onnx_scope){0};
    if (++frame->depth > ONNX_MAX_NESTING)
        return set_error(im->error, ACLSIM_UNSUPPORTED,
                         "subgraphs and functions nest more than %d deep", ONNX_MAX_NESTING);
    frame->prefix = graph_text(im->reader.graph, "%s/", node);
    return frame->prefix ? spend(im) : out_of_memory(im->error);
}

static void bind(const import_frame *frame, const char *name, onnx_item item)
{
    scope_name *found = scope_find(&frame->scope, name);
    if (found)
        found->item = item;
}

static aclsim_status import_body(import_frame *frame, const char *const *results, size_t count,
                                 onnx_item *outputs)
{
    node_order order = {0};
    aclsim_status status =
        scope_order(&frame->scope, results, count, &order, frame->importer->error);
    if (status == ACLSIM_OK)
        status = import_nodes(frame, &order);
    for (size_t i = 0; status == ACLSIM_OK && i < count; i++)
        status = import_item(frame, results[i], &outputs[i]);
    free(order.items);
    return status;
}

aclsim_status import_subgraph(const import_frame *outer, const char *node, const pb_graph *graph,
                              const onnx_item *inputs, onnx_item *outputs)
{
    importer *im = outer->importer;
    import_frame frame;
    TRY(enter(outer, node, &frame));
    const char **results = graph_alloc(im->reader.graph, graph->n_outputs, sizeof *results);
    if (!results)
        return out_of_memory(im->error);
    for (size_t i = 0; i < graph->n_outputs; i++)
        results[i] = graph->outputs[i]->name;
    frame.scope.outer = &outer->scope;
    aclsim_status status = scope_open_graph(&frame.scope, graph, im->error);
    for (size_t i = 0; status == ACLSIM_OK && inputs && i < graph->n_inputs; i++)
        bind(&frame, graph->inputs[i]->name, inputs[i]);
    if (status == ACLSIM_OK)
        status = import_body(&frame, results, graph->n_outputs, outputs);
    scope_close(&frame.scope);
    return status;
}

static aclsim_status inline_function(const conversion *c, const pb_function *function,
                                     onnx_item *outputs)
{
    aclsim_error *error = c->importer->error;
    if (c->node->n_inputs > function->n_inputs || c->node->n_outputs > function->n_outputs)
        return set_error(error, ACLSIM_MALFORMED, "its function has %zu inputs and %zu outputs",
                         function->n_inputs, function->n_outputs);
    import_frame frame;
    TRY(enter(c->frame, c->name, &frame));
    frame.caller = c->frame;
    frame.call = c->node;
    frame.function = function;
    frame.opset = import_opset(function->opsets, function->n_opsets, frame.opset);
    aclsim_status status = scope_open_function(&frame.scope, function, error);
    for (size_t i = 0; status == ACLSIM_OK && i < c->node->n_inputs; i++)
        bind(&frame, function->inputs[i], c->items[i]);
    if (status == ACLSIM_OK)
        status = import_body(&frame, (const char *const *)function->outputs, c->node->n_outputs,
                             outputs);
    scope_close(&frame.scope);
    return status;
}

/* ---- Nodes ---- */

static aclsim_status convert_node(conversion *c)
{
    const pb_node *node = c->node;
    for (size_t i = 0; i < node->n_inputs; i++)
        TRY(import_item(c->frame, node->inputs[i], &c->items[i]));
    onnx_item *results = c->items + node->n_inputs;
    const pb_function *function = import_find_function(c->importer->reader.file, node);
    TRY(function ? inline_function(c, function, results)
                 : convert(c, import_find_converter(node), results));
    for (size_t i = 0; i < node->n_outputs; i++) {
        graph_value *tensor = results[i].tensor;
        if (*node->outputs[i] && !tensor && !results[i].sequence)
            return set_error(c->importer->error, ACLSIM_UNSUPPORTED,
                             "its output %zu is not supported", i);
        if (tensor && tensor->producer && *node->outputs[i])
            tensor->name = node->outputs[i];
        bind(c->frame, node->outputs[i], results[i]);
    }
    return ACLSIM_OK;
}

static aclsim_status import_node(const import_frame *frame, size_t index)
{
    importer *im = frame->importer;
    const pb_node *node = frame->scope.nodes[index];
    TRY(spend(im));
    conversion c = {.importer = im, .frame = frame, .node = node, .opset = frame->opset};
    c.name = *node->name
                 ? graph_text(im->reader.graph, "%s%s", frame->prefix, node->name)
                 : graph_text(im->reader.graph, "%s%s_%zu", frame->prefix, node->type, index);
    c.items = calloc(node->n_inputs + node->n_outputs + 1, sizeof *c.items);
    aclsim_status status = c.name && c.items ? convert_node(&c) : out_of_memory(im->error);
    free(c.items);
    if (status != ACLSIM_OK)
        error_prefix(im->error, "node %s (%s)", *node->name ? node->name : "without a name",
                     node->type);
    return status;
}

aclsim_status import_nodes(import_frame *frame, const node_order *order)
{
    for (size_t i = 0; i < order->count; i++)
        TRY(import_node(frame, order->items[i]));
    return ACLSIM_OK;
}
