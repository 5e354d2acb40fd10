#include "driver/runtime/replay.h"

#include <stdlib.h>

#include "driver/runtime/device.h"
#include "driver/runtime/event.h"
#include "driver/runtime/stream.h"
#include "driver/runtime/task.h"

static aclsim_status check_ready(const rt_capture *capture, aclsim_error *error)
{
    if (capture->closed)
        return rt_invalid(error, "the captured model has been destroyed");
    if (capture->state != RT_CAPTURE_OVER)
        return rt_fail(error, ACL_ERROR_RT_MODEL_CAPTURED, "its capture has not ended");
    return ACLSIM_OK;
}

static aclsim_status queue_steps(const rt_capture *capture, rt_stream *stream, aclsim_error *error)
{
    rt_record **records = (rt_record **)calloc(capture->step_count + 1, sizeof(void *));
    if (!records)
        return out_of_memory(error);
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; i < capture->step_count && status == ACLSIM_OK; i++) {
        const rt_step *step = &capture->steps[i];
        rt_stream *lane = step->lane ? capture->lanes[step->lane] : stream;
        lane->watches_overflow = stream->watches_overflow;
        if (step->kind == &rt_step_mark)
            status = rt_record_queue(lane, &records[i], error);
        else if (step->kind == &rt_step_wait)
            status = rt_record_await(lane, records[step->mark], error);
        else
            status = step->kind->queue(lane, step->data, error);
        if (status != ACLSIM_OK)
            error_prefix(error, "captured task %zu, a %s", i, step->kind->name);
    }
    for (size_t i = 0; i < capture->step_count; i++)
        rt_record_release(records[i]);
    free((void *)records);
    return status;
}

/* The program cannot see the side branches, so their failures become the stream's. */
static void finish_replay(rt_task *task, const dev_result *result)
{
    const rt_capture *capture = task->data;
    (void)result;
    for (size_t i = 1; i < capture->lane_count; i++) {
        rt_fault *fault = &capture->lanes[i]->fault;
        if (fault->code) {
            free(task->stream->fault.message);
            task->stream->fault = *fault;
            *fault = (rt_fault){0};
        }
    }
    handle_unpin(capture->handle);
}

static aclsim_status queue_all(rt_capture *capture, rt_stream *stream, aclsim_error *error)
{
    if (capture->last_replay && capture->last_stream != stream->handle)
        TRY(rt_record_await(stream, capture->last_replay, error));
    TRY(queue_steps(capture, stream, error));
    TRY(rt_task_prepare(stream, 1, error));
    rt_task *last = rt_task_new(stream, DEV_TASK_MARK, finish_replay, capture);
    last->is_inner = false; /* it takes the replay's one place in the queue */
    handle_repin(capture->handle);
    rt_task_submit(last);

    rt_record_release(capture->last_replay);
    capture->last_replay = NULL;
    capture->last_stream = stream->handle;
    return rt_record_queue(stream, &capture->last_replay, error);
}

static aclsim_status replay(rt_capture *capture, rt_stream *stream, aclsim_error *error)
{
    TRY(rt_capture_forbid(stream, "given a replay", error));
    TRY(rt_task_prepare(stream, 1, error));
    TRY(check_ready(capture, error));
    rt_self()->queues_inner_tasks = true; /* so the lock is held to the end */
    aclsim_status status = queue_all(capture, stream, error);
    rt_self()->queues_inner_tasks = false;
    return status;
}

aclsim_status rt_replay(rt_capture *capture, rt_stream *stream, aclsim_error *error)
{
    if (stream->context != capture->context)
        return rt_fail(error, ACL_ERROR_RT_MODEL_CONTEXT,
                       "the model was captured in another context");
    rt_stream_hold(stream);
    rt_lock(stream->device);
    aclsim_status status = rt_unlock_with(stream->device, replay(capture, stream, error));
    rt_stream_release(stream);
    return status;
}

aclsim_status rt_replay_list(rt_capture *capture, rt_step_visitor *visit, void *context,
                             aclsim_error *error)
{
    rt_lock(capture->context->device);
    aclsim_status status = check_ready(capture, error);
    for (size_t i = 0; status == ACLSIM_OK && i < capture->step_count; i++)
        visit(context, i, &capture->steps[i]);
    return rt_unlock_with(capture->context->device, status);
}
