/* A communicator's life: its ranks find each other, say hello, and agree on a time and a map. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "driver/collectives/comm.h"
#include "driver/runtime/device.h"
#include "driver/runtime/wait.h"
#include "isa/base/shape.h"

#define LONGEST_NAP_MS 50
#define SETUP_NS 1000000 /* all ranks leave at the next multiple, however they were started */

typedef struct hello {
    uint64_t settings_hash, chip_hash;
    int32_t size, process_rank, device;
} hello;

/* A table or root info may be used again: the nth use by one rank meets the nth by the others. */
typedef struct use_count {
    uint64_t key, uses;
    int rank;
} use_count;

static pthread_mutex_t uses_lock = PTHREAD_MUTEX_INITIALIZER;
static use_count *uses;
static size_t use_total, use_capacity;

static uint64_t count_use(uint64_t key, int rank, int more)
{
    pthread_mutex_lock(&uses_lock);
    size_t at = 0;
    while (at < use_total && (uses[at].key != key || uses[at].rank != rank))
        at++;
    if (at == use_total && more && RESERVE(uses, use_capacity, at + 1))
        uses[use_total++] = (use_count){key, 0, rank};
    uint64_t count = at < use_total ? uses[at].uses += (uint64_t)more : 0;
    pthread_mutex_unlock(&uses_lock);
    return count;
}

static uint64_t key_of_use(uint64_t key, uint64_t use)
{
    uint64_t parts[] = {key, use};
    return hash_bytes(parts, sizeof parts, COLL_FRAME_VERSION);
}

uint64_t coll_new_key(void)
{
    static _Atomic uint64_t made;
    uint64_t parts[] = {0, (uint64_t)getpid(), (uint64_t)rt_real_ms(), ++made};
    if (getrandom(parts, sizeof parts[0], GRND_NONBLOCK) < 0)
        parts[0] = (uint64_t)time(NULL);
    return hash_bytes(parts, sizeof parts, 0);
}

static int32_t process_rank(void)
{
    const char *text = getenv(coll_under_mpirun() ? "OMPI_COMM_WORLD_RANK" : "RANK_ID");
    char *end = NULL;
    long rank = text ? strtol(text, &end, 10) : -1;
    return text && end != text && !*end && rank >= 0 && rank <= INT32_MAX ? (int32_t)rank : -1;
}

static void free_comm(coll_comm *comm)
{
    coll_unregister(comm);
    coll_node_detach(comm);
    if (comm->transport)
        comm->transport->close(comm);
    for (int rank = 0; rank < comm->size; rank++) {
        coll_mail_free(comm->peers[rank].hello);
        coll_mailbox_clear(&comm->peers[rank].early, NULL);
    }
    coll_referee_free(comm);
    pthread_mutex_destroy(&comm->turn);
    free(comm);
}

static aclsim_status new_comm(rt_device *device, const coll_meeting *meeting, int rank,
                              coll_comm **result, aclsim_error *error)
{
    if (meeting->size < 1 || meeting->size > COLL_MAX_RANKS)
        return set_error(error, ACLSIM_INVALID, "a communicator has 1 to %d ranks, not %d",
                         COLL_MAX_RANKS, meeting->size);
    if (rank < 0 || rank >= meeting->size)
        return set_error(error, ACLSIM_INVALID, "there is no rank %d among %d", rank,
                         meeting->size);
    coll_comm *comm = calloc(1, sizeof *comm + (size_t)meeting->size * sizeof(coll_peer));
    if (!comm)
        return out_of_memory(error);
    comm->device = device;
    comm->key = key_of_use(meeting->key, count_use(meeting->key, rank, 0));
    comm->rank = rank;
    comm->size = meeting->size;
    comm->settings = meeting->settings;
    pthread_mutex_init(&comm->turn, NULL);
    for (int peer = 0; peer < comm->size; peer++) {
        TAILQ_INIT(&comm->peers[peer].early);
        comm->peers[peer].asked_ns = comm->peers[peer].wanted_ns = -1;
    }
    aclsim_status status = coll_node_attach(comm, error);
    if (status == ACLSIM_OK)
        status = coll_register(comm, error);
    if (status == ACLSIM_OK)
        *result = comm;
    else
        free_comm(comm);
    return status;
}

static bool is_met(const coll_peer *peer)
{
    return peer->reach != COLL_UNMET;
}

static bool has_greeted(const coll_peer *peer)
{
    return peer->hello && peer->hello->payload && peer->hello->payload->bytes == sizeof(hello);
}

static bool all_peers(const coll_comm *comm, bool (*test)(const coll_peer *))
{
    int rank = 0;
    while (rank < comm->size && test(&comm->peers[rank]))
        rank++;
    return rank == comm->size;
}

static aclsim_status look_around(coll_comm *comm, aclsim_error *error)
{
    coll_collect(comm->device);
    if (!all_peers(comm, is_met)) {
        for (int rank = 0; rank < comm->size; rank++) {
            if (!is_met(&comm->peers[rank]) && coll_is_local(comm, rank))
                comm->peers[rank].reach = COLL_LOCAL;
        }
        if (comm->transport && !all_peers(comm, is_met))
            TRY(comm->transport->meet(comm, error));
    }
    if (all_peers(comm, has_greeted))
        return ACLSIM_OK;
    for (int rank = 0; rank < comm->size; rank++) {
        if (comm->peers[rank].presence != COLL_PRESENT && !has_greeted(&comm->peers[rank]))
            coll_fail_for_absence(comm, rank);
    }
    return coll_check_works(comm, error);
}

static aclsim_status give_up(coll_comm *comm, bool (*test)(const coll_peer *), aclsim_error *error)
{
    byte_buffer ranks = {0};
    int count = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        if (!test(&comm->peers[rank]) && count++ < 64)
            buffer_printf(&ranks, "%s%d", count > 1 ? ", " : "", rank);
    }
    bool lacks_mpi = getenv("OMPI_COMM_WORLD_RANK") && !coll_under_mpirun();
    coll_fail(comm, COLL_TIMED_OUT,
              "rank%s %s%s did not join within HCCL_CONNECT_TIMEOUT, %" PRId64 " s%s",
              count > 1 ? "s" : "", ranks.failed ? "?" : ranks.data, count > 64 ? " and more" : "",
              comm->settings.connect_timeout_s,
              lacks_mpi ? "; aclsim was built without MPI, so only one host's ranks can meet" : "");
    buffer_free(&ranks);
    return coll_check_works(comm, error);
}

/* Under the device's lock, which it drops to sleep. */
static aclsim_status await_all(coll_comm *comm, bool (*test)(const coll_peer *), int64_t until_ms,
                               aclsim_error *error)
{
    rt_device *device = comm->device;
    for (int64_t nap_ms = 1;; nap_ms = min_i64(nap_ms + 1, LONGEST_NAP_MS)) {
        uint64_t rings = rt_bell_rings(&device->changed);
        TRY(look_around(comm, error));
        if (all_peers(comm, test))
            return ACLSIM_OK;
        if (rt_real_ms() >= until_ms)
            return give_up(comm, test, error);
        rt_unlock(device);
        rt_bell_wait(&device->changed, rings, rt_real_ms() + nap_ms);
        rt_lock(device);
    }
}

static hello own_hello(const coll_comm *comm)
{
    const coll_settings *settings = &comm->settings;
    const rt_device *device = comm->device;
    int64_t chip[] = {device->chip->server_devices, device->options.mode};
    hello own;
    memset(&own, 0, sizeof own);
    own.settings_hash =
        hash_bytes(settings->choices, sizeof settings->choices, (uint64_t)settings->buffer_bytes);
    own.chip_hash = hash_bytes(chip, sizeof chip, 0);
    own.size = comm->size;
    own.process_rank = process_rank();
    own.device = device->id;
    return own;
}

static aclsim_status greet(coll_comm *comm, aclsim_error *error)
{
    hello own = own_hello(comm);
    coll_frame frame = {.kind = FRAME_HELLO,
                        .time_ns = max_i64(rt_now_ns(), dev_now(comm->device->hardware))};
    coll_payload *payload = coll_payload_of(&own, sizeof own);
    bool sent = payload != NULL;
    for (int rank = 0; sent && rank < comm->size; rank++)
        sent = coll_send(comm, rank, frame, payload);
    coll_payload_release(payload);
    return sent ? ACLSIM_OK : out_of_memory(error);
}

static const hello *hello_of(const coll_comm *comm, int rank)
{
    return (const hello *)comm->peers[rank].hello->payload->data;
}

static int32_t by_process(const hello *h)
{
    return h->process_rank;
}

static int32_t by_device(const hello *h)
{
    return h->device;
}

static bool tells_apart(const coll_comm *comm, int32_t (*number)(const hello *))
{
    for (int rank = 0; rank < comm->size; rank++) {
        if (number(hello_of(comm, rank)) < 0)
            return false;
        for (int other = 0; other < rank; other++) {
            if (number(hello_of(comm, rank)) == number(hello_of(comm, other)))
                return false;
        }
    }
    return true;
}

static int count_equal_servers(const coll_comm *comm)
{
    int run = 1;
    while (run < comm->size && comm->peers[run].place.server == comm->peers[0].place.server)
        run++;
    for (int rank = 1; rank < comm->size; rank++) {
        bool same = comm->peers[rank].place.server == comm->peers[rank - 1].place.server;
        if (same != (rank % run != 0))
            return 0;
    }
    return comm->size % run ? 0 : comm->size / run;
}

/* With no rank table, the job's devices fill one server after another. */
static void draw_map(coll_comm *comm, const coll_place *places)
{
    bool has_processes = tells_apart(comm, by_process), has_devices = tells_apart(comm, by_device);
    int32_t per_server = (int32_t)comm->device->chip->server_devices;
    for (int rank = 0; rank < comm->size; rank++) {
        const hello *h = hello_of(comm, rank);
        coll_peer *peer = &comm->peers[rank];
        peer->job_rank = has_processes ? h->process_rank : has_devices ? h->device : rank;
        peer->place = places
                          ? places[rank]
                          : (coll_place){peer->job_rank / per_server, peer->job_rank % per_server};
    }
    comm->servers = count_equal_servers(comm);
}

static aclsim_status agree(coll_comm *comm, const coll_place *places, int64_t *start_ns,
                           aclsim_error *error)
{
    const hello *first = hello_of(comm, 0);
    for (int rank = 0; rank < comm->size; rank++) {
        const hello *h = hello_of(comm, rank);
        const char *difference =
            h->size != first->size                     ? "the number of ranks"
            : h->chip_hash != first->chip_hash         ? "the simulator's mode or profile"
            : h->settings_hash != first->settings_hash ? "HCCL_ALGO or HCCL_BUFFSIZE"
                                                       : NULL;
        if (difference) {
            coll_fail(comm, COLL_MISMATCH, "ranks 0 and %d disagree on %s", rank, difference);
            return coll_check_works(comm, error);
        }
        *start_ns =
            max_i64(*start_ns, round_up(comm->peers[rank].hello->frame.time_ns + 1, SETUP_NS));
    }
    draw_map(comm, places);
    for (int rank = 0; rank < comm->size; rank++) {
        coll_mail_free(comm->peers[rank].hello);
        comm->peers[rank].hello = NULL;
    }
    return ACLSIM_OK;
}

/* A process is named by its first communicator, unless its environment names it. */
static void name_process(const coll_comm *comm)
{
    static atomic_bool named;
    int local = 0;
    for (int rank = 0; rank < comm->size; rank++)
        local += comm->peers[rank].reach == COLL_LOCAL;
    if (local == 1 && comm->size > 1 && !atomic_exchange(&named, true))
        trace_set_rank(rt_trace_of(comm->device), comm->peers[comm->rank].job_rank);
}

static aclsim_status join(coll_comm *comm, const coll_meeting *meeting, aclsim_error *error)
{
    int64_t until_ms = rt_real_ms() + comm->settings.connect_timeout_s * 1000, start_ns = 0;
    TRY(await_all(comm, is_met, until_ms, error));
    if (comm->transport && comm->transport->start)
        TRY(comm->transport->start(comm, error));
    TRY(greet(comm, error));
    TRY(await_all(comm, has_greeted, until_ms + 1000, error));
    TRY(agree(comm, meeting->places, &start_ns, error));
    name_process(comm);
    rt_reach(rt_self(), start_ns);
    return ACLSIM_OK;
}

aclsim_status coll_join(rt_device *device, const coll_meeting *meeting, int rank,
                        coll_comm **result, aclsim_error *error)
{
    coll_comm *comm = NULL;
    aclsim_error cause = {0};
    TRY(new_comm(device, meeting, rank, &comm, error));
    aclsim_status status = ACLSIM_OK;
    if (comm->size > 1) {
        comm->transport = coll_under_mpirun() ? &coll_mpi : &coll_sockets;
        status = comm->transport->open(comm, meeting->key_is_shared, &cause);
    }
    rt_lock(device);
    if (status == ACLSIM_OK)
        status = join(comm, meeting, &cause);
    if (status != ACLSIM_OK)
        coll_fail(comm, COLL_PEER_LOST, "rank %d could not join: %s", rank, cause.message);
    rt_unlock(device);
    if (status != ACLSIM_OK) {
        free_comm(comm);
        return set_error(error, status, "%s", cause.message);
    }
    count_use(meeting->key, rank, 1);
    *result = comm;
    return ACLSIM_OK;
}

aclsim_status coll_join_all(rt_device *const *devices, const coll_meeting *meeting,
                            coll_comm **comms, aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    int made = 0;
    int64_t start_ns = 0;
    while (status == ACLSIM_OK && made < meeting->size) {
        status = new_comm(devices[made], meeting, made, &comms[made], error);
        made += status == ACLSIM_OK;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (int rank = 0; status == ACLSIM_OK && rank < made; rank++) {
            rt_lock(devices[rank]);
            status = look_around(comms[rank], error);
            if (status == ACLSIM_OK)
                status = pass == 0 ? greet(comms[rank], error)
                                   : agree(comms[rank], meeting->places, &start_ns, error);
            rt_unlock(devices[rank]);
        }
    }
    while (status != ACLSIM_OK && made)
        free_comm(comms[--made]);
    rt_reach(rt_self(), start_ns);
    return status;
}

/* One whose tasks are stuck behind a deadlock must outlive them, so it stays, failed. */
void coll_leave(coll_comm *comm)
{
    rt_device *device = comm->device;
    rt_lock(device);
    rt_wait(device, (rt_goal){&comm->finished, comm->queued, NULL}, RT_FOREVER, NULL);
    bool idle = comm->finished == comm->queued;
    if (idle)
        coll_send_to_all(comm, (coll_frame){.kind = FRAME_GOODBYE}, NULL);
    else
        coll_fail(comm, COLL_PEER_LOST, "rank %d has destroyed its communicator", comm->rank);
    rt_unlock(device);
    if (idle)
        free_comm(comm);
}

int coll_rank(const coll_comm *comm)
{
    return comm->rank;
}

int coll_size(const coll_comm *comm)
{
    return comm->size;
}
