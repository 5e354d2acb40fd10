/* Pinned host memory, which belongs to the process. A block outlives its free while it is held. */
#ifndef DRIVER_RUNTIME_PINNED_H
#define DRIVER_RUNTIME_PINNED_H

#include <stdbool.h>
#include <stdint.h>

#include "isa/base/error.h"

typedef struct rt_pinned rt_pinned;

aclsim_status rt_pinned_alloc(uint64_t bytes, void **pointer, aclsim_error *error);
aclsim_status rt_pinned_free(void *pointer, aclsim_error *error);
bool rt_is_pinned(uint64_t address);
uint64_t rt_pinned_retired_bytes(void); /* freed, and still held */

/* Checks a range of host memory, and holds its block. For pageable memory `*block` is NULL. */
aclsim_status rt_host_hold(uint64_t address, uint64_t bytes, rt_pinned **block,
                           aclsim_error *error);
void rt_host_release(rt_pinned *block);

#endif
