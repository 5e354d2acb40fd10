/* The ABI for allocating memory. Frees need no context: destructors run on any thread. */
#include "driver/runtime/memory.h"

#include "driver/acl/platform.h"
#include "driver/runtime/device.h"
#include "driver/runtime/pinned.h"
#include "driver/runtime/virtual.h"

static aclsim_status check_request(acl_call *call, void **result, size_t size, rt_device **device)
{
    ACL_REQUIRE(call, result);
    if (size == 0)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the size is 0");
    return acl_device(call, device);
}

static aclsim_status find_owner(acl_call *call, const void *pointer, rt_device **device)
{
    ACL_REQUIRE(call, pointer);
    TRY(rt_check_not_forked(&call->error));
    if (!(*device = platform_device_at(pointer)))
        return rt_invalid(&call->error, "%p is not device memory", pointer);
    return ACLSIM_OK;
}

static aclsim_status allocate(acl_call *call, void **pointer, size_t size, uint64_t padding)
{
    rt_device *device = NULL;
    uint64_t address = 0;
    TRY(check_request(call, pointer, size, &device));
    TRY(rt_alloc_padded(device, size, padding, &address, &call->error));
    *pointer = (void *)address;
    return ACLSIM_OK;
}

aclError aclrtMalloc(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    acl_call call;
    unsigned pages = policy & 0xff;
    bool giant = pages == ACL_MEM_MALLOC_HUGE1G_ONLY || pages == ACL_MEM_MALLOC_HUGE1G_ONLY_P2P;
    return ACL_RUN(&call, allocate(&call, devPtr, size, giant ? 0 : 32));
}

aclError aclrtMallocAlign32(void **devPtr, size_t size, aclrtMemMallocPolicy policy)
{
    acl_call call;
    (void)policy;
    return ACL_RUN(&call, allocate(&call, devPtr, size, 0));
}

static aclsim_status give_back(acl_call *call, void *pointer,
                               aclsim_status (*release)(rt_device *, uint64_t, aclsim_error *))
{
    rt_device *device = NULL;
    if (pointer)
        check_blame(CHECK_BAD_FREE, (uintptr_t)pointer);
    TRY(find_owner(call, pointer, &device));
    return release(device, (uintptr_t)pointer, &call->error);
}

aclError aclrtFree(void *devPtr)
{
    acl_call call;
    return ACL_RUN(&call, give_back(&call, devPtr, rt_free));
}

static aclsim_status allocate_host(acl_call *call, void **pointer, size_t size)
{
    rt_device *device = NULL;
    TRY(check_request(call, pointer, size, &device));
    return rt_alloc_pinned(device, size, pointer, &call->error);
}

aclError aclrtMallocHost(void **hostPtr, size_t size)
{
    acl_call call;
    return ACL_RUN(&call, allocate_host(&call, hostPtr, size));
}

static aclsim_status free_host(acl_call *call, void *pointer)
{
    ACL_REQUIRE(call, pointer);
    TRY(rt_check_not_forked(&call->error));
    check_blame(CHECK_BAD_FREE, (uintptr_t)pointer);
    if (platform_device_at(pointer))
        return rt_invalid(&call->error, "%p is device memory, which aclrtFree releases", pointer);
    return rt_pinned_free(pointer, &call->error);
}

aclError aclrtFreeHost(void *hostPtr)
{
    acl_call call;
    return ACL_RUN(&call, free_host(&call, hostPtr));
}

static aclsim_status get_info(acl_call *call, aclrtMemAttr kind, size_t *free_bytes, size_t *total)
{
    rt_device *device = NULL;
    ACL_REQUIRE(call, free_bytes);
    ACL_REQUIRE(call, total);
    if ((unsigned)kind > ACL_HBM_MEM_P2P_NORMAL)
        return rt_invalid(&call->error, "%d is not a kind of memory", kind);
    TRY(acl_device(call, &device));
    bool asks_hbm = kind == ACL_HBM_MEM || kind == ACL_HBM_MEM_HUGE || kind == ACL_HBM_MEM_NORMAL ||
                    kind >= ACL_HBM_MEM_P2P_HUGE;
    bool present = asks_hbm || !device->chip->memory_is_hbm;
    *free_bytes = present ? rt_free_bytes(device) : 0;
    *total = present ? (size_t)device->chip->memory_bytes : 0;
    return ACLSIM_OK;
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t *free, size_t *total)
{
    acl_call call;
    return ACL_RUN(&call, get_info(&call, attr, free, total));
}

static aclsim_status check_properties(acl_call *call, const aclrtPhysicalMemProp *prop)
{
    ACL_REQUIRE(call, prop);
    if (prop->location.type != ACL_MEM_LOCATION_TYPE_DEVICE)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "aclsim has physical memory only on devices");
    return platform_check_id(call, prop->location.id);
}

static aclsim_status get_granularity(acl_call *call, const aclrtPhysicalMemProp *prop,
                                     aclrtMemGranularityOptions option, size_t *granularity)
{
    ACL_REQUIRE(call, granularity);
    TRY(check_properties(call, prop));
    if ((unsigned)option > ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED)
        return rt_invalid(&call->error, "%d is not a granularity option", option);
    *granularity = RT_LARGE_PAGE_BYTES;
    return ACLSIM_OK;
}

aclError aclrtMemGetAllocationGranularity(aclrtPhysicalMemProp *prop,
                                          aclrtMemGranularityOptions option, size_t *granularity)
{
    acl_call call;
    return ACL_RUN(&call, get_granularity(&call, prop, option, granularity));
}

static aclsim_status reserve(acl_call *call, void **pointer, size_t size, size_t alignment,
                             const void *expected)
{
    rt_device *device = NULL;
    uint64_t address = 0;
    TRY(check_request(call, pointer, size, &device));
    if (expected || (alignment && RT_LARGE_PAGE_BYTES % alignment))
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "aclsim chooses the address itself, and aligns it to 2 MiB");
    TRY(rt_reserve(device, size, &address, &call->error));
    *pointer = (void *)address;
    return ACLSIM_OK;
}

aclError aclrtReserveMemAddress(void **virPtr, size_t size, size_t alignment, void *expectPtr,
                                uint64_t flags)
{
    acl_call call;
    (void)flags; /* the page size */
    return ACL_RUN(&call, reserve(&call, virPtr, size, alignment, expectPtr));
}

aclError aclrtReleaseMemAddress(void *virPtr)
{
    acl_call call;
    return ACL_RUN(&call, give_back(&call, virPtr, rt_unreserve));
}

static aclsim_status allocate_physical(acl_call *call, aclrtDrvMemHandle *handle, size_t size,
                                       const aclrtPhysicalMemProp *prop, uint64_t flags)
{
    rt_device *device = NULL;
    TRY(check_request(call, handle, size, &device));
    TRY(check_properties(call, prop));
    if (flags)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "flags must be 0");
    TRY(platform_device(call, prop->location.id, &device));
    return rt_physical_create(device, size, handle, &call->error);
}

aclError aclrtMallocPhysical(aclrtDrvMemHandle *handle, size_t size,
                             const aclrtPhysicalMemProp *prop, uint64_t flags)
{
    acl_call call;
    return ACL_RUN(&call, allocate_physical(&call, handle, size, prop, flags));
}

static aclsim_status free_physical(acl_call *call, aclrtDrvMemHandle handle)
{
    void *physical = NULL;
    TRY(acl_runtime_object(call, &rt_physical_kind, handle, ACL_ERROR_RT_PARAM_INVALID, &physical));
    rt_physical_destroy(physical);
    return ACLSIM_OK;
}

aclError aclrtFreePhysical(aclrtDrvMemHandle handle)
{
    acl_call call;
    return ACL_RUN(&call, free_physical(&call, handle));
}

static aclsim_status map(acl_call *call, void *pointer, size_t size, size_t offset,
                         aclrtDrvMemHandle handle, uint64_t flags)
{
    void *physical = NULL;
    ACL_REQUIRE(call, pointer);
    if (size == 0 || offset || flags)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the size must not be 0; offset and flags must be");
    TRY(acl_runtime_object(call, &rt_physical_kind, handle, ACL_ERROR_RT_PARAM_INVALID, &physical));
    return rt_map(physical, (uintptr_t)pointer, size, &call->error);
}

aclError aclrtMapMem(void *virPtr, size_t size, size_t offset, aclrtDrvMemHandle handle,
                     uint64_t flags)
{
    acl_call call;
    return ACL_RUN(&call, map(&call, virPtr, size, offset, handle, flags));
}

aclError aclrtUnmapMem(void *virPtr)
{
    acl_call call;
    return ACL_RUN(&call, give_back(&call, virPtr, rt_unmap));
}
