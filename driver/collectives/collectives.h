/*
 * Communicators and their operations, without the HCCL ABI. Thread-safe.
 *
 * An operation becomes a run of tasks on its stream: copies, exchanges of messages, and kernels of
 * the operator library for the reductions. docs/collectives.md describes the model.
 */
#ifndef DRIVER_COLLECTIVES_COLLECTIVES_H
#define DRIVER_COLLECTIVES_COLLECTIVES_H

#include "driver/runtime/runtime.h"

#define COLL_MAX_RANKS 4096

/* Ranks with a rank table meet only if they have the same value of this. `aclsim launch` sets it.
 */
#define COLL_JOB_VARIABLE "ACLSIM_JOB_ID"

typedef struct coll_comm coll_comm;

typedef enum coll_op {
    COLL_ALL_REDUCE,
    COLL_REDUCE,
    COLL_BROADCAST,
    COLL_ALL_GATHER,
    COLL_REDUCE_SCATTER,
    COLL_SCATTER,
    COLL_ALL_TO_ALL,
    COLL_ALL_TO_ALL_V,
    COLL_ALL_TO_ALL_VC,
    COLL_ALL_GATHER_V,
    COLL_REDUCE_SCATTER_V,
    COLL_BARRIER,
    COLL_SEND,
    COLL_RECV,
    COLL_BATCH_SEND_RECV,
    COLL_OPS
} coll_op;

/* The first four have HCCL's numbers. */
typedef enum coll_reduction {
    COLL_SUM,
    COLL_PROD,
    COLL_MAX,
    COLL_MIN,
    COLL_NO_REDUCTION
} coll_reduction;

typedef enum coll_algorithm {
    COLL_AUTOMATIC,
    COLL_MESH,
    COLL_RING,
    COLL_HALVING_DOUBLING,
    COLL_HIERARCHICAL
} coll_algorithm;

const char *coll_op_name(coll_op op); /* "AllReduce" */
const char *coll_algorithm_name(coll_algorithm algorithm);

/* ---- Settings ---- */

typedef struct coll_choice {
    uint8_t whole, within_server, between_servers; /* each a coll_algorithm */
} coll_choice;

typedef struct coll_settings {
    coll_choice choices[COLL_OPS];
    int64_t buffer_bytes;                      /* a larger operation runs in rounds */
    int64_t connect_timeout_s, exec_timeout_s; /* of real time; the second may be 0 for none */
} coll_settings;

aclsim_status coll_settings_from_environment(coll_settings *settings, aclsim_error *error);

/* Replaces the choices by those of a text in HCCL_ALGO's form. */
aclsim_status coll_settings_choose(coll_settings *settings, const char *text, aclsim_error *error);

/* ---- Communicators ---- */

typedef struct coll_place {
    int32_t server, port; /* the port is the device's place in its server */
} coll_place;

typedef struct coll_rank_table {
    int size;
    coll_place *places; /* by rank; the caller frees it */
    uint64_t key;
    bool key_is_shared; /* another job may have the same */
} coll_rank_table;

aclsim_status coll_rank_table_read(const char *path, coll_rank_table *table, aclsim_error *error);

/* Removes the sockets of this user's ranks, of any job, that were killed while they joined. */
void coll_clear_away(void);

/* What a rank needs to find the others. */
typedef struct coll_meeting {
    uint64_t key; /* the same on all ranks */
    bool key_is_shared;
    int size;
    const coll_place *places; /* NULL to have them derived */
    coll_settings settings;
} coll_meeting;

uint64_t coll_new_key(void);

/* Blocks until all ranks have joined, and moves the thread's clock to a time that they share. */
aclsim_status coll_join(rt_device *device, const coll_meeting *meeting, int rank, coll_comm **comm,
                        aclsim_error *error);

/* Makes all `size` ranks at once, in this process. */
aclsim_status coll_join_all(rt_device *const *devices, const coll_meeting *meeting,
                            coll_comm **comms, aclsim_error *error);

void coll_leave(coll_comm *comm); /* waits for its operations, and frees it */

int coll_rank(const coll_comm *comm);
int coll_size(const coll_comm *comm);

/* A communicator that has failed stays so. The values are the runtime's codes for a failed task. */
typedef enum coll_failure {
    COLL_WORKS,
    COLL_MISMATCH = 107000,
    COLL_TIMED_OUT = 107020,
    COLL_PEER_LOST = 507010
} coll_failure;

/* Also tells of a peer that has died while nothing waited for it. */
coll_failure coll_health(coll_comm *comm, aclsim_error *error);

/* ---- Operations ---- */

typedef struct coll_span {
    uint64_t offset, count; /* in elements */
} coll_span;

typedef struct coll_transfer {
    bool sends;
    uint64_t address, count;
    aclsim_dtype type;
    int64_t peer;
} coll_transfer;

/* Counts and buffers are as in the HCCL call. Nothing that it points to is kept. */
typedef struct coll_call {
    coll_op op;
    aclsim_dtype type;
    coll_reduction reduction; /* ignored by operations that do not reduce */
    int64_t root;
    uint64_t count, send, receive;
    const coll_span *send_spans, *receive_spans; /* of the V forms: by rank, where they vary */
    const coll_transfer *transfers;              /* of the last three operations */
    size_t transfer_count;
} coll_call;

aclsim_status coll_launch(coll_comm *comm, rt_stream *stream, const coll_call *call,
                          aclsim_error *error);

#endif
