/*
 * The inside of a communicator. Its device's lock guards all but the fields marked "fixed", which
 * do not change once it has joined, and the node's inbox, which has its own.
 */
#ifndef DRIVER_COLLECTIVES_COMM_H
#define DRIVER_COLLECTIVES_COMM_H

#include <stdatomic.h>

#include "driver/check/finding.h"
#include "driver/collectives/mail.h"
#include "driver/runtime/objects.h"

#define COLL_NEVER INT64_MAX

typedef enum coll_reach { COLL_UNMET, COLL_LOCAL, COLL_REMOTE } coll_reach;
typedef enum coll_presence { COLL_PRESENT, COLL_LEFT, COLL_VANISHED } coll_presence;

typedef struct coll_peer {
    coll_reach reach; /* fixed */
    coll_place place; /* fixed */
    int32_t job_rank; /* fixed: how traces name it */
    coll_presence presence;
    coll_mail *hello; /* while joining */

    uint64_t next_out[COLL_CHANNELS], next_in[COLL_CHANNELS]; /* under the communicator's `turn` */
    uint64_t sent, received;                                  /* messages, of all channels */
    coll_mailbox early;                                       /* that no receive has taken yet */

    /* See promises.c. */
    int64_t promised_ns, asked_ns; /* by it, and of it */
    int64_t told_ns, wanted_ns;    /* to it, and by it */
} coll_peer;

struct coll_comm {
    struct coll_node *node; /* fixed, as is all up to `turn` */
    rt_device *device;
    struct coll_job *job;
    uint64_t key;
    int rank, size;
    int servers; /* if they are equal runs of ranks; else 0 */
    coll_settings settings;
    const coll_transport *transport; /* NULL if all ranks share the process */
    void *wire;                      /* the transport's */

    pthread_mutex_t turn; /* held while an operation is queued; taken before any other lock */
    uint64_t collectives, batches; /* queued so far, under `turn` */

    uint64_t queued, finished; /* operations of all kinds */
    coll_failure failure;
    aclsim_error cause;
    const check_site *site; /* of the latest call */
    struct coll_referee *referee;
    LIST_ENTRY(coll_comm) link;
    coll_peer peers[];
};

/* The peer's end of a message, and what both ends must agree on. */
typedef struct coll_address {
    int32_t peer;
    coll_channel channel;
    uint64_t number;
    coll_signature signature;
} coll_address;

/* One exchange task. Its messages and addresses are the sends, then the receives. */
typedef struct coll_exchange {
    struct coll_operation *operation;
    coll_comm *comm;
    dev_exchange *work;
    dev_message *messages;
    coll_address *addresses;
    size_t missing; /* receives; it is on the node's list while started and not finished */
    bool open;
    int64_t start_ns, opened_ms, probed_ms;
    uint64_t token; /* tells it from all others in the job */
    LIST_ENTRY(coll_exchange) link;
} coll_exchange;

/* A device that has communicators, and the thread that answers peers while the program is busy. */
typedef struct coll_node {
    rt_device *device; /* fixed, as are the next two */
    pthread_t agent;
    uint64_t token;
    bool stopping;
    LIST_HEAD(, coll_comm) comms;
    LIST_HEAD(, coll_exchange) open;
    pthread_mutex_t inbox_lock;
    coll_mailbox inbox, probes;
    uint64_t finished, exchanges;
    bool has_requests, has_waived; /* see promises.c */
    uint64_t seen_submitted;
    int idle_ticks, busy_ticks;

    /* Other devices' threads use these, with no lock. */
    _Atomic uint64_t queued,
        released;            /* the agent may run the device until `released` have ended */
    _Atomic uint32_t driver; /* the thread that queued last */
    atomic_bool host_away;   /* no more work is to be expected for now */
    LIST_ENTRY(coll_node) link;
} coll_node;

static inline const coll_address *coll_receive_address(const coll_exchange *exchange, size_t index)
{
    return &exchange->addresses[exchange->work->send_count + index];
}

static inline int32_t coll_link_to(const coll_comm *comm, int peer)
{
    coll_place place = comm->peers[peer].place;
    return place.server == comm->peers[comm->rank].place.server ? place.port : DEV_NETWORK;
}

static inline int64_t coll_delay_to(const coll_comm *comm, int peer)
{
    const dev_chip *chip = comm->device->chip;
    return coll_link_to(comm, peer) == DEV_NETWORK ? chip->network_delay_ns : chip->link_delay_ns;
}

/* ---- node.c. The first two take the device's lock; the rest need it. ---- */

aclsim_status coll_node_attach(coll_comm *comm, aclsim_error *error);
void coll_node_detach(coll_comm *comm);
void coll_collect(rt_device *device); /* acts on the mail that has come */
void coll_note_queued(coll_comm *comm);

/* ---- exchange.c ---- */

void coll_exchange_started(dev_task *task);
void coll_exchange_match(coll_exchange *exchange);
void coll_exchange_close(coll_exchange *exchange);
const coll_address *coll_first_missing(const coll_exchange *exchange); /* or NULL */

/* ---- promises.c ---- */

void coll_promise_heard(coll_comm *comm, const coll_frame *frame);
void coll_promises_exchange(coll_node *node, bool stalled);
void coll_promises_revoke(coll_node *node);

/* ---- faults.c ---- */

/* Fails the communicator on all its ranks. Only the first failure counts. */
void coll_fail(coll_comm *comm, coll_failure failure, const char *format, ...) PRINTF_LIKE(3, 4);
void coll_fail_here(coll_comm *comm, coll_failure failure, const char *message);
void coll_fail_for_absence(coll_comm *comm, int peer);
aclsim_status coll_check_works(const coll_comm *comm, aclsim_error *error);
void coll_describe(const coll_signature *signature, byte_buffer *text);
void coll_check_timeouts(coll_node *node);
void coll_chase_deadlocks(coll_node *node, bool stuck);

/* ---- referee.c: rank 0 compares all ranks' calls ---- */

void coll_referee_hear(coll_comm *comm, int rank, const coll_signature *signature);
void coll_referee_rule(coll_comm *comm); /* on a disagreement that late ranks have not joined */
bool coll_referee_describe(const coll_comm *comm, byte_buffer *text); /* the oldest open call */
void coll_referee_free(coll_comm *comm);

#endif
