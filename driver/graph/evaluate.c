#include "driver/graph/evaluate.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver/runtime/runtime.h"

/* One for the process, opened on first use. Its results depend on no option of the user's. */
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static rt_device *device;

typedef struct resident {
    const graph_value *value;
    uint64_t address;
} resident;

typedef struct evaluation {
    void *residents; /* a tree */
    graph_value **pending;
    size_t pending_count, pending_capacity;
} evaluation;

static int compare_residents(const void *a, const void *b)
{
    return ((const resident *)a)->value->id - ((const resident *)b)->value->id;
}

static void release_resident(void *item)
{
    rt_free(device, ((resident *)item)->address, NULL);
    free(item);
}

static uint64_t address_of(const evaluation *e, const graph_value *value)
{
    resident *const *found =
        value ? tfind(&(resident){.value = value}, &e->residents, compare_residents) : NULL;
    return found ? (*found)->address : 0;
}

static aclsim_status place(evaluation *e, const graph_value *value, uint64_t *address,
                           aclsim_error *error)
{
    TRY(rt_alloc(device, max_i64(graph_bytes(value), 1), address, error));
    resident *item = malloc(sizeof *item);
    if (item)
        *item = (resident){value, *address};
    if (item && tsearch(item, &e->residents, compare_residents))
        return ACLSIM_OK; /* NOLINT(clang-analyzer-unix.Malloc): the tree owns it */
    rt_free(device, *address, NULL);
    free(item);
    return out_of_memory(error);
}

static aclsim_status upload(evaluation *e, graph_value *value, aclsim_error *error)
{
    uint64_t address;
    if (!value->data)
        value->bound = true;
    TRY(place(e, value, &address, error));
    return graph_bytes(value)
               ? rt_write(device, address, value->data ? value->data : value->assumed,
                          graph_bytes(value), error)
               : ACLSIM_OK;
}

static aclsim_status launch_node(const graph_node *node, const uint64_t *addresses,
                                 aclsim_error *error)
{
    op_call call;
    op_tensor *views;
    op_plan *plan;
    TRY(graph_call(node, &call, &views, error));
    aclsim_status status = op_plan_get(rt_device_chip(device), &call, &plan, error);
    free(views);
    if (status != ACLSIM_OK)
        return status;
    op_buffers buffers = {.inputs = addresses, .outputs = addresses + node->input_count};
    status = op_launch(rt_default_stream(device), plan, &buffers, error);
    op_plan_release(plan);
    return status == ACLSIM_OK ? rt_synchronize(rt_default_stream(device), error) : status;
}

static aclsim_status run_node(evaluation *e, const graph_node *node, aclsim_error *error)
{
    uint64_t *addresses = calloc(node->input_count + node->output_count, sizeof *addresses);
    if (!addresses)
        return out_of_memory(error);
    for (size_t i = 0; i < node->input_count; i++)
        addresses[i] = address_of(e, node->inputs[i]);
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; status == ACLSIM_OK && i < node->output_count; i++)
        status = place(e, node->outputs[i], &addresses[node->input_count + i], error);
    if (status == ACLSIM_OK)
        status = launch_node(node, addresses, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "constant node %s", node->name);
    free(addresses);
    return status;
}

static aclsim_status require(evaluation *e, graph_value *value, aclsim_error *error)
{
    if (!value || address_of(e, value))
        return ACLSIM_OK;
    if (!RESERVE(e->pending, e->pending_capacity, e->pending_count + 1))
        return out_of_memory(error);
    e->pending[e->pending_count++] = value;
    return ACLSIM_OK;
}

/* Depth first, with a stack of its own, since a chain of constants may be of any length. */
static aclsim_status compute(evaluation *e, graph_value *target, void *data, aclsim_error *error)
{
    TRY(require(e, target, error));
    while (e->pending_count) {
        size_t depth = e->pending_count;
        graph_value *value = e->pending[depth - 1];
        const graph_node *node = value->assumed ? NULL : value->producer;
        for (size_t i = 0; node && i < node->input_count; i++)
            TRY(require(e, node->inputs[i], error));
        if (e->pending_count > depth)
            continue;
        if (!address_of(e, value))
            TRY(node ? run_node(e, node, error) : upload(e, value, error));
        e->pending_count--;
    }
    return rt_read(device, data, address_of(e, target), graph_bytes(target), error);
}

static aclsim_status open_device(aclsim_error *error)
{
    run_options options, users;
    options_default(&options);
    options.mode = DEV_MODE_VALUES;
    if (options_from_environment(&users, NULL) == ACLSIM_OK) {
        options.threads = users.threads;
        options.simd = users.simd;
    }
    return rt_device_open(&options, 0, &device, error);
}

aclsim_status graph_evaluate_into(graph_value *value, void *data, aclsim_error *error)
{
    if (!value->known)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the values of %s must be known when the model compiles", value->name);
    if (!graph_bytes(value))
        return ACLSIM_OK;
    const void *ready = value->data ? value->data : value->assumed;
    if (ready) {
        value->bound |= !value->data;
        memcpy(data, ready, graph_bytes(value));
        return ACLSIM_OK;
    }
    evaluation e = {0};
    pthread_mutex_lock(&device_lock);
    aclsim_status status = device ? ACLSIM_OK : open_device(error);
    if (status == ACLSIM_OK)
        status = compute(&e, value, data, error);
    tdestroy(e.residents, release_resident);
    pthread_mutex_unlock(&device_lock);
    free(e.pending);
    return status;
}

aclsim_status graph_evaluate(aclsim_graph *graph, graph_value *value, aclsim_error *error)
{
    if (value->data)
        return ACLSIM_OK;
    if (value->assumed) {
        value->bound = true;
        return ACLSIM_OK;
    }
    void *data = graph_alloc(graph, value->known ? graph_bytes(value) : 0, 1);
    if (!data)
        return out_of_memory(error);
    TRY(graph_evaluate_into(value, data, error));
    if (!value->constant) {
        value->assumed = data;
        value->bound = true;
        return ACLSIM_OK;
    }

    /* The node may have other outputs that are still needed, so it gets a stand-in for this one. */
    graph_node *node = value->producer;
    for (size_t i = 0; node && i < node->output_count; i++) {
        if (node->outputs[i] != value)
            continue;
        TRY(graph_add_value(graph, value->name, value->type, &value->shape, &node->outputs[i],
                            error));
        node->outputs[i]->producer = node;
        node->outputs[i]->constant = true;
    }
    value->producer = NULL;
    value->data = data;
    return ACLSIM_OK;
}
