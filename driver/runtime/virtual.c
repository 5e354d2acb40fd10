#include "driver/runtime/virtual.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/runtime/device.h"
#include "driver/runtime/wait.h"

#define PAGE_BYTES 4096

typedef struct rt_mapping {
    uint64_t address, bytes; /* `bytes` is 0 while unmapped */
    rt_physical *physical;
    struct rt_mapping *next; /* by address */
} rt_mapping;

struct rt_physical {
    rt_device *device;
    void *handle; /* its mapping pins it */
    uint64_t bytes;
    bool destroyed;
    uint8_t *saved; /* NULL until first unmapped */
    rt_mapping mapping;
};

static void free_physical(void *object)
{
    free(((rt_physical *)object)->saved);
    free(object);
}

const handle_kind rt_physical_kind = {"physical memory", free_physical};

static uint64_t whole_pages(uint64_t bytes)
{
    uint64_t rounded = (bytes + RT_LARGE_PAGE_BYTES - 1) & -RT_LARGE_PAGE_BYTES;
    return rounded < bytes ? bytes : rounded;
}

aclsim_status rt_reserve(rt_device *device, uint64_t bytes, uint64_t *address, aclsim_error *error)
{
    rt_lock(device);
    return rt_unlock_with(
        device, rt_heap_alloc(device, RT_BLOCK_RESERVED, whole_pages(bytes), 0, address, error));
}

aclsim_status rt_unreserve(rt_device *device, uint64_t address, aclsim_error *error)
{
    rt_lock(device);
    const rt_block *block = rt_heap_find(device, address);
    return rt_unlock_with(device, block && block->mappings
                                      ? rt_invalid(error, "the range still has memory mapped")
                                      : rt_heap_free(device, address, RT_BLOCK_RESERVED, error));
}

aclsim_status rt_physical_create(rt_device *device, uint64_t bytes, void **handle,
                                 aclsim_error *error)
{
    rt_physical *physical = malloc(sizeof *physical);
    if (!physical)
        return out_of_memory(error);
    *physical = (rt_physical){.device = device, .bytes = whole_pages(bytes)};
    rt_lock(device);
    aclsim_status status = rt_heap_charge(device, physical->bytes, error);
    if (status == ACLSIM_OK && !(physical->handle = handle_open(&rt_physical_kind, physical))) {
        rt_heap_refund(device, physical->bytes);
        status = out_of_memory(error);
    }
    if (status == ACLSIM_OK)
        *handle = physical->handle;
    else
        free(physical);
    return rt_unlock_with(device, status);
}

void rt_physical_destroy(rt_physical *physical)
{
    rt_device *device = physical->device;
    rt_lock(device);
    if (!physical->destroyed && !physical->mapping.bytes)
        rt_heap_refund(device, physical->bytes);
    physical->destroyed = true;
    handle_close(&rt_physical_kind, physical->handle);
    rt_unlock(device);
}

/* Leaves equal pages alone, so that untouched memory stays free on both sides. */
static void copy_changed_pages(uint8_t *dst, const uint8_t *src, uint64_t bytes)
{
    for (uint64_t at = 0; dst && src && at < bytes; at += PAGE_BYTES) {
        if (memcmp(dst + at, src + at, PAGE_BYTES) != 0)
            memcpy(dst + at, src + at, PAGE_BYTES);
    }
}

static aclsim_status map(rt_physical *physical, uint64_t address, uint64_t bytes,
                         aclsim_error *error)
{
    rt_device *device = physical->device;
    rt_block *block = rt_heap_find(device, address);
    if (physical->destroyed || bytes > physical->bytes)
        return rt_invalid(error, "the physical memory is freed, or smaller than the mapping");
    if (!block || block->retired || block->kind != RT_BLOCK_RESERVED ||
        bytes > block->address + block->bytes - address || address % RT_LARGE_PAGE_BYTES)
        return rt_invalid(error,
                          "0x%" PRIx64 " does not start that many reserved pages on device %d",
                          address, device->id);
    if (physical->mapping.bytes)
        return rt_fail(error, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                       "aclsim maps physical memory at one address at a time");
    rt_mapping **place = &block->mappings;
    while (*place && (*place)->address + (*place)->bytes <= address)
        place = &(*place)->next;
    if (*place && (*place)->address < address + bytes)
        return rt_invalid(error, "memory is already mapped at 0x%" PRIx64, (*place)->address);
    physical->mapping = (rt_mapping){address, bytes, physical, *place};
    *place = &physical->mapping;
    handle_repin(physical->handle);
    copy_changed_pages(dev_data(device->hardware, address, bytes), physical->saved, bytes);
    return ACLSIM_OK;
}

aclsim_status rt_map(rt_physical *physical, uint64_t address, uint64_t bytes, aclsim_error *error)
{
    rt_lock(physical->device);
    return rt_unlock_with(physical->device, map(physical, address, whole_pages(bytes), error));
}

static void drop_mapping(rt_mapping **place)
{
    rt_physical *physical = (*place)->physical;
    *place = physical->mapping.next;
    physical->mapping.bytes = 0;
    if (physical->destroyed)
        rt_heap_refund(physical->device, physical->bytes);
    handle_unpin(physical->handle);
}

static aclsim_status unmap(rt_device *device, uint64_t address, aclsim_error *error)
{
    rt_run_all(device); /* queued tasks may use the mapping */
    rt_block *block = rt_heap_find(device, address);
    rt_mapping **place = block ? &block->mappings : NULL;
    while (place && *place && (*place)->address != address)
        place = &(*place)->next;
    if (!place || !*place)
        return rt_invalid(error, "no mapping starts at 0x%" PRIx64, address);
    rt_physical *physical = (*place)->physical;
    const uint8_t *data = dev_data(device->hardware, address, (*place)->bytes);
    if (data && !physical->destroyed) {
        if (!physical->saved && !(physical->saved = calloc(1, physical->bytes)))
            return out_of_memory(error);
        copy_changed_pages(physical->saved, data, (*place)->bytes);
    }
    drop_mapping(place);
    return ACLSIM_OK;
}

aclsim_status rt_unmap(rt_device *device, uint64_t address, aclsim_error *error)
{
    rt_lock(device);
    return rt_unlock_with(device, unmap(device, address, error));
}

bool rt_mappings_cover(const rt_block *block, uint64_t address, uint64_t bytes)
{
    uint64_t end = address + bytes;
    for (const rt_mapping *m = block->mappings; m && m->address <= address; m = m->next) {
        if (m->address + m->bytes > address)
            address = m->address + m->bytes;
    }
    return address >= end;
}

void rt_mappings_drop(rt_block *block)
{
    while (block->mappings)
        drop_mapping(&block->mappings);
}
