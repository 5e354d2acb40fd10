/* Checks a call, finds it scratch memory and an algorithm, and queues it. */
#include <inttypes.h>

#include "driver/check/memory.h"
#include "driver/collectives/operations.h"
#include "driver/runtime/capture.h"
#include "isa/base/dtype.h"
#include "isa/base/shape.h"

#define MAX_COUNT (UINT64_C(1) << 44) /* beyond any device's memory, and no product overflows */
#define TYPE(name) (1U << ACLSIM_##name)

static aclsim_status check_reduction(const dev_chip *chip, const coll_call *call,
                                     aclsim_error *error)
{
    uint32_t types = TYPE(I8) | TYPE(I32) | TYPE(I64) | TYPE(F16) | TYPE(F32);
    if (chip->has_bf16 && call->reduction != COLL_PROD)
        types |= TYPE(I16) | TYPE(BF16);
    if (!dtype_in_set(call->type, types))
        return set_error(error, ACLSIM_UNSUPPORTED, "%s has no %s of %s", chip->name,
                         call->reduction == COLL_PROD ? "product" : "reduction",
                         dtype_name(call->type));
    return ACLSIM_OK;
}

static aclsim_status check_rank(const coll_comm *comm, const char *name, int64_t rank,
                                aclsim_error *error)
{
    if (rank < 0 || rank >= comm->size)
        return set_error(error, ACLSIM_INVALID, "the %s is %" PRId64 ", and there are %d ranks",
                         name, rank, comm->size);
    return ACLSIM_OK;
}

static aclsim_status check_span(const coll_comm *comm, const char *name, uint64_t address,
                                coll_span span, aclsim_dtype type, aclsim_error *error)
{
    uint64_t element = dtype_bytes(type);
    if (!element)
        return set_error(error, ACLSIM_INVALID, "%s has no type", name);
    if (span.count == 0)
        return ACLSIM_OK;
    if (!address)
        return set_error(error, ACLSIM_NOT_FOUND, "%s is NULL", name);
    if (span.count > MAX_COUNT || span.offset > MAX_COUNT)
        return set_error(error, ACLSIM_INVALID,
                         "%s cannot hold %" PRIu64 " elements from element %" PRIu64 " on", name,
                         span.count, span.offset);
    if (address % element)
        return set_error(error, ACLSIM_INVALID,
                         "%s is not aligned to its elements of %" PRIu64 " bytes", name, element);
    aclsim_status status =
        rt_check_range(comm->device, address + span.offset * element, span.count * element, error);
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", name);
    else if (check_on)
        check_memory_bounds(address + span.offset * element, span.count * element, name);
    return status;
}

/* Raises `longest` to its largest part for one rank, and `total` to all its elements. */
static aclsim_status check_buffer(const coll_comm *comm, const coll_call *call, bool sends,
                                  uint64_t *longest, uint64_t *total, aclsim_error *error)
{
    const coll_op_def *def = &coll_op_defs[call->op];
    coll_extent extent = sends ? def->send : def->receive;
    const coll_span *spans = sends ? call->send_spans : call->receive_spans;
    bool each_rank = extent >= EXTENT_EACH_RANK;
    bool unused = (extent == EXTENT_COUNT_AT_ROOT || extent == EXTENT_EACH_RANK_AT_ROOT) &&
                  comm->rank != call->root;
    uint64_t sum = 0;
    for (int rank = 0; extent != EXTENT_NONE && rank < (each_rank ? comm->size : 1); rank++) {
        coll_span span = extent == EXTENT_SPANS ? spans[rank] : (coll_span){0, call->count};
        sum += span.count;
        *longest = span.count > *longest ? span.count : *longest;
        if (extent != EXTENT_SPANS && span.count <= MAX_COUNT && each_rank && rank < comm->size - 1)
            continue;
        if (extent != EXTENT_SPANS)
            span.count = sum;
        if (!unused)
            TRY(check_span(comm, sends ? "sendBuf" : "recvBuf", sends ? call->send : call->receive,
                           span, call->type, error));
    }
    *total = sum > *total ? sum : *total;
    return ACLSIM_OK;
}

static aclsim_status check_own_part(const coll_comm *comm, const coll_call *call,
                                    aclsim_error *error)
{
    uint64_t sent = call->send_spans ? call->send_spans[comm->rank].count : call->count;
    uint64_t received = call->receive_spans ? call->receive_spans[comm->rank].count : call->count;
    if (sent != received)
        return set_error(error, ACLSIM_INVALID,
                         "rank %d sends itself %" PRIu64 " elements, and expects %" PRIu64,
                         comm->rank, sent, received);
    return ACLSIM_OK;
}

/* The bytes of the whole buffer choose the algorithm, and are what a trace shows. */
static aclsim_status prepare_collective(coll_work *w, trace_collective *record, aclsim_error *error)
{
    coll_comm *comm = w->program.comm;
    const coll_call *call = w->call;
    const coll_op_def *def = &coll_op_defs[call->op];
    uint64_t longest = 0, total = 0, element = dtype_bytes(call->type), size = (uint64_t)comm->size;
    if (!element)
        return set_error(error, ACLSIM_INVALID, "the call has no type");
    if (def->reduces)
        TRY(check_reduction(comm->device->chip, call, error));
    if (def->has_root)
        TRY(check_rank(comm, "root", call->root, error));
    TRY(check_buffer(comm, call, true, &longest, &total, error));
    TRY(check_buffer(comm, call, false, &longest, &total, error));
    TRY(check_own_part(comm, call, error));

    w->choice = coll_choose(comm, call->op, total * element);
    w->block = (uint64_t)max_i64(
        1, min_i64((int64_t)longest + 1, comm->settings.buffer_bytes / (int64_t)(size * element)));
    uint64_t half = (uint64_t)round_up((int64_t)(w->block * size * element), 512);
    TRY(rt_workspace(w->program.stream, 2 * half, &w->staging, error));
    w->landing = w->staging + half;

    bool varies = call->send_spans || call->receive_spans;
    w->program.element_bytes = element;
    w->program.signature =
        (coll_signature){.sequence = comm->collectives + 1,
                         .count = varies ? 0 : call->count,
                         .op = call->op,
                         .type = call->type,
                         .reduction = def->reduces ? call->reduction : COLL_NO_REDUCTION,
                         .root = def->has_root ? (int32_t)call->root : -1};
    record->algorithm = coll_algorithm_name(def->is_direct ? COLL_MESH : w->choice.whole);
    record->group = (int64_t)(comm->key >> 1);
    record->sequence = (int64_t)comm->collectives;
    record->bytes = (int64_t)(total * element);
    return ACLSIM_OK;
}

static aclsim_status prepare_transfers(const coll_work *w, trace_collective *record,
                                       aclsim_error *error)
{
    const coll_comm *comm = w->program.comm;
    const coll_call *call = w->call;
    int64_t to_self = 0;
    for (size_t i = 0; i < call->transfer_count; i++) {
        const coll_transfer *t = &call->transfers[i];
        TRY(check_rank(comm, "peer", t->peer, error));
        TRY(check_span(comm, t->sends ? "sendBuf" : "recvBuf", t->address, (coll_span){0, t->count},
                       t->type, error));
        if (t->peer == comm->rank)
            to_self += t->sends ? 1 : -1;
        record->bytes += (int64_t)(t->count * dtype_bytes(t->type));
    }
    if (to_self)
        return set_error(error, ACLSIM_INVALID,
                         "rank %d can be its own peer only in a batch that has both ends",
                         comm->rank);

    /* A send and its receive are a group. A batch matches no one call, so it stands alone. */
    int64_t ends[] = {comm->rank, -1};
    record->sequence = (int64_t)comm->batches;
    if (call->op != COLL_BATCH_SEND_RECV) {
        const coll_transfer *t = call->transfers;
        const coll_peer *peer = &comm->peers[t->peer];
        ends[!t->sends] = comm->rank;
        ends[t->sends] = t->peer;
        record->sequence = (int64_t)(t->sends ? peer->next_out : peer->next_in)[CHANNEL_DATA];
        record->ranks = 2;
        record->group_rank = !t->sends;
    }
    record->group = (int64_t)(hash_bytes(ends, sizeof ends, comm->key) >> 1);
    record->algorithm = "direct";
    return ACLSIM_OK;
}

static aclsim_status queue(coll_comm *comm, rt_stream *stream, const coll_call *call,
                           aclsim_error *error)
{
    const coll_op_def *def = &coll_op_defs[call->op];
    coll_work work = {.program = {.comm = comm, .stream = stream, .error = error},
                      .call = call,
                      .rank = comm->rank,
                      .size = comm->size};
    trace_collective record = {.op = def->name, .ranks = comm->size, .group_rank = comm->rank};
    bool collective = call->op < COLL_SEND;
    TRY(collective ? prepare_collective(&work, &record, error)
                   : prepare_transfers(&work, &record, error));
    TRY(program_begin(&work.program));
    comm->collectives += collective;
    comm->batches += call->op == COLL_BATCH_SEND_RECV;
    def->queue(&work);
    return program_end(&work.program, &record);
}

aclsim_status coll_launch(coll_comm *comm, rt_stream *stream, const coll_call *call,
                          aclsim_error *error)
{
    if (stream->device != comm->device)
        return set_error(error, ACLSIM_INVALID,
                         "the stream is on device %d, and the communicator on device %d",
                         stream->device->id, comm->device->id);
    if (rt_capture_query(stream, NULL) != RT_CAPTURE_OVER)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "aclsim cannot capture a collective; queue it between replays");
    pthread_mutex_lock(&comm->turn);
    rt_stream_hold(stream);
    aclsim_status status = queue(comm, stream, call, error);
    rt_stream_release(stream);
    pthread_mutex_unlock(&comm->turn);
    return status;
}
