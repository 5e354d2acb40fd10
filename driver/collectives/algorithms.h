/*
 * Reduce-scatter and all-gather, of which most collectives are made. Both work in place, on a
 * buffer cut into one block for each rank; the last blocks may be short or empty.
 */
#ifndef DRIVER_COLLECTIVES_ALGORITHMS_H
#define DRIVER_COLLECTIVES_ALGORITHMS_H

#include "driver/collectives/program.h"

typedef struct coll_blocks {
    uint64_t address;
    uint64_t block, count; /* elements in a whole block, and in all */
} coll_blocks;

/* Settles every COLL_AUTOMATIC. `bytes` is a rank's whole buffer. */
coll_choice coll_choose(const coll_comm *comm, coll_op op, uint64_t bytes);

/* Which block is a rank's. */
int coll_slot(const coll_comm *comm, coll_choice choice, int rank);
coll_span coll_block_span(const coll_blocks *blocks, int first, int count);

/* Leaves each rank's block reduced. `landing` is scratch memory for `size` whole blocks. */
void coll_reduce_scatter(coll_program *program, coll_choice choice, coll_blocks blocks,
                         uint64_t landing);
void coll_all_gather(coll_program *program, coll_choice choice, coll_blocks blocks);

/* Reduces `own` and the other members' parts, which lie `pitch` bytes apart, in order of rank. */
void coll_reduce_landed(coll_program *program, uint64_t dst, uint64_t own, int index, int size,
                        uint64_t landing, uint64_t pitch, uint64_t count);

#endif
