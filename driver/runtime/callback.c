#include "driver/runtime/callback.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/stream.h"
#include "driver/runtime/task.h"

#define MAX_SUBSCRIBERS 1024

typedef struct report {
    void (*function)(void *);
    void *argument;
    rt_stream *stream; /* pinned by the report */
    bool blocks;
    unsigned references; /* this and the signal are under the device's lock */
    dev_signal returned;
    int64_t reached_ns;
    check_clock clock;
    uint64_t held_since; /* see check_callback_start */
    STAILQ_ENTRY(report) link;
} report;

typedef struct rt_subscriber {
    uint64_t thread_id; /* fixed, as are the next two */
    rt_device *device;
    bool internal;
    int streams;
    bool serving; /* its thread is waiting for a report, and so frees it if the last stream goes */
    STAILQ_HEAD(, report) reports;
    pthread_cond_t changed;
    LIST_ENTRY(rt_subscriber) link;
} rt_subscriber;

/* Guards subscribers. It may be taken under a device's lock, and never the other way round. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, rt_subscriber) subscribers; /* the program's own */
static int subscriber_count;

static void release_report(report *r)
{
    if (--r->references == 0) {
        handle_unpin(r->stream->handle);
        check_clock_free(&r->clock);
        free(r);
    }
}

/* Lets the stream go on. Under the device's lock. */
static void end_report(report *r, int64_t time_ns)
{
    r->returned = (dev_signal){true, time_ns};
    if (r->blocks)
        r->stream->holder = 0;
    rt_wake(r->stream->device);
    release_report(r);
}

/* The stream's time depends on what the function did, and not on how long its thread polled. */
static void run_report(report *r)
{
    rt_device *device = r->stream->device;
    rt_thread *self = rt_self();
    rt_reach(self, r->reached_ns);
    int64_t before_ns = self->now_ns;
    if (check_on)
        check_callback_start(&r->clock, r->held_since);
    r->function(r->argument);
    if (check_on)
        check_callback_end();
    rt_lock(device);
    end_report(r, r->reached_ns + device->costs.synchronize_ns + self->now_ns - before_ns);
    rt_run_released(device);
    rt_unlock(device);
}

static rt_subscriber *find_subscriber(uint64_t thread_id)
{
    rt_subscriber *s = LIST_FIRST(&subscribers);
    while (s && s->thread_id != thread_id)
        s = LIST_NEXT(s, link);
    return s;
}

static rt_subscriber *new_subscriber(rt_device *device, uint64_t thread_id, bool internal)
{
    rt_subscriber *s = malloc(sizeof *s);
    if (s) {
        *s = (rt_subscriber){.thread_id = thread_id, .device = device, .internal = internal};
        STAILQ_INIT(&s->reports);
        pthread_cond_init(&s->changed, NULL);
    }
    return s;
}

static void free_subscriber(rt_subscriber *s)
{
    pthread_cond_destroy(&s->changed);
    free(s);
}

/* Under `lock`. NULL after the timeout, or once the subscriber has no streams. */
static report *next_report(rt_subscriber *s, int32_t timeout_ms)
{
    struct timespec until = rt_real_timespec(rt_real_ms() + timeout_ms + 1);
    rt_thread_set_blocked(true);
    for (int expired = 0; STAILQ_EMPTY(&s->reports) && s->streams && !expired;) {
        expired = timeout_ms < 0
                      ? pthread_cond_wait(&s->changed, &lock)
                      : pthread_cond_clockwait(&s->changed, &lock, CLOCK_MONOTONIC, &until);
    }
    rt_thread_set_blocked(false);
    report *r = STAILQ_FIRST(&s->reports);
    if (r)
        STAILQ_REMOVE_HEAD(&s->reports, link);
    return r;
}

aclsim_status rt_process_report(int32_t timeout_ms, aclsim_error *error)
{
    pthread_mutex_lock(&lock);
    rt_subscriber *s = find_subscriber((uint64_t)pthread_self());
    report *r = NULL;
    if (s) {
        s->serving = true;
        r = next_report(s, timeout_ms);
        s->serving = false;
        if (!s->streams) {
            free_subscriber(s);
            s = NULL;
        }
    }
    pthread_mutex_unlock(&lock);
    if (r) {
        run_report(r);
        return ACLSIM_OK;
    }
    if (s)
        return rt_fail(error, ACL_ERROR_RT_REPORT_TIMEOUT, "no callback came within %d ms",
                       timeout_ms);
    usleep(1000); /* programs poll in a tight loop before they subscribe */
    return rt_fail(error, ACL_ERROR_RT_THREAD_SUBSCRIBE, "no stream is subscribed to this thread");
}

static void *serve_host_functions(void *subscriber)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        report *r = next_report(subscriber, -1);
        pthread_mutex_unlock(&lock);
        if (!r)
            break;
        run_report(r);
    }
    free_subscriber(subscriber);
    return NULL;
}

static aclsim_status start_host_thread(rt_stream *stream, aclsim_error *error)
{
    rt_subscriber *s = new_subscriber(stream->device, 0, true);
    if (!s)
        return out_of_memory(error);
    s->streams = 1;
    s->serving = true;

    pthread_t thread;
    aclsim_status status = rt_thread_start(&thread, serve_host_functions, s, error);
    if (status != ACLSIM_OK) {
        free_subscriber(s);
        return status;
    }
    pthread_detach(thread);
    s->thread_id = (uint64_t)thread;
    stream->subscriber = s;
    return ACLSIM_OK;
}

static aclsim_status attach(rt_stream *stream, uint64_t thread_id, aclsim_error *error)
{
    TRY(rt_stream_check_usable(stream, error));
    if (stream->subscriber)
        return rt_fail(error, ACL_ERROR_RT_STREAM_SUBSCRIBE, "the stream already %s",
                       stream->subscriber->internal ? "runs host functions" : "has a subscriber");
    rt_subscriber *s = find_subscriber(thread_id);
    if (s && s->device != stream->device)
        return rt_fail(error, ACL_ERROR_RT_THREAD_SUBSCRIBE,
                       "that thread serves streams of device %d", s->device->id);
    if (!s) {
        if (subscriber_count == MAX_SUBSCRIBERS)
            return rt_fail(error, ACL_ERROR_RT_THREAD_SUBSCRIBE,
                           "%d threads are already subscribed", MAX_SUBSCRIBERS);
        if (!(s = new_subscriber(stream->device, thread_id, false)))
            return out_of_memory(error);
        LIST_INSERT_HEAD(&subscribers, s, link);
        subscriber_count++;
    }
    s->streams++;
    stream->subscriber = s;
    return ACLSIM_OK;
}

aclsim_status rt_subscribe(rt_stream *stream, uint64_t thread_id, aclsim_error *error)
{
    rt_lock(stream->device);
    pthread_mutex_lock(&lock);
    aclsim_status status = attach(stream, thread_id, error);
    pthread_mutex_unlock(&lock);
    return rt_unlock_with(stream->device, status);
}

/* Reports that nobody is left to take are dropped, so that they hold no stream. */
void rt_callbacks_detach(rt_stream *stream)
{
    rt_subscriber *s = stream->subscriber;
    if (!s)
        return;
    stream->subscriber = NULL;
    pthread_mutex_lock(&lock);
    if (--s->streams == 0) {
        for (report *r = STAILQ_FIRST(&s->reports), *next; r; r = next) {
            next = STAILQ_NEXT(r, link);
            end_report(r, r->reached_ns);
        }
        STAILQ_INIT(&s->reports);
        if (!s->internal) {
            LIST_REMOVE(s, link);
            subscriber_count--;
        }
        if (s->serving)
            pthread_cond_signal(&s->changed);
        else
            free_subscriber(s);
    }
    pthread_mutex_unlock(&lock);
}

aclsim_status rt_unsubscribe(rt_stream *stream, uint64_t thread_id, aclsim_error *error)
{
    rt_lock(stream->device);
    const rt_subscriber *s = stream->subscriber;
    bool matches = s && !s->internal && s->thread_id == thread_id;
    if (matches)
        rt_callbacks_detach(stream);
    rt_unlock(stream->device);
    return matches ? ACLSIM_OK
                   : rt_fail(error, ACL_ERROR_RT_STREAM_SUBSCRIBE,
                             "the stream is not subscribed to thread %" PRIu64, thread_id);
}

static void deliver_report(rt_task *task, const dev_result *result)
{
    report *r = task->data;
    rt_stream *stream = task->stream;
    rt_subscriber *s = stream->subscriber;
    stream->device->callbacks_reached++;
    r->reached_ns = result->end_ns;
    if (check_on)
        check_follow(&r->clock, &stream->check.clock);
    if (!s || result->outcome != DEV_DONE || stream->device->exiting) {
        end_report(r, r->reached_ns);
        return;
    }
    if (r->blocks)
        stream->holder = s->thread_id;
    pthread_mutex_lock(&lock);
    STAILQ_INSERT_TAIL(&s->reports, r, link);
    pthread_cond_signal(&s->changed);
    pthread_mutex_unlock(&lock);
}

static void finish_hold(rt_task *task, const dev_result *result)
{
    (void)result;
    release_report(task->data);
}

static aclsim_status queue_callback(rt_stream *stream, rt_callback_kind kind,
                                    void (*function)(void *), void *argument, aclsim_error *error)
{
    bool internal = kind == RT_HOST_FUNCTION, blocks = kind != RT_CALLBACK_NO_BLOCK;
    TRY(rt_task_prepare(stream, 2, error));
    if (!stream->subscriber && internal)
        TRY(start_host_thread(stream, error));
    if (!stream->subscriber)
        return rt_fail(error, ACL_ERROR_RT_STREAM_NO_CB_REG,
                       "the stream has no subscriber; call aclrtSubscribeReport first");
    if (stream->subscriber->internal != internal)
        return rt_fail(error,
                       internal ? ACL_ERROR_RT_STREAM_SUBSCRIBE : ACL_ERROR_RT_STREAM_NO_CB_REG,
                       "callbacks and host functions cannot share a stream");
    report *r = malloc(sizeof *r);
    if (!r)
        return out_of_memory(error);
    *r = (report){.function = function,
                  .argument = argument,
                  .stream = stream,
                  .blocks = blocks,
                  .references = 1 + blocks};
    handle_repin(stream->handle);
    stream->device->callbacks_queued++;
    rt_task *delivery = rt_task_new(stream, DEV_TASK_MARK, deliver_report, r);
    r->held_since = blocks ? check_task_time(delivery->check) : 0;
    rt_task_submit(delivery);
    if (blocks) {
        rt_task *hold = rt_task_new(stream, DEV_TASK_WAIT, finish_hold, r);
        hold->work.wait = (dev_wait){&r->returned, 0};
        rt_task_submit(hold);
    }
    rt_run_released(stream->device);
    return ACLSIM_OK;
}

typedef struct host_step {
    void (*function)(void *);
    void *argument;
} host_step;

static aclsim_status replay_host_function(rt_stream *stream, void *data, aclsim_error *error)
{
    const host_step *step = data;
    return queue_callback(stream, RT_HOST_FUNCTION, step->function, step->argument, error);
}

aclsim_status rt_launch_callback(rt_stream *stream, rt_callback_kind kind, void (*function)(void *),
                                 void *argument, aclsim_error *error)
{
    static const rt_step_kind step = {.name = "host function", .queue = replay_host_function};
    rt_lock(stream->device);
    if (stream->capture && kind == RT_HOST_FUNCTION) {
        void *data = rt_step_data(&(host_step){function, argument}, sizeof(host_step), 0);
        return rt_unlock_with(stream->device, rt_capture_add(stream, &step, data, error));
    }
    return rt_unlock_with(stream->device, queue_callback(stream, kind, function, argument, error));
}
