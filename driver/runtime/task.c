#include "driver/runtime/task.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/runtime/faults.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/stream.h"
#include "driver/runtime/wait.h"

#define QUEUE_DEPTH 2048

_Atomic uint32_t rt_wait_limit_s, rt_kernel_limit_s;

static const int outcome_codes[] = {
    [DEV_CORE_FAULT] = ACL_ERROR_RT_AICORE_EXCEPTION,
    [DEV_CORE_HANG] = ACL_ERROR_RT_AICORE_TIMEOUT,
    [DEV_VECTOR_FAULT] = ACL_ERROR_RT_VECTOR_CORE_EXCEPTION,
    [DEV_VECTOR_HANG] = ACL_ERROR_RT_VECTOR_CORE_TIMEOUT,
    [DEV_AI_CPU_FAULT] = ACL_ERROR_RT_AICPU_EXCEPTION,
    [DEV_DMA_FAULT] = ACL_ERROR_RT_SYS_DMA,
    [DEV_WAIT_TIMEOUT] = ACL_ERROR_RT_WAIT_TIMEOUT,
    [DEV_CANCELLED] = 0,
};

aclsim_status rt_task_prepare(rt_stream *stream, int count, aclsim_error *error)
{
    rt_device *device = stream->device;
    rt_thread *self = rt_self();
    if (!self->queues_inner_tasks &&
        stream->submitted - stream->finished - stream->inner_tasks >= QUEUE_DEPTH) {
        /* The half that stays queued keeps the device as busy as it would have been. */
        rt_goal half = {&stream->finished, stream->submitted - QUEUE_DEPTH / 2, stream};
        rt_goal one = {&stream->finished, stream->submitted - QUEUE_DEPTH + 1, stream};
        if (!rt_run(device, half, DEV_NO_DEADLINE))
            TRY(rt_wait(device, device->node ? half : one, RT_FOREVER, error));
        rt_observe(device, stream->end_ns);
    }
    TRY(rt_stream_check_usable(stream, error));
    if (stream->capture)
        return rt_fail_as(error, ACLSIM_UNSUPPORTED, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                          "stream %d is being captured, and aclsim cannot capture this task",
                          stream->id);

    rt_task *spare = TAILQ_FIRST(&device->spare);
    for (int i = 0; i < count; i++, spare = TAILQ_NEXT(spare, link)) {
        if (spare)
            continue;
        if (!(spare = malloc(sizeof *spare)))
            return out_of_memory(error);
        TAILQ_INSERT_TAIL(&device->spare, spare, link);
    }
    self->now_ns += self->queues_inner_tasks ? 0 : device->costs.launch_ns;
    return ACLSIM_OK;
}

rt_task *rt_task_new(rt_stream *stream, dev_task_kind kind,
                     void (*finish)(rt_task *task, const dev_result *result), void *data)
{
    rt_device *device = stream->device;
    const rt_thread *self = rt_self();
    rt_task *task = TAILQ_FIRST(&device->spare);
    TAILQ_REMOVE(&device->spare, task, link);
    bool traced = kind != DEV_TASK_MARK && kind != DEV_TASK_WAIT && kind != DEV_TASK_EXCHANGE;
    task->work.kind = kind;
    task->work.submit_ns = self->now_ns;
    task->work.next = NULL;
    task->stream = stream;
    task->sequence = ++device->tasks_submitted;
    task->trace_id = traced ? trace_next_task_id(rt_trace_of(device)) : 0;
    task->call_id = self->call_id;
    task->thread_id = self->system_id;
    task->watches_overflow = stream->watches_overflow;
    task->is_inner = self->queues_inner_tasks;
    task->is_timeless = false;
    task->label = NULL;
    task->finish = finish;
    task->data = data;
    task->check =
        check_on ? check_task_new(&stream->check, stream->id, task->trace_id, task->call_id) : NULL;
    return task;
}

void rt_task_submit(rt_task *task)
{
    rt_stream *stream = task->stream;
    rt_device *device = stream->device;
    TAILQ_INSERT_TAIL(&device->pending, task, link);
    stream->submitted++;
    stream->inner_tasks += task->is_inner;
    device->several_submitters |=
        device->last_submitter && device->last_submitter != task->thread_id;
    device->last_submitter = task->thread_id;
    rt_fault_inject(task);
    dev_submit(stream->queue, &task->work);
    if (device->options.schedule == SCHEDULE_EAGER)
        rt_run_all(device);
    rt_wake(device);
}

trace_task rt_task_row(const rt_task *task, const dev_result *result)
{
    const char *failure = result->message ? result->message : "failed";
    return (trace_task){.id = task->trace_id,
                        .api_call_id = task->call_id,
                        .submit_ns = task->work.submit_ns,
                        .start_ns = result->start_ns,
                        .end_ns = result->end_ns,
                        .device = task->stream->device->id,
                        .stream = task->stream->id,
                        .failure = result->outcome == DEV_DONE ? NULL : failure};
}

static void set_fault(rt_fault *fault, int code, const char *message)
{
    free(fault->message);
    *fault = (rt_fault){code, message ? strdup(message) : NULL};
}

void rt_task_fail(rt_task *task, int code, const char *message)
{
    rt_stream *stream = task->stream;
    rt_context *context = stream->context;
    rt_device *device = stream->device;
    device->last_failure = code;
    if (RESERVE(device->exceptions, device->exception_capacity, device->exception_count + 1))
        device->exceptions[device->exception_count++] =
            (rt_exception){(uint32_t)task->sequence, stream->id, task->thread_id, device->id, code};
    if (!context->stops_on_failure) {
        set_fault(&stream->fault, code, message);
    } else if (!context->stopped_by.code) {
        set_fault(&context->stopped_by, code, message);
        for (rt_stream *s = LIST_FIRST(&context->streams); s; s = LIST_NEXT(s, link))
            dev_stream_cancel(s->queue);
    }
}

/* The message with the model's layer before it; NULL if there is none. */
static char *name_layer(const rt_task *task, const char *message)
{
    const char *layer = task->label ? rt_label_fields(task->label)->layer : NULL;
    char *text;
    return layer && message && asprintf(&text, "layer %s: %s", layer, message) >= 0 ? text : NULL;
}

void rt_task_finished(void *context, dev_task *work, const dev_result *result)
{
    rt_device *device = context;
    rt_task *task = (rt_task *)work;
    rt_stream *stream = task->stream;
    int code = outcome_codes[result->outcome];
    /* The checker takes an injected fault for work that never ran: it is no mistake to report. */
    const dev_result *judged = task->injected ? &(dev_result){.outcome = DEV_CANCELLED} : result;
    dev_result struck;
    if (task->injected) {
        code = rt_fault_strike(task, result, &struck);
        result = &struck;
    }
    char *in_layer = code ? name_layer(task, result->message) : NULL;
    if (task->check) {
        const rt_label_text *label =
            task->label ? rt_label_fields(task->label) : &(rt_label_text){0};
        check_task_finished(task->check, device->hardware, judged, label->name, label->layer);
    }
    task->finish(task, result);
    if (code)
        rt_task_fail(task, code, in_layer ? in_layer : result->message);
    free(in_layer);

    stream->finished++;
    stream->inner_tasks -= task->is_inner;
    if (result->outcome != DEV_CANCELLED && !task->is_timeless)
        stream->end_ns = result->end_ns;
    TAILQ_REMOVE(&device->pending, task, link);
    TAILQ_INSERT_HEAD(&device->spare, task, link);
    if (device->heap.retired_count)
        rt_heap_reclaim(device);
    if (device->goal.counter && rt_goal_reached(device->goal))
        device->goal_reached = true;
    rt_wake(device);
}

void rt_task_instructions(void *context, dev_task *work, const trace_instruction *rows,
                          size_t count)
{
    trace_add_instructions(rt_trace_of(context), ((rt_task *)work)->trace_id, rows, count);
}

void rt_task_free_spares(rt_device *device)
{
    for (rt_task *task = TAILQ_FIRST(&device->spare), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        free(task);
    }
    TAILQ_INIT(&device->spare);
}
