#include "driver/runtime/capture.h"

#include <stdlib.h>
#include <string.h>

#include "driver/runtime/device.h"
#include "driver/runtime/event.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/stream.h"

const rt_step_kind rt_step_mark = {.name = "record"}, rt_step_wait = {.name = "wait"};

static _Thread_local rt_capture_mode thread_mode;

static void free_capture(void *object)
{
    rt_capture *capture = object;
    for (size_t i = 0; i < capture->lane_count; i++)
        if (capture->lanes[i])
            handle_unpin(capture->lanes[i]->handle);
    handle_unpin(capture->context->handle);
    free((void *)capture->lanes);
    free(capture->steps);
    free(capture->blocks);
    free(capture);
}

const handle_kind rt_capture_kind = {"captured model", free_capture};

void rt_capture_free_block(rt_stream *stream, uint64_t address)
{
    rt_capture *capture = stream->capture;
    if (capture && RESERVE(capture->blocks, capture->block_capacity, capture->block_count + 1)) {
        capture->blocks[capture->block_count++] = address;
        return;
    }
    if (capture)
        capture->state = RT_CAPTURE_INVALID;
    rt_heap_free(stream->device, address, RT_BLOCK_INTERNAL, NULL);
}

/* A replay may run beside the stream's own tasks, so the two never share a workspace. */
static void set_capture(rt_stream *stream, rt_capture *capture)
{
    if (stream->workspace)
        rt_capture_free_block(stream, stream->workspace);
    stream->workspace = stream->workspace_bytes = 0;
    stream->capture = capture;
}

static aclsim_status add_lane(rt_capture *capture, rt_stream *stream, aclsim_error *error)
{
    if (!RESERVE(capture->lanes, capture->lane_capacity, capture->lane_count + 1))
        return out_of_memory(error);
    handle_repin(stream->handle);
    stream->lane = capture->lane_count;
    capture->lanes[capture->lane_count++] = stream;
    set_capture(stream, capture);
    return ACLSIM_OK;
}

/* Gives the program its streams back, and returns the state that the capture was in. */
static rt_capture_state stop(rt_capture *capture)
{
    for (size_t i = 0; capture->state != RT_CAPTURE_OVER && i < capture->lane_count; i++) {
        set_capture(capture->lanes[i], NULL);
        handle_unpin(capture->lanes[i]->handle);
        capture->lanes[i] = NULL;
    }
    rt_capture_state state = capture->state;
    capture->state = RT_CAPTURE_OVER;
    return state;
}

static void release_step(const rt_step_kind *kind, void *data)
{
    if (data && kind->release)
        kind->release(data);
    else
        free(data);
}

/* Queued replays go on: their tasks hold what they use. It waits for their side branches. */
static void close_capture(rt_capture *capture)
{
    stop(capture);
    capture->closed = true;
    LIST_REMOVE(capture, link);
    for (size_t i = 0; i < capture->step_count; i++)
        release_step(capture->steps[i].kind, capture->steps[i].data);
    for (size_t i = 0; i < capture->block_count; i++)
        rt_heap_free(capture->context->device, capture->blocks[i], RT_BLOCK_INTERNAL, NULL);
    rt_record_release(capture->last_replay);
    for (size_t i = 0; i < capture->lane_count; i++)
        if (capture->lanes[i])
            rt_stream_close(capture->lanes[i], false);
    handle_close(&rt_capture_kind, capture->handle);
}

void rt_captures_close_all(rt_context *context)
{
    while (!LIST_EMPTY(&context->captures))
        close_capture(LIST_FIRST(&context->captures));
}

aclsim_status rt_capture_forbid(const rt_stream *stream, const char *action, aclsim_error *error)
{
    if (stream->capture)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CAPTURED,
                       "stream %d is being captured, so it cannot be %s", stream->id, action);
    return ACLSIM_OK;
}

static bool is_default(const rt_stream *stream)
{
    return stream->handle == stream->context->default_stream;
}

static aclsim_status begin(rt_stream *stream, rt_capture_mode mode, aclsim_error *error)
{
    TRY(rt_stream_check_usable(stream, error));
    TRY(rt_capture_forbid(stream, "captured again", error));
    if (is_default(stream))
        return rt_fail(error, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "a default stream cannot be captured; create a stream");
    rt_capture *capture = malloc(sizeof *capture);
    if (capture)
        *capture = (rt_capture){.context = stream->context,
                                .mode = mode,
                                .thread_id = rt_self()->system_id,
                                .state = RT_CAPTURE_ACTIVE};
    if (!capture || !(capture->handle = handle_open(&rt_capture_kind, capture))) {
        free(capture);
        return out_of_memory(error);
    }
    handle_repin(stream->context->handle);
    LIST_INSERT_HEAD(&stream->context->captures, capture, link);
    aclsim_status status = add_lane(capture, stream, error);
    if (status != ACLSIM_OK)
        close_capture(capture);
    return status;
}

aclsim_status rt_capture_begin(rt_stream *stream, rt_capture_mode mode, aclsim_error *error)
{
    rt_lock(stream->device);
    return rt_unlock_with(stream->device, begin(stream, mode, error));
}

static aclsim_status invalidated(aclsim_error *error)
{
    return rt_fail(error, ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED,
                   "an earlier call failed during this capture; end it and begin again");
}

/* Walks back from the end of the first lane, along its waits, to all that it comes after. */
static aclsim_status check_joined(const rt_capture *capture, aclsim_error *error)
{
    bool *joined = calloc(capture->lane_count + capture->step_count, sizeof *joined);
    if (!joined)
        return out_of_memory(error);
    bool *awaited = joined + capture->lane_count;
    aclsim_status status = ACLSIM_OK;
    joined[0] = true;
    for (size_t i = capture->step_count; i-- > 0 && status == ACLSIM_OK;) {
        const rt_step *step = &capture->steps[i];
        joined[step->lane] |= awaited[i];
        if (!joined[step->lane] && step->kind != &rt_step_mark)
            status = rt_fail(error, ACL_ERROR_RT_STREAM_UNJOINED,
                             "stream %d has captured tasks that stream %d never waits for",
                             capture->lanes[step->lane]->id, capture->lanes[0]->id);
        else if (step->kind == &rt_step_wait)
            awaited[step->mark] = true;
    }
    free(joined);
    return status;
}

static aclsim_status seal(rt_capture *capture, aclsim_error *error)
{
    aclsim_status status = check_joined(capture, error);
    if (stop(capture) == RT_CAPTURE_INVALID)
        return invalidated(error);
    for (size_t i = 1; i < capture->lane_count && status == ACLSIM_OK; i++) {
        status = rt_stream_open(capture->context, &capture->lanes[i], error);
        if (status == ACLSIM_OK)
            handle_repin(capture->lanes[i]->handle);
    }
    return status;
}

static aclsim_status end(rt_stream *stream, void **handle, aclsim_error *error)
{
    rt_capture *capture = stream->capture;
    *handle = NULL;
    if (!capture)
        return rt_fail(error, ACL_ERROR_RT_STREAM_NOT_CAPTURED, "stream %d is not being captured",
                       stream->id);
    if (stream->lane != 0)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED,
                       "the capture began on stream %d, and must end there", capture->lanes[0]->id);
    if (capture->mode != RT_CAPTURE_RELAXED && capture->thread_id != rt_self()->system_id)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
                       "only a relaxed capture may end on another thread than it began on");
    aclsim_status status = seal(capture, error);
    if (status == ACLSIM_OK)
        *handle = capture->handle;
    else
        close_capture(capture);
    return status;
}

aclsim_status rt_capture_end(rt_stream *stream, void **handle, aclsim_error *error)
{
    rt_lock(stream->device);
    return rt_unlock_with(stream->device, end(stream, handle, error));
}

rt_capture_state rt_capture_query(rt_stream *stream, void **handle)
{
    rt_lock(stream->device);
    rt_capture_state state = stream->capture ? stream->capture->state : RT_CAPTURE_OVER;
    if (handle)
        *handle = stream->capture ? stream->capture->handle : NULL;
    rt_unlock(stream->device);
    return state;
}

aclsim_status rt_capture_destroy(rt_capture *capture, aclsim_error *error)
{
    rt_device *device = capture->context->device;
    aclsim_status status = ACLSIM_OK;
    rt_lock(device);
    if (capture->closed)
        status = rt_invalid(error, "the captured model has been destroyed");
    else if (capture->state != RT_CAPTURE_OVER)
        status = rt_fail(error, ACL_ERROR_RT_MODEL_CAPTURED, "its capture has not ended");
    else
        close_capture(capture);
    return rt_unlock_with(device, status);
}

rt_capture_mode rt_capture_exchange_mode(rt_capture_mode mode)
{
    rt_capture_mode old = thread_mode;
    thread_mode = mode;
    return old;
}

static bool forbids_blocking(const rt_capture *capture)
{
    if (capture->state == RT_CAPTURE_OVER || capture->mode == RT_CAPTURE_RELAXED ||
        thread_mode == RT_CAPTURE_RELAXED)
        return false;
    return capture->thread_id == rt_self()->system_id ||
           (capture->mode == RT_CAPTURE_GLOBAL && thread_mode == RT_CAPTURE_GLOBAL);
}

aclsim_status rt_capture_allow_blocking(rt_context *context, int code, aclsim_error *error)
{
    rt_lock(context->device);
    const rt_capture *capture = LIST_FIRST(&context->captures);
    while (capture && !forbids_blocking(capture))
        capture = LIST_NEXT(capture, link);
    return rt_unlock_with(
        context->device,
        capture ? rt_fail(error, code,
                          "this call blocks, so it would not be replayed, and stream %d is being "
                          "captured; aclmdlRICaptureThreadExchangeMode can allow it",
                          capture->lanes[0]->id)
                : ACLSIM_OK);
}

static aclsim_status append(rt_stream *stream, rt_step step, aclsim_error *error)
{
    rt_capture *capture = stream->capture;
    rt_thread *self = rt_self();
    if (capture->state == RT_CAPTURE_INVALID)
        return invalidated(error);
    if (!RESERVE(capture->steps, capture->step_capacity, capture->step_count + 1)) {
        capture->state = RT_CAPTURE_INVALID;
        return out_of_memory(error);
    }
    step.lane = stream->lane;
    capture->steps[capture->step_count++] = step;
    self->now_ns += self->queues_inner_tasks ? 0 : stream->device->costs.launch_ns;
    return ACLSIM_OK;
}

void *rt_step_data(const void *bytes, size_t count, size_t extra)
{
    void *data = malloc(count + extra);
    return data ? memcpy(data, bytes, count) : NULL;
}

aclsim_status rt_capture_add(rt_stream *stream, const rt_step_kind *kind, void *data,
                             aclsim_error *error)
{
    aclsim_status status =
        data ? append(stream, (rt_step){.kind = kind, .data = data}, error) : out_of_memory(error);
    if (status != ACLSIM_OK) {
        stream->capture->state = RT_CAPTURE_INVALID;
        release_step(kind, data);
    }
    return status;
}

/* A capture that is not over is open, and stays so while the caller holds the lock. */
static rt_capture *live_capture(rt_capture_point point)
{
    rt_capture *capture = point.capture ? handle_pin(&rt_capture_kind, point.capture, NULL) : NULL;
    if (!capture)
        return NULL;
    bool is_live = capture->state != RT_CAPTURE_OVER;
    handle_unpin(point.capture);
    return is_live ? capture : NULL;
}

bool rt_capture_point_is_live(rt_capture_point point)
{
    return live_capture(point) != NULL;
}

aclsim_status rt_capture_mark(rt_stream *stream, rt_capture_point *point, aclsim_error *error)
{
    TRY(append(stream, (rt_step){.kind = &rt_step_mark}, error));
    *point = (rt_capture_point){stream->capture->handle, stream->capture->step_count - 1};
    return ACLSIM_OK;
}

static aclsim_status join(rt_stream *stream, rt_capture *capture, aclsim_error *error)
{
    TRY(rt_stream_check_usable(stream, error));
    if (!capture)
        return rt_fail(error, ACL_ERROR_RT_CAPTURE_DEPENDENCY,
                       "a captured stream can wait only for an event recorded in its capture");
    if (stream->capture == capture)
        return ACLSIM_OK;
    if (stream->capture || stream->context != capture->context)
        return rt_fail(error, ACL_ERROR_STREAM_CAPTURE_CONFLICT,
                       "the event was recorded in another %s",
                       stream->capture ? "capture" : "context's capture");
    if (is_default(stream))
        return rt_fail(error, ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT,
                       "a default stream cannot wait for an event of a capture");
    return add_lane(capture, stream, error);
}

aclsim_status rt_capture_wait(rt_stream *stream, rt_capture_point point, aclsim_error *error)
{
    rt_capture *capture = live_capture(point);
    aclsim_status status = join(stream, capture, error);
    if (status == ACLSIM_OK)
        return append(stream, (rt_step){.kind = &rt_step_wait, .mark = point.step}, error);
    if (capture)
        capture->state = RT_CAPTURE_INVALID;
    if (stream->capture)
        stream->capture->state = RT_CAPTURE_INVALID;
    return status;
}
