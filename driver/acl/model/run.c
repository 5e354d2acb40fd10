/* Executing a loaded model. */
#include <stdatomic.h>
#include <stdlib.h>

#include "driver/acl/model/objects.h"
#include "driver/acl/platform.h"
#include "driver/check/calls.h"
#include "driver/runtime/capture.h"
#include "driver/runtime/stream.h"

static aclsim_status find_dataset(acl_call *call, const aclmdlDataset *handle, const char *side,
                                  size_t count, model_dataset **dataset)
{
    if (!(*dataset = acl_object(call, &dataset_kind, handle)))
        return ACLSIM_INVALID;
    if ((*dataset)->count != count)
        return acl_fail(call, ACL_ERROR_GE_PARAM_INVALID,
                        "the %s dataset has %zu buffers, and the model needs %zu", side,
                        (*dataset)->count, count);
    return ACLSIM_OK;
}

static aclsim_status find_address(acl_call *call, rt_device *device, const dataset_slot *slot,
                                  uint64_t bytes, uint64_t *address)
{
    const data_buffer *buffer = acl_object(call, &data_buffer_kind, slot->buffer);
    if (!buffer)
        return ACLSIM_INVALID;
    if (buffer->size < bytes) {
        check_blame(CHECK_OUT_OF_BOUNDS, (uintptr_t)buffer->data);
        return acl_fail(call, ACL_ERROR_GE_PARAM_INVALID,
                        "the buffer has %zu bytes, and the tensor needs %zu", buffer->size,
                        (size_t)bytes);
    }
    *address = (uintptr_t)buffer->data;
    return bytes ? rt_check_range(device, *address, bytes, &call->error) : ACLSIM_OK;
}

static aclsim_status find_addresses(acl_call *call, rt_device *device, const char *side,
                                    const graph_ports *ports, const model_dataset *dataset,
                                    uint64_t *addresses)
{
    for (size_t i = 0; i < ports->count; i++) {
        aclsim_status status = find_address(call, device, &dataset->slots[i],
                                            graph_bytes(ports->items[i].value), &addresses[i]);
        if (status != ACLSIM_OK) {
            error_prefix(&call->error, "%s %zu (%s)", side, i, ports->items[i].name);
            return status;
        }
    }
    return ACLSIM_OK;
}

/* Runs on different streams overlap, so all but the first stream work in their own memory. */
static aclsim_status find_work(acl_call *call, loaded_model *loaded, rt_stream *stream,
                               uint64_t *address)
{
    int32_t first = -1;
    uint64_t bytes = program_work_bytes(loaded->program);
    if (bytes && loaded->work.owned && rt_capture_query(stream, NULL) != RT_CAPTURE_OVER)
        return rt_workspace(stream, bytes, address, &call->error); /* any stream may replay it */
    atomic_compare_exchange_strong(&loaded->work_stream, &first, stream->id);
    *address = loaded->work.address;
    if (!bytes || !loaded->work.owned || first == -1 || first == stream->id)
        return ACLSIM_OK;
    return rt_workspace(stream, bytes, address, &call->error);
}

typedef struct run_request {
    loaded_model *loaded;
    model_dataset *inputs, *outputs;
    size_t gear;
} run_request;

static aclsim_status read_request(acl_call *call, uint32_t id, const aclmdlDataset *input,
                                  const aclmdlDataset *output, run_request *run)
{
    rt_device *device;
    TRY(acl_device(call, &device));
    TRY(loaded_find(call, id, &run->loaded));
    if (device != run->loaded->device)
        return acl_fail(call, ACL_ERROR_RT_STREAM_CONTEXT,
                        "the model is on device %d, and the thread's context on device %d",
                        run->loaded->device->id, device->id);
    const aclsim_model *model = run->loaded->model;
    const aclsim_graph *graph = model->gears[0].graph;
    TRY(find_dataset(call, input, "input", graph->inputs.count + has_gear_input(model),
                     &run->inputs));
    TRY(find_dataset(call, output, "output", graph->outputs.count, &run->outputs));
    return gear_for_inputs(call, model, id, run->inputs, &run->gear);
}

static aclsim_status launch(acl_call *call, const run_request *run, rt_stream *stream,
                            uint64_t *addresses)
{
    loaded_model *loaded = run->loaded;
    const aclsim_graph *graph = loaded->model->gears[run->gear].graph;
    uint64_t *outputs = addresses + graph->inputs.count;
    program_memory memory = {addresses, outputs, loaded->weights.address, 0};
    TRY(find_addresses(call, loaded->device, "input", &graph->inputs, run->inputs, addresses));
    TRY(find_addresses(call, loaded->device, "output", &graph->outputs, run->outputs, outputs));
    TRY(find_work(call, loaded, stream, &memory.work));
    for (size_t i = 0; i < graph->outputs.count; i++) {
        const graph_value *value = graph->outputs.items[i].value;
        om_tensor tensor = {.type = value->type, .format = ACL_FORMAT_ND, .shape = value->shape};
        TRY(dataset_describe(call, &run->outputs->slots[i], &tensor));
    }
    loaded->last_gear = run->gear;
    return program_launch(loaded->program, run->gear, stream, &memory, &call->error);
}

static aclsim_status queue_run(acl_call *call, const run_request *run, rt_stream *stream)
{
    uint64_t *addresses = calloc(run->inputs->count + run->outputs->count + 1, sizeof *addresses);
    if (!addresses)
        return out_of_memory(&call->error);
    rt_stream_hold(stream);
    aclsim_status status = launch(call, run, stream, addresses);
    rt_stream_release(stream);
    free(addresses);
    return status;
}

/* As on hardware, it uses a stream of the model's own, and so waits for no work of the program. */
static aclsim_status run_alone(acl_call *call, const run_request *run)
{
    loaded_model *loaded = run->loaded;
    rt_stream *stream = acl_object(call, &rt_stream_kind, loaded->stream);
    if (!stream) {
        rt_context *context;
        TRY(acl_context(call, &context));
        TRY(rt_stream_create(context, &loaded->stream, &call->error));
        TRY(acl_any_stream(call, loaded->stream, &stream));
    }
    aclsim_status status = queue_run(call, run, stream);
    if (status != ACLSIM_OK) {
        rt_synchronize(stream, NULL);
        return status;
    }
    status = rt_synchronize(stream, &call->error);
    if (status == ACLSIM_DEVICE_FAULT)
        call->code = ACL_ERROR_RT_MODEL_EXECUTE;
    return status;
}

static aclsim_status execute(acl_call *call, uint32_t id, const aclmdlDataset *input,
                             const aclmdlDataset *output)
{
    run_request run;
    TRY(read_request(call, id, input, output, &run));
    pthread_mutex_lock(&run.loaded->turn);
    aclsim_status status = run_alone(call, &run);
    pthread_mutex_unlock(&run.loaded->turn);
    return status;
}

aclError aclmdlExecute(uint32_t modelId, const aclmdlDataset *input, aclmdlDataset *output)
{
    acl_call call;
    return ACL_RUN(&call, execute(&call, modelId, input, output));
}

static aclsim_status execute_async(acl_call *call, uint32_t id, const aclmdlDataset *input,
                                   const aclmdlDataset *output, aclrtStream handle)
{
    run_request run;
    rt_stream *stream;
    TRY(read_request(call, id, input, output, &run));
    TRY(acl_stream(call, handle, &stream));
    return queue_run(call, &run, stream);
}

aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset *input, aclmdlDataset *output,
                            aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, execute_async(&call, modelId, input, output, stream));
}
