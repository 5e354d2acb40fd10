#include "driver/tensorflow/body.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "driver/tensorflow/settings.h"
#include "isa/base/dtype.h"
#include "isa/base/file.h"

#define MAX_VARIANTS 128
#define HOST_ARG 1 /* of a cluster's inputs, and of its outputs */

const char *cluster_op(void)
{
    return tf_device_type[0] == 'N' ? "NPUCluster" : "XPUCluster";
}

size_t operand_bytes(const operand *item)
{
    return element_count(&item->info) * dtype_bytes(item->info.type);
}

aclsim_status body_init(body *made, const tf_buffer *node_def, aclsim_error *error)
{
    arena *memory = &made->memory;
    made->node = arena_unpack(memory, &pb__node__descriptor, node_def->data, node_def->size);
    if (!made->node || !node_signature(memory, made->node, &made->inputs, &made->outputs))
        return set_error(error, ACLSIM_INVALID, "cannot read the node");
    made->rule = rule_find(made->node->op);
    made->result_count = made->outputs.count;
    if (made->rule) {
        for (size_t i = 0; (made->rule->flags & UPDATES) == UPDATES && i < made->inputs.count; i++)
            made->result_count += made->inputs.items[i].type == TF_RESOURCE;
        return ACLSIM_OK;
    }
    const Pb__Value *text = node_attr(made->node, "graph");
    const Pb__Graph *graph = made->graph =
        text ? arena_unpack(memory, &pb__graph__descriptor, text->string.data, text->string.len)
             : NULL;
    if (!graph || graph->n_nodes < 2 ||
        graph->nodes[graph->n_nodes - 1]->n_inputs != made->result_count ||
        !index_build(memory, graph->nodes, graph->n_nodes, &made->index))
        return set_error(error, ACLSIM_INVALID, "cannot read the cluster's graph");
    return ACLSIM_OK;
}

bool body_input_on_host(const body *self, size_t input)
{
    if (input >= self->inputs.count)
        return false;
    int arg = self->inputs.items[input].arg;
    return self->rule ? self->rule->constants & ARG(arg) : arg == HOST_ARG;
}

bool body_output_on_host(const body *self, size_t output)
{
    return !self->rule && self->outputs.items[output].arg == HOST_ARG;
}

/* ---- Translating ---- */

typedef struct tensor_list {
    aclsim_tensor *items;
    size_t count;
} tensor_list;

static aclsim_status translate_node(translation t, const Pb__Node *node, tensor_list in,
                                    tensor_list out)
{
    t.node = node;
    t.rule = rule_find(node->op);
    t.in = in.items;
    t.in_count = in.count;
    t.out = out.items;
    t.out_count = out.count;
    if (t.memory->failed)
        return out_of_memory(t.error);
    (t.rule->translate ? t.rule->translate : direct)(&t);
    if (t.status != ACLSIM_OK && !strstr(t.error->message, node->name))
        error_prefix(t.error, "%s", node->name);
    return t.status;
}

static aclsim_status translate_cluster(const body *self, translation t, tensor_list inputs,
                                       tensor_list results)
{
    size_t count = self->graph->n_nodes;
    tensor_list *made = ARENA_NEW(t.memory, tensor_list, count);
    if (!made)
        return out_of_memory(t.error);
    made[0] = inputs;
    for (size_t i = 1; i < count; i++) {
        const Pb__Node *node = self->graph->nodes[i];
        bool is_last = i + 1 == count;
        tensor_list in = is_last ? results
                                 : (tensor_list){ARENA_NEW(t.memory, aclsim_tensor, node->n_inputs),
                                                 node->n_inputs};
        for (size_t k = 0; in.items && k < in.count; k++) {
            edge from = index_resolve(&self->index, node->inputs[k]);
            if (from.node < 0 || (size_t)from.port >= made[from.node].count)
                return set_error(t.error, ACLSIM_INVALID, "the cluster lacks %s", node->inputs[k]);
            in.items[k] = made[from.node].items[from.port];
        }
        if (is_last)
            break;
        node_ports takes, gives;
        if (!rule_find(node->op) || !node_signature(t.memory, node, &takes, &gives) ||
            takes.count != in.count)
            return set_error(t.error, ACLSIM_INVALID, "a cluster cannot hold %s", node->name);
        made[i] = (tensor_list){ARENA_NEW(t.memory, aclsim_tensor, gives.count), gives.count};
        TRY(translate_node(t, node, in, made[i]));
    }
    return ACLSIM_OK;
}

/* Builds the graph, and fills in the variant's results. Gives how many are in device memory. */
static aclsim_status translate(const body *self, translation t, variant *v, size_t input_count,
                               size_t *device_results)
{
    tensor_list inputs = {ARENA_NEW(t.memory, aclsim_tensor, input_count), input_count};
    tensor_list results = {ARENA_NEW(t.memory, aclsim_tensor, self->result_count),
                           self->result_count};
    if (!inputs.items || !results.items)
        return out_of_memory(t.error);
    for (size_t i = 0; i < input_count; i++) {
        const operand *input = &v->inputs[i];
        TRY(input->values ? aclsim_graph_constant(t.graph, &input->info, input->values,
                                                  &inputs.items[i], t.error)
                          : aclsim_graph_input(t.graph, &input->info, &inputs.items[i], t.error));
    }
    TRY(self->rule ? translate_node(t, self->node, inputs, results)
                   : translate_cluster(self, t, inputs, results));
    for (size_t i = 0; i < results.count; i++) {
        operand *result = &v->results[i];
        TRY(aclsim_graph_describe(t.graph, results.items[i], &result->info, t.error));
        const char *name = result->info.name;
        result->info.name = NULL;
        if (i < self->outputs.count && type_to_tf(result->info.type) != self->outputs.items[i].type)
            return set_error(t.error, ACLSIM_UNSUPPORTED,
                             "the device has no form of %s that gives the type asked for", name);
        if (!body_output_on_host(self, i)) {
            TRY(aclsim_graph_output(t.graph, name, results.items[i], t.error));
            ++*device_results;
            continue;
        }
        result->values = arena_alloc(&v->memory, operand_bytes(result), 1);
        TRY(result->values
                ? aclsim_graph_evaluate(t.graph, results.items[i], result->values, t.error)
                : out_of_memory(t.error));
    }
    return ACLSIM_OK;
}

/* ---- Variants ---- */

static aclsim_status write_log(const body *self, arena *memory, const aclsim_model *model,
                               aclsim_error *error)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    long long us = now.tv_sec * 1000000LL + now.tv_nsec / 1000;
    const char *folder = tf_settings.log_path;
    const ProtobufCBinaryData *nodes = &node_attr(self->node, "graph")->string;
    TRY(file_make_folders(folder, error));
    TRY(file_write(arena_text(memory, "%s/graphdef_preop_%lld.pb", folder, us), nodes->data,
                   nodes->len, error));
    return aclsim_model_save(
        model, arena_text(memory, "%s/graph_AutoMixedPrecision_%lld.om", folder, us), error);
}

static aclError free_program(void *program)
{
    return aclsim_program_free(program);
}

static aclsim_status load(const body *self, variant *v, translation t)
{
    aclsim_model *model;
    aclsim_error *error = t.error;
    size_t weight_bytes = 0;
    TRY(aclsim_graph_compile(t.graph, self->rule ? NULL : tf_settings.graph_options, &model,
                             error));
    aclsim_status status =
        !self->rule && tf_settings.log_path ? write_log(self, t.memory, model, error) : ACLSIM_OK;
    if (status == ACLSIM_OK)
        status = acl_result(aclsim_program_new(model, &v->program, &weight_bytes, &v->work_bytes),
                            error);
    aclsim_model_free(model);
    TRY(status);
    TRY(queue_keep(v->queue, v->program, free_program, error));
    if (!weight_bytes)
        return ACLSIM_OK;
    TRY(acl_result(aclrtMalloc(&v->weights, weight_bytes, ACL_MEM_MALLOC_HUGE_FIRST), error));
    TRY(queue_keep(v->queue, v->weights, aclrtFree, error));
    return acl_result(aclsim_program_upload(v->program, v->weights), error);
}

static aclsim_status fill_variant(const body *self, variant *v, const operand *inputs, size_t count,
                                  aclsim_error *error)
{
    v->inputs = ARENA_NEW(&v->memory, operand, count);
    v->results = ARENA_NEW(&v->memory, operand, self->result_count);
    for (size_t i = 0; v->inputs && i < count; i++) {
        size_t bytes = operand_bytes(&inputs[i]);
        void *copy = inputs[i].values ? arena_alloc(&v->memory, bytes, 1) : NULL;
        v->inputs[i] =
            (operand){inputs[i].info, copy ? memcpy(copy, inputs[i].values, bytes) : NULL};
    }
    if (!v->inputs || !v->results || v->memory.failed)
        return out_of_memory(error);
    arena scratch = {0};
    translation t = {.memory = &scratch, .error = error};
    size_t device_results = 0;
    TRY(aclsim_graph_new(self->node->name, &t.graph, error));
    aclsim_status status = translate(self, t, v, count, &device_results);
    if (status == ACLSIM_OK && device_results)
        status = load(self, v, t);
    aclsim_graph_free(t.graph);
    arena_free(&scratch);
    return status;
}

/* The thread has entered the variant's queue, unless it is closed. */
static void free_variant(variant *v)
{
    queue_drop(v->queue, v->program);
    if (v->weights && !v->queue->closed) {
        queue_wait(v->queue, NULL);
        queue_drop(v->queue, v->weights);
    }
    arena_free(&v->memory);
    free(v);
}

static bool matches(const variant *v, const operand *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const operand *a = &v->inputs[i], *b = &inputs[i];
        if (a->info.type != b->info.type || a->info.rank != b->info.rank ||
            memcmp(a->info.dims, b->info.dims, a->info.rank * sizeof *a->info.dims) != 0 ||
            (a->values && memcmp(a->values, b->values, operand_bytes(a)) != 0))
            return false;
    }
    return true;
}

aclsim_status body_compile(body *self, tf_stream *queue, const operand *inputs, size_t count,
                           const variant **found, aclsim_error *error)
{
    variant **link = &self->variants, *v;
    for (int seen = 1; *link && seen < MAX_VARIANTS && !matches(*link, inputs, count); seen++)
        link = &(*link)->next;
    if ((v = *link))
        *link = v->next;
    if (v && !matches(v, inputs, count)) {
        free_variant(v);
        v = NULL;
    }
    if (!v) {
        if (!(v = calloc(1, sizeof *v)))
            return out_of_memory(error);
        v->queue = queue;
        aclsim_status status = fill_variant(self, v, inputs, count, error);
        if (status != ACLSIM_OK) {
            free_variant(v);
            return status;
        }
    }
    v->next = self->variants;
    *found = self->variants = v;
    return ACLSIM_OK;
}

void body_free(body *gone)
{
    tf_stream *queue = gone->variants ? gone->variants->queue : NULL;
    bool entered = gone->variants && queue_enter(queue, NULL) == ACLSIM_OK;
    for (variant *v = gone->variants, *next; v; v = next) {
        next = v->next;
        free_variant(v);
    }
    if (entered)
        queue_leave(queue);
    arena_free(&gone->memory);
}
