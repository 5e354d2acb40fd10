/* `atc --mode=1`: a model's optimised graphs, without their weights, as JSON. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "driver/cli/atc.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"

/* Jansson takes NULL for a failure, so one at any depth makes the whole document NULL. */
static json_t *append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *integers(const int64_t *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = append(list, json_integer(values[i]));
    return list;
}

static json_t *tensor_json(const char *name, const graph_value *value)
{
    if (!value)
        return json_null();
    return json_pack("{ss* si ss so sb}", "name", name, "id", value->id, "type",
                     dtype_name(value->type), "shape",
                     integers(value->shape.dims, value->shape.rank), "constant", value->constant);
}

static json_t *operands_json(graph_value *const *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = append(list, tensor_json(NULL, values[i]));
    return list;
}

static json_t *ports_json(const graph_ports *ports)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ports->count; i++)
        list = append(list, tensor_json(ports->items[i].name, ports->items[i].value));
    return list;
}

static json_t *gear_json(const model_gear *gear)
{
    json_t *nodes = json_array();
    for (const graph_node *node = gear->graph->first; node; node = node->next)
        nodes =
            append(nodes, json_pack("{ss ss so so}", "name", node->layer, "type", node->type,
                                    "inputs", operands_json(node->inputs, node->input_count),
                                    "outputs", operands_json(node->outputs, node->output_count)));
    return json_pack("{so so so so}", "gear", integers(gear->key, gear->key_count), "inputs",
                     ports_json(&gear->graph->inputs), "outputs", ports_json(&gear->graph->outputs),
                     "nodes", nodes);
}

aclsim_status atc_json(const atc_flags *flags, aclsim_error *error)
{
    aclsim_model *model;
    TRY(aclsim_model_open(flags->om, &model, error));
    json_t *graphs = json_array();
    for (size_t gear = 0; gear < model->gear_count; gear++)
        graphs = append(graphs, gear_json(&model->gears[gear]));
    json_t *document = json_pack("{ss so}", "soc_version", model->file.chip, "graphs", graphs);
    char *text = json_dumps(document, JSON_INDENT(1));
    aclsim_status status =
        text ? file_write(flags->json, text, strlen(text), error)
             : set_error(error, ACLSIM_MALFORMED,
                         "%s: a name is not UTF-8, or the host is out of memory", flags->om);
    free(text);
    json_decref(document);
    aclsim_model_free(model);
    return status;
}
