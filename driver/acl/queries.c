/* The ABI's questions about what a device can do, what failed on it, and where a pointer leads. */
#include <acl/acl.h>
#include <strings.h>
#include <unistd.h>

#include "driver/acl/platform.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/pinned.h"

static const aclCannAttr known_attributes[] = {ACL_CANN_ATTR_INF_NAN, ACL_CANN_ATTR_BF16,
                                               ACL_CANN_ATTR_JIT_COMPILE};

static aclsim_status list_attributes(acl_call *call, const aclCannAttr **list, size_t *num)
{
    ACL_REQUIRE(call, list);
    ACL_REQUIRE(call, num);
    *list = known_attributes;
    *num = COUNT_OF(known_attributes);
    return ACLSIM_OK;
}

aclError aclGetCannAttributeList(const aclCannAttr **cannAttrList, size_t *num)
{
    acl_call call;
    return ACL_RUN(&call, list_attributes(&call, cannAttrList, num));
}

static aclsim_status get_attribute(acl_call *call, aclCannAttr attribute, int32_t *value)
{
    const dev_chip *chip = NULL;
    ACL_REQUIRE(call, value);
    TRY(acl_platform(call, NULL, &chip));
    const bool answers[] = {[ACL_CANN_ATTR_INF_NAN] = chip->has_infnan,
                            [ACL_CANN_ATTR_BF16] = chip->has_bf16,
                            [ACL_CANN_ATTR_JIT_COMPILE] = true};
    if ((unsigned)attribute >= COUNT_OF(answers))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not an attribute", attribute);
    *value = answers[attribute];
    return ACLSIM_OK;
}

aclError aclGetCannAttribute(aclCannAttr cannAttr, int32_t *value)
{
    acl_call call;
    return ACL_RUN(&call, get_attribute(&call, cannAttr, value));
}

static aclsim_status get_size(acl_call *call, uint32_t id, aclDeviceInfo info, int64_t *value)
{
    ACL_REQUIRE(call, value);
    TRY(platform_check_id(call, id));
    const dev_chip *chip = platform_chip();
    const int64_t answers[] = {[ACL_DEVICE_INFO_AI_CORE_NUM] = chip->cube_cores,
                               [ACL_DEVICE_INFO_VECTOR_CORE_NUM] = chip->vector_cores,
                               [ACL_DEVICE_INFO_L2_SIZE] = chip->l2_bytes};
    if ((unsigned)info >= COUNT_OF(answers))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not a kind of device information",
                        info);
    *value = answers[info];
    return ACLSIM_OK;
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t *value)
{
    acl_call call;
    return ACL_RUN(&call, get_size(&call, deviceId, deviceInfo, value));
}

/* aclsim has neither updates of captured tasks nor queues between devices. */
static aclsim_status get_feature(acl_call *call, int32_t id, aclrtDevFeatureType feature,
                                 int32_t *value)
{
    ACL_REQUIRE(call, value);
    TRY(platform_check_id(call, id));
    if (feature != ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV &&
        feature != ACL_FEATURE_SYSTEM_MEMQ_EVENT_CROSS_DEV)
        return rt_invalid(&call->error, "%d is not a feature that aclsim knows", feature);
    *value = ACL_DEV_FEATURE_NOT_SUPPORT;
    return ACLSIM_OK;
}

aclError aclrtGetDeviceCapability(int32_t deviceId, aclrtDevFeatureType devFeatureType,
                                  int32_t *value)
{
    acl_call call;
    return ACL_RUN(&call, get_feature(&call, deviceId, devFeatureType, value));
}

static const char *find_builtin(const char *name)
{
    const char *builtin;
    for (size_t i = 0; (builtin = dev_builtin_profile(i)) && strcasecmp(builtin, name) != 0; i++)
        continue;
    return builtin;
}

/* A kernel for one chip runs on another if their cores are alike, however many there are. */
static aclsim_status check_architecture(acl_call *call, const char *socVersion, int32_t *compatible)
{
    const dev_chip *ours = NULL;
    dev_profile *profile = NULL;
    ACL_REQUIRE(call, socVersion);
    ACL_REQUIRE(call, compatible);
    TRY(acl_platform(call, NULL, &ours));
    *compatible = strcasecmp(socVersion, ours->soc_name) == 0;
    if (*compatible || !find_builtin(socVersion))
        return ACLSIM_OK;
    TRY(dev_profile_load(socVersion, NULL, 0, &profile, &call->error));
    const dev_chip *theirs = dev_profile_chip(profile);
    *compatible = theirs->split == ours->split && theirs->cube_types == ours->cube_types &&
                  theirs->has_bf16 == ours->has_bf16 && theirs->ub_bytes == ours->ub_bytes &&
                  theirs->l1_bytes == ours->l1_bytes && theirs->l0c_bytes == ours->l0c_bytes;
    dev_profile_free(profile);
    return ACLSIM_OK;
}

aclError aclrtCheckArchCompatibility(const char *socVersion, int32_t *canCompatible)
{
    acl_call call;
    return ACL_RUN(&call, check_architecture(&call, socVersion, canCompatible));
}

static aclsim_status get_error(acl_call *call, int32_t id, aclrtErrorInfo *info)
{
    ACL_REQUIRE(call, info);
    TRY(platform_check_id(call, id));
    const rt_device *device = platform_opened_device(id);
    int code = device ? device->last_failure : 0;
    *info = (aclrtErrorInfo){.errorType = code ? ACL_RT_ERROR_OTHERS : ACL_RT_NO_ERROR};
    if (code == ACL_ERROR_RT_AICORE_EXCEPTION || code == ACL_ERROR_RT_AICORE_TIMEOUT ||
        code == ACL_ERROR_RT_VECTOR_CORE_EXCEPTION || code == ACL_ERROR_RT_VECTOR_CORE_TIMEOUT)
        *info = (aclrtErrorInfo){.hasDetail = 1,
                                 .errorType = ACL_RT_ERROR_AICORE,
                                 .detail.aicoreErrType = ACL_RT_AICORE_ERROR_SW};
    return ACLSIM_OK;
}

aclError aclrtGetErrorVerbose(int32_t deviceId, aclrtErrorInfo *errorInfo)
{
    acl_call call;
    return ACL_RUN(&call, get_error(&call, deviceId, errorInfo));
}

/* A pointer that leads to no live allocation is an answer here, and no mistake. */
static aclsim_status locate(acl_call *call, const void *ptr, aclrtPtrAttributes *result)
{
    ACL_REQUIRE(call, ptr);
    ACL_REQUIRE(call, result);
    TRY(rt_check_not_forked(&call->error));
    rt_device *device = platform_device_at(ptr);
    *result = (aclrtPtrAttributes){.location.type = ACL_MEM_LOCATION_TYPE_UNREGISTERED};
    if (device && rt_is_allocated(device, (uintptr_t)ptr))
        *result =
            (aclrtPtrAttributes){.location = {(uint32_t)device->id, ACL_MEM_LOCATION_TYPE_DEVICE},
                                 .pageSize = RT_LARGE_PAGE_BYTES};
    else if (rt_is_pinned((uintptr_t)ptr))
        *result = (aclrtPtrAttributes){.location.type = ACL_MEM_LOCATION_TYPE_HOST,
                                       .pageSize = (uint32_t)getpagesize()};
    return ACLSIM_OK;
}

aclError aclrtPointerGetAttributes(const void *ptr, aclrtPtrAttributes *attributes)
{
    acl_call call;
    return ACL_RUN(&call, locate(&call, ptr, attributes));
}
