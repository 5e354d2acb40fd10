/* Writes a model. Weights are computed one at a time, and equal ones are stored once. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver/graph/evaluate.h"
#include "driver/graph/stored.h"
#include "isa/base/file.h"

typedef struct stored_weight {
    uint64_t key[3]; /* the size and two hashes */
    uint64_t offset;
} stored_weight;

typedef struct saver {
    om_writer *writer;
    void *weights; /* a tree */
    uint64_t weight_bytes;
    byte_buffer out;

    /* The gear under way. */
    byte_buffer values;
    uint32_t *numbers; /* by id: 1 + the index in the file, or 0 */
    uint32_t value_count;
} saver;

static void put_bytes(byte_buffer *out, const void *data, size_t size)
{
    buffer_put_u32(out, size);
    if (size)
        buffer_append(out, data, size);
}

static void put_text(byte_buffer *out, const char *text)
{
    put_bytes(out, text, strlen(text));
}

static int compare_weights(const void *a, const void *b)
{
    return memcmp(((const stored_weight *)a)->key, ((const stored_weight *)b)->key,
                  sizeof((stored_weight *)a)->key);
}

static aclsim_status append_weight(saver *s, const void *data, uint64_t bytes, uint64_t *offset,
                                   aclsim_error *error)
{
    static const char padding[OM_ALIGNMENT];
    stored_weight *made = malloc(sizeof *made), **found = NULL;
    if (made) {
        *made = (stored_weight){{bytes, hash_bytes(data, bytes, 1), hash_bytes(data, bytes, 2)},
                                s->weight_bytes};
        found = tsearch(made, &s->weights, compare_weights);
    }
    if (found && *found == made) {
        om_writer_append(s->writer, data, bytes);
        om_writer_append(s->writer, padding, -bytes % OM_ALIGNMENT);
        s->weight_bytes += round_up(bytes, OM_ALIGNMENT);
    } else {
        free(made);
    }
    if (!found)
        return out_of_memory(error);
    *offset = (*found)->offset;
    return ACLSIM_OK; /* NOLINT(clang-analyzer-unix.Malloc): the tree owns it */
}

static aclsim_status store_weight(saver *s, graph_value *value, uint64_t *offset,
                                  aclsim_error *error)
{
    if (value->data)
        return append_weight(s, value->data, graph_bytes(value), offset, error);
    void *data = malloc(graph_bytes(value) + 1);
    aclsim_status status = data ? graph_evaluate_into(value, data, error) : out_of_memory(error);
    if (status == ACLSIM_OK)
        status = append_weight(s, data, graph_bytes(value), offset, error);
    free(data);
    return status;
}

/* A value that is first met where it is read is a weight. */
static aclsim_status put_reference(saver *s, byte_buffer *out, graph_value *value, bool is_read,
                                   aclsim_error *error)
{
    if (value && !s->numbers[value->id]) {
        uint64_t offset = STORED_NO_OFFSET;
        if (is_read)
            TRY(store_weight(s, value, &offset, error));
        s->numbers[value->id] = ++s->value_count;
        put_text(&s->values, is_read ? "" : value->name);
        buffer_put_u32(&s->values, value->type);
        buffer_put_u32(&s->values, value->shape.rank);
        for (int i = 0; i < value->shape.rank; i++) {
            buffer_put_u64(&s->values, value->shape.dims[i]);
            buffer_put_u32(&s->values, value->order[i]);
        }
        buffer_put_u64(&s->values, offset);
    }
    buffer_put_u32(out, value ? s->numbers[value->id] - 1 : STORED_NO_VALUE);
    return ACLSIM_OK;
}

static aclsim_status put_ports(saver *s, byte_buffer *out, const graph_ports *ports,
                               aclsim_error *error)
{
    buffer_put_u32(out, ports->count);
    for (size_t i = 0; i < ports->count; i++) {
        put_text(out, ports->items[i].name);
        TRY(put_reference(s, out, ports->items[i].value, false, error));
    }
    return ACLSIM_OK;
}

static aclsim_status put_node(saver *s, byte_buffer *out, const graph_node *node,
                              aclsim_error *error)
{
    put_text(out, node->type);
    put_text(out, node->layer);
    buffer_put_u32(out, node->input_count);
    for (size_t i = 0; i < node->input_count; i++)
        TRY(put_reference(s, out, node->inputs[i], true, error));
    buffer_put_u32(out, node->output_count);
    for (size_t i = 0; i < node->output_count; i++)
        TRY(put_reference(s, out, node->outputs[i], false, error));
    buffer_put_u32(out, node->attr_count);
    for (const op_attr *attr = node->attrs; attr < node->attrs + node->attr_count; attr++) {
        put_text(out, attr->name);
        buffer_put_u32(out, attr->kind);
        if (attr->kind == OP_ATTR_STRING)
            put_text(out, attr->string);
        else if (attr->kind == OP_ATTR_INTS)
            put_bytes(out, attr->ints, attr->count * sizeof(int64_t));
        else
            put_bytes(out, attr->floats, attr->count * sizeof(float));
    }
    return ACLSIM_OK;
}

static aclsim_status put_wiring(saver *s, byte_buffer *out, const aclsim_graph *graph,
                                aclsim_error *error)
{
    TRY(put_ports(s, out, &graph->inputs, error));
    uint32_t count = 0;
    for (const graph_node *node = graph->first; node; node = node->next)
        count++;
    buffer_put_u32(out, count);
    for (const graph_node *node = graph->first; node; node = node->next)
        TRY(put_node(s, out, node, error));
    return put_ports(s, out, &graph->outputs, error);
}

static aclsim_status put_gear(saver *s, const model_gear *gear, aclsim_error *error)
{
    byte_buffer wiring = {0};
    s->value_count = 0;
    s->numbers = calloc(gear->graph->value_count, sizeof *s->numbers);
    aclsim_status status =
        s->numbers ? put_wiring(s, &wiring, gear->graph, error) : out_of_memory(error);
    if (status == ACLSIM_OK) {
        put_text(&s->out, gear->graph->name);
        buffer_put_u32(&s->out, gear->key_count);
        for (size_t i = 0; i < gear->key_count; i++)
            buffer_put_u64(&s->out, gear->key[i]);
        buffer_put_u32(&s->out, s->value_count);
        buffer_append(&s->out, s->values.data, s->values.size);
        buffer_append(&s->out, wiring.data, wiring.size);
        s->out.failed |= s->values.failed || wiring.failed;
    }
    free(s->numbers);
    buffer_free(&s->values);
    buffer_free(&wiring);
    return status;
}

static aclsim_status put_model(saver *s, const aclsim_model *model, aclsim_error *error)
{
    om_writer_section(s->writer, OM_SECTION_WEIGHTS);
    buffer_put_u32(&s->out, model->dynamism);
    buffer_put_u32(&s->out, model->input_format);
    buffer_put_u32(&s->out, model->disabled_passes);
    buffer_put_u32(&s->out, model->gear_count);
    for (size_t gear = 0; gear < model->gear_count; gear++)
        TRY(put_gear(s, &model->gears[gear], error));
    put_bytes(&s->out, model->open_dims,
              model->open_dims ? model->gears[0].graph->inputs.count : 0);
    if (s->out.failed)
        return out_of_memory(error);
    om_writer_section(s->writer, OM_SECTION_GRAPH);
    om_writer_append(s->writer, s->out.data, s->out.size);
    return ACLSIM_OK;
}

aclsim_status aclsim_model_save(const aclsim_model *model, const char *path, aclsim_error *error)
{
    if (!model || !path)
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    file_draft draft;
    TRY(model_verify_weights(model, error));
    TRY(file_draft_open(&draft, path, error));
    saver s = {.writer = om_writer_new(draft.stream, OM_KIND_GRAPH, model->file.chip)};
    aclsim_status status = s.writer ? put_model(&s, model, error) : out_of_memory(error);
    if (s.writer)
        om_writer_finish(s.writer);
    tdestroy(s.weights, free);
    buffer_free(&s.out);
    if (status == ACLSIM_OK)
        return file_draft_commit(&draft, error);
    file_draft_discard(&draft);
    return status;
}
