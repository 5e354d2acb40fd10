/* How a communicator fails: on a lost peer, a timeout, or a cycle of ranks that wait. */
#include <inttypes.h>
#include <string.h>

#include "driver/collectives/comm.h"
#include "driver/runtime/device.h"
#include "isa/base/dtype.h"

#define PROBE_MS 1000
#define MAX_PROBE_HOPS COLL_MAX_RANKS

_Static_assert(COLL_MISMATCH == ACL_ERROR_RT_PARAM_INVALID &&
                   COLL_TIMED_OUT == ACL_ERROR_RT_TASK_TIMEOUT &&
                   COLL_PEER_LOST == ACL_ERROR_RT_LOST_HEARTBEAT,
               "failures are the runtime's codes");

void coll_describe(const coll_signature *call, byte_buffer *text)
{
    static const char *const reductions[] = {"sum", "prod", "max", "min"};
    bool varies = call->op >= COLL_ALL_TO_ALL_V && call->op <= COLL_REDUCE_SCATTER_V;
    buffer_printf(text, "Hccl%s(", coll_op_name((coll_op)call->op));
    if (call->op != COLL_BARRIER && !varies)
        buffer_printf(text, "count %" PRIu64 ", ", call->count);
    if (call->op != COLL_BARRIER)
        buffer_printf(text, "%s", dtype_name(call->type));
    if ((unsigned)call->reduction < COUNT_OF(reductions))
        buffer_printf(text, ", %s", reductions[call->reduction]);
    if (call->root >= 0)
        buffer_printf(text, ", %s %d",
                      call->op == COLL_SEND   ? "to rank"
                      : call->op == COLL_RECV ? "from rank"
                                              : "root",
                      call->root);
    buffer_printf(text, ")");
}

void coll_fail_here(coll_comm *comm, coll_failure failure, const char *message)
{
    if (comm->failure)
        return;
    comm->failure = failure;
    error_format(&comm->cause, ACLSIM_DEVICE_FAULT, "%s", message);
    for (coll_exchange *e = LIST_FIRST(&comm->node->open); e; e = LIST_NEXT(e, link))
        e->work->abandoned |= e->comm == comm && e->missing;
    rt_bell_ring(&comm->device->changed);
}

void coll_fail(coll_comm *comm, coll_failure failure, const char *format, ...)
{
    if (comm->failure)
        return;
    aclsim_error cause;
    va_list args;
    va_start(args, format);
    error_vformat(&cause, ACLSIM_DEVICE_FAULT, format, args);
    va_end(args);
    if (failure == COLL_MISMATCH && check_on)
        check_report(&(check_finding){.kind = CHECK_COLLECTIVE_MISMATCH, .site = comm->site}, "%s",
                     cause.message);
    coll_fail_here(comm, failure, cause.message);
    coll_payload *text = coll_payload_of(cause.message, strlen(cause.message));
    coll_send_to_all(comm, (coll_frame){.kind = FRAME_FAILURE, .number = failure}, text);
    coll_payload_release(text);
}

void coll_fail_for_absence(coll_comm *comm, int peer)
{
    if (comm->peers[peer].presence == COLL_LEFT)
        coll_fail(comm, COLL_PEER_LOST,
                  "rank %d has destroyed its communicator, and rank %d still waits for it", peer,
                  comm->rank);
    else
        coll_fail(comm, COLL_PEER_LOST, "rank %d is gone: its process has ended or was killed",
                  peer);
}

aclsim_status coll_check_works(const coll_comm *comm, aclsim_error *error)
{
    if (comm->failure)
        return rt_fail_as(error, ACLSIM_DEVICE_FAULT, (int)comm->failure, "%s",
                          comm->cause.message);
    return ACLSIM_OK;
}

coll_failure coll_health(coll_comm *comm, aclsim_error *error)
{
    rt_lock(comm->device);
    coll_failure failure = comm->failure;
    if (failure)
        error_format(error, ACLSIM_DEVICE_FAULT, "%s", comm->cause.message);
    for (int peer = 0; !failure && peer < comm->size; peer++) {
        if (comm->peers[peer].presence != COLL_VANISHED)
            continue;
        failure = COLL_PEER_LOST;
        error_format(error, ACLSIM_DEVICE_FAULT, "rank %d is gone", peer);
    }
    rt_unlock(comm->device);
    return failure;
}

static void describe_wait(const coll_comm *comm, const coll_address *awaited, byte_buffer *text)
{
    buffer_printf(text, "\n  rank %d: ", comm->rank);
    coll_describe(&awaited->signature, text);
    buffer_printf(text, " waits for rank %d", awaited->peer);
}

/* The others give rank 0 a second's start, since it knows who has not called. */
void coll_check_timeouts(coll_node *node)
{
    for (const coll_exchange *e = LIST_FIRST(&node->open); e; e = LIST_NEXT(e, link)) {
        coll_comm *comm = e->comm;
        int64_t limit_s = comm->settings.exec_timeout_s;
        if (!limit_s || !e->missing || comm->failure ||
            rt_real_ms() - e->opened_ms < (limit_s + (comm->rank != 0)) * 1000)
            continue;
        byte_buffer text = {0};
        const coll_address *awaited = coll_first_missing(e);
        if (awaited->channel != CHANNEL_COLLECTIVE || !coll_referee_describe(comm, &text))
            describe_wait(comm, awaited, &text);
        coll_fail(comm, COLL_TIMED_OUT,
                  "a peer did not answer within HCCL_EXEC_TIMEOUT, %" PRId64 " s:%s", limit_s,
                  text.failed ? "" : text.data);
        buffer_free(&text);
    }
}

/* The probe says how many messages we have had, so that one on its way is not taken for a wait. */
static void pass_probe(const coll_exchange *exchange, uint64_t token, int64_t hops,
                       const char *story)
{
    coll_comm *comm = exchange->comm;
    const coll_address *awaited = coll_first_missing(exchange);
    byte_buffer text = {0};
    buffer_printf(&text, "%s", story);
    if (text.size < sizeof comm->cause.message)
        describe_wait(comm, awaited, &text);
    coll_payload *payload = text.failed ? NULL : coll_payload_of(text.data, text.size);
    coll_frame frame = {.kind = FRAME_PROBE,
                        .token = token,
                        .busy_ns = hops,
                        .number = comm->peers[awaited->peer].received};
    if (payload)
        coll_send(comm, awaited->peer, frame, payload);
    coll_payload_release(payload);
    buffer_free(&text);
}

/*
 * A device is stuck if its only host thread waits, and all its work hangs on one exchange. A probe
 * that comes back through stuck devices has found a deadlock.
 */
void coll_chase_deadlocks(coll_node *node, bool stuck)
{
    coll_exchange *only = LIST_FIRST(&node->open);
    stuck = stuck && only && !LIST_NEXT(only, link) && only->missing && !only->comm->failure &&
            dev_look_ahead(node->device->hardware).next_work_ns == DEV_NO_DEADLINE;
    for (coll_mail *mail = TAILQ_FIRST(&node->probes); stuck && mail;
         mail = TAILQ_NEXT(mail, link)) {
        const coll_frame *probe = &mail->frame;
        if (!mail->payload || probe->number != mail->comm->peers[probe->from].sent)
            continue;
        if (probe->token == only->token)
            coll_fail(only->comm, COLL_MISMATCH,
                      "deadlock: the ranks' calls are in different orders:%s", mail->payload->data);
        else if (probe->busy_ns < MAX_PROBE_HOPS)
            pass_probe(only, probe->token, probe->busy_ns + 1, mail->payload->data);
    }
    coll_mailbox_clear(&node->probes, NULL);
    if (stuck && rt_real_ms() - only->probed_ms >= PROBE_MS) {
        only->probed_ms = rt_real_ms();
        pass_probe(only, only->token, 0, "");
    }
}
