#include <stdlib.h>
#include <string.h>

#include "driver/collectives/comm.h"

/* Large payloads are used again, as fresh pages cost the host more than the copy into them. */
#define SPARE_FROM_BYTES (128 << 10)
#define SPARE_LIMIT_BYTES (1 << 30)

typedef struct coll_job {
    uint64_t key;
    int size, present;
    LIST_ENTRY(coll_job) link;
    coll_comm *members[];
} coll_job;

/* Both locks may be taken under a device's. A delivery holds the first, so its target stays. */
static pthread_rwlock_t jobs_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static LIST_HEAD(, coll_job) jobs;
static atomic_int job_count;
static pthread_mutex_t spares_lock = PTHREAD_MUTEX_INITIALIZER;
static coll_payload *spares;
static size_t spare_bytes;

static coll_payload *take_spare(size_t bytes)
{
    pthread_mutex_lock(&spares_lock);
    coll_payload **place = &spares;
    while (*place && ((*place)->capacity < bytes || (*place)->capacity / 2 > bytes))
        place = &(*place)->next_spare;
    coll_payload *payload = *place;
    if (payload) {
        *place = payload->next_spare;
        spare_bytes -= payload->capacity;
    }
    pthread_mutex_unlock(&spares_lock);
    return payload;
}

coll_payload *coll_payload_new(size_t bytes)
{
    coll_payload *payload = bytes >= SPARE_FROM_BYTES ? take_spare(bytes) : NULL;
    if (!payload) {
        if (bytes > SIZE_MAX / 2 || !(payload = malloc(sizeof *payload + bytes + 1)))
            return NULL;
        payload->capacity = bytes;
    }
    payload->references = 1;
    payload->bytes = bytes;
    payload->data[bytes] = '\0';
    return payload;
}

coll_payload *coll_payload_of(const void *data, size_t bytes)
{
    coll_payload *payload = coll_payload_new(bytes);
    if (payload)
        memcpy(payload->data, data, bytes);
    return payload;
}

coll_payload *coll_payload_retain(coll_payload *payload)
{
    if (payload)
        payload->references++;
    return payload;
}

void coll_payload_release(coll_payload *payload)
{
    if (!payload || --payload->references)
        return;
    if (payload->capacity >= SPARE_FROM_BYTES) {
        pthread_mutex_lock(&spares_lock);
        if (job_count && spare_bytes + payload->capacity <= SPARE_LIMIT_BYTES) {
            spare_bytes += payload->capacity;
            payload->next_spare = spares;
            spares = payload;
            payload = NULL;
        }
        pthread_mutex_unlock(&spares_lock);
    }
    free(payload);
}

static void free_spares(void)
{
    pthread_mutex_lock(&spares_lock);
    for (coll_payload *next; spares; spares = next) {
        next = spares->next_spare;
        free(spares);
    }
    spare_bytes = 0;
    pthread_mutex_unlock(&spares_lock);
}

void coll_mail_free(coll_mail *mail)
{
    if (mail)
        coll_payload_release(mail->payload);
    free(mail);
}

void coll_mailbox_clear(coll_mailbox *box, const coll_comm *comm)
{
    for (coll_mail *mail = TAILQ_FIRST(box), *next; mail; mail = next) {
        next = TAILQ_NEXT(mail, link);
        if (!comm || mail->comm == comm) {
            TAILQ_REMOVE(box, mail, link);
            coll_mail_free(mail);
        }
    }
}

static coll_job *find_job(uint64_t key)
{
    coll_job *job = LIST_FIRST(&jobs);
    while (job && job->key != key)
        job = LIST_NEXT(job, link);
    return job;
}

static aclsim_status add_member(coll_comm *comm, aclsim_error *error)
{
    coll_job *job = find_job(comm->key);
    if (!job) {
        if (!(job = calloc(1, sizeof *job + (size_t)comm->size * sizeof(coll_comm *))))
            return out_of_memory(error);
        job->key = comm->key;
        job->size = comm->size;
        LIST_INSERT_HEAD(&jobs, job, link);
        job_count++;
    }
    if (job->size != comm->size)
        return set_error(error, ACLSIM_INVALID, "rank %d expects %d ranks, and another rank %d",
                         comm->rank, comm->size, job->size);
    if (job->members[comm->rank])
        return set_error(error, ACLSIM_INVALID, "another thread has joined as rank %d", comm->rank);
    for (int rank = 0; rank < job->size; rank++) {
        if (job->members[rank] && job->members[rank]->device == comm->device)
            return set_error(error, ACLSIM_INVALID, "ranks %d and %d are both on device %d", rank,
                             comm->rank, comm->device->id);
    }
    job->members[comm->rank] = comm;
    comm->job = job;
    if (++job->present == job->size) {
        for (int rank = 0; rank < job->size; rank++)
            rt_bell_ring(&job->members[rank]->device->changed);
    }
    return ACLSIM_OK;
}

aclsim_status coll_register(coll_comm *comm, aclsim_error *error)
{
    pthread_rwlock_wrlock(&jobs_lock);
    aclsim_status status = add_member(comm, error);
    pthread_rwlock_unlock(&jobs_lock);
    return status;
}

void coll_unregister(coll_comm *comm)
{
    coll_job *job = comm->job;
    if (!job)
        return;
    pthread_rwlock_wrlock(&jobs_lock);
    job->members[comm->rank] = NULL;
    if (--job->present == 0) {
        LIST_REMOVE(job, link);
        job_count--;
        free(job);
    }
    if (LIST_EMPTY(&jobs))
        free_spares();
    pthread_rwlock_unlock(&jobs_lock);
}

bool coll_is_local(const coll_comm *comm, int rank)
{
    pthread_rwlock_rdlock(&jobs_lock);
    bool local = comm->job->members[rank] != NULL;
    pthread_rwlock_unlock(&jobs_lock);
    return local;
}

bool coll_deliver(const coll_frame *frame, coll_payload *payload)
{
    coll_mail *mail = malloc(sizeof *mail);
    if (!mail)
        return false;
    *mail = (coll_mail){.frame = *frame, .payload = coll_payload_retain(payload)};
    pthread_rwlock_rdlock(&jobs_lock);
    const coll_job *job = find_job(frame->key);
    bool valid = job && (unsigned)frame->to < (unsigned)job->size &&
                 (unsigned)frame->from < (unsigned)job->size;
    coll_comm *comm = valid ? job->members[frame->to] : NULL;
    if (comm) {
        mail->comm = comm;
        pthread_mutex_lock(&comm->node->inbox_lock);
        TAILQ_INSERT_TAIL(&comm->node->inbox, mail, link);
        pthread_mutex_unlock(&comm->node->inbox_lock);
        rt_bell_ring(&comm->device->changed);
    }
    pthread_rwlock_unlock(&jobs_lock);
    if (!comm)
        coll_mail_free(mail);
    return true;
}

void coll_deliver_vanished(uint64_t key, int from, int to)
{
    coll_deliver(&(coll_frame){.key = key, .from = from, .to = to, .kind = FRAME_VANISHED}, NULL);
}

void coll_take_mail(coll_node *node, coll_mailbox *box)
{
    TAILQ_INIT(box);
    pthread_mutex_lock(&node->inbox_lock);
    TAILQ_CONCAT(box, &node->inbox, link);
    pthread_mutex_unlock(&node->inbox_lock);
}

bool coll_send(coll_comm *comm, int peer, coll_frame frame, coll_payload *payload)
{
    frame.key = comm->key;
    frame.from = comm->rank;
    frame.to = peer;
    frame.payload_bytes = payload ? payload->bytes : 0;
    switch (comm->peers[peer].reach) {
    case COLL_LOCAL:
        return coll_deliver(&frame, payload);
    case COLL_REMOTE:
        return comm->transport->send(comm, &frame, payload);
    default:
        return true;
    }
}

void coll_send_to_all(coll_comm *comm, coll_frame frame, coll_payload *payload)
{
    for (int peer = 0; peer < comm->size; peer++) {
        if (peer != comm->rank && comm->peers[peer].presence == COLL_PRESENT)
            coll_send(comm, peer, frame, payload);
    }
}
