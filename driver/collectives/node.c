/*
 * Keeps a device with communicators going.
 *
 * Whoever waits for the device runs it and attends to its peers. At other times its agent thread
 * does. Running ahead of a host that is still queuing would make times depend on the host's speed,
 * so the agent runs the device only once the host is known to be waiting elsewhere, or has been
 * silent for a while.
 */
#include <stdlib.h>

#include "driver/collectives/comm.h"
#include "driver/collectives/process.h"
#include "driver/runtime/device.h"
#include "driver/runtime/wait.h"

#define TICK_MS 100
#define RELEASE_TICKS 5 /* of silence, before queued operations run */
#define BUSY_TICKS 100  /* that are no silence, as the host computes or awaits a CPU or disk */
#define AWAY_TICKS 20   /* and before peers stop waiting for what the host may yet queue */

static pthread_mutex_t nodes_lock = PTHREAD_MUTEX_INITIALIZER; /* taken after a device's */
static LIST_HEAD(, coll_node) nodes;

/* True if the mail has been put somewhere. */
static bool act_on(coll_mail *mail)
{
    coll_comm *comm = mail->comm;
    const coll_frame *frame = &mail->frame;
    coll_peer *peer = &comm->peers[frame->from];
    switch (frame->kind) {
    case FRAME_HELLO:
        coll_mail_free(peer->hello);
        peer->hello = mail;
        return true;
    case FRAME_MESSAGE:
        peer->received++;
        TAILQ_INSERT_TAIL(&peer->early, mail, link);
        return true;
    case FRAME_PROBE:
        TAILQ_INSERT_TAIL(&comm->node->probes, mail, link);
        return true;
    case FRAME_CALL:
        coll_referee_hear(comm, frame->from, &frame->signature);
        break;
    case FRAME_REQUEST:
    case FRAME_PROMISE:
        coll_promise_heard(comm, frame);
        break;
    case FRAME_FAILURE:
        coll_fail_here(comm, (coll_failure)frame->number, mail->payload ? mail->payload->data : "");
        break;
    default:
        if (peer->presence == COLL_PRESENT)
            peer->presence = frame->kind == FRAME_GOODBYE ? COLL_LEFT : COLL_VANISHED;
    }
    return false;
}

void coll_collect(rt_device *device)
{
    coll_node *node = device->node;
    coll_mailbox box;
    coll_take_mail(node, &box);
    if (TAILQ_EMPTY(&box))
        return;
    for (coll_mail *mail = TAILQ_FIRST(&box), *next; mail; mail = next) {
        next = TAILQ_NEXT(mail, link);
        if (!act_on(mail))
            coll_mail_free(mail);
    }
    for (coll_exchange *e = LIST_FIRST(&node->open); e; e = LIST_NEXT(e, link))
        coll_exchange_match(e);
}

/* A thread that blocks can queue nothing for the other devices that it drives. 0 is any thread. */
static void release_devices_of(uint32_t thread, const coll_node *except)
{
    pthread_mutex_lock(&nodes_lock);
    for (coll_node *node = LIST_FIRST(&nodes); node; node = LIST_NEXT(node, link)) {
        uint64_t queued = node->queued;
        if (node == except || (thread && node->driver != thread))
            continue;
        bool news = thread && !atomic_exchange(&node->host_away, true);
        if (atomic_exchange(&node->released, queued) != queued || news)
            rt_bell_ring(&node->device->changed);
    }
    pthread_mutex_unlock(&nodes_lock);
}

static void answer_peers(coll_node *node, bool stalled, bool stuck)
{
    coll_promises_exchange(node, stalled);
    coll_chase_deadlocks(node, stuck);
    coll_check_timeouts(node);
    for (coll_comm *comm = LIST_FIRST(&node->comms); comm; comm = LIST_NEXT(comm, link))
        coll_referee_rule(comm);
}

static void attend(rt_device *device, dev_run_end end)
{
    coll_node *node = device->node;
    uint32_t thread = rt_self()->system_id;
    bool stalled = end == DEV_RUN_PEERS;
    bool sole_driver = !device->several_submitters && device->last_submitter == thread;
    node->idle_ticks = 0;
    node->host_away = false;
    release_devices_of(thread, node);
    if (stalled && !sole_driver)
        release_devices_of(0, node);
    answer_peers(node, stalled, stalled && sole_driver);
}

static const rt_peer_hooks hooks = {coll_collect, attend};

void coll_note_queued(coll_comm *comm)
{
    coll_node *node = comm->node;
    comm->queued++;
    node->queued++;
    node->driver = rt_self()->system_id;
    node->host_away = false;
    coll_promises_revoke(node);
}

/* A host at work will come back, unless it spins; so it gets longer, but not for ever. */
static bool deserves_patience(const coll_node *node)
{
    if (node->released == node->queued || node->busy_ticks >= BUSY_TICKS)
        return false;
    char state = coll_process_of((pid_t)node->driver).state;
    return state == 'R' || state == 'D';
}

static void count_silence(coll_node *node, bool ticked)
{
    if (node->seen_submitted != node->device->tasks_submitted)
        node->idle_ticks = node->busy_ticks = 0;
    else if (ticked && deserves_patience(node))
        node->busy_ticks++;
    else if (ticked && node->idle_ticks < AWAY_TICKS)
        node->idle_ticks++;
    node->seen_submitted = node->device->tasks_submitted;
    if (node->idle_ticks >= RELEASE_TICKS)
        node->released = node->queued;
    if (node->idle_ticks >= AWAY_TICKS)
        node->host_away = true;
}

static void stand_in(coll_node *node)
{
    rt_device *device = node->device;
    coll_collect(device);
    bool eager = device->options.schedule == SCHEDULE_EAGER && !TAILQ_EMPTY(&device->pending);
    if (eager || device->callbacks_reached < device->callbacks_queued) {
        rt_run_released(device);
        if (!LIST_EMPTY(&node->open))
            release_devices_of(0, node);
    } else {
        rt_goal goal = {&node->finished, node->released, NULL};
        if (rt_goal_reached(goal) || rt_run(device, goal, DEV_NO_DEADLINE)) {
            answer_peers(node, false, false);
            return;
        }
    }
    answer_peers(node, !LIST_EMPTY(&node->open), false);
}

static void *serve(void *argument)
{
    coll_node *node = argument;
    rt_device *device = node->device;
    rt_lock(device);
    for (int64_t tick_ms = rt_real_ms() + TICK_MS; !node->stopping;) {
        uint64_t rings = rt_bell_rings(&device->changed);
        bool ticked = rt_real_ms() >= tick_ms;
        if (ticked)
            tick_ms = rt_real_ms() + TICK_MS;
        if (!device->waiters) {
            count_silence(node, ticked);
            stand_in(node);
        }
        rt_unlock(device);
        rt_bell_wait(&device->changed, rings, tick_ms);
        rt_lock(device);
    }
    rt_unlock(device);
    return NULL;
}

static aclsim_status open_node(rt_device *device, aclsim_error *error)
{
    coll_node *node = calloc(1, sizeof *node);
    if (!node)
        return out_of_memory(error);
    node->device = device;
    node->token = coll_new_key();
    pthread_mutex_init(&node->inbox_lock, NULL);
    TAILQ_INIT(&node->inbox);
    TAILQ_INIT(&node->probes);
    aclsim_status status = rt_thread_start(&node->agent, serve, node, error);
    if (status != ACLSIM_OK) {
        free(node);
        return status;
    }
    device->node = node;
    device->peer_hooks = &hooks;
    pthread_mutex_lock(&nodes_lock);
    LIST_INSERT_HEAD(&nodes, node, link);
    pthread_mutex_unlock(&nodes_lock);
    return ACLSIM_OK;
}

aclsim_status coll_node_attach(coll_comm *comm, aclsim_error *error)
{
    rt_device *device = comm->device;
    rt_lock(device);
    aclsim_status status = device->node ? ACLSIM_OK : open_node(device, error);
    if (status == ACLSIM_OK) {
        comm->node = device->node;
        comm->node->driver = rt_self()->system_id;
        LIST_INSERT_HEAD(&comm->node->comms, comm, link);
    }
    return rt_unlock_with(device, status);
}

/* The communicator is no longer registered, so no more mail comes for it. */
void coll_node_detach(coll_comm *comm)
{
    coll_node *node = comm->node;
    rt_device *device = comm->device;
    if (!node)
        return;
    rt_lock(device);
    coll_collect(device);
    coll_mailbox_clear(&node->probes, comm);
    LIST_REMOVE(comm, link);
    bool last = node->stopping = LIST_EMPTY(&node->comms);
    if (last) {
        device->node = NULL;
        device->peer_hooks = NULL;
    }
    rt_unlock(device);
    if (!last)
        return;
    pthread_mutex_lock(&nodes_lock);
    LIST_REMOVE(node, link);
    pthread_mutex_unlock(&nodes_lock);
    rt_bell_ring(&device->changed);
    pthread_join(node->agent, NULL);
    pthread_mutex_destroy(&node->inbox_lock);
    free(node);
}
