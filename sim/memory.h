/*
 * Global memory. Device pointers lie in one reservation that the host may not touch, and the bytes
 * in another, whose pages the host provides on first use. Bytes outside mapped ranges are zero.
 */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include <stdatomic.h>

#include "sim/machine.h"

#define SIM_KEPT_BYTES (256 << 10) /* the largest range that `timing` mode keeps */

typedef struct sim_mapping {
    uint64_t begin, end; /* device pointers */
    uint8_t *data;       /* NULL if `timing` mode does not keep it */
    uint8_t *missing;    /* in `timing` mode, 1 for each byte that a kernel would have computed */
    atomic_bool written; /* so that unmapping touches no fresh page */
} sim_mapping;

typedef struct sim_memory {
    void *fence; /* the reservation that holds the device pointers */
    uint8_t *store;
    uint64_t base, bytes, page_bytes;
    bool keeps_all;
    void *mappings;    /* a tsearch tree */
    uint64_t unmapped; /* how often; pointers to mappings last until it changes */
} sim_memory;

aclsim_status sim_memory_open(sim_memory *memory, int64_t bytes, bool keeps_all,
                              aclsim_error *error);
void sim_memory_close(sim_memory *memory);

/* The mapping that holds this byte, or NULL. Several threads may call it at once. */
sim_mapping *sim_memory_find(const sim_memory *memory, uint64_t address);

/* The `missing` map, made on first use. NULL if the host is out of memory. */
uint8_t *sim_mapping_missing(sim_mapping *mapping);

static inline bool sim_mapping_holds(const sim_mapping *mapping, uint64_t address, uint64_t bytes)
{
    return mapping && address >= mapping->begin && address < mapping->end &&
           bytes <= mapping->end - address;
}

static inline void sim_mapping_touch(sim_mapping *mapping)
{
    if (!atomic_load_explicit(&mapping->written, memory_order_relaxed))
        atomic_store_explicit(&mapping->written, true, memory_order_relaxed);
}

#endif
