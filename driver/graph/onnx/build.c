/* Builds a graph from a model: settles the shapes of its inputs, and converts what is needed. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/onnx/import.h"
#include "isa/base/buffer.h"

#define LAST_OPSET 29 /* a later one may change what a default means */

static const onnx_binding *find_binding(const onnx_request *request, const char *name)
{
    for (size_t i = 0; i < request->binding_count; i++)
        if (!strcmp(request->bindings[i].name, name))
            return &request->bindings[i];
    return NULL;
}

static aclsim_status refuse_name(const onnx_file *file, const char *name, aclsim_error *error)
{
    byte_buffer names = {0};
    for (size_t i = 0; i < file->input_count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", file->inputs[i].name);
    error_format(error, ACLSIM_INVALID, "there is no input named '%s'; the model takes %s", name,
                 names.data ? names.data : "none");
    buffer_free(&names);
    return ACLSIM_INVALID;
}

static aclsim_status check_binding(const onnx_file *file, const onnx_binding *binding, bool resizes,
                                   aclsim_error *error)
{
    for (size_t i = 0; i < file->input_count; i++) {
        const tensor_shape *declared = &file->inputs[i].shape;
        if (strcmp(file->inputs[i].name, binding->name) != 0)
            continue;
        bool fits = declared->rank < 0 || declared->rank == binding->shape.rank;
        for (int d = 0; fits && !resizes && d < declared->rank; d++)
            fits = declared->dims[d] < 0 || declared->dims[d] == binding->shape.dims[d];
        return fits ? ACLSIM_OK
                    : set_error(error, ACLSIM_INVALID, "input %s has shape %s in the model, not %s",
                                binding->name, shape_format(declared).text,
                                shape_format(&binding->shape).text);
    }
    return refuse_name(file, binding->name, error);
}

/* The size that some binding gives a dimension of this name, or -1. */
static int64_t size_of_symbol(const onnx_file *file, const onnx_request *request,
                              const char *symbol)
{
    for (size_t i = 0; symbol && request->binding_count && i < file->input_count; i++) {
        const onnx_input *input = &file->inputs[i];
        for (int d = 0; d < input->shape.rank; d++) {
            const onnx_binding *binding = input->symbols[d] && !strcmp(input->symbols[d], symbol)
                                              ? find_binding(request, input->name)
                                              : NULL;
            if (binding && binding->shape.dims[d] >= 0)
                return binding->shape.dims[d];
        }
    }
    return -1;
}

static aclsim_status add_input(const onnx_file *file, const onnx_request *request,
                               const onnx_input *input, aclsim_graph *graph, graph_value **value,
                               aclsim_error *error)
{
    const onnx_binding *binding = find_binding(request, input->name);
    tensor_shape shape = binding ? binding->shape : input->shape;
    if (shape.rank < 0)
        return set_error(error, ACLSIM_INVALID, "the model leaves its shape open; give one");
    for (int d = 0; d < shape.rank && d < SHAPE_MAX_RANK; d++) {
        if (shape.dims[d] == -1)
            shape.dims[d] = size_of_symbol(file, request, input->symbols[d]);
        if (shape.dims[d] == -1 && !request->open_size)
            return set_error(error, ACLSIM_INVALID,
                             "the model leaves dimension %d (%s) of %s open; give its shape", d,
                             input->symbols[d] ? input->symbols[d] : "unnamed",
                             shape_format(&input->shape).text);
        if (shape.dims[d] == -1)
            shape.dims[d] = request->open_size;
    }
    TRY(graph_add_value(graph, input->name, input->type, &shape, value, error));
    if (binding && binding->values)
        graph_assume(*value, binding->values);
    return graph_add_port(graph, &graph->inputs, input->name, *value, error);
}

static aclsim_status add_inputs(const import_frame *frame, const onnx_request *request)
{
    importer *im = frame->importer;
    const onnx_file *file = im->reader.file;
    for (size_t i = 0; i < request->binding_count; i++)
        TRY(check_binding(file, &request->bindings[i], request->resizes, im->error));
    for (size_t i = 0; i < file->input_count; i++) {
        const onnx_input *input = &file->inputs[i];
        scope_name *name = scope_find(&frame->scope, input->name);
        if (!name)
            return set_error(im->error, ACLSIM_MALFORMED, "input %zu has no name", i);
        name->unusable = input->type == ACLSIM_NO_TYPE; /* refused by the node that reads it */
        aclsim_status status = name->unusable ? ACLSIM_OK
                                              : add_input(file, request, input, im->reader.graph,
                                                          &name->item.tensor, im->error);
        if (status != ACLSIM_OK) {
            error_prefix(im->error, "input %s", input->name);
            return status;
        }
    }
    return ACLSIM_OK;
}

static aclsim_status add_output(const import_frame *frame, const char *name)
{
    importer *im = frame->importer;
    onnx_item item;
    TRY(import_item(frame, name, &item));
    if (item.tensor)
        return graph_add_port(im->reader.graph, &im->reader.graph->outputs, name, item.tensor,
                              im->error);
    const pb_node *node = frame->scope.nodes[scope_find(&frame->scope, name)->producer - 1];
    return set_error(im->error, ACLSIM_UNSUPPORTED,
                     "node %s (%s): %s is a sequence, and a model's outputs must be tensors",
                     node->name, node->type, name);
}

static aclsim_status fill_graph(import_frame *frame, const onnx_request *request, node_order *order)
{
    static const float zero;
    importer *im = frame->importer;
    const onnx_file *file = im->reader.file;
    aclsim_graph *graph = im->reader.graph;
    aclsim_error *error = im->error;
    TRY(graph_adopt(graph, graph_store_retain(file->memory->store), graph_store_release, error));
    if (frame->opset < 1 || frame->opset > LAST_OPSET)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "it uses opset %" PRId64 "; export it for one from 1 to %d", frame->opset,
                         LAST_OPSET);

    size_t count = request->output_count ? request->output_count : file->model->graph->n_outputs;
    const char **outputs = graph_alloc(graph, count, sizeof *outputs);
    if (!outputs)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++)
        outputs[i] = request->output_count ? request->outputs[i] : onnx_output_name(file, i);

    TRY(scope_open_graph(&frame->scope, file->model->graph, error));
    TRY(scope_order(&frame->scope, outputs, count, order, error));
    TRY(import_check_support(file, &frame->scope, order, error));
    TRY(add_inputs(frame, request));
    TRY(graph_add_literal(graph, NULL, ACLSIM_F32, &(tensor_shape){0}, &zero, &im->placeholder,
                          error));
    TRY(import_nodes(frame, order));
    for (size_t i = 0; i < count; i++)
        TRY(add_output(frame, outputs[i]));
    for (size_t i = 0; i < file->input_count; i++)
        TRY(import_item(frame, file->inputs[i].name, &(onnx_item){0}));
    return ACLSIM_OK;
}

/* Since version 3 of the format a model names its opsets, and it does so after the graph. */
static bool lacks_opsets(const OnnxPb__Model *model)
{
    return !model->n_opsets && model->format_version >= 3;
}

aclsim_status onnx_build(const onnx_file *file, const onnx_request *request, aclsim_graph **graph,
                         aclsim_error *error)
{
    const OnnxPb__Model *model = file->model;
    importer im = {.reader = {.file = file}, .error = error};
    import_frame frame = {&im, .opset = import_opset(model->opsets, model->n_opsets, 1),
                          .prefix = ""};
    node_order order = {0};
    TRY(aclsim_graph_new(*model->graph->name ? model->graph->name : NULL, &im.reader.graph, error));
    aclsim_status status =
        lacks_opsets(model)
            ? set_error(error, ACLSIM_MALFORMED, "the file is cut off: it names no opset")
            : fill_graph(&frame, request ? request : &(onnx_request){0}, &order);
    free(order.items);
    scope_close(&frame.scope);
    if (status == ACLSIM_OK) {
        *graph = im.reader.graph;
        return ACLSIM_OK;
    }
    aclsim_graph_free(im.reader.graph);
    if (file->path)
        error_prefix(error, "%s", file->path);
    return status;
}

static aclsim_status bind_shapes(const aclsim_tensor_info *shapes, size_t count,
                                 onnx_binding *bindings, aclsim_error *error)
{
    for (size_t i = 0; i < count; i++) {
        bindings[i].name = shapes[i].name ? shapes[i].name : "";
        TRY(shape_make(&bindings[i].shape, shapes[i].rank, shapes[i].dims, error));
    }
    return ACLSIM_OK;
}

aclsim_status aclsim_graph_import_onnx(const char *path, const aclsim_tensor_info *shapes,
                                       size_t shape_count, aclsim_graph **graph,
                                       aclsim_error *error)
{
    if (!path || !graph || (shape_count && !shapes))
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    onnx_file *file;
    TRY(onnx_open(path, &file, error));
    onnx_binding *bindings = graph_alloc(file->memory, shape_count, sizeof *bindings);
    aclsim_status status =
        bindings ? bind_shapes(shapes, shape_count, bindings, error) : out_of_memory(error);
    if (status == ACLSIM_OK)
        status =
            onnx_build(file, &(onnx_request){bindings, .binding_count = shape_count}, graph, error);
    onnx_close(file);
    return status;
}
