/* The public way to run a model: a device of its own, and memory for one run at a time. */
#include <pthread.h>
#include <stdlib.h>

#include "driver/graph/program.h"

struct aclsim_device {
    rt_device *device;
    pthread_mutex_t lock;
    uint32_t references;
};

struct aclsim_runner {
    aclsim_device *owner;
    aclsim_model *model;
    graph_program *program;
    size_t gear;
    uint64_t *addresses; /* the weights, the work memory, the inputs, then the outputs */
    size_t address_count;
};
enum { WEIGHTS, WORK, FIRST_PORT };

aclsim_status aclsim_device_open(const aclsim_options *options, aclsim_device **device,
                                 aclsim_error *error)
{
    run_options defaults;
    if (!device)
        return set_error(error, ACLSIM_INVALID, "`device` is NULL");
    if (!options)
        TRY(options_from_environment(&defaults, error));
    aclsim_device *made = malloc(sizeof *made);
    if (!made)
        return out_of_memory(error);
    *made = (aclsim_device){.lock = PTHREAD_MUTEX_INITIALIZER, .references = 1};
    aclsim_status status =
        rt_device_open(options ? &options->run : &defaults, 0, &made->device, error);
    if (status == ACLSIM_OK)
        *device = made;
    else
        free(made);
    return status;
}

void aclsim_device_close(aclsim_device *device)
{
    if (!device || __atomic_sub_fetch(&device->references, 1, __ATOMIC_ACQ_REL))
        return;
    rt_device_close(device->device);
    free(device);
}

static const graph_value *port_value(const aclsim_graph *graph, size_t port)
{
    size_t inputs = graph->inputs.count;
    return port < inputs ? graph->inputs.items[port].value
                         : graph->outputs.items[port - inputs].value;
}

static uint64_t bytes_for(const aclsim_runner *runner, size_t slot)
{
    if (slot < FIRST_PORT)
        return slot == WEIGHTS ? program_weight_bytes(runner->program)
                               : program_work_bytes(runner->program);
    uint64_t bytes = 0;
    for (size_t gear = 0; gear < runner->model->gear_count; gear++)
        bytes = max_i64(
            bytes, graph_bytes(port_value(runner->model->gears[gear].graph, slot - FIRST_PORT)));
    return bytes;
}

static aclsim_status load(aclsim_runner *runner, aclsim_error *error)
{
    rt_device *device = runner->owner->device;
    const aclsim_graph *graph = runner->model->gears[0].graph;
    size_t count = FIRST_PORT + graph->inputs.count + graph->outputs.count;
    TRY(model_check_chip(runner->model, device, error));
    TRY(program_new(runner->model, rt_device_chip(device), &runner->program, error));
    runner->addresses = calloc(count, sizeof *runner->addresses);
    if (!runner->addresses)
        return out_of_memory(error);
    for (; runner->address_count < count; runner->address_count++) {
        uint64_t bytes = bytes_for(runner, runner->address_count);
        TRY(rt_alloc(device, bytes ? bytes : 1, &runner->addresses[runner->address_count], error));
    }
    return program_upload(runner->program, device, runner->addresses[WEIGHTS], error);
}

aclsim_status aclsim_runner_new(aclsim_device *device, const aclsim_model *model,
                                aclsim_runner **runner, aclsim_error *error)
{
    if (!device || !model || !runner)
        return set_error(error, ACLSIM_INVALID, "an argument is NULL");
    aclsim_runner *made = malloc(sizeof *made);
    if (!made)
        return out_of_memory(error);
    __atomic_add_fetch(&device->references, 1, __ATOMIC_RELAXED);
    *made = (aclsim_runner){.owner = device, .model = model_retain(model)};
    aclsim_status status = load(made, error);
    if (status == ACLSIM_OK)
        *runner = made;
    else
        aclsim_runner_free(made);
    return status;
}

void aclsim_runner_free(aclsim_runner *runner)
{
    if (!runner)
        return;
    for (size_t i = 0; i < runner->address_count; i++)
        rt_free(runner->owner->device, runner->addresses[i], NULL);
    program_free(runner->program);
    aclsim_model_free(runner->model);
    aclsim_device_close(runner->owner);
    free(runner->addresses);
    free(runner);
}

static aclsim_status run(const aclsim_runner *runner, const void *const *inputs,
                         void *const *outputs, int64_t *latency_ns, aclsim_error *error)
{
    rt_device *device = runner->owner->device;
    rt_stream *stream = rt_default_stream(device);
    const aclsim_graph *graph = runner->model->gears[runner->gear].graph;
    const uint64_t *ports = runner->addresses + FIRST_PORT;
    program_memory memory = {ports, ports + graph->inputs.count, runner->addresses[WEIGHTS],
                             runner->addresses[WORK]};
    for (size_t i = 0; i < graph->inputs.count; i++) {
        uint64_t bytes = graph_bytes(graph->inputs.items[i].value);
        if (bytes && (!inputs || !inputs[i]))
            return set_error(error, ACLSIM_INVALID, "input %s is NULL",
                             graph->inputs.items[i].name);
        if (bytes)
            TRY(rt_write(device, memory.inputs[i], inputs[i], bytes, error));
    }
    int64_t start_ns = rt_now_ns();
    aclsim_status status = program_launch(runner->program, runner->gear, stream, &memory, error);
    TRY(rt_synchronize(stream, error));
    TRY(status);
    if (latency_ns)
        *latency_ns =
            rt_device_options(device)->mode == DEV_MODE_VALUES ? 0 : rt_now_ns() - start_ns;
    for (size_t i = 0; outputs && i < graph->outputs.count; i++) {
        uint64_t bytes = graph_bytes(graph->outputs.items[i].value);
        if (bytes && outputs[i])
            TRY(rt_read(device, outputs[i], memory.outputs[i], bytes, error));
    }
    return ACLSIM_OK;
}

aclsim_status aclsim_runner_run(aclsim_runner *runner, const void *const *inputs,
                                void *const *outputs, int64_t *latency_ns, aclsim_error *error)
{
    if (!runner)
        return set_error(error, ACLSIM_INVALID, "`runner` is NULL");
    pthread_mutex_lock(&runner->owner->lock);
    aclsim_status status = run(runner, inputs, outputs, latency_ns, error);
    pthread_mutex_unlock(&runner->owner->lock);
    return status;
}

rt_device *runner_device(const aclsim_runner *runner)
{
    return runner->owner->device;
}

const graph_program *runner_program(const aclsim_runner *runner)
{
    return runner->program;
}

void runner_select_gear(aclsim_runner *runner, size_t gear)
{
    runner->gear = gear;
}
