/*
 * Reserved addresses with physical memory mapped into them. The device sees a reservation as one
 * range, so a tensor may span mappings; an unmapped piece's contents wait on the host.
 */
#ifndef DRIVER_RUNTIME_VIRTUAL_H
#define DRIVER_RUNTIME_VIRTUAL_H

#include "driver/runtime/memory.h"

typedef struct rt_physical rt_physical;
extern const handle_kind rt_physical_kind;

aclsim_status rt_reserve(rt_device *device, uint64_t bytes, uint64_t *address, aclsim_error *error);
aclsim_status rt_unreserve(rt_device *device, uint64_t address, aclsim_error *error);

aclsim_status rt_physical_create(rt_device *device, uint64_t bytes, void **handle,
                                 aclsim_error *error);
void rt_physical_destroy(rt_physical *physical); /* a mapping keeps the memory until it goes */

aclsim_status rt_map(rt_physical *physical, uint64_t address, uint64_t bytes, aclsim_error *error);
aclsim_status rt_unmap(rt_device *device, uint64_t address, aclsim_error *error);

/* For the heap, under the device's lock. */
bool rt_mappings_cover(const rt_block *block, uint64_t address, uint64_t bytes);
void rt_mappings_drop(rt_block *block);

#endif
