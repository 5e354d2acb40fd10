/* The ABI for devices and contexts. */
#include "driver/runtime/device.h"
#include "driver/acl/platform.h"
#include "driver/runtime/context.h"

aclError aclrtSetDevice(int32_t deviceId)
{
    acl_call call;
    return ACL_RUN(&call, platform_set_device(&call, deviceId));
}

static aclsim_status reset_device(acl_call *call, int32_t id, bool force)
{
    TRY(rt_check_not_forked(&call->error));
    TRY(platform_check_id(call, id));
    rt_device *device = platform_opened_device(id);
    if (!device)
        return acl_fail(call, ACL_ERROR_RT_CONTEXT_NULL, "device %d was never set", id);
    return rt_device_release(device, force, &call->error);
}

aclError aclrtResetDevice(int32_t deviceId)
{
    acl_call call;
    return ACL_RUN(&call, reset_device(&call, deviceId, false));
}

aclError aclrtResetDeviceForce(int32_t deviceId)
{
    acl_call call;
    return ACL_RUN(&call, reset_device(&call, deviceId, true));
}

static aclsim_status get_device(acl_call *call, int32_t *id)
{
    rt_device *device = NULL;
    ACL_REQUIRE(call, id);
    TRY(acl_device(call, &device));
    *id = device->id;
    return ACLSIM_OK;
}

aclError aclrtGetDevice(int32_t *deviceId)
{
    acl_call call;
    return ACL_RUN(&call, get_device(&call, deviceId));
}

static aclsim_status count_devices(acl_call *call, uint32_t *count)
{
    ACL_REQUIRE(call, count);
    TRY(acl_platform(call, NULL, NULL));
    *count = (uint32_t)platform_device_count();
    return ACLSIM_OK;
}

aclError aclrtGetDeviceCount(uint32_t *count)
{
    acl_call call;
    return ACL_RUN(&call, count_devices(&call, count));
}

static aclsim_status get_run_mode(acl_call *call, aclrtRunMode *mode)
{
    ACL_REQUIRE(call, mode);
    *mode = ACL_HOST;
    return ACLSIM_OK;
}

aclError aclrtGetRunMode(aclrtRunMode *runMode)
{
    acl_call call;
    return ACL_RUN(&call, get_run_mode(&call, runMode));
}

const char *aclrtGetSocName(void)
{
    acl_call call;
    return ACL_RUN(&call, platform_check_id(&call, 0)) ? NULL : platform_chip()->soc_name;
}

static aclsim_status get_info(acl_call *call, uint32_t id, aclrtDevAttr attribute, int64_t *value)
{
    ACL_REQUIRE(call, value);
    TRY(platform_check_id(call, id));
    const dev_chip *chip = platform_chip();
    const struct {
        aclrtDevAttr attribute;
        int64_t value;
    } facts[] = {
        {ACL_DEV_ATTR_AICPU_CORE_NUM, chip->ai_cpus},
        {ACL_DEV_ATTR_AICORE_CORE_NUM, chip->cube_cores},
        {ACL_DEV_ATTR_CUBE_CORE_NUM, chip->cube_cores},
        {ACL_DEV_ATTR_VECTOR_CORE_NUM, chip->vector_cores},
        {ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE, chip->ub_bytes},
        {ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, chip->memory_bytes},
        {ACL_DEV_ATTR_L2_CACHE_SIZE, chip->l2_bytes},
        {ACL_DEV_ATTR_IS_VIRTUAL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (facts[i].attribute == attribute) {
            *value = facts[i].value;
            return ACLSIM_OK;
        }
    }
    return rt_invalid(&call->error, "%d is not a device attribute that aclsim knows", attribute);
}

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t *value)
{
    acl_call call;
    return ACL_RUN(&call, get_info(&call, deviceId, attr, value));
}

static aclsim_status synchronize(acl_call *call, int32_t timeout_ms)
{
    rt_context *context = NULL;
    TRY(acl_check_timeout(call, timeout_ms));
    TRY(acl_context(call, &context));
    return rt_context_synchronize(
        context, (rt_timeout){timeout_ms, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT}, &call->error);
}

aclError aclrtSynchronizeDevice(void)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, -1));
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, synchronize(&call, timeout));
}

static aclsim_status can_access_peer(acl_call *call, int32_t *can, int32_t id, int32_t peer)
{
    ACL_REQUIRE(call, can);
    TRY(platform_check_id(call, id));
    TRY(platform_check_id(call, peer));
    *can = id != peer;
    return ACLSIM_OK;
}

aclError aclrtDeviceCanAccessPeer(int32_t *canAccessPeer, int32_t deviceId, int32_t peerDeviceId)
{
    acl_call call;
    return ACL_RUN(&call, can_access_peer(&call, canAccessPeer, deviceId, peerDeviceId));
}

static aclsim_status set_peer_access(acl_call *call, int32_t peer, bool enable, uint32_t flags)
{
    rt_device *device = NULL;
    if (flags)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "flags must be 0");
    TRY(acl_device(call, &device));
    TRY(platform_check_id(call, peer));
    if (peer == device->id)
        return rt_invalid(&call->error, "device %d is the current device, not a peer", peer);
    if (enable)
        device->peers |= UINT64_C(1) << peer;
    else
        device->peers &= ~(UINT64_C(1) << peer);
    return ACLSIM_OK;
}

aclError aclrtDeviceEnablePeerAccess(int32_t peerDeviceId, uint32_t flags)
{
    acl_call call;
    return ACL_RUN(&call, set_peer_access(&call, peerDeviceId, true, flags));
}

aclError aclrtDeviceDisablePeerAccess(int32_t peerDeviceId)
{
    acl_call call;
    return ACL_RUN(&call, set_peer_access(&call, peerDeviceId, false, 0));
}

static aclsim_status create_context(acl_call *call, aclrtContext *context, int32_t id)
{
    rt_device *device = NULL;
    ACL_REQUIRE(call, context);
    TRY(platform_device(call, id, &device));
    TRY(rt_context_create(device, context, &call->error));
    rt_context_bind(device, *context);
    return ACLSIM_OK;
}

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId)
{
    acl_call call;
    return ACL_RUN(&call, create_context(&call, context, deviceId));
}

static aclsim_status destroy_context(acl_call *call, aclrtContext handle)
{
    void *context = NULL;
    TRY(acl_runtime_object(call, &rt_context_kind, handle, ACL_ERROR_RT_CONTEXT_NULL, &context));
    return rt_context_destroy(context, &call->error);
}

aclError aclrtDestroyContext(aclrtContext context)
{
    acl_call call;
    return ACL_RUN(&call, destroy_context(&call, context));
}

static aclsim_status set_context(acl_call *call, aclrtContext handle)
{
    void *context = NULL;
    TRY(acl_runtime_object(call, &rt_context_kind, handle, ACL_ERROR_RT_CONTEXT_NULL, &context));
    rt_context_bind(((rt_context *)context)->device, handle);
    return ACLSIM_OK;
}

aclError aclrtSetCurrentContext(aclrtContext context)
{
    acl_call call;
    return ACL_RUN(&call, set_context(&call, context));
}

static aclsim_status get_context(acl_call *call, void **result, bool its_stream)
{
    rt_context *context = NULL;
    ACL_REQUIRE(call, result);
    TRY(acl_context(call, &context));
    *result = its_stream ? context->default_stream : context->handle;
    return ACLSIM_OK;
}

aclError aclrtGetCurrentContext(aclrtContext *context)
{
    acl_call call;
    return ACL_RUN(&call, get_context(&call, context, false));
}

aclError aclrtCtxGetCurrentDefaultStream(aclrtStream *stream)
{
    acl_call call;
    return ACL_RUN(&call, get_context(&call, stream, true));
}
