/* The steps of each operation. launch.c checks a call before it gets here. */
#ifndef DRIVER_COLLECTIVES_OPERATIONS_H
#define DRIVER_COLLECTIVES_OPERATIONS_H

#include "driver/collectives/algorithms.h"

typedef struct coll_work {
    coll_program program;
    const coll_call *call;
    int rank, size;
    coll_choice choice;
    uint64_t block;            /* the elements that a round takes for each rank, at most */
    uint64_t staging, landing; /* scratch memory, each for `size` such blocks */
} coll_work;

/* How much of a buffer an operation uses on a rank. */
typedef enum coll_extent {
    EXTENT_NONE,
    EXTENT_COUNT,
    EXTENT_COUNT_AT_ROOT,
    EXTENT_EACH_RANK, /* `count` for each */
    EXTENT_EACH_RANK_AT_ROOT,
    EXTENT_SPANS
} coll_extent;

typedef struct coll_op_def {
    const char *name;
    void (*queue)(coll_work *work);
    coll_extent send, receive;
    bool reduces, has_root;
    bool is_direct; /* it has one algorithm: each rank sends to each */
} coll_op_def;

extern const coll_op_def coll_op_defs[COLL_OPS];

#endif
