/* The ABI for streams, and for the limits on their tasks. */
#include "driver/runtime/stream.h"

#include "driver/acl/platform.h"
#include "driver/runtime/task.h"

#define LOWEST_PRIORITY 7

/* Priorities and flags tune the real driver, and change nothing here. */
static aclsim_status create(acl_call *call, aclrtStream *stream, uint32_t priority)
{
    rt_context *context = NULL;
    ACL_REQUIRE(call, stream);
    if (priority > LOWEST_PRIORITY)
        return rt_invalid(&call->error, "a priority is 0 to %d, not %u", LOWEST_PRIORITY, priority);
    TRY(acl_context(call, &context));
    return rt_stream_create(context, stream, &call->error);
}

aclError aclrtCreateStream(aclrtStream *stream)
{
    acl_call call;
    return ACL_RUN(&call, create(&call, stream, 0));
}

aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t priority, uint32_t flag)
{
    acl_call call;
    (void)flag;
    return ACL_RUN(&call, create(&call, stream, priority));
}

static aclsim_status destroy(acl_call *call, aclrtStream stream, bool force)
{
    rt_stream *object = NULL;
    ACL_REQUIRE(call, stream);
    TRY(acl_stream(call, stream, &object));
    return rt_stream_destroy(object, force, &call->error);
}

aclError aclrtDestroyStream(aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, destroy(&call, stream, false));
}

aclError aclrtDestroyStreamForce(aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, destroy(&call, stream, true));
}

static aclsim_status synchronize(acl_call *call, aclrtStream handle, int32_t timeout_ms)
{
    rt_stream *stream = NULL;
    TRY(acl_check_timeout(call, timeout_ms));
    TRY(acl_any_stream(call, handle, &stream));
    return rt_stream_synchronize(stream, (rt_timeout){timeout_ms, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT},
                                 &call->error);
}

aclError aclrtSynchronizeStream(aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, stream, -1));
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, stream, timeout));
}

static aclsim_status query(acl_call *call, aclrtStream handle, aclrtStreamStatus *status)
{
    rt_stream *stream = NULL;
    ACL_REQUIRE(call, status);
    TRY(acl_any_stream(call, handle, &stream));
    bool done = false;
    TRY(rt_stream_poll(stream, &done, &call->error));
    *status = done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    return ACLSIM_OK;
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status)
{
    acl_call call;
    return ACL_RUN(&call, query(&call, stream, status));
}

static aclsim_status get_id(acl_call *call, aclrtStream handle, int32_t *id)
{
    rt_stream *stream = NULL;
    ACL_REQUIRE(call, id);
    TRY(acl_any_stream(call, handle, &stream));
    *id = stream->id;
    return ACLSIM_OK;
}

aclError aclrtStreamGetId(aclrtStream stream, int32_t *streamId)
{
    acl_call call;
    return ACL_RUN(&call, get_id(&call, stream, streamId));
}

static aclsim_status set_failure_mode(acl_call *call, aclrtStream handle, uint64_t mode)
{
    rt_stream *stream = NULL;
    if (mode > ACL_STOP_ON_FAILURE)
        return rt_invalid(&call->error, "%llu is not a failure mode", (unsigned long long)mode);
    TRY(acl_stream(call, handle, &stream));
    return rt_stream_set_failure_mode(stream, mode == ACL_STOP_ON_FAILURE, &call->error);
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode)
{
    acl_call call;
    return ACL_RUN(&call, set_failure_mode(&call, stream, mode));
}

static aclsim_status set_limit(_Atomic uint32_t *limit_s, uint32_t seconds)
{
    *limit_s = seconds;
    return ACLSIM_OK;
}

aclError aclrtSetOpWaitTimeout(uint32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, set_limit(&rt_wait_limit_s, timeout));
}

aclError aclrtSetOpExecuteTimeOut(uint32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, set_limit(&rt_kernel_limit_s, timeout));
}
