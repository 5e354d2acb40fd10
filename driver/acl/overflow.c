/* The ABI for floating-point overflow modes and status. */
#include "driver/acl/platform.h"
#include "driver/runtime/context.h"
#include "driver/runtime/device.h"
#include "driver/runtime/stream.h"

/* With no context, `*device` is NULL and the call is about the process's default. */
static aclsim_status device_if_any(acl_call *call, rt_device **device)
{
    TRY(rt_check_not_forked(&call->error));
    TRY(acl_platform(call, NULL, NULL));
    const rt_context *context = acl_object(call, &rt_context_kind, rt_self()->context);
    *device = context ? context->device : NULL;
    return ACLSIM_OK;
}

static aclsim_status set_mode(acl_call *call, aclrtFloatOverflowMode mode)
{
    rt_device *device = NULL;
    if ((unsigned)mode >= ACL_RT_OVERFLOW_MODE_UNDEF)
        return rt_invalid(&call->error, "%d is not an overflow mode", mode);
    TRY(device_if_any(call, &device));
    const dev_chip *chip = platform_chip();
    bool saturate = mode == ACL_RT_OVERFLOW_MODE_SATURATION;
    if (!(saturate ? chip->has_saturation : chip->has_infnan))
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "%s has no %s mode", chip->name,
                        saturate ? "saturation" : "Inf/NaN");
    if (!device) {
        platform_set_saturation(saturate);
        return ACLSIM_OK;
    }
    rt_lock(device);
    device->saturates = saturate;
    return rt_unlock_with(device, ACLSIM_OK);
}

aclError aclrtSetDeviceSatMode(aclrtFloatOverflowMode mode)
{
    acl_call call;
    return ACL_RUN(&call, set_mode(&call, mode));
}

static aclsim_status get_mode(acl_call *call, aclrtFloatOverflowMode *mode)
{
    rt_device *device = NULL;
    ACL_REQUIRE(call, mode);
    TRY(device_if_any(call, &device));
    bool saturates = platform_saturates();
    if (device) {
        rt_lock(device);
        saturates = device->saturates;
        rt_unlock(device);
    }
    *mode = saturates ? ACL_RT_OVERFLOW_MODE_SATURATION : ACL_RT_OVERFLOW_MODE_INFNAN;
    return ACLSIM_OK;
}

aclError aclrtGetDeviceSatMode(aclrtFloatOverflowMode *mode)
{
    acl_call call;
    return ACL_RUN(&call, get_mode(&call, mode));
}

static aclsim_status stream_with_switch(acl_call *call, aclrtStream handle, rt_stream **stream)
{
    TRY(acl_stream(call, handle, stream));
    const dev_chip *chip = rt_stream_chip(*stream);
    if (!chip->has_overflow_switch)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "%s has no overflow switch: it always records overflow", chip->name);
    return ACLSIM_OK;
}

static aclsim_status set_switch(acl_call *call, aclrtStream handle, uint32_t on)
{
    rt_stream *stream = NULL;
    if (on > 1)
        return rt_invalid(&call->error, "the switch is 0 or 1, not %u", on);
    TRY(stream_with_switch(call, handle, &stream));
    rt_stream_watch_overflow(stream, on);
    return ACLSIM_OK;
}

aclError aclrtSetStreamOverflowSwitch(aclrtStream stream, uint32_t flag)
{
    acl_call call;
    return ACL_RUN(&call, set_switch(&call, stream, flag));
}

static aclsim_status get_switch(acl_call *call, aclrtStream handle, uint32_t *flag)
{
    rt_stream *stream = NULL;
    ACL_REQUIRE(call, flag);
    TRY(stream_with_switch(call, handle, &stream));
    *flag = rt_stream_watches_overflow(stream);
    return ACLSIM_OK;
}

aclError aclrtGetStreamOverflowSwitch(aclrtStream stream, uint32_t *flag)
{
    acl_call call;
    return ACL_RUN(&call, get_switch(&call, stream, flag));
}

static aclsim_status queue_status(acl_call *call, aclrtStream handle, const void *output)
{
    rt_stream *stream = NULL;
    TRY(acl_stream(call, handle, &stream));
    return rt_queue_overflow_status(stream, (uintptr_t)output, &call->error);
}

static aclsim_status get_status(acl_call *call, const void *output, size_t size, aclrtStream stream)
{
    ACL_REQUIRE(call, output);
    if (size < RT_OVERFLOW_STATUS_BYTES)
        return rt_invalid(&call->error, "the status takes %d bytes, not %zu",
                          RT_OVERFLOW_STATUS_BYTES, size);
    return queue_status(call, stream, output);
}

aclError aclrtGetOverflowStatus(void *outputAddr, size_t outputSize, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, get_status(&call, outputAddr, outputSize, stream));
}

aclError aclrtResetOverflowStatus(aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, queue_status(&call, stream, NULL));
}
