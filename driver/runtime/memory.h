/*
 * A device's memory. A kernel's arguments are opaque, so any queued task may use any block: a freed
 * block is "retired", and stays mapped until every task queued before the free has ended.
 */
#ifndef DRIVER_RUNTIME_MEMORY_H
#define DRIVER_RUNTIME_MEMORY_H

#include "driver/runtime/objects.h"

typedef enum rt_block_kind {
    RT_BLOCK_PROGRAM,
    RT_BLOCK_INTERNAL,
    RT_BLOCK_RESERVED /* addresses only; virtual.h maps memory into it */
} rt_block_kind;

typedef struct rt_block {
    uint64_t address;
    uint64_t bytes;       /* that may be used */
    uint64_t asked_bytes; /* before padding */
    rt_block_kind kind;
    bool retired;
    struct rt_mapping *mappings;
} rt_block;

#define RT_LARGE_PAGE_BYTES (UINT64_C(2) << 20)

/* As rt_alloc, with `padding` bytes after the last multiple of 32. */
aclsim_status rt_alloc_padded(rt_device *device, uint64_t bytes, uint64_t padding,
                              uint64_t *address, aclsim_error *error);
aclsim_status rt_alloc_pinned(rt_device *device, uint64_t bytes, void **pointer,
                              aclsim_error *error);
uint64_t rt_free_bytes(rt_device *device);
bool rt_is_allocated(rt_device *device, uint64_t address);

static inline bool rt_device_holds(const rt_device *device, uint64_t address)
{
    return address - device->base < device->address_bytes;
}

/* ---- For a caller that holds the device's lock ---- */

aclsim_status rt_heap_alloc(rt_device *device, rt_block_kind kind, uint64_t bytes, uint64_t padding,
                            uint64_t *address, aclsim_error *error);
aclsim_status rt_heap_free(rt_device *device, uint64_t address, rt_block_kind kind,
                           aclsim_error *error);
aclsim_status rt_heap_check(rt_device *device, uint64_t address, uint64_t bytes,
                            aclsim_error *error);
rt_block *rt_heap_find(rt_device *device, uint64_t address); /* live or retired; else NULL */

/* Counts bytes against the device's capacity, or stops counting them. */
aclsim_status rt_heap_charge(rt_device *device, uint64_t bytes, aclsim_error *error);
void rt_heap_refund(rt_device *device, uint64_t bytes);

void rt_heap_reclaim(rt_device *device); /* drops the retired blocks that no task can need */
void rt_heap_free_programs_blocks(rt_device *device);
void rt_heap_destroy(rt_device *device);

#endif
