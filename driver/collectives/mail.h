/*
 * What ranks say to each other, and its way from one to another. Frames between two ranks keep
 * their order. They are in the host's own layout: all ranks run one build of aclsim.
 */
#ifndef DRIVER_COLLECTIVES_MAIL_H
#define DRIVER_COLLECTIVES_MAIL_H

#include <stdatomic.h>
#include <sys/queue.h>

#include "driver/collectives/collectives.h"

#define COLL_FRAME_VERSION 1 /* part of every key, so that other layouts never meet */

typedef enum coll_frame_kind {
    FRAME_HELLO,   /* a rank has met all the others; join.c has its payload */
    FRAME_MESSAGE, /* a simulated message */
    FRAME_CALL,    /* to rank 0: the signature of a collective, as it is queued */
    FRAME_REQUEST, /* for a promise later than `time_ns` */
    FRAME_PROMISE, /* no further message will arrive before `time_ns` */
    FRAME_PROBE,   /* follows who waits for whom */
    FRAME_FAILURE, /* `number` is a coll_failure, and the payload its text */
    FRAME_GOODBYE, /* the rank has destroyed its communicator */
    FRAME_VANISHED /* from the transport: its process has ended */
} coll_frame_kind;

/* Messages are numbered for each pair of ranks and channel, in the order in which they are queued.
 */
typedef enum coll_channel {
    CHANNEL_COLLECTIVE,
    CHANNEL_DATA,  /* of a send */
    CHANNEL_READY, /* of its receive, the other way */
    COLL_CHANNELS
} coll_channel;

/* A call, as far as all its ranks must agree on it. It has no padding. */
typedef struct coll_signature {
    uint64_t sequence, count;
    int32_t op, type, reduction, root; /* the root is the peer of a send or receive */
} coll_signature;

typedef struct coll_frame {
    uint64_t key;
    int32_t from, to;
    int32_t kind, channel;
    uint64_t number, token;
    int64_t time_ns, busy_ns;
    uint64_t bytes, payload_bytes; /* in `timing` mode, a message may have no payload */
    coll_signature signature;
} coll_frame;

/* Shared by reference count, and immutable once sent. A NUL follows the bytes. */
typedef struct coll_payload {
    atomic_uint references;
    size_t bytes, capacity;
    struct coll_payload *next_spare;
    _Alignas(16) char data[];
} coll_payload;

coll_payload *coll_payload_new(size_t bytes); /* NULL if the host is out of memory */
coll_payload *coll_payload_of(const void *data, size_t bytes);
coll_payload *coll_payload_retain(coll_payload *payload);
void coll_payload_release(coll_payload *payload);

struct coll_node;

typedef struct coll_mail {
    coll_frame frame;
    coll_payload *payload; /* may be NULL */
    coll_comm *comm;
    TAILQ_ENTRY(coll_mail) link;
} coll_mail;

typedef TAILQ_HEAD(coll_mailbox, coll_mail) coll_mailbox;

void coll_mail_free(coll_mail *mail);
void coll_mailbox_clear(coll_mailbox *box, const coll_comm *comm); /* of one's mail, or NULL: all */

/* The ranks of this process. Mail for any other is dropped. */
aclsim_status coll_register(coll_comm *comm, aclsim_error *error);
void coll_unregister(coll_comm *comm);
bool coll_is_local(const coll_comm *comm, int rank);

/* Fills in the frame's key, ends and payload size. False if the host is out of memory. */
bool coll_send(coll_comm *comm, int peer, coll_frame frame, coll_payload *payload);
void coll_send_to_all(coll_comm *comm, coll_frame frame, coll_payload *payload);

/* For transports: into the inbox of a rank of this process. It takes no device's lock. */
bool coll_deliver(const coll_frame *frame, coll_payload *payload);
void coll_deliver_vanished(uint64_t key, int from, int to);
void coll_take_mail(struct coll_node *node, coll_mailbox *box);

/* The way to ranks in other processes. */
typedef struct coll_transport {
    aclsim_status (*open)(coll_comm *comm, bool key_is_shared, aclsim_error *error);
    /* Marks the peers that it finds as COLL_REMOTE. It does not block. */
    aclsim_status (*meet)(coll_comm *comm, aclsim_error *error);
    aclsim_status (*start)(coll_comm *comm, aclsim_error *error); /* when all are met, if any */
    bool (*send)(coll_comm *comm, const coll_frame *frame, coll_payload *payload);
    void (*close)(coll_comm *comm); /* also after a failure of `open` */
} coll_transport;

extern const coll_transport coll_sockets, coll_mpi;
bool coll_under_mpirun(void); /* and built with MPI */

#endif
