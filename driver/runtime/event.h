/*
 * Events. Each record is an object of its own, and a wait binds to one when it is queued: to the
 * latest, or, on an event that is new or was reset, to the next.
 */
#ifndef DRIVER_RUNTIME_EVENT_H
#define DRIVER_RUNTIME_EVENT_H

#include "driver/runtime/wait.h"

typedef struct rt_event rt_event;
extern const handle_kind rt_event_kind;

typedef struct rt_event_traits {
    bool waitable, timed, resettable;
    bool rebinding; /* an "Ex" event: with no record, there is nothing to wait for */
} rt_event_traits;

aclsim_status rt_event_create(rt_context *context, rt_event_traits traits, void **handle,
                              aclsim_error *error);
aclsim_status rt_event_destroy(rt_event *event, aclsim_error *error); /* never waits */
rt_event_traits rt_event_traits_of(const rt_event *event);

aclsim_status rt_event_record(rt_event *event, rt_stream *stream, aclsim_error *error);
aclsim_status rt_event_reset(rt_event *event, rt_stream *stream, aclsim_error *error);
aclsim_status rt_event_hold_stream(rt_event *event, rt_stream *stream, aclsim_error *error);

aclsim_status rt_event_synchronize(rt_event *event, rt_timeout timeout, aclsim_error *error);
bool rt_event_poll(rt_event *event);
bool rt_event_poll_waits(rt_event *event); /* whether the streams' latest waits on it are over */
aclsim_status rt_event_elapsed(rt_event *start, rt_event *end, int64_t *elapsed_ns,
                               aclsim_error *error);

/* Fails if its latest record is in a capture that has not ended. */
aclsim_status rt_event_check_not_captured(rt_event *event, aclsim_error *error);

/* Records that belong to no event, under the device's lock. The first gives a reference. */
typedef struct rt_record rt_record;
aclsim_status rt_record_queue(rt_stream *stream, rt_record **result, aclsim_error *error);
aclsim_status rt_record_await(rt_stream *stream, rt_record *r, aclsim_error *error);
void rt_record_release(rt_record *r);

void rt_events_close_all(rt_device *device); /* under its lock */

/* Whether a task waits for an event. If so, gives the queued task that records it, or NULL. */
bool rt_event_find_record(const rt_task *wait, const rt_task **found);

#endif
