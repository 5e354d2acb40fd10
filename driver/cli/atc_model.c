/* `atc --model`: builds an ONNX model once for each gear, and writes them all as one .om file. */
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "driver/cli/atc_gears.h"
#include "driver/graph/om/signature.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"

/* The items of a flag's list. */
typedef struct item_list {
    char *text;
    const char **items;
    size_t count, capacity;
} item_list;

typedef struct conversion {
    const char *name; /* the model's, as dumps know it: the last part of --output; or NULL */
    aclsim_options options;
    onnx_file *file;
    gear_plan plan;
    onnx_binding *bindings;
    item_list outputs, output_types, half_inputs;
    aclsim_model *model;
    char *path;
} conversion;

static aclsim_status split(const char *value, item_list *list, aclsim_error *error)
{
    char *rest = list->text = strdup(value ? value : "");
    if (!rest)
        return out_of_memory(error);
    for (char *item; (item = list_take(&rest, ";"));) {
        if (!RESERVE(list->items, list->capacity, list->count + 1))
            return out_of_memory(error);
        list->items[list->count++] = item;
    }
    return ACLSIM_OK;
}

/* The tensor that the first `length` characters stand for if they are "node:index"; else NULL. */
static const char *node_output(const onnx_file *file, const char *text, size_t length)
{
    char *node = strndup(text, length), *colon = node ? strrchr(node, ':') : NULL;
    const char *tensor = NULL;
    int64_t index;
    if (colon && parse_dimension(colon + 1, &index) && index >= 0) {
        *colon = '\0';
        tensor = onnx_node_output(file, node, index);
    }
    free(node);
    return tensor;
}

/* ---- The types of inputs and outputs ---- */

static aclsim_status cast_output(aclsim_graph *graph, graph_port *port, aclsim_dtype type,
                                 aclsim_error *error)
{
    if (port->value->type == type)
        return ACLSIM_OK;
    int64_t number = type;
    graph_value *source = port->value, *result;
    op_attr attr = {"dst_type", OP_ATTR_INTS, 1, .ints = &number};
    graph_node cast = {.type = "Cast",
                       .name = port->name,
                       .inputs = &source,
                       .input_count = 1,
                       .outputs = &result,
                       .output_count = 1,
                       .attrs = &attr,
                       .attr_count = 1};
    TRY(graph_add_node(graph, &cast, NULL, error));
    port->value = result;
    return ACLSIM_OK;
}

/* `item` is a type for every output, or "node:index:TYPE" or "tensor:TYPE" for one. */
static aclsim_status set_output_type(const onnx_file *file, aclsim_graph *graph, const char *item,
                                     aclsim_error *error)
{
    const char *colon = strrchr(item, ':'), *name = colon ? colon + 1 : item;
    aclsim_dtype type = dtype_from_name(name);
    if (type == ACLSIM_NO_TYPE)
        return set_error(error, ACLSIM_INVALID, "--output_type: '%s' is not a type, such as FP16",
                         name);
    size_t length = colon ? (size_t)(colon - item) : 0, matches = 0;
    const char *tensor = node_output(file, item, length);
    length = tensor ? strlen(tensor) : length;
    for (size_t i = 0; i < graph->outputs.count; i++) {
        graph_port *port = &graph->outputs.items[i];
        if (colon &&
            (strncmp(port->name, tensor ? tensor : item, length) != 0 || port->name[length]))
            continue;
        TRY(cast_output(graph, port, type, error));
        matches++;
    }
    return matches ? ACLSIM_OK
                   : set_error(error, ACLSIM_INVALID, "--output_type: '%s' names no output", item);
}

static aclsim_status take_as_half(aclsim_graph *graph, const char *name, aclsim_error *error)
{
    for (size_t i = 0; i < graph->inputs.count; i++) {
        graph_port *port = &graph->inputs.items[i];
        graph_value *wide = port->value, *half;
        if (strcmp(port->name, name) != 0 || !dtype_is_float(wide->type))
            continue;
        if (wide->type == ACLSIM_F16)
            return ACLSIM_OK;
        TRY(graph_add_value(graph, port->name, ACLSIM_F16, &wide->shape, &half, error));
        int64_t number = wide->type;
        op_attr attr = {"dst_type", OP_ATTR_INTS, 1, .ints = &number};
        graph_node cast = {.type = "Cast",
                           .name = port->name,
                           .inputs = &half,
                           .input_count = 1,
                           .outputs = &wide,
                           .output_count = 1,
                           .attrs = &attr,
                           .attr_count = 1};
        port->value = half;
        return graph_link_node(graph, &cast, graph->first, NULL, error);
    }
    return set_error(error, ACLSIM_INVALID, "--input_fp16_nodes: the model has no float input %s",
                     name);
}

/* ---- Compiling ---- */

static aclsim_status compile_graph(conversion *c, aclsim_graph *graph, size_t gear,
                                   aclsim_error *error)
{
    for (size_t i = 0; i < c->half_inputs.count; i++)
        TRY(take_as_half(graph, c->half_inputs.items[i], error));
    for (size_t i = 0; i < c->output_types.count; i++)
        TRY(set_output_type(c->file, graph, c->output_types.items[i], error));
    return model_add_gear(c->model, graph, c->plan.keys[gear], c->plan.key_count, &c->options,
                          error);
}

static aclsim_status compile_gear(conversion *c, size_t gear, aclsim_error *error)
{
    aclsim_graph *graph = NULL;
    onnx_request request = {.bindings = c->bindings,
                            .binding_count = c->plan.shapes.count,
                            .resizes = true,
                            .outputs = c->outputs.items,
                            .output_count = c->outputs.count};
    gear_plan_bind(&c->plan, gear, c->bindings);
    aclsim_status status = onnx_build(c->file, &request, &graph, error);
    if (status == ACLSIM_OK && c->name && !(graph->name = graph_text(graph, "%s", c->name)))
        status = out_of_memory(error);
    if (status == ACLSIM_OK)
        status = compile_graph(c, graph, gear, error);
    aclsim_graph_free(graph);
    for (size_t i = request.binding_count; status != ACLSIM_OK && gear > 0 && i-- > 0;)
        error_prefix(error, "with %s as %s", c->bindings[i].name,
                     shape_format(&c->bindings[i].shape).text);
    return status;
}

static aclsim_status note_open_dims(conversion *c, aclsim_error *error)
{
    aclsim_graph *graph = c->model->gears[0].graph;
    uint8_t *bits = graph_alloc(graph, graph->inputs.count, 1);
    if (!bits)
        return out_of_memory(error);
    for (size_t i = 0; i < graph->inputs.count; i++)
        bits[i] = gear_plan_open_dims(&c->plan, graph->inputs.items[i].name);
    c->model->open_dims = bits;
    c->model->dynamism = c->plan.dynamism;
    return ACLSIM_OK;
}

static aclsim_status read_flags(conversion *c, const atc_flags *flags, aclsim_error *error)
{
    const char *mode = flags->precision_mode ? flags->precision_mode : flags->precision_mode_v2;
    TRY(aclsim_options_set(&c->options, "precision-mode", mode ? mode : "force_fp16", error));
    if (flags->input_format && !om_format_from_name(flags->input_format, &c->model->input_format))
        return set_error(error, ACLSIM_INVALID,
                         "--input_format: '%s' is not a format, such as NCHW", flags->input_format);
    TRY(onnx_open(flags->model, &c->file, error));
    TRY(gear_plan_read(flags, c->file, &c->plan, error));
    TRY(split(flags->input_fp16_nodes, &c->half_inputs, error));
    TRY(split(flags->output_type, &c->output_types, error));
    TRY(split(flags->out_nodes, &c->outputs, error));
    for (const char **item = c->outputs.items; item && item < c->outputs.items + c->outputs.count;
         item++) {
        const char *tensor = node_output(c->file, *item, strlen(*item));
        *item = tensor ? tensor : *item;
    }
    c->bindings = calloc(c->plan.shapes.count + 1, sizeof *c->bindings);
    return c->bindings ? ACLSIM_OK : out_of_memory(error);
}

static aclsim_status convert(conversion *c, const atc_flags *flags, const char *output,
                             aclsim_error *error)
{
    if (!(c->model = model_new()))
        return out_of_memory(error);
    TRY(read_flags(c, flags, error));
    for (size_t gear = 0; gear < c->plan.count; gear++)
        TRY(compile_gear(c, gear, error));
    TRY(note_open_dims(c, error));
    if (!output)
        return ACLSIM_OK;
    size_t room = strlen(output) + sizeof ".om";
    if (!(c->path = malloc(room)))
        return out_of_memory(error);
    snprintf(c->path, room, "%s.om", output);
    TRY(file_make_folders(dirname(c->path), error));
    snprintf(c->path, room, "%s.om", output);
    return aclsim_model_save(c->model, c->path, error);
}

aclsim_status atc_model(const atc_flags *flags, const run_options *run, const char *output,
                        aclsim_error *error)
{
    const char *slash = flags->output ? strrchr(flags->output, '/') : NULL;
    conversion c = {.name = slash ? slash + 1 : flags->output, .options.run = *run};
    aclsim_status status = convert(&c, flags, output, error);
    item_list *lists[] = {&c.outputs, &c.output_types, &c.half_inputs};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        free(lists[i]->text);
        free((void *)lists[i]->items);
    }
    aclsim_model_free(c.model);
    onnx_close(c.file);
    input_shapes_free(&c.plan.shapes);
    free(c.bindings);
    free(c.path);
    return status;
}
