/* Carries the bytes of an exchange task: out of memory as it starts, and in as they come. */
#include <inttypes.h>
#include <string.h>

#include "driver/collectives/comm.h"
#include "isa/base/shape.h"

/* Messages of the same bytes to several peers share one payload. */
static bool post(const coll_exchange *exchange)
{
    dev_device *hardware = exchange->comm->device->hardware;
    coll_payload *payload = NULL;
    bool posted = true;
    for (size_t i = 0; posted && i < exchange->work->send_count; i++) {
        const dev_message *message = &exchange->messages[i];
        const coll_address *to = &exchange->addresses[i];
        if (i == 0 || message->address != message[-1].address ||
            message->bytes != message[-1].bytes) {
            const void *data =
                message->bytes ? dev_data(hardware, message->address, message->bytes) : NULL;
            coll_payload_release(payload);
            payload = data ? coll_payload_of(data, message->bytes) : NULL;
            posted = payload || !data;
        }
        coll_frame frame = {.kind = FRAME_MESSAGE,
                            .channel = to->channel,
                            .number = to->number,
                            .time_ns = message->arrival_ns,
                            .busy_ns = message->busy_ns,
                            .bytes = message->bytes,
                            .signature = to->signature};
        exchange->comm->peers[to->peer].sent++;
        posted = posted && coll_send(exchange->comm, to->peer, frame, payload);
    }
    coll_payload_release(payload);
    return posted;
}

void coll_exchange_started(dev_task *task)
{
    coll_exchange *exchange = ((rt_task *)task)->data;
    coll_comm *comm = exchange->comm;
    coll_node *node = comm->node;
    exchange->open = true;
    exchange->start_ns = dev_now(comm->device->hardware);
    exchange->opened_ms = exchange->probed_ms = rt_real_ms();
    exchange->token = node->token + ++node->exchanges;
    LIST_INSERT_HEAD(&node->open, exchange, link);
    task->exchange.abandoned = comm->failure != COLL_WORKS;
    coll_promises_revoke(node);
    if (!comm->failure && !post(exchange))
        coll_fail(comm, COLL_PEER_LOST, "the host of rank %d is out of memory", comm->rank);
    coll_collect(comm->device);
    coll_exchange_match(exchange);
}

void coll_exchange_close(coll_exchange *exchange)
{
    if (exchange->open)
        LIST_REMOVE(exchange, link);
}

static void fail_pair(coll_comm *comm, const coll_address *own, uint64_t bytes,
                      const coll_frame *frame)
{
    byte_buffer text = {0};
    bool collective = own->channel == CHANNEL_COLLECTIVE;
    buffer_printf(&text, "\n  rank %d: ", frame->from);
    coll_describe(&frame->signature, &text);
    if (collective)
        buffer_printf(&text, " sends %" PRIu64 " bytes", frame->bytes);
    buffer_printf(&text, "\n  rank %d: ", comm->rank);
    coll_describe(&own->signature, &text);
    if (collective)
        buffer_printf(&text, " expects %" PRIu64 " bytes", bytes);
    coll_fail(comm, COLL_MISMATCH, "ranks %d and %d disagree:%s", frame->from, comm->rank,
              text.failed ? "" : text.data);
    buffer_free(&text);
}

/* A message of another collective is left alone: the referee tells of it, with all ranks' calls. */
static bool agrees(coll_comm *comm, const coll_address *own, uint64_t bytes,
                   const coll_frame *frame)
{
    const coll_signature *theirs = &frame->signature;
    if (own->channel == CHANNEL_COLLECTIVE && memcmp(theirs, &own->signature, sizeof *theirs) != 0)
        return false;
    if (frame->bytes == bytes && theirs->type == own->signature.type &&
        theirs->count == own->signature.count)
        return true;
    fail_pair(comm, own, bytes, frame);
    return false;
}

/*
 * A send's bytes are posted at once, but on the chip they flow only when the receiver is ready.
 * Both ends therefore finish no sooner than the transfer's length after that.
 */
static int64_t arrival_ns(const coll_exchange *exchange, const coll_frame *frame)
{
    if (frame->channel == CHANNEL_DATA)
        return max_i64(frame->time_ns, exchange->start_ns + exchange->work->setup_ns +
                                           coll_delay_to(exchange->comm, frame->from) +
                                           frame->busy_ns);
    for (size_t i = 0; frame->channel == CHANNEL_READY && i < exchange->work->send_count; i++) {
        const coll_address *to = &exchange->addresses[i];
        if (to->channel == CHANNEL_DATA && to->peer == frame->from && to->number == frame->number)
            return frame->time_ns + exchange->messages[i].busy_ns;
    }
    return frame->time_ns;
}

static void match_receive(coll_exchange *exchange, dev_message *message, const coll_address *from)
{
    coll_comm *comm = exchange->comm;
    coll_peer *peer = &comm->peers[from->peer];
    coll_mail *mail = TAILQ_FIRST(&peer->early);
    while (mail &&
           (mail->frame.channel != (int32_t)from->channel || mail->frame.number != from->number))
        mail = TAILQ_NEXT(mail, link);
    if (!mail || !agrees(comm, from, message->bytes, &mail->frame)) {
        message->arrival_ns = peer->promised_ns;
        if (peer->presence != COLL_PRESENT)
            coll_fail_for_absence(comm, from->peer);
        return;
    }
    if (mail->payload && mail->payload->bytes == message->bytes)
        dev_write(comm->device->hardware, message->address, mail->payload->data, message->bytes);
    message->arrived = true;
    message->arrival_ns = arrival_ns(exchange, &mail->frame);
    message->busy_ns = mail->frame.busy_ns;
    exchange->missing--;
    TAILQ_REMOVE(&peer->early, mail, link);
    coll_mail_free(mail);
}

void coll_exchange_match(coll_exchange *exchange)
{
    dev_exchange *work = exchange->work;
    for (size_t i = 0; i < work->receive_count && !work->abandoned; i++) {
        if (!work->receives[i].arrived)
            match_receive(exchange, &work->receives[i], coll_receive_address(exchange, i));
    }
}

const coll_address *coll_first_missing(const coll_exchange *exchange)
{
    for (size_t i = 0; i < exchange->work->receive_count; i++) {
        if (!exchange->work->receives[i].arrived)
            return coll_receive_address(exchange, i);
    }
    return NULL;
}
