/*
 * Keeps devices' clocks consistent, in the manner of Chandy and Misra's null messages.
 *
 * A device that lacks a message cannot run its other streams past the time at which the message
 * might arrive. If it has such work, it asks the sender for a promise that nothing will arrive
 * earlier. A sender that is itself stalled passes the request on; since every message takes some
 * time, the promises around a cycle of stalled devices grow until one of them can run. A device
 * with one busy stream never asks.
 *
 * A host that is away might be waiting for the asker by means that we cannot see. Its device waives
 * its say, with a promise of COLL_NEVER, and takes that back when it gets work.
 */
#include "driver/collectives/comm.h"
#include "isa/base/shape.h"

static int64_t later_by(int64_t time_ns, int64_t delay_ns)
{
    return time_ns > COLL_NEVER - delay_ns ? COLL_NEVER : time_ns + delay_ns;
}

void coll_promise_heard(coll_comm *comm, const coll_frame *frame)
{
    coll_peer *peer = &comm->peers[frame->from];
    if (frame->kind == FRAME_REQUEST) {
        peer->wanted_ns = max_i64(peer->wanted_ns, frame->time_ns);
        comm->node->has_requests = true;
        return;
    }
    if (frame->time_ns < peer->promised_ns)
        peer->asked_ns = -1;
    peer->promised_ns = frame->time_ns;
}

static void promise(coll_comm *comm, int peer, int64_t time_ns)
{
    comm->peers[peer].told_ns = time_ns;
    comm->node->has_waived |= time_ns == COLL_NEVER;
    coll_send(comm, peer, (coll_frame){.kind = FRAME_PROMISE, .time_ns = time_ns}, NULL);
}

void coll_promises_revoke(coll_node *node)
{
    if (!node->has_waived)
        return;
    node->has_waived = false;
    for (coll_comm *comm = LIST_FIRST(&node->comms); comm; comm = LIST_NEXT(comm, link)) {
        for (int peer = 0; peer < comm->size; peer++) {
            if (comm->peers[peer].told_ns == COLL_NEVER)
                promise(comm, peer, dev_now(node->device->hardware));
        }
    }
}

/* Gives the earliest time that this device must still get past for the sake of a peer. */
static int64_t answer_requests(coll_node *node, int64_t quiet_until_ns)
{
    int64_t needed_ns = COLL_NEVER;
    for (coll_comm *comm = LIST_FIRST(&node->comms); comm; comm = LIST_NEXT(comm, link)) {
        for (int rank = 0; rank < comm->size; rank++) {
            const coll_peer *peer = &comm->peers[rank];
            if (peer->told_ns > peer->wanted_ns)
                continue;
            int64_t delay_ns = coll_delay_to(comm, rank);
            if (later_by(quiet_until_ns, delay_ns) > peer->told_ns)
                promise(comm, rank, later_by(quiet_until_ns, delay_ns));
            if (peer->told_ns <= peer->wanted_ns)
                needed_ns = min_i64(needed_ns, peer->wanted_ns - delay_ns);
        }
    }
    node->has_requests = needed_ns != COLL_NEVER;
    return needed_ns;
}

static void request(const coll_exchange *exchange, int64_t needed_ns)
{
    const dev_exchange *work = exchange->work;
    for (size_t i = 0; i < work->receive_count; i++) {
        if (work->receives[i].arrival_ns > needed_ns)
            return;
    }
    for (size_t i = 0; i < work->receive_count; i++) {
        int rank = coll_receive_address(exchange, i)->peer;
        coll_peer *peer = &exchange->comm->peers[rank];
        if (work->receives[i].arrived || peer->asked_ns >= needed_ns)
            continue;
        peer->asked_ns = needed_ns;
        coll_send(exchange->comm, rank, (coll_frame){.kind = FRAME_REQUEST, .time_ns = needed_ns},
                  NULL);
    }
}

void coll_promises_exchange(coll_node *node, bool stalled)
{
    const rt_device *device = node->device;
    if (device->options.mode == DEV_MODE_VALUES)
        return;
    dev_outlook outlook = dev_look_ahead(device->hardware);
    int64_t quiet_until_ns = dev_now(device->hardware), needed_ns = outlook.next_work_ns;
    if (stalled)
        quiet_until_ns = min_i64(outlook.next_work_ns, outlook.first_news_ns);
    else if (node->host_away && node->finished == node->queued)
        quiet_until_ns = COLL_NEVER;
    if (node->has_requests)
        needed_ns = min_i64(needed_ns, answer_requests(node, quiet_until_ns));
    if (!stalled || needed_ns == COLL_NEVER)
        return;
    for (const coll_exchange *e = LIST_FIRST(&node->open); e; e = LIST_NEXT(e, link))
        request(e, needed_ns);
}
