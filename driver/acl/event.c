/* The ABI for events. */
#include "driver/runtime/event.h"

#include "driver/acl/platform.h"

#define SHARED_FLAGS (ACL_EVENT_EXTERNAL | ACL_EVENT_IPC)
#define PLAIN_FLAGS                                                                                \
    (ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE |                    \
     ACL_EVENT_DEVICE_USE_ONLY)

static aclsim_status find(acl_call *call, aclrtEvent handle, rt_event **event)
{
    void *object = NULL;
    TRY(acl_runtime_object(call, &rt_event_kind, handle, ACL_ERROR_RT_PARAM_INVALID, &object));
    *event = object;
    return ACLSIM_OK;
}

static aclsim_status create(acl_call *call, aclrtEvent *event, rt_event_traits traits)
{
    rt_context *context = NULL;
    ACL_REQUIRE(call, event);
    TRY(acl_context(call, &context));
    return rt_event_create(context, traits, event, &call->error);
}

static aclsim_status create_with_flags(acl_call *call, aclrtEvent *event, uint32_t flags, bool ex)
{
    if (flags & ~(PLAIN_FLAGS | SHARED_FLAGS))
        return rt_invalid(&call->error, "0x%x holds unknown event flags", flags);
    if (flags & SHARED_FLAGS)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "aclsim has no external or IPC events");
    return create(call, event,
                  (rt_event_traits){.waitable = flags & ACL_EVENT_SYNC,
                                    .timed = flags & ACL_EVENT_TIME_LINE,
                                    .resettable = (flags & ACL_EVENT_SYNC) && !ex,
                                    .rebinding = ex});
}

aclError aclrtCreateEvent(aclrtEvent *event)
{
    acl_call call;
    return ACL_RUN(&call, create(&call, event, (rt_event_traits){.waitable = true, .timed = true}));
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag)
{
    acl_call call;
    return ACL_RUN(&call, create_with_flags(&call, event, flag, false));
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag)
{
    acl_call call;
    return ACL_RUN(&call, create_with_flags(&call, event, flag, true));
}

static aclsim_status destroy(acl_call *call, aclrtEvent handle)
{
    rt_event *event = NULL;
    TRY(find(call, handle, &event));
    return rt_event_destroy(event, &call->error);
}

aclError aclrtDestroyEvent(aclrtEvent event)
{
    acl_call call;
    return ACL_RUN(&call, destroy(&call, event));
}

static aclsim_status queue(acl_call *call, aclrtEvent event_handle, aclrtStream stream_handle,
                           aclsim_status (*task)(rt_event *, rt_stream *, aclsim_error *))
{
    rt_event *event = NULL;
    rt_stream *stream = NULL;
    TRY(find(call, event_handle, &event));
    TRY(acl_stream(call, stream_handle, &stream));
    return task(event, stream, &call->error);
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, queue(&call, event, stream, rt_event_record));
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, queue(&call, event, stream, rt_event_reset));
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event)
{
    acl_call call;
    return ACL_RUN(&call, queue(&call, event, stream, rt_event_hold_stream));
}

/* For the host to ask about or wait for. */
static aclsim_status find_visible(acl_call *call, aclrtEvent handle, rt_event **event)
{
    TRY(find(call, handle, event));
    return rt_event_check_not_captured(*event, &call->error);
}

static aclsim_status find_older_kind(acl_call *call, aclrtEvent handle, rt_event **event)
{
    TRY(find_visible(call, handle, event));
    if (rt_event_traits_of(*event).rebinding)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "an event from aclrtCreateEventExWithFlag needs aclrtQueryEventStatus");
    return ACLSIM_OK;
}

static aclsim_status query(acl_call *call, aclrtEvent handle, aclrtEventStatus *status)
{
    rt_event *event = NULL;
    ACL_REQUIRE(call, status);
    TRY(find_older_kind(call, handle, &event));
    *status = rt_event_poll(event) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
    return ACLSIM_OK;
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status)
{
    acl_call call;
    return ACL_RUN(&call, query(&call, event, status));
}

static aclsim_status query_record(acl_call *call, aclrtEvent handle,
                                  aclrtEventRecordedStatus *status)
{
    rt_event *event = NULL;
    ACL_REQUIRE(call, status);
    TRY(find_visible(call, handle, &event));
    *status = rt_event_poll(event) ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                   : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    return ACLSIM_OK;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status)
{
    acl_call call;
    return ACL_RUN(&call, query_record(&call, event, status));
}

static aclsim_status query_waits(acl_call *call, aclrtEvent handle, aclrtEventWaitStatus *status)
{
    rt_event *event = NULL;
    ACL_REQUIRE(call, status);
    TRY(find_older_kind(call, handle, &event));
    *status = rt_event_poll_waits(event) ? ACL_EVENT_WAIT_STATUS_COMPLETE
                                         : ACL_EVENT_WAIT_STATUS_NOT_READY;
    return ACLSIM_OK;
}

aclError aclrtQueryEventWaitStatus(aclrtEvent event, aclrtEventWaitStatus *status)
{
    acl_call call;
    return ACL_RUN(&call, query_waits(&call, event, status));
}

static aclsim_status synchronize(acl_call *call, aclrtEvent handle, int32_t timeout_ms)
{
    rt_event *event = NULL;
    TRY(find_visible(call, handle, &event));
    TRY(acl_check_timeout(call, timeout_ms));
    return rt_event_synchronize(event, (rt_timeout){timeout_ms, ACL_ERROR_RT_EVENT_SYNC_TIMEOUT},
                                &call->error);
}

aclError aclrtSynchronizeEvent(aclrtEvent event)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, event, -1));
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, event, timeout));
}

static aclsim_status elapsed(acl_call *call, float *ms, aclrtEvent start_handle,
                             aclrtEvent end_handle)
{
    rt_event *start = NULL, *end = NULL;
    int64_t elapsed_ns = 0;
    ACL_REQUIRE(call, ms);
    TRY(find_visible(call, start_handle, &start));
    TRY(find_visible(call, end_handle, &end));
    TRY(rt_event_elapsed(start, end, &elapsed_ns, &call->error));
    *ms = (float)((double)elapsed_ns / 1e6);
    return ACLSIM_OK;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent)
{
    acl_call call;
    return ACL_RUN(&call, elapsed(&call, ms, startEvent, endEvent));
}
