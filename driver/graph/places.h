/* Where each of a graph's values lies while it runs. Private to driver/graph/. */
#ifndef DRIVER_GRAPH_PLACES_H
#define DRIVER_GRAPH_PLACES_H

#include "driver/graph/ir.h"

#define PLACE_ALIGNMENT 512

typedef enum place_base {
    PLACE_NONE,
    PLACE_INPUT,
    PLACE_OUTPUT,
    PLACE_WEIGHTS,
    PLACE_WORK
} place_base;

typedef struct graph_place {
    place_base base;
    uint32_t index; /* of the input, the output or the work buffer */
    int64_t offset;
} graph_place;

/* An intermediate result, needed from one step to another. */
typedef struct work_buffer {
    uint64_t bytes, offset;
    size_t first_step, last_step;
} work_buffer;

/*
 * The `reuse-memory` pass. Sets the offsets of buffers that come in the order of their first steps,
 * sharing memory if `reuse` allows, and gives the bytes that they span.
 */
aclsim_status pass_reuse_memory(work_buffer *buffers, size_t count, bool reuse, uint64_t *bytes,
                                aclsim_error *error);

#endif
