/*
 * What the L2 cache holds. It is write-back, allocates on a write without fetching, and drops the
 * least recently used lines.
 *
 * In a real cache the address hash loads some sets more than others, so hits fall off gradually as
 * data outgrows it. Slices that get equal loads and have unequal capacities stand for that here.
 */
#ifndef DEVICES_SOC_L2_H
#define DEVICES_SOC_L2_H

#include <stdbool.h>

#include "sim/record.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct l2_cache l2_cache;

typedef struct l2_traffic {
    int64_t lines, missed_lines;
    int64_t missed_bursts;
    int64_t written_back_lines; /* dirty lines that had to make room */
} l2_traffic;

/*
 * A loop over less than capacity - spread always hits, and one over more than capacity + spread
 * never does. `line_bytes` is a power of two. NULL if the host is out of memory.
 */
l2_cache *l2_new(int64_t capacity_bytes, int64_t spread_bytes, int64_t line_bytes,
                 uint64_t address_bytes);
void l2_free(l2_cache *cache);

l2_traffic l2_access(l2_cache *cache, const sim_range *range, bool write);

/* Forgets the lines of a range, and writes none of them back. */
void l2_invalidate(l2_cache *cache, uint64_t address, uint64_t bytes);

#ifdef __cplusplus
}
#endif

#endif
