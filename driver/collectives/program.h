/*
 * One operation while it is being queued: its steps become tasks in the order of the calls. After a
 * failure the calls do nothing, so `status` is read once, at the end.
 */
#ifndef DRIVER_COLLECTIVES_PROGRAM_H
#define DRIVER_COLLECTIVES_PROGRAM_H

#include "driver/collectives/comm.h"

typedef struct coll_posting {
    bool sends;
    uint64_t address, bytes;
    coll_address peer;
} coll_posting;

typedef struct coll_program {
    coll_comm *comm;
    rt_stream *stream;
    coll_signature signature;
    uint64_t element_bytes;
    aclsim_status status;
    aclsim_error *error;

    struct coll_operation *operation;
    coll_posting *postings; /* of the next exchange */
    size_t posting_count, posting_capacity;
} coll_program;

/* If it fails, nothing has been queued. Otherwise program_end must follow. */
aclsim_status program_begin(coll_program *program);
aclsim_status program_end(coll_program *program, const trace_collective *record);

void program_copy(coll_program *program, uint64_t dst, uint64_t src, uint64_t bytes);
void program_copy_rows(coll_program *program, dev_copy copy);

/* Messages gather until program_exchange makes one task of them. */
void program_send(coll_program *program, int peer, uint64_t address, uint64_t bytes);
void program_receive(coll_program *program, int peer, uint64_t address, uint64_t bytes);
void program_post(coll_program *program, coll_posting posting); /* it numbers the message */
void program_exchange(coll_program *program);

/* Combines `count` elements of each input, from first to last. It may overwrite input `spare`. */
void program_reduce(coll_program *program, uint64_t dst, const uint64_t *inputs, size_t input_count,
                    size_t spare, uint64_t count);

#endif
