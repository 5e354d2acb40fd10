/* What the runtime tells the checker about allocations. Thread-safe. */
#ifndef DRIVER_CHECK_MEMORY_H
#define DRIVER_CHECK_MEMORY_H

#include "driver/check/finding.h"

/* `padded_bytes` may be used without a fault. Unless `is_blank`, it counts as written. */
void check_device_allocated(uint64_t address, uint64_t bytes, uint64_t padded_bytes, bool is_blank);

/* Pinned memory that can be guarded; NULL beyond the limit on those. */
void *check_pinned_allocate(uint64_t bytes);

void check_memory_freed(uint64_t address);

/* No task needs it any more. */
void check_memory_dropped(uint64_t address);

/* Reports a range that runs past the bytes that were asked for. `what` is "the copy" or the like.
 */
void check_memory_bounds(uint64_t address, uint64_t bytes, const char *what);

#endif
