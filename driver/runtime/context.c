#include "driver/runtime/context.h"

#include <stdlib.h>

#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/event.h"
#include "driver/runtime/faults.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/stream.h"

static void free_context(void *object)
{
    rt_context *context = object;
    free(context->stopped_by.message);
    free(context);
}

const handle_kind rt_context_kind = {"context", free_context};

static aclsim_status open_context(rt_device *device, bool is_default, rt_context **result,
                                  aclsim_error *error)
{
    TRY(rt_check_not_lost(device, error));
    rt_context *context = malloc(sizeof *context);
    if (!context)
        return out_of_memory(error);
    *context = (rt_context){.device = device, .is_default = is_default};
    if (!(context->handle = handle_open(&rt_context_kind, context))) {
        free(context);
        return out_of_memory(error);
    }
    rt_stream *stream = NULL;
    aclsim_status status = rt_stream_open(context, &stream, error);
    if (status != ACLSIM_OK) {
        handle_close(&rt_context_kind, context->handle);
        return status;
    }
    context->default_stream = stream->handle;
    LIST_INSERT_HEAD(&device->contexts, context, link);
    *result = context;
    return ACLSIM_OK;
}

/* May drop the lock. */
static void close_context(rt_context *context)
{
    rt_device *device = context->device;
    context->closed = true;
    if (device->default_context == context) {
        device->default_context = NULL;
        device->references = 0;
    }
    rt_captures_close_all(context);
    while (!LIST_EMPTY(&context->streams))
        rt_stream_close(LIST_FIRST(&context->streams), false);
    LIST_REMOVE(context, link);
    handle_close(&rt_context_kind, context->handle);
    if (LIST_EMPTY(&device->contexts)) {
        rt_events_close_all(device);
        rt_heap_free_programs_blocks(device);
        device->overflowed = false;
        device->last_failure = 0;
        device->lost = false;
        device->peers = 0;
        device->last_submitter = 0;
        device->several_submitters = false;
    }
}

aclsim_status rt_context_create(rt_device *device, void **handle, aclsim_error *error)
{
    rt_context *context = NULL;
    rt_lock(device);
    aclsim_status status = open_context(device, false, &context, error);
    if (status == ACLSIM_OK) {
        *handle = context->handle;
        device->used_by_context = true;
    }
    return rt_unlock_with(device, status);
}

aclsim_status rt_context_destroy(rt_context *context, aclsim_error *error)
{
    rt_device *device = context->device;
    if (context->is_default)
        return rt_fail(error, ACL_ERROR_RT_CONTEXT_NULL,
                       "a device's default context goes with aclrtResetDevice");
    rt_lock(device);
    bool was_closed = context->closed;
    if (!was_closed)
        close_context(context);
    rt_unlock(device);
    return was_closed ? rt_fail(error, ACL_ERROR_RT_CONTEXT_NULL, "the context has been destroyed")
                      : ACLSIM_OK;
}

static aclsim_status drain_context(rt_context *context, rt_timeout timeout, aclsim_error *error)
{
    rt_device *device = context->device;
    rt_stream *stream;
    for (stream = LIST_FIRST(&context->streams); stream; stream = LIST_NEXT(stream, link)) {
        TRY(rt_capture_forbid(stream, "synchronised", error));
        stream->sync_target = stream->submitted;
    }

    /* The list may change during a wait. The clock moves last, so the waits share one deadline. */
    for (stream = LIST_FIRST(&context->streams); stream;) {
        rt_goal goal = {&stream->finished, stream->sync_target, stream};
        if (rt_goal_reached(goal)) {
            stream = LIST_NEXT(stream, link);
            continue;
        }
        handle_repin(stream->handle);
        aclsim_status status = rt_wait(device, goal, timeout, error);
        handle_unpin(stream->handle);
        TRY(status);
        stream = LIST_FIRST(&context->streams);
    }

    aclsim_status status = ACLSIM_OK;
    for (stream = LIST_FIRST(&context->streams); stream; stream = LIST_NEXT(stream, link)) {
        rt_stream_observe(stream);
        if (rt_stream_take_fault(stream, error) != ACLSIM_OK)
            status = ACLSIM_DEVICE_FAULT;
    }
    rt_self()->now_ns += device->costs.synchronize_ns;
    return status;
}

aclsim_status rt_context_synchronize(rt_context *context, rt_timeout timeout, aclsim_error *error)
{
    rt_lock(context->device);
    return rt_unlock_with(context->device, drain_context(context, timeout, error));
}

/* A thread that joins a device cannot be living before what other threads have seen there. */
void rt_context_bind(rt_device *device, const void *handle)
{
    rt_thread *self = rt_self();
    if (self->context == handle)
        return;
    self->context = handle;
    rt_lock(device);
    rt_reach(self, device->observed_ns);
    rt_unlock(device);
}

aclsim_status rt_device_retain(rt_device *device, void **handle, aclsim_error *error)
{
    rt_lock(device);
    aclsim_status status = ACLSIM_OK;
    if (!device->default_context)
        status = open_context(device, true, &device->default_context, error);
    if (status == ACLSIM_OK) {
        device->references++;
        if (handle)
            *handle = device->default_context->handle;
    }
    return rt_unlock_with(device, status);
}

aclsim_status rt_device_release(rt_device *device, bool all_references, aclsim_error *error)
{
    rt_lock(device);
    /* Programs that only ever call aclrtCreateContext still reset their device. */
    bool in_use = device->references || device->used_by_context;
    device->used_by_context = false;
    if (device->references && (--device->references == 0 || all_references))
        close_context(device->default_context);
    rt_unlock(device);
    return in_use ? ACLSIM_OK
                  : rt_fail(error, ACL_ERROR_RT_CONTEXT_NULL,
                            "device %d has been reset as often as it was set", device->id);
}

void rt_device_close_contexts(rt_device *device)
{
    rt_lock(device);
    for (rt_context *context = LIST_FIRST(&device->contexts); context;) {
        if (context->closed) {
            context = LIST_NEXT(context, link);
        } else {
            close_context(context);
            context = LIST_FIRST(&device->contexts);
        }
    }
    device->used_by_context = false;
    rt_unlock(device);
}
