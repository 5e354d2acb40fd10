/*
 * Frames between the processes of one host, over a Unix socket for each pair of ranks.
 *
 * Senders block. A thread for each communicator only reads, and takes no device's lock, so a send
 * always ends. The kernel closes a dead process's sockets, which is how its peers learn of it.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver/collectives/comm.h"
#include "driver/collectives/doors.h"

typedef struct wire {
    coll_comm *comm;
    coll_door door;
    aclsim_error door_error; /* it matters only if a peer turns out not to be a thread */
    int *sockets;            /* by rank; -1 for none */
    struct pollfd *watched;  /* the same, less those that have ended */
    pid_t *processes;
    pthread_t reader;
    bool reading;
    LIST_ENTRY(wire) link;
} wire;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, wire) wires;

static void close_sockets(wire *w)
{
    for (int rank = 0; rank < w->comm->size; rank++) {
        if (w->sockets[rank] >= 0)
            close(w->sockets[rank]);
        w->sockets[rank] = -1;
    }
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child, such as a data loader, would otherwise hide its parent's death. */
static void close_in_child(void)
{
    for (wire *w = LIST_FIRST(&wires); w; w = LIST_NEXT(w, link))
        close_sockets(w);
    drop_lock();
}

static void watch_fork(void)
{
    pthread_atfork(take_lock, drop_lock, close_in_child);
}

static bool transfer(int socket, void *data, size_t bytes, bool sends)
{
    for (char *at = data; bytes;) {
        ssize_t moved =
            sends ? send(socket, at, bytes, MSG_NOSIGNAL) : recv(socket, at, bytes, MSG_WAITALL);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        at += moved;
        bytes -= (size_t)moved;
    }
    return true;
}

static void free_wire(wire *w)
{
    free(w->sockets);
    free(w->watched);
    free(w->processes);
    free(w);
}

static aclsim_status open_wire(coll_comm *comm, bool key_is_shared, aclsim_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t size = (size_t)comm->size;
    wire *w = calloc(1, sizeof *w);
    if (!w)
        return out_of_memory(error);
    w->comm = comm;
    w->sockets = calloc(size, sizeof *w->sockets);
    w->watched = calloc(size, sizeof *w->watched);
    w->processes = calloc(size, sizeof *w->processes);
    if (!w->sockets || !w->watched || !w->processes) {
        free_wire(w);
        return out_of_memory(error);
    }
    for (size_t rank = 0; rank < size; rank++)
        w->watched[rank].fd = w->sockets[rank] = -1;
    coll_door_open(&w->door, comm->key, key_is_shared, comm->rank, &w->door_error);
    pthread_once(&once, watch_fork);
    take_lock();
    LIST_INSERT_HEAD(&wires, w, link);
    drop_lock();
    comm->wire = w;
    return ACLSIM_OK;
}

static bool read_frame(const wire *w, int rank)
{
    coll_frame frame;
    if (!transfer(w->sockets[rank], &frame, sizeof frame, false))
        return false;
    coll_payload *payload = frame.payload_bytes ? coll_payload_new(frame.payload_bytes) : NULL;
    bool whole = !frame.payload_bytes ||
                 (payload && transfer(w->sockets[rank], payload->data, payload->bytes, false));
    whole = whole && coll_deliver(&frame, payload);
    coll_payload_release(payload);
    return whole;
}

/* Reads a frame from each socket that has one. False if none is left to watch. */
static bool read_some(const wire *w, int timeout_ms)
{
    const coll_comm *comm = w->comm;
    bool any = false;
    int ready = poll(w->watched, (nfds_t)comm->size, timeout_ms);
    for (int rank = 0; rank < comm->size; rank++) {
        struct pollfd *watch = &w->watched[rank];
        if (ready > 0 && watch->revents && !read_frame(w, rank)) {
            shutdown(watch->fd, SHUT_RDWR);
            watch->fd = -1;
            coll_deliver_vanished(comm->key, rank, comm->rank);
        }
        any |= watch->fd >= 0;
    }
    return any;
}

static void *read_all(void *argument)
{
    while (read_some(argument, -1))
        continue;
    return NULL;
}

static void adopt(wire *w, int rank, int socket)
{
    w->sockets[rank] = socket;
    w->watched[rank] = (struct pollfd){socket, POLLIN, 0};
    w->comm->peers[rank].reach = COLL_REMOTE;
}

static aclsim_status check_sockets_left(aclsim_error *error)
{
    if (errno == EMFILE || errno == ENFILE)
        return set_error(error, ACLSIM_IO, "a rank needs a socket for each peer: %s",
                         strerror(errno));
    return ACLSIM_OK;
}

/* A caller says its rank and the number of ranks. */
static aclsim_status answer_door(wire *w, aclsim_error *error)
{
    const coll_comm *comm = w->comm;
    for (int socket; (socket = coll_door_answer(&w->door)) >= 0;) {
        int32_t card[2];
        if (!transfer(socket, card, sizeof card, false)) {
            close(socket);
        } else if (card[1] == comm->size && card[0] > comm->rank && card[0] < comm->size &&
                   comm->peers[card[0]].reach == COLL_UNMET) {
            adopt(w, card[0], socket);
        } else {
            close(socket);
            if (card[1] != comm->size)
                return set_error(error, ACLSIM_INVALID,
                                 "rank %d expects %d ranks, and rank %d expects %d", comm->rank,
                                 comm->size, card[0], card[1]);
            return set_error(error, ACLSIM_INVALID,
                             "two processes are rank %d; if they belong to two jobs, give each job "
                             "its own " COLL_JOB_VARIABLE,
                             card[0]);
        }
    }
    return check_sockets_left(error);
}

/* Each rank calls on the lower ones. */
static aclsim_status knock_on_doors(wire *w, aclsim_error *error)
{
    const coll_comm *comm = w->comm;
    int32_t card[] = {comm->rank, comm->size};
    int rank = 0;
    while (rank < comm->rank && comm->peers[rank].reach != COLL_UNMET)
        rank++;
    if (rank < comm->rank)
        TRY(coll_door_survey(&w->door, w->processes, error));
    for (; rank < comm->rank; rank++) {
        if (comm->peers[rank].reach != COLL_UNMET || !w->processes[rank])
            continue;
        int socket = coll_door_knock(&w->door, rank, w->processes[rank]);
        if (socket < 0) {
            TRY(check_sockets_left(error));
            continue;
        }
        transfer(socket, card, sizeof card, true);
        adopt(w, rank, socket);
    }
    return ACLSIM_OK;
}

static aclsim_status meet(coll_comm *comm, aclsim_error *error)
{
    wire *w = comm->wire;
    if (w->door.listener < 0) {
        if (rt_real_ms() - w->door.opened_ms < comm->settings.connect_timeout_s * 500)
            return ACLSIM_OK;
        return set_error(error, ACLSIM_IO, "%s", w->door_error.message);
    }
    TRY(answer_door(w, error));
    TRY(knock_on_doors(w, error));
    read_some(w, 0);
    return ACLSIM_OK;
}

static aclsim_status start(coll_comm *comm, aclsim_error *error)
{
    wire *w = comm->wire;
    coll_door_close(&w->door);
    if (read_some(w, 0)) {
        TRY(rt_thread_start(&w->reader, read_all, w, error));
        w->reading = true;
    }
    return ACLSIM_OK;
}

/* The device's lock keeps frames whole. If the peer is gone, the reader says so. */
static bool send_frame(coll_comm *comm, const coll_frame *frame, coll_payload *payload)
{
    int socket = ((wire *)comm->wire)->sockets[frame->to];
    coll_frame header = *frame;
    if (transfer(socket, &header, sizeof header, true) && payload)
        transfer(socket, payload->data, payload->bytes, true);
    return true;
}

static void close_wire(coll_comm *comm)
{
    wire *w = comm->wire;
    if (!w)
        return;
    coll_door_close(&w->door);
    for (int rank = 0; rank < comm->size; rank++) {
        if (w->sockets[rank] >= 0)
            shutdown(w->sockets[rank], SHUT_RDWR);
    }
    if (w->reading)
        pthread_join(w->reader, NULL);
    take_lock();
    LIST_REMOVE(w, link);
    close_sockets(w);
    drop_lock();
    free_wire(w);
}

const coll_transport coll_sockets = {open_wire, meet, start, send_frame, close_wire};
