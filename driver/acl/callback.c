/* The ABI for callbacks, host functions and exception reports. */
#include "driver/runtime/callback.h"

#include "driver/acl/platform.h"
#include "driver/runtime/device.h"

static aclsim_status subscription(acl_call *call, uint64_t thread_id, aclrtStream handle,
                                  aclsim_status (*change)(rt_stream *, uint64_t, aclsim_error *))
{
    rt_stream *stream = NULL;
    TRY(acl_any_stream(call, handle, &stream));
    return change(stream, thread_id, &call->error);
}

aclError aclrtSubscribeReport(uint64_t threadId, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, subscription(&call, threadId, stream, rt_subscribe));
}

aclError aclrtUnSubscribeReport(uint64_t threadId, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, subscription(&call, threadId, stream, rt_unsubscribe));
}

static aclsim_status process(acl_call *call, int32_t timeout_ms)
{
    if (timeout_ms == 0 || timeout_ms < -1)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the timeout is -1 or above 0, not %d",
                        timeout_ms);
    TRY(rt_check_not_forked(&call->error));
    return rt_process_report(timeout_ms, &call->error);
}

aclError aclrtProcessReport(int32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, process(&call, timeout));
}

static aclsim_status launch(acl_call *call, aclrtStream handle, rt_callback_kind kind,
                            aclrtCallback function, void *argument)
{
    rt_stream *stream = NULL;
    ACL_REQUIRE(call, function);
    TRY(acl_stream(call, handle, &stream));
    return rt_launch_callback(stream, kind, function, argument, &call->error);
}

static aclsim_status launch_callback(acl_call *call, aclrtStream stream,
                                     aclrtCallbackBlockType type, aclrtCallback function,
                                     void *argument)
{
    if ((unsigned)type > ACL_CALLBACK_BLOCK)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not a block type", type);
    return launch(call, stream,
                  type == ACL_CALLBACK_BLOCK ? RT_CALLBACK_BLOCK : RT_CALLBACK_NO_BLOCK, function,
                  argument);
}

aclError aclrtLaunchCallback(aclrtCallback fn, void *userData, aclrtCallbackBlockType blockType,
                             aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, launch_callback(&call, stream, blockType, fn, userData));
}

aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc fn, void *args)
{
    acl_call call;
    return ACL_RUN(&call, launch(&call, stream, RT_HOST_FUNCTION, fn, args));
}

struct aclrtExceptionInfo {
    rt_exception facts;
};

static _Atomic aclrtExceptionInfoCallback exception_callback;

static void announce(const rt_exception *exception)
{
    aclrtExceptionInfoCallback callback = exception_callback;
    if (callback)
        callback(&(aclrtExceptionInfo){*exception});
}

static aclsim_status set_exception_callback(aclrtExceptionInfoCallback callback)
{
    exception_callback = callback;
    rt_set_exception_hook(announce);
    return ACLSIM_OK;
}

aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback)
{
    acl_call call;
    return ACL_RUN(&call, set_exception_callback(callback));
}

uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->facts.task : UINT32_MAX;
}

uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->facts.stream : UINT32_MAX;
}

uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->facts.thread : UINT32_MAX;
}

uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->facts.device : UINT32_MAX;
}

uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo *info)
{
    return info ? info->facts.code : UINT32_MAX;
}
