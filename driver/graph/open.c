/* Reads a model. Its weights stay in the mapped file; operators check the nodes when it loads. */
#include <stdlib.h>
#include <string.h>

#include "driver/graph/om/chip_rule.h"
#include "driver/graph/stored.h"

typedef struct loader {
    byte_reader in;
    const uint8_t *weights;
    uint64_t weight_bytes;
    aclsim_graph *graph;
    bool *defined; /* by value */
    aclsim_error *error;
} loader;

static aclsim_status require(const loader *l, bool holds)
{
    if (holds && !l->in.failed)
        return ACLSIM_OK;
    return set_error(l->error, ACLSIM_MALFORMED,
                     "the graph is malformed at byte %zu of its section", l->in.position);
}

/* Reads a count and makes room for the list. Every item takes at least one byte of the file. */
static aclsim_status take_list(loader *l, size_t item_bytes, size_t *count, void *items)
{
    *count = reader_u32(&l->in);
    TRY(require(l, *count <= l->in.size - l->in.position));
    void *memory = graph_alloc(l->graph, *count + 1, item_bytes);
    memcpy(items, &memory, sizeof memory);
    return memory ? ACLSIM_OK : out_of_memory(l->error);
}

static aclsim_status take_bytes(loader *l, const char **text, size_t *size)
{
    char *copy;
    TRY(take_list(l, 1, size, &copy));
    *text = memcpy(copy, reader_take(&l->in, *size), *size);
    return ACLSIM_OK;
}

static aclsim_status take_text(loader *l, const char **text)
{
    size_t size;
    return take_bytes(l, text, &size);
}

static aclsim_status take_value(loader *l)
{
    const char *name;
    TRY(take_text(l, &name));
    aclsim_dtype type = (int32_t)reader_u32(&l->in);
    uint32_t rank = reader_u32(&l->in), seen = 0;
    TRY(require(l, rank <= SHAPE_MAX_RANK));
    tensor_shape shape = {.rank = (int)rank};
    uint8_t order[SHAPE_MAX_RANK];
    for (uint32_t i = 0; i < rank; i++) {
        shape.dims[i] = (int64_t)reader_u64(&l->in);
        order[i] = reader_u32(&l->in) % SHAPE_MAX_RANK;
        seen |= 1U << order[i];
    }
    uint64_t offset = reader_u64(&l->in);
    graph_value *value;
    TRY(require(l, seen == (1U << rank) - 1));
    TRY(graph_add_value(l->graph, name, type, &shape, &value, l->error));
    memcpy(value->order, order, rank);
    if (offset == STORED_NO_OFFSET)
        return ACLSIM_OK;
    TRY(require(l, offset <= l->weight_bytes && graph_bytes(value) <= l->weight_bytes - offset &&
                       offset % OM_ALIGNMENT == 0));
    value->data = l->weights + offset;
    value->constant = value->known = l->defined[value->id] = true;
    return ACLSIM_OK;
}

/* A value is defined once, before it is read. */
static aclsim_status take_reference(loader *l, bool defines, graph_value **value)
{
    uint32_t index = reader_u32(&l->in);
    if (index == STORED_NO_VALUE && !defines)
        return ACLSIM_OK;
    TRY(require(l, index < l->graph->value_count && l->defined[index] != defines));
    l->defined[index] = true;
    *value = l->graph->values[index];
    return ACLSIM_OK;
}

static aclsim_status take_ports(loader *l, graph_ports *ports)
{
    bool are_inputs = ports == &l->graph->inputs;
    for (uint32_t left = reader_u32(&l->in); left; left--) {
        const char *name;
        graph_value *value = NULL;
        TRY(take_text(l, &name));
        TRY(take_reference(l, are_inputs, &value));
        TRY(require(l, value && graph_is_row_major(value) &&
                           (are_inputs || (value->producer && !value->is_output))));
        value->is_output = !are_inputs;
        TRY(graph_add_port(l->graph, ports, name, value, l->error));
    }
    return ACLSIM_OK;
}

static aclsim_status take_attr(loader *l, op_attr *attr)
{
    TRY(take_text(l, &attr->name));
    uint32_t kind = reader_u32(&l->in);
    size_t size;
    TRY(take_bytes(l, &attr->string, &size));
    attr->kind = kind;
    attr->count = kind == OP_ATTR_STRING
                      ? 1
                      : size / (kind == OP_ATTR_INTS ? sizeof(int64_t) : sizeof(float));
    return require(l, kind <= OP_ATTR_STRING);
}

static aclsim_status take_node(loader *l)
{
    graph_node spec = {0};
    TRY(take_text(l, &spec.type));
    TRY(take_text(l, &spec.name));
    TRY(take_list(l, sizeof(graph_value *), &spec.input_count, &spec.inputs));
    for (size_t i = 0; i < spec.input_count; i++)
        TRY(take_reference(l, false, &spec.inputs[i]));
    TRY(take_list(l, sizeof(graph_value *), &spec.output_count, &spec.outputs));
    for (size_t i = 0; i < spec.output_count; i++)
        TRY(take_reference(l, true, &spec.outputs[i]));
    TRY(take_list(l, sizeof(op_attr), &spec.attr_count, &spec.attrs));
    for (size_t i = 0; i < spec.attr_count; i++)
        TRY(take_attr(l, &spec.attrs[i]));
    TRY(require(l, spec.output_count > 0));
    return graph_link_node(l->graph, &spec, NULL, NULL, l->error);
}

static aclsim_status take_gear(loader *l, model_gear *gear)
{
    int64_t *key;
    size_t value_count;
    TRY(take_text(l, &l->graph->name));
    TRY(take_list(l, sizeof *key, &gear->key_count, &key));
    for (size_t i = 0; i < gear->key_count; i++)
        key[i] = (int64_t)reader_u64(&l->in);
    gear->key = key;
    TRY(take_list(l, sizeof(bool), &value_count, &l->defined));
    for (size_t i = 0; i < value_count; i++)
        TRY(take_value(l));
    TRY(take_ports(l, &l->graph->inputs));
    for (uint32_t left = reader_u32(&l->in); left; left--)
        TRY(take_node(l));
    return take_ports(l, &l->graph->outputs);
}

static aclsim_status take_model(aclsim_model *model, aclsim_error *error)
{
    const om_section *weights = om_find(&model->file, OM_SECTION_WEIGHTS);
    if (model->file.kind != OM_KIND_GRAPH || !weights)
        return set_error(error, ACLSIM_MALFORMED,
                         "not a whole model; load a single operator's with aclopLoad");
    loader l = {.weights = model->file.data + weights->offset,
                .weight_bytes = weights->size,
                .error = error};
    TRY(om_read(&model->file, OM_SECTION_GRAPH, &l.in, error));
    uint32_t dynamism = reader_u32(&l.in);
    model->input_format = (int32_t)reader_u32(&l.in);
    model->disabled_passes = reader_u32(&l.in);
    uint32_t gears = reader_u32(&l.in);
    TRY(require(&l, dynamism <= MODEL_DYNAMIC_RANGES && gears >= 1 && gears <= MODEL_MAX_GEARS));
    model->dynamism = dynamism;
    do {
        TRY(aclsim_graph_new(NULL, &l.graph, error));
        model_gear *gear = &model->gears[model->gear_count++], *first = model->gears;
        gear->graph = l.graph;
        TRY(take_gear(&l, gear));
        TRY(require(&l, l.graph->inputs.count == first->graph->inputs.count &&
                            l.graph->outputs.count == first->graph->outputs.count &&
                            gear->key_count == first->key_count));
    } while (model->gear_count < gears);
    const char *open_dims;
    size_t count;
    TRY(take_bytes(&l, &open_dims, &count));
    model->open_dims = count ? (const uint8_t *)open_dims : NULL;
    return require(&l, !count || count == l.graph->inputs.count);
}

/* From the file `name`, or from `copy`, which it takes over. */
static aclsim_status open_model(const char *name, void *copy, size_t size, aclsim_model **model,
                                aclsim_error *error)
{
    aclsim_model *made = model_new();
    if (!made) {
        free(copy);
        return out_of_memory(error);
    }
    made->file_copy = copy;
    aclsim_status status =
        copy ? om_open_memory(copy, size, &made->file, error) : om_open(name, &made->file, error);
    if (status == ACLSIM_OK)
        status = take_model(made, error);
    if (status == ACLSIM_OK) {
        *model = made;
    } else {
        error_prefix(error, "%s", name);
        aclsim_model_free(made);
    }
    return status;
}

aclsim_status aclsim_model_open(const char *path, aclsim_model **model, aclsim_error *error)
{
    if (!path || !model)
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    return open_model(path, NULL, 0, model, error);
}

aclsim_status model_from_memory(const void *data, size_t size, const char *name,
                                aclsim_model **model, aclsim_error *error)
{
    void *copy = size < SIZE_MAX ? malloc(size + 1) : NULL;
    return copy ? open_model(name, memcpy(copy, data, size), size, model, error)
                : out_of_memory(error);
}

aclsim_status model_check_chip(const aclsim_model *model, const rt_device *device,
                               aclsim_error *error)
{
    return om_check_chip(&model->file, rt_device_options(device), rt_device_chip(device), error);
}

aclsim_status model_verify_weights(const aclsim_model *model, aclsim_error *error)
{
    byte_reader weights;
    return model->file.data ? om_read(&model->file, OM_SECTION_WEIGHTS, &weights, error)
                            : ACLSIM_OK;
}
