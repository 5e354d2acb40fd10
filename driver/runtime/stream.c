#include "driver/runtime/stream.h"

#include <stdlib.h>

#include "driver/runtime/callback.h"
#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/task.h"

static void free_stream(void *object)
{
    rt_stream *stream = object;
    handle_unpin(stream->context->handle);
    pthread_mutex_destroy(&stream->turn);
    free(stream->fault.message);
    free(stream);
}

const handle_kind rt_stream_kind = {"stream", free_stream};

aclsim_status rt_stream_open(rt_context *context, rt_stream **result, aclsim_error *error)
{
    rt_device *device = context->device;
    if (context->closed)
        return rt_fail(error, ACL_ERROR_RT_CONTEXT_NULL, "the context has been destroyed");
    if (device->stream_count >= device->chip->max_streams)
        return rt_fail(error, ACL_ERROR_RT_NO_STREAM_RESOURCE,
                       "device %d already has its limit of %lld streams", device->id,
                       (long long)device->chip->max_streams);
    rt_stream *stream = malloc(sizeof *stream);
    if (!stream)
        return out_of_memory(error);
    /* A chip with no switch always records overflow. */
    *stream = (rt_stream){.device = device,
                          .context = context,
                          .turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                          .id = device->next_stream_id,
                          .saturates = device->saturates,
                          .watches_overflow = !device->chip->has_overflow_switch,
                          .queue = dev_stream_new(device->hardware)};
    if (!stream->queue || !(stream->handle = handle_open(&rt_stream_kind, stream))) {
        if (stream->queue)
            dev_stream_free(stream->queue);
        free(stream);
        return out_of_memory(error);
    }
    handle_repin(context->handle);
    device->next_stream_id = (device->next_stream_id + 1) % INT32_MAX;
    device->stream_count++;
    LIST_INSERT_HEAD(&context->streams, stream, link);
    *result = stream;
    return ACLSIM_OK;
}

aclsim_status rt_stream_create(rt_context *context, void **handle, aclsim_error *error)
{
    rt_stream *stream = NULL;
    rt_lock(context->device);
    aclsim_status status = rt_stream_open(context, &stream, error);
    if (status == ACLSIM_OK)
        *handle = stream->handle;
    return rt_unlock_with(context->device, status);
}

aclsim_status rt_stream_new(rt_device *device, rt_stream **stream, aclsim_error *error)
{
    rt_lock(device);
    return rt_unlock_with(device, rt_stream_open(device->default_context, stream, error));
}

void rt_stream_observe(rt_stream *stream)
{
    rt_observe(stream->device, stream->end_ns);
    if (check_on)
        check_host_follows(&stream->check.clock);
}

aclsim_status rt_stream_drain(rt_stream *stream, rt_timeout timeout, aclsim_error *error)
{
    TRY(rt_capture_forbid(stream, "waited for", error));
    TRY(rt_wait(stream->device, rt_stream_goal(stream), timeout, error));
    rt_stream_observe(stream);
    return ACLSIM_OK;
}

/* Two threads may be in here at once, one of them closing the whole context. */
void rt_stream_close(rt_stream *stream, bool force)
{
    rt_device *device = stream->device;
    void *handle = stream->handle;
    handle_repin(handle);
    stream->closed = true;
    if ((force || rt_stream_drain(stream, RT_FOREVER, NULL) != ACLSIM_OK) && stream->queue) {
        dev_stream_cancel(stream->queue);
        rt_run(device, rt_stream_goal(stream), DEV_NO_DEADLINE);
    }
    if (stream->queue) {
        dev_stream_free(stream->queue);
        stream->queue = NULL;
        if (check_on)
            check_stream_close(&stream->check);
        rt_callbacks_detach(stream);
        if (stream->workspace)
            rt_heap_free(device, stream->workspace, RT_BLOCK_INTERNAL, NULL);
        LIST_REMOVE(stream, link);
        device->stream_count--;
        handle_close(&rt_stream_kind, handle);
    }
    handle_unpin(handle);
}

static aclsim_status check_open(const rt_stream *stream, aclsim_error *error)
{
    if (stream->closed)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CONTEXT, "the stream has been destroyed");
    return ACLSIM_OK;
}

aclsim_status rt_stream_destroy(rt_stream *stream, bool force, aclsim_error *error)
{
    rt_device *device = stream->device;
    if (stream->handle == stream->context->default_stream)
        return rt_invalid(error, "a context's default stream cannot be destroyed");
    rt_lock(device);
    aclsim_status status = check_open(stream, error);
    if (status == ACLSIM_OK)
        status = rt_capture_forbid(stream, "destroyed", error);
    if (status == ACLSIM_OK)
        rt_stream_close(stream, force);
    return rt_unlock_with(device, status);
}

static const char *fault_text(const rt_fault *fault)
{
    return fault->message ? fault->message : "a task failed";
}

static aclsim_status check_not_stopped(const rt_context *context, aclsim_error *error)
{
    if (context->stopped_by.code)
        return rt_fail_as(error, ACLSIM_DEVICE_FAULT, context->stopped_by.code,
                          "the context has stopped on a failure: %s",
                          fault_text(&context->stopped_by));
    return ACLSIM_OK;
}

aclsim_status rt_stream_check_usable(const rt_stream *stream, aclsim_error *error)
{
    TRY(check_open(stream, error));
    return check_not_stopped(stream->context, error);
}

aclsim_status rt_stream_take_fault(rt_stream *stream, aclsim_error *error)
{
    TRY(check_not_stopped(stream->context, error));
    int code = stream->fault.code;
    if (!code)
        return ACLSIM_OK;
    stream->fault.code = 0;
    return rt_fail_as(error, ACLSIM_DEVICE_FAULT, code, "device %d, stream %d: %s",
                      stream->device->id, stream->id, fault_text(&stream->fault));
}

aclsim_status rt_stream_synchronize(rt_stream *stream, rt_timeout timeout, aclsim_error *error)
{
    rt_device *device = stream->device;
    rt_lock(device);
    aclsim_status status = rt_stream_drain(stream, timeout, error);
    rt_self()->now_ns += device->costs.synchronize_ns;
    if (status == ACLSIM_OK)
        status = rt_stream_take_fault(stream, error);
    return rt_unlock_with(device, status);
}

aclsim_status rt_synchronize(rt_stream *stream, aclsim_error *error)
{
    return rt_stream_synchronize(stream, RT_FOREVER, error);
}

static aclsim_status poll_stream(rt_stream *stream, bool *done, aclsim_error *error)
{
    TRY(rt_capture_forbid(stream, "queried", error));
    *done = rt_poll(stream->device, rt_stream_goal(stream), stream->polled == stream->submitted);
    stream->polled = stream->submitted;
    if (*done)
        rt_stream_observe(stream);
    return ACLSIM_OK;
}

aclsim_status rt_stream_poll(rt_stream *stream, bool *done, aclsim_error *error)
{
    rt_lock(stream->device);
    return rt_unlock_with(stream->device, poll_stream(stream, done, error));
}

aclsim_status rt_stream_set_failure_mode(rt_stream *stream, bool stop, aclsim_error *error)
{
    rt_lock(stream->device);
    bool was_set = stream->has_failure_mode;
    stream->has_failure_mode = true;
    stream->context->stops_on_failure |= stop && !was_set;
    rt_unlock(stream->device);
    return was_set ? rt_invalid(error, "a stream's failure mode can be set only once") : ACLSIM_OK;
}

void rt_stream_watch_overflow(rt_stream *stream, bool on)
{
    rt_lock(stream->device);
    stream->watches_overflow = on;
    rt_unlock(stream->device);
}

bool rt_stream_watches_overflow(rt_stream *stream)
{
    rt_lock(stream->device);
    bool on = stream->watches_overflow;
    rt_unlock(stream->device);
    return on;
}

static void finish_overflow_status(rt_task *task, const dev_result *result)
{
    rt_device *device = task->stream->device;
    uint32_t block[RT_OVERFLOW_STATUS_BYTES / 4] = {device->overflowed};
    if (result->outcome != DEV_DONE)
        return;
    if (task->data)
        dev_write(device->hardware, (uintptr_t)task->data, block, sizeof block);
    else
        device->overflowed = false;
}

static aclsim_status queue_overflow_status(rt_stream *stream, void *data, aclsim_error *error)
{
    uint64_t address = *(uint64_t *)data;
    TRY(rt_task_prepare(stream, 1, error));
    TRY(rt_heap_check(stream->device, address, address ? RT_OVERFLOW_STATUS_BYTES : 0, error));
    rt_task *task = rt_task_new(stream, DEV_TASK_MARK, finish_overflow_status, (void *)address);
    rt_task_uses(task, address, address ? RT_OVERFLOW_STATUS_BYTES : 0, true);
    rt_task_submit(task);
    return ACLSIM_OK;
}

aclsim_status rt_queue_overflow_status(rt_stream *stream, uint64_t address, aclsim_error *error)
{
    static const rt_step_kind step = {.name = "status task", .queue = queue_overflow_status};
    rt_lock(stream->device);
    return rt_unlock_with(
        stream->device,
        stream->capture
            ? rt_capture_add(stream, &step, rt_step_data(&address, sizeof address, 0), error)
            : queue_overflow_status(stream, &address, error));
}

rt_stream *rt_default_stream(rt_device *device)
{
    void *handle = device->default_context->default_stream;
    rt_stream *stream = handle_pin(&rt_stream_kind, handle, NULL);
    handle_unpin(handle);
    return stream;
}

void rt_stream_hold(rt_stream *stream)
{
    pthread_mutex_lock(&stream->turn);
}

void rt_stream_release(rt_stream *stream)
{
    pthread_mutex_unlock(&stream->turn);
}

rt_device *rt_stream_device(const rt_stream *stream)
{
    return stream->device;
}

const dev_chip *rt_stream_chip(const rt_stream *stream)
{
    return stream->device->chip;
}
