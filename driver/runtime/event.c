#include "driver/runtime/event.h"

#include <stdlib.h>

#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/stream.h"
#include "driver/runtime/task.h"

typedef struct rt_record {
    unsigned references;
    const void *stream; /* a handle; NULL while it stands for the next record */
    dev_signal signal;
    uint64_t done; /* 0 or 1: a counter for rt_goal */
    uint64_t waits_queued, waits_done;
    int64_t waits_end_ns;
    bool polled, waits_polled;
    check_clock clock, waits_clock;
} record;

struct rt_event {
    rt_device *device;      /* fixed */
    void *handle;           /* fixed */
    rt_event_traits traits; /* fixed */
    bool closed;
    record *latest;  /* for queries and timing; a reset leaves it */
    record *binding; /* what a new wait binds to */
    record *waited;  /* what the last wait bound to */
    rt_capture_point captured;
    LIST_ENTRY(rt_event) link;
};

const handle_kind rt_event_kind = {"event", free};

static record *retain(record *r)
{
    if (r)
        r->references++;
    return r;
}

static void release(record *r)
{
    if (!r || --r->references > 0)
        return;
    check_clock_free(&r->clock);
    check_clock_free(&r->waits_clock);
    free(r);
}

static void assign(record **place, record *r)
{
    record *old = *place;
    *place = retain(r);
    release(old);
}

static void observe(rt_device *device, int64_t time_ns, const check_clock *clock)
{
    rt_observe(device, time_ns);
    if (check_on)
        check_host_follows(clock);
}

static rt_goal record_goal(const record *r)
{
    return (rt_goal){&r->done, 1, NULL};
}

static aclsim_status open_event(rt_context *context, rt_event_traits traits, void **handle,
                                aclsim_error *error)
{
    rt_device *device = context->device;
    if (context->closed)
        return rt_fail(error, ACL_ERROR_RT_CONTEXT_NULL, "the context has been destroyed");
    if (device->event_count >= device->chip->max_events)
        return rt_fail(error, ACL_ERROR_RT_NO_EVENT_RESOURCE,
                       "device %d already has its limit of %lld events", device->id,
                       (long long)device->chip->max_events);
    rt_event *event = malloc(sizeof *event);
    if (event)
        *event = (rt_event){.device = device, .traits = traits};
    if (!event || !(event->handle = handle_open(&rt_event_kind, event))) {
        free(event);
        return out_of_memory(error);
    }
    device->event_count++;
    LIST_INSERT_HEAD(&device->events, event, link);
    *handle = event->handle;
    return ACLSIM_OK;
}

aclsim_status rt_event_create(rt_context *context, rt_event_traits traits, void **handle,
                              aclsim_error *error)
{
    rt_lock(context->device);
    return rt_unlock_with(context->device, open_event(context, traits, handle, error));
}

static void close_event(rt_event *event)
{
    event->closed = true;
    assign(&event->latest, NULL);
    assign(&event->binding, NULL);
    assign(&event->waited, NULL);
    event->device->event_count--;
    LIST_REMOVE(event, link);
    handle_close(&rt_event_kind, event->handle);
}

static aclsim_status check_open(const rt_event *event, aclsim_error *error)
{
    return event->closed ? rt_invalid(error, "the event has been destroyed") : ACLSIM_OK;
}

aclsim_status rt_event_destroy(rt_event *event, aclsim_error *error)
{
    rt_device *device = event->device;
    rt_lock(device);
    aclsim_status status = check_open(event, error);
    if (status == ACLSIM_OK)
        close_event(event);
    return rt_unlock_with(device, status);
}

void rt_events_close_all(rt_device *device)
{
    while (!LIST_EMPTY(&device->events))
        close_event(LIST_FIRST(&device->events));
}

rt_event_traits rt_event_traits_of(const rt_event *event)
{
    return event->traits;
}

static aclsim_status prepare(const rt_event *event, rt_stream *stream, aclsim_error *error)
{
    if (event->device != stream->device)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CONTEXT,
                       "the event is device %d's, and the stream device %d's", event->device->id,
                       stream->device->id);
    if (!stream->capture)
        TRY(rt_task_prepare(stream, 1, error));
    return check_open(event, error);
}

static aclsim_status bind_next_record(rt_event *event, aclsim_error *error)
{
    record *next = calloc(1, sizeof *next);
    if (!next)
        return out_of_memory(error);
    assign(&event->binding, next);
    return ACLSIM_OK;
}

/* A cancelled record counts too, so that nothing waits for it forever. */
static void finish_record(rt_task *task, const dev_result *result)
{
    record *r = task->data;
    r->done = 1;
    r->signal = (dev_signal){true, result->end_ns};
    if (check_on)
        check_follow(&r->clock, &task->stream->check.clock);
    release(r);
}

static aclsim_status queue_record(rt_event *event, rt_stream *stream, aclsim_error *error)
{
    TRY(prepare(event, stream, error));
    if (stream->capture) {
        assign(&event->latest, NULL);
        return rt_capture_mark(stream, &event->captured, error);
    }
    event->captured.capture = NULL;
    if (!event->binding || event->binding->stream)
        TRY(bind_next_record(event, error));
    event->binding->stream = stream->handle;
    assign(&event->latest, event->binding);
    rt_task_submit(rt_task_new(stream, DEV_TASK_MARK, finish_record, retain(event->latest)));
    if (event->latest->waits_queued)
        rt_run_released(stream->device); /* a callback may stand behind those waits */
    return ACLSIM_OK;
}

aclsim_status rt_event_record(rt_event *event, rt_stream *stream, aclsim_error *error)
{
    rt_lock(stream->device);
    return rt_unlock_with(stream->device, queue_record(event, stream, error));
}

static void finish_nothing(rt_task *task, const dev_result *result)
{
    (void)task;
    (void)result;
}

aclsim_status rt_event_reset(rt_event *event, rt_stream *stream, aclsim_error *error)
{
    if (!event->traits.resettable)
        return rt_fail(
            error, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
            "only events from aclrtCreateEventWithFlag with ACL_EVENT_SYNC can be reset");
    rt_lock(stream->device);
    aclsim_status status = prepare(event, stream, error);
    if (status == ACLSIM_OK && !stream->capture) { /* each replay makes its records anew */
        if (event->binding && event->binding->stream)
            assign(&event->binding, NULL);
        rt_task_submit(rt_task_new(stream, DEV_TASK_MARK, finish_nothing, NULL));
    }
    return rt_unlock_with(stream->device, status);
}

static void finish_wait(rt_task *task, const dev_result *result)
{
    record *r = task->data;
    r->waits_done++;
    r->waits_end_ns = result->end_ns;
    if (check_on) {
        check_follow(&task->stream->check.clock, &r->clock);
        check_follow(&r->waits_clock, &task->stream->check.clock);
    }
    release(r);
}

bool rt_event_find_record(const rt_task *wait, const rt_task **found)
{
    *found = TAILQ_FIRST(&wait->stream->device->pending);
    while (*found && ((*found)->finish != finish_record || (*found)->data != wait->data))
        *found = TAILQ_NEXT(*found, link);
    return wait->finish == finish_wait && !wait->work.wait.signal->raised;
}

static void submit_wait(rt_stream *stream, record *r, int64_t limit_s)
{
    r->waits_queued++;
    r->waits_polled = false;
    rt_task *task = rt_task_new(stream, DEV_TASK_WAIT, finish_wait, retain(r));
    task->work.wait = (dev_wait){&r->signal, limit_s * INT64_C(1000000000)};
    rt_task_submit(task);
}

aclsim_status rt_record_queue(rt_stream *stream, rt_record **result, aclsim_error *error)
{
    TRY(rt_task_prepare(stream, 1, error));
    record *r = malloc(sizeof *r);
    if (!r)
        return out_of_memory(error);
    *r = (record){.references = 2, .stream = stream->handle};
    *result = r;
    rt_task_submit(rt_task_new(stream, DEV_TASK_MARK, finish_record, r));
    return ACLSIM_OK;
}

aclsim_status rt_record_await(rt_stream *stream, rt_record *r, aclsim_error *error)
{
    TRY(rt_task_prepare(stream, 1, error));
    submit_wait(stream, r, 0);
    return ACLSIM_OK;
}

void rt_record_release(rt_record *r)
{
    release(r);
}

aclsim_status rt_event_check_not_captured(rt_event *event, aclsim_error *error)
{
    rt_lock(event->device);
    bool is_captured = rt_capture_point_is_live(event->captured);
    rt_unlock(event->device);
    if (is_captured)
        return rt_fail(error, ACL_ERROR_RT_EVENT_CAPTURED,
                       "the event was recorded in a capture that has not ended");
    return ACLSIM_OK;
}

static aclsim_status queue_wait(rt_stream *stream, rt_event *event, aclsim_error *error)
{
    if (stream->capture || rt_capture_point_is_live(event->captured))
        return rt_capture_wait(stream, event->captured, error);
    TRY(prepare(event, stream, error));
    if (!event->binding && event->traits.rebinding)
        return ACLSIM_OK;
    if (!event->binding)
        TRY(bind_next_record(event, error));
    assign(&event->waited, event->binding);
    submit_wait(stream, event->binding, rt_wait_limit_s);
    return ACLSIM_OK;
}

/* Runs the event's device until it knows when the record happens. */
static aclsim_status time_of_binding(rt_event *event, int64_t *time_ns, check_clock *clock,
                                     aclsim_error *error)
{
    if (!event->binding && event->traits.rebinding)
        return ACLSIM_OK;
    if (!event->binding || !event->binding->stream)
        return rt_fail(error, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "a stream can wait for another device's event only after it is recorded");
    record *r = retain(event->binding);
    aclsim_status status = rt_wait(event->device, record_goal(r), RT_FOREVER, error);
    *time_ns = r->signal.at_ns;
    if (check_on)
        check_follow(clock, &r->clock);
    release(r);
    return status;
}

static void finish_wait_until(rt_task *task, const dev_result *result)
{
    record *r = task->data;
    (void)result;
    if (check_on)
        check_follow(&task->stream->check.clock, &r->clock);
    release(r);
}

/* `copy` stands for the other device's record, which this device's lock does not guard. */
static aclsim_status queue_wait_until(rt_stream *stream, int64_t time_ns, record *copy,
                                      aclsim_error *error)
{
    TRY(rt_task_prepare(stream, 1, error));
    rt_task *task = rt_task_new(stream, DEV_TASK_WAIT, finish_wait_until, retain(copy));
    task->signal = (dev_signal){true, time_ns};
    task->work.wait = (dev_wait){&task->signal, 0};
    rt_task_submit(task);
    return ACLSIM_OK;
}

aclsim_status rt_event_hold_stream(rt_event *event, rt_stream *stream, aclsim_error *error)
{
    if (!event->traits.waitable)
        return rt_fail(error, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "a stream cannot wait for an event made without ACL_EVENT_SYNC");
    if (event->device != stream->device)
        TRY(rt_event_check_not_captured(event, error));
    rt_lock(event->device);
    if (event->device == stream->device)
        return rt_unlock_with(event->device, queue_wait(stream, event, error));
    int64_t time_ns = 0;
    record *copy = retain(calloc(1, sizeof *copy));
    aclsim_status status =
        rt_unlock_with(event->device, copy ? time_of_binding(event, &time_ns, &copy->clock, error)
                                           : out_of_memory(error));
    rt_lock(stream->device);
    if (status == ACLSIM_OK)
        status = queue_wait_until(stream, time_ns, copy, error);
    release(copy);
    return rt_unlock_with(stream->device, status);
}

static aclsim_status await(rt_device *device, const record *r, rt_timeout timeout,
                           aclsim_error *error)
{
    rt_stream *stream = handle_pin(&rt_stream_kind, r->stream, NULL);
    aclsim_status status = rt_wait(device, (rt_goal){&r->done, 1, stream}, timeout, error);
    if (status == ACLSIM_OK)
        observe(device, r->signal.at_ns, &r->clock);
    if (status == ACLSIM_OK && stream)
        status = rt_stream_take_fault(stream, error);
    if (stream)
        handle_unpin(r->stream);
    return status;
}

aclsim_status rt_event_synchronize(rt_event *event, rt_timeout timeout, aclsim_error *error)
{
    rt_lock(event->device);
    record *r = retain(event->latest);
    aclsim_status status = r ? await(event->device, r, timeout, error) : ACLSIM_OK;
    release(r);
    rt_self()->now_ns += event->device->costs.synchronize_ns;
    return rt_unlock_with(event->device, status);
}

bool rt_event_poll(rt_event *event)
{
    rt_lock(event->device);
    record *r = retain(event->latest);
    bool done = r ? rt_poll(event->device, record_goal(r), r->polled) : event->traits.rebinding;
    if (r)
        r->polled = true;
    if (r && done)
        observe(event->device, r->signal.at_ns, &r->clock);
    release(r);
    rt_unlock(event->device);
    return done;
}

bool rt_event_poll_waits(rt_event *event)
{
    rt_lock(event->device);
    record *r = retain(event->waited);
    bool done = !r || rt_poll(event->device, (rt_goal){&r->waits_done, r->waits_queued, NULL},
                              r->waits_polled);
    if (r)
        r->waits_polled = true;
    if (r && done)
        observe(event->device, r->waits_end_ns, &r->waits_clock);
    release(r);
    rt_unlock(event->device);
    return done;
}

static aclsim_status elapsed(rt_device *device, const record *start, const record *end,
                             int64_t *elapsed_ns, aclsim_error *error)
{
    if (!start || !end)
        return rt_fail(error, ACL_ERROR_RT_INTERNAL_ERROR, "the %s event was never recorded",
                       start ? "end" : "start");
    if (start->stream != end->stream)
        return rt_invalid(error, "the events were recorded on different streams");
    if (!rt_poll(device, record_goal(start), false) || !rt_poll(device, record_goal(end), false))
        return rt_fail(error, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                       "the stream has not reached both events; synchronise it first");
    *elapsed_ns = end->signal.at_ns - start->signal.at_ns;
    if (*elapsed_ns < 0)
        return rt_fail(error, ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL,
                       "the end event was recorded before the start event");
    return ACLSIM_OK;
}

aclsim_status rt_event_elapsed(rt_event *start, rt_event *end, int64_t *elapsed_ns,
                               aclsim_error *error)
{
    rt_device *device = start->device;
    if (end->device != device)
        return rt_invalid(error, "the events belong to different devices");
    if (!start->traits.timed || !end->traits.timed)
        return rt_fail(error, ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID,
                       "an event made without ACL_EVENT_TIME_LINE has no timestamp");
    rt_lock(device);
    return rt_unlock_with(device, elapsed(device, start->latest, end->latest, elapsed_ns, error));
}
