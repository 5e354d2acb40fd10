/*
 * Frames between the processes of an `mpirun` job, on any hosts. Open MPI is loaded only then.
 *
 * One thread makes all our MPI calls, on MPI_COMM_WORLD with one tag: a communicator of our own
 * would need every process to take part in making it. A rank that joins announces itself to all
 * processes. A frame is one MPI message, and its payload follows in pieces.
 */
#include "config.h"

#include "driver/collectives/comm.h"

#ifdef HAVE_MPI

#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "isa/base/shape.h"

#define TAG 32749
#define PIECE_BYTES (1 << 30)
#define FRAME_ANNOUNCEMENT (-1) /* a rank is in the sender's process */
#define FRAME_FAREWELL (-2)     /* the sender's process is ending */
#define BUSY_POLLS 50           /* before the thread starts to sleep between them */
#define NAP_MS 1
#define LAST_NAPS 2000

// clang-format off
#define FUNCTIONS(X) \
    X(Initialized) X(Init_thread) X(Query_thread) X(Finalized) X(Finalize) X(Comm_rank) \
    X(Comm_size) X(Isend) X(Test) X(Iprobe) X(Recv) X(Request_free) X(Comm_create_keyval) \
    X(Comm_set_attr)
// clang-format on

static struct {
#define FIELD(name) __typeof__(MPI_##name) *name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(FIELD)
    MPI_Comm world, self;
    MPI_Datatype byte;
    int rank, size;
} mpi;

/* One MPI message on its way. */
typedef struct parcel {
    int process;
    coll_payload *payload;
    size_t offset, bytes;
    MPI_Request request;
    TAILQ_ENTRY(parcel) link;
} parcel;

typedef TAILQ_HEAD(parcels, parcel) parcels;

typedef struct resident {
    uint64_t key;
    int rank, process;
} resident;

typedef struct wire {
    const coll_comm *comm;
    LIST_ENTRY(wire) link;
    int processes[]; /* by rank; -1 if unmet or local */
} wire;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the next five */
static parcels outbox = TAILQ_HEAD_INITIALIZER(outbox);
static resident *residents;
static size_t resident_count, resident_capacity;
static LIST_HEAD(, wire) wires;
static bool running;

static pthread_t courier;
static rt_bell bell;
static aclsim_error start_error;
static pid_t owner;

bool coll_under_mpirun(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") != NULL;
}

/* A program's own MPI_Init then allows for our thread. */
__attribute__((constructor)) static void ask_for_threads(void)
{
    if (coll_under_mpirun())
        setenv("OMPI_MPI_THREAD_LEVEL", "3", 0);
}

static void free_parcel(parcels *list, parcel *p)
{
    TAILQ_REMOVE(list, p, link);
    coll_payload_release(p->payload);
    free(p);
}

static bool wrap(parcels *list, int process, coll_payload *payload)
{
    for (size_t offset = 0; offset < payload->bytes; offset += PIECE_BYTES) {
        parcel *p = malloc(sizeof *p);
        if (!p)
            return false;
        *p = (parcel){.process = process,
                      .payload = coll_payload_retain(payload),
                      .offset = offset,
                      .bytes = (size_t)min_i64(PIECE_BYTES, (int64_t)(payload->bytes - offset))};
        TAILQ_INSERT_TAIL(list, p, link);
    }
    return true;
}

static bool post(int process, const coll_frame *frame, coll_payload *payload)
{
    parcels list = TAILQ_HEAD_INITIALIZER(list);
    coll_payload *header = coll_payload_of(frame, sizeof *frame);
    bool whole =
        header && wrap(&list, process, header) && (!payload || wrap(&list, process, payload));
    coll_payload_release(header);
    pthread_mutex_lock(&lock);
    if (whole && running)
        TAILQ_CONCAT(&outbox, &list, link);
    pthread_mutex_unlock(&lock);
    for (parcel *p = TAILQ_FIRST(&list), *next; p; p = next) {
        next = TAILQ_NEXT(p, link);
        free_parcel(&list, p);
    }
    rt_bell_ring(&bell);
    return whole;
}

static bool post_to_all(coll_frame frame)
{
    bool posted = true;
    for (int process = 0; process < mpi.size; process++)
        posted &= process == mpi.rank || post(process, &frame, NULL);
    return posted;
}

static void note_resident(const coll_frame *frame, int process)
{
    pthread_mutex_lock(&lock);
    if (RESERVE(residents, resident_capacity, resident_count + 1))
        residents[resident_count++] = (resident){frame->key, frame->from, process};
    pthread_mutex_unlock(&lock);
}

static void note_farewell(int process)
{
    pthread_mutex_lock(&lock);
    for (const wire *w = LIST_FIRST(&wires); w; w = LIST_NEXT(w, link)) {
        for (int rank = 0; rank < w->comm->size; rank++) {
            if (w->processes[rank] == process)
                coll_deliver_vanished(w->comm->key, rank, w->comm->rank);
        }
    }
    pthread_mutex_unlock(&lock);
}

static void receive_frame(int process)
{
    coll_frame frame;
    mpi.Recv(&frame, sizeof frame, mpi.byte, process, TAG, mpi.world, MPI_STATUS_IGNORE);
    coll_payload *payload = frame.payload_bytes ? coll_payload_new(frame.payload_bytes) : NULL;
    /* With no room for it, MPI finds the message too long and ends the job, saying so. */
    for (size_t offset = 0; offset < frame.payload_bytes; offset += PIECE_BYTES)
        mpi.Recv(payload ? payload->data + offset : NULL,
                 payload ? (int)min_i64(PIECE_BYTES, (int64_t)(payload->bytes - offset)) : 0,
                 mpi.byte, process, TAG, mpi.world, MPI_STATUS_IGNORE);
    if (frame.kind == FRAME_ANNOUNCEMENT)
        note_resident(&frame, process);
    else if (frame.kind == FRAME_FAREWELL)
        note_farewell(process);
    else
        coll_deliver(&frame, payload);
    coll_payload_release(payload);
}

/* True if it sent or received anything. */
static bool do_rounds(parcels *under_way, bool *goes_on)
{
    parcels fresh = TAILQ_HEAD_INITIALIZER(fresh);
    pthread_mutex_lock(&lock);
    TAILQ_CONCAT(&fresh, &outbox, link);
    *goes_on = running;
    pthread_mutex_unlock(&lock);
    bool moved = !TAILQ_EMPTY(&fresh);
    for (parcel *p = TAILQ_FIRST(&fresh); p; p = TAILQ_NEXT(p, link))
        mpi.Isend(p->payload->data + p->offset, (int)p->bytes, mpi.byte, p->process, TAG, mpi.world,
                  &p->request);
    TAILQ_CONCAT(under_way, &fresh, link);
    for (parcel *p = TAILQ_FIRST(under_way), *next; p; p = next) {
        int done = 0;
        next = TAILQ_NEXT(p, link);
        mpi.Test(&p->request, &done, MPI_STATUS_IGNORE);
        if (done)
            free_parcel(under_way, p);
        moved |= done;
    }
    for (;; moved = true) {
        MPI_Status status;
        int waiting = 0;
        mpi.Iprobe(MPI_ANY_SOURCE, TAG, mpi.world, &waiting, &status);
        if (!waiting)
            return moved;
        receive_frame(status.MPI_SOURCE);
    }
}

/* At the end, a peer that has already stopped will never take what is left. */
static void *carry(void *unused)
{
    static parcels under_way = TAILQ_HEAD_INITIALIZER(under_way);
    bool goes_on = true;
    for (int idle = 0; goes_on || (!TAILQ_EMPTY(&under_way) && idle < BUSY_POLLS + LAST_NAPS);) {
        uint64_t rings = rt_bell_rings(&bell);
        idle = do_rounds(&under_way, &goes_on)
                   ? 0
                   : (int)min_i64(idle + 1, goes_on ? BUSY_POLLS : INT32_MAX);
        if (idle >= BUSY_POLLS)
            rt_bell_wait(&bell, rings, rt_real_ms() + NAP_MS);
    }
    for (parcel *p = TAILQ_FIRST(&under_way); p; p = TAILQ_NEXT(p, link))
        mpi.Request_free(&p->request);
    return unused;
}

static int never_copy(MPI_Comm comm, int key, void *state, void *in, void *out, int *copied)
{
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *copied = 0;
    return MPI_SUCCESS;
}

/* MPI_Finalize calls it first of all, whoever calls that. */
static int stop(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    post_to_all((coll_frame){.kind = FRAME_FAREWELL});
    pthread_mutex_lock(&lock);
    running = false;
    pthread_mutex_unlock(&lock);
    rt_bell_ring(&bell);
    pthread_join(courier, NULL);
    return MPI_SUCCESS;
}

/* After a failure it leaves MPI open, so that mpirun ends the job and does not wait for it. */
static void finalize(int status, void *unused)
{
    int done = 0;
    (void)unused;
    if (status == 0 && getpid() == owner && mpi.Finalized(&done) == MPI_SUCCESS && !done)
        mpi.Finalize();
}

static aclsim_status load(aclsim_error *error)
{
    void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return set_error(error, ACLSIM_IO, "Open MPI does not load: %s", dlerror());
    /* A program that links MPI has its own copies of the handles, so look there first. */
    bool found = true;
#define LOOK_UP(name) found &= (*(void **)&mpi.name = dlsym(RTLD_DEFAULT, "MPI_" #name)) != NULL;
    FUNCTIONS(LOOK_UP)
    mpi.world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
    mpi.self = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_self");
    mpi.byte = dlsym(RTLD_DEFAULT, "ompi_mpi_byte");
    if (!found || !mpi.world || !mpi.self || !mpi.byte)
        return set_error(error, ACLSIM_UNSUPPORTED, "libmpi.so.40 is not Open MPI");
    return ACLSIM_OK;
}

static aclsim_status start_mpi(aclsim_error *error)
{
    int initialized = 0, finalized = 0, level = 0, key = 0;
    TRY(load(error));
    mpi.Initialized(&initialized);
    mpi.Finalized(&finalized);
    if (finalized)
        return set_error(error, ACLSIM_INVALID, "the program has already called MPI_Finalize");
    if (!initialized) {
        mpi.Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
        owner = getpid();
        on_exit(finalize, NULL);
    }
    mpi.Query_thread(&level);
    if (level < MPI_THREAD_MULTIPLE)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "MPI was started without MPI_THREAD_MULTIPLE; ask for it, or set "
                         "OMPI_MPI_THREAD_LEVEL=3");
    mpi.Comm_rank(mpi.world, &mpi.rank);
    mpi.Comm_size(mpi.world, &mpi.size);
    rt_bell_init(&bell);
    running = true;
    TRY(rt_thread_start(&courier, carry, NULL, error));
    mpi.Comm_create_keyval(never_copy, stop, &key, NULL);
    mpi.Comm_set_attr(mpi.self, key, NULL);
    return ACLSIM_OK;
}

static void start_once(void)
{
    start_error.status = start_mpi(&start_error);
}

static aclsim_status open_wire(coll_comm *comm, bool key_is_shared, aclsim_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)key_is_shared; /* MPI keeps jobs apart */
    pthread_once(&once, start_once);
    if (start_error.status != ACLSIM_OK)
        return set_error(error, start_error.status, "%s", start_error.message);
    wire *w = comm->wire = malloc(sizeof *w + (size_t)comm->size * sizeof(int));
    if (!w)
        return out_of_memory(error);
    w->comm = comm;
    for (int rank = 0; rank < comm->size; rank++)
        w->processes[rank] = -1;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&wires, w, link);
    pthread_mutex_unlock(&lock);
    if (!post_to_all(
            (coll_frame){.kind = FRAME_ANNOUNCEMENT, .key = comm->key, .from = comm->rank}))
        return out_of_memory(error);
    return ACLSIM_OK;
}

static aclsim_status meet(coll_comm *comm, aclsim_error *error)
{
    wire *w = comm->wire;
    aclsim_status status = ACLSIM_OK;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < resident_count; i++) {
        const resident *r = &residents[i];
        if (r->key != comm->key || r->rank >= comm->size || w->processes[r->rank] == r->process)
            continue;
        if (comm->peers[r->rank].reach != COLL_UNMET) {
            status = set_error(error, ACLSIM_INVALID, "two processes are rank %d", r->rank);
            break;
        }
        w->processes[r->rank] = r->process;
        comm->peers[r->rank].reach = COLL_REMOTE;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static bool send_frame(coll_comm *comm, const coll_frame *frame, coll_payload *payload)
{
    return post(((const wire *)comm->wire)->processes[frame->to], frame, payload);
}

static void close_wire(coll_comm *comm)
{
    wire *w = comm->wire;
    if (!w)
        return;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(w, link);
    pthread_mutex_unlock(&lock);
    free(w);
}

const coll_transport coll_mpi = {open_wire, meet, NULL, send_frame, close_wire};

#else

/* The ranks of one host still meet, through sockets. */
bool coll_under_mpirun(void)
{
    return false;
}

const coll_transport coll_mpi = {0};

#endif
