#include "driver/runtime/copy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/calls.h"
#include "driver/check/memory.h"
#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/faults.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/peer.h"
#include "driver/runtime/pinned.h"
#include "driver/runtime/stream.h"
#include "driver/runtime/task.h"
#include "isa/base/shape.h"

#define STAGING_BYTES (4 << 20)
#define HOST_BYTES_PER_NS 10 /* guessed: one core's memcpy */

typedef enum end_place { NOWHERE, ON_HOST, ON_DEVICE } end_place;

static const struct {
    const char *name;
    end_place dst, src;
} kinds[] = {
    [DEV_COPY_HOST_TO_DEVICE] = {"host_to_device", ON_DEVICE, ON_HOST},
    [DEV_COPY_DEVICE_TO_HOST] = {"device_to_host", ON_HOST, ON_DEVICE},
    [DEV_COPY_DEVICE_TO_DEVICE] = {"device_to_device", ON_DEVICE, ON_DEVICE},
    [DEV_COPY_FILL_DEVICE] = {"memset", ON_DEVICE, NOWHERE},
    [DEV_COPY_FILL_HOST] = {"memset", ON_HOST, NOWHERE},
};

/* From the first byte to the last; one that overflows is too large for any allocation. */
static uint64_t extent(const dev_copy *copy, uint64_t pitch)
{
    uint64_t bytes;
    if (__builtin_mul_overflow(copy->rows - 1, pitch, &bytes) ||
        __builtin_add_overflow(bytes, copy->bytes, &bytes))
        return UINT64_MAX;
    return bytes;
}

static aclsim_status hold_host_end(const dev_copy *copy, rt_pinned **pinned, aclsim_error *error)
{
    *pinned = NULL;
    if (copy->skip_data)
        return ACLSIM_OK;
    if (kinds[copy->kind].dst == ON_HOST)
        TRY(rt_host_hold(copy->dst, extent(copy, copy->dst_pitch), pinned, error));
    else if (kinds[copy->kind].src == ON_HOST)
        TRY(rt_host_hold(copy->src, extent(copy, copy->src_pitch), pinned, error));
    if (copy->kind == DEV_COPY_FILL_HOST && !*pinned)
        return rt_invalid(error, "0x%" PRIx64 " is neither device memory nor from aclrtMallocHost",
                          copy->dst);
    return ACLSIM_OK;
}

static aclsim_status check_device_ends(rt_device *device, const dev_copy *copy, aclsim_error *error)
{
    if (kinds[copy->kind].dst == ON_DEVICE)
        TRY(rt_heap_check(device, copy->dst, extent(copy, copy->dst_pitch), error));
    if (kinds[copy->kind].src == ON_DEVICE)
        TRY(rt_heap_check(device, copy->src, extent(copy, copy->src_pitch), error));
    if (check_on && kinds[copy->kind].dst == ON_DEVICE)
        check_memory_bounds(copy->dst, extent(copy, copy->dst_pitch), "the destination");
    if (check_on && kinds[copy->kind].src == ON_DEVICE)
        check_memory_bounds(copy->src, extent(copy, copy->src_pitch), "the source");
    return ACLSIM_OK;
}

/* Spends the host's time on a copy that blocks it. */
static void spend(const rt_device *device, const rt_stream *stream, const char *kind,
                  uint64_t bytes, int64_t duration_ns)
{
    rt_thread *self = rt_self();
    trace_writer *trace = rt_trace_of(device);
    trace_task row = {.id = trace_next_task_id(trace),
                      .api_call_id = self->call_id,
                      .submit_ns = self->now_ns,
                      .start_ns = self->now_ns,
                      .end_ns = self->now_ns + duration_ns,
                      .device = device->id,
                      .stream = stream ? stream->id : TRACE_NO_STREAM};
    trace_add_copy(trace, &row, kind, (int64_t)bytes);
    self->now_ns = row.end_ns;
}

static aclsim_status move_now(rt_device *device, const dev_copy *copy, int64_t *duration_ns,
                              aclsim_error *error)
{
    rt_lock(device);
    aclsim_status status = check_device_ends(device, copy, error);
    dev_copy moved = *copy;
    if (status == ACLSIM_OK)
        status = rt_fault_inject_now(device, error);
    if (status == ACLSIM_OK && check_on)
        check_host_copies(&moved);
    if (status == ACLSIM_OK && !dev_copy_now(device->hardware, &moved, duration_ns))
        status = rt_fail(error, ACL_ERROR_RT_SYS_DMA, "the device refused the copy");
    return rt_unlock_with(device, status);
}

/* A fault of the earlier tasks is left for the next synchronise. */
static aclsim_status come_after(rt_stream *stream, aclsim_error *error)
{
    if (!stream)
        return ACLSIM_OK;
    rt_lock(stream->device);
    aclsim_status status = rt_stream_drain(stream, RT_FOREVER, error);
    if (status == ACLSIM_OK)
        status = rt_stream_check_usable(stream, error);
    return rt_unlock_with(stream->device, status);
}

static aclsim_status copy_blocking(rt_device *device, const dev_copy *copy, rt_stream *stream,
                                   aclsim_error *error)
{
    rt_pinned *pinned;
    int64_t duration_ns = 0;
    if (copy->bytes == 0 || copy->rows == 0)
        return ACLSIM_OK;
    TRY(hold_host_end(copy, &pinned, error));
    aclsim_status status = come_after(stream, error);
    if (status == ACLSIM_OK)
        status = move_now(device, copy, &duration_ns, error);
    if (status == ACLSIM_OK)
        spend(device, stream && stream->device == device ? stream : NULL, kinds[copy->kind].name,
              copy->bytes * copy->rows, duration_ns);
    rt_host_release(pinned);
    return status;
}

static void finish_copy(rt_task *task, const dev_result *result)
{
    const dev_copy *copy = &task->work.copy;
    if (result->outcome != DEV_CANCELLED) {
        trace_task row = rt_task_row(task, result);
        trace_add_copy(rt_trace_of(task->stream->device), &row, kinds[copy->kind].name,
                       (int64_t)(copy->bytes * copy->rows));
    }
    rt_host_release(task->data);
}

/* The task takes over the hold on the pinned end. */
static aclsim_status queue_copy(rt_stream *stream, const dev_copy *copy, rt_pinned *pinned,
                                aclsim_error *error)
{
    aclsim_status status = rt_task_prepare(stream, 1, error);
    if (status == ACLSIM_OK)
        status = check_device_ends(stream->device, copy, error);
    if (status != ACLSIM_OK) {
        rt_host_release(pinned);
        return status;
    }
    rt_task *task = rt_task_new(stream, DEV_TASK_COPY, finish_copy, pinned);
    task->work.copy = *copy;
    if (check_on)
        check_task_copies(task->check, &task->work.copy);
    rt_task_submit(task);
    return ACLSIM_OK;
}

typedef struct copy_step {
    dev_copy copy;
    rt_pinned *pinned; /* held, so that its addresses find no new owner */
} copy_step;

static aclsim_status replay_copy(rt_stream *stream, void *data, aclsim_error *error)
{
    const copy_step *step = data;
    const dev_copy *copy = &step->copy;
    rt_pinned *pinned;
    TRY(hold_host_end(copy, &pinned, error));
    if (step->pinned && !pinned) {
        check_blame_range(kinds[copy->kind].dst == ON_HOST ? copy->dst : copy->src);
        return rt_invalid(error, "its pinned host memory has been freed");
    }
    return queue_copy(stream, copy, pinned, error);
}

static void release_copy_step(void *data)
{
    rt_host_release(((copy_step *)data)->pinned);
    free(data);
}

static aclsim_status capture_copy(rt_stream *stream, const dev_copy *copy, rt_pinned *pinned,
                                  aclsim_error *error)
{
    static const rt_step_kind kind = {"copy", replay_copy, release_copy_step, NULL};
    aclsim_status status = check_device_ends(stream->device, copy, error);
    copy_step *step =
        status == ACLSIM_OK ? rt_step_data(&(copy_step){*copy, pinned}, sizeof *step, 0) : NULL;
    if (!step)
        rt_host_release(pinned);
    return status == ACLSIM_OK ? rt_capture_add(stream, &kind, step, error) : status;
}

static aclsim_status copy_pageable(rt_stream *stream, const dev_copy *copy, aclsim_error *error)
{
    if (rt_capture_query(stream, NULL) != RT_CAPTURE_OVER)
        return rt_fail(error, ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
                       "a captured copy needs host memory from aclrtMallocHost");
    TRY(rt_capture_allow_blocking(stream->context, ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC, error));
    return copy_blocking(stream->device, copy, stream, error);
}

aclsim_status rt_copy_async(rt_stream *stream, const dev_copy *copy, aclsim_error *error)
{
    rt_pinned *pinned;
    if (copy->bytes == 0 || copy->rows == 0)
        return ACLSIM_OK;
    TRY(hold_host_end(copy, &pinned, error));
    if (!pinned && !copy->skip_data &&
        (kinds[copy->kind].dst == ON_HOST || kinds[copy->kind].src == ON_HOST))
        return copy_pageable(stream, copy, error);
    rt_lock(stream->device);
    return rt_unlock_with(stream->device, stream->capture
                                              ? capture_copy(stream, copy, pinned, error)
                                              : queue_copy(stream, copy, pinned, error));
}

static dev_copy one_run(dev_copy_kind kind, uint64_t dst, uint64_t src, uint64_t bytes)
{
    return (dev_copy){.kind = kind,
                      .dst = dst,
                      .src = src,
                      .bytes = bytes,
                      .rows = 1,
                      .dst_pitch = bytes,
                      .src_pitch = bytes};
}

static int64_t peer_copy_ns(const rt_device *to, const rt_device *from, uint64_t bytes)
{
    const dev_chip *chip = from->chip;
    if (from->options.mode == DEV_MODE_VALUES)
        return 0;
    if (to->id / chip->server_devices != from->id / chip->server_devices)
        return chip->network_delay_ns + (int64_t)((double)bytes / chip->network_gb_per_s);
    return chip->link_delay_ns + (int64_t)((double)bytes / chip->link_gb_per_s);
}

/* A blocking copy goes through the host in pieces, and takes the time of its link alone. */
aclsim_status rt_copy_peer(rt_device *to, rt_device *from, const dev_copy *copy, rt_stream *stream,
                           aclsim_error *error)
{
    if (stream && (stream->device == to || stream->device == from))
        return rt_peer_copy_async(stream, stream->device == to ? from : to, copy, error);
    TRY(rt_check_range(to, copy->dst, copy->bytes, error));
    TRY(rt_check_range(from, copy->src, copy->bytes, error));
    TRY(come_after(stream, error));
    void *staging = malloc(STAGING_BYTES);
    aclsim_status status = staging ? ACLSIM_OK : out_of_memory(error);
    for (uint64_t at = 0; at < copy->bytes && status == ACLSIM_OK; at += STAGING_BYTES) {
        uint64_t bytes = (uint64_t)min_i64(STAGING_BYTES, (int64_t)(copy->bytes - at));
        dev_copy out = one_run(DEV_COPY_DEVICE_TO_HOST, (uintptr_t)staging, copy->src + at, bytes);
        dev_copy in = one_run(DEV_COPY_HOST_TO_DEVICE, copy->dst + at, (uintptr_t)staging, bytes);
        int64_t unused_ns;
        status = move_now(from, &out, &unused_ns, error);
        if (status == ACLSIM_OK)
            status = move_now(to, &in, &unused_ns, error);
    }
    free(staging);
    if (status == ACLSIM_OK)
        spend(stream ? stream->device : from, stream, "peer_to_peer", copy->bytes,
              peer_copy_ns(to, from, copy->bytes));
    return status;
}

aclsim_status rt_copy_on_host(const rt_device *current, const dev_copy *copy, aclsim_error *error)
{
    rt_pinned *dst = NULL, *src = NULL;
    TRY(rt_host_hold(copy->dst, copy->bytes, &dst, error));
    aclsim_status status = rt_host_hold(copy->src, copy->bytes, &src, error);
    if (status == ACLSIM_OK) {
        uint64_t to = copy->dst, from = copy->src;
        if (check_on)
            check_host_copies_on_host(&to, &from, copy->bytes);
        memmove((void *)to, (const void *)from, copy->bytes);
        spend(current, NULL, "host_to_host", copy->bytes,
              (int64_t)(copy->bytes / HOST_BYTES_PER_NS));
    }
    rt_host_release(dst);
    rt_host_release(src);
    return status;
}

aclsim_status rt_copy_on(rt_device *device, const dev_copy *copy, rt_stream *stream,
                         aclsim_error *error)
{
    return stream && stream->device == device ? rt_copy_async(stream, copy, error)
                                              : copy_blocking(device, copy, stream, error);
}

aclsim_status rt_write(rt_device *device, uint64_t dst, const void *src, uint64_t bytes,
                       aclsim_error *error)
{
    dev_copy copy = one_run(DEV_COPY_HOST_TO_DEVICE, dst, (uintptr_t)src, bytes);
    copy.skip_data = !src;
    return copy_blocking(device, &copy, NULL, error);
}

aclsim_status rt_read(rt_device *device, void *dst, uint64_t src, uint64_t bytes,
                      aclsim_error *error)
{
    dev_copy copy = one_run(DEV_COPY_DEVICE_TO_HOST, (uintptr_t)dst, src, bytes);
    return copy_blocking(device, &copy, NULL, error);
}

aclsim_status rt_fill(rt_device *device, uint64_t dst, uint8_t value, uint64_t bytes,
                      aclsim_error *error)
{
    dev_copy fill = one_run(DEV_COPY_FILL_DEVICE, dst, 0, bytes);
    fill.fill = value;
    return copy_blocking(device, &fill, NULL, error);
}
