/*
 * As on hardware, data passes through a staging buffer, in rounds if it is larger. In every
 * collective each rank hears, at least at second hand, from all the others, so none can end while
 * the ranks disagree.
 */
#include "driver/collectives/operations.h"

#include "isa/base/dtype.h"
#include "isa/base/shape.h"

#define ONE_STEP_BYTES (256 << 10) /* up to here, a mesh all-reduce sends every rank everything */

/* There is always one round, so that ranks meet even with nothing to move. */
#define FOR_EACH_ROUND(round, total, most)                                                         \
    for (coll_span round = slice(total, 0, most); (round).offset == 0 || (round).count;            \
         (round) = slice(total, (round).offset + (most), most))

static coll_span slice(uint64_t total, uint64_t offset, uint64_t most)
{
    return (coll_span){
        offset, offset < total ? (uint64_t)min_i64((int64_t)(total - offset), (int64_t)most) : 0};
}

static uint64_t bytes_of(const coll_work *w, uint64_t elements)
{
    return elements * w->program.element_bytes;
}

static uint64_t at(const coll_work *w, uint64_t address, uint64_t elements)
{
    return address + bytes_of(w, elements);
}

static int peer_at(const coll_work *w, int distance)
{
    return (w->rank + distance) % w->size;
}

static coll_blocks cut(const coll_work *w, uint64_t address, uint64_t count)
{
    return (coll_blocks){address, (uint64_t)ceil_div((int64_t)count, w->size), count};
}

static coll_span share_of(const coll_work *w, const coll_blocks *blocks, int rank)
{
    return coll_block_span(blocks, coll_slot(w->program.comm, w->choice, rank), 1);
}

static void copy(coll_work *w, uint64_t dst, uint64_t src, uint64_t count)
{
    program_copy(&w->program, dst, src, bytes_of(w, count));
}

static void send_to(coll_work *w, int64_t peer, uint64_t base, coll_span span)
{
    program_send(&w->program, (int)peer, at(w, base, span.offset), bytes_of(w, span.count));
}

static void receive_from(coll_work *w, int64_t peer, uint64_t base, coll_span span)
{
    program_receive(&w->program, (int)peer, at(w, base, span.offset), bytes_of(w, span.count));
}

/* Between the staging buffer, in order of slots, and a buffer with `count` for each rank. */
static void copy_blocks(coll_work *w, bool to_staging, uint64_t buffer, coll_span round)
{
    const coll_comm *comm = w->program.comm;
    uint64_t rows = (uint64_t)(w->choice.whole == COLL_HIERARCHICAL ? comm->servers : w->size);
    uint64_t runs = (uint64_t)w->size / rows, bytes = bytes_of(w, round.count);
    for (uint64_t run = 0; run < runs; run++) {
        uint64_t staged = w->staging + run * rows * bytes;
        uint64_t outer = at(w, buffer, run * w->call->count + round.offset);
        uint64_t pitch = bytes_of(w, runs * w->call->count);
        program_copy_rows(&w->program, (dev_copy){.dst = to_staging ? staged : outer,
                                                  .src = to_staging ? outer : staged,
                                                  .bytes = bytes,
                                                  .rows = rows,
                                                  .dst_pitch = to_staging ? bytes : pitch,
                                                  .src_pitch = to_staging ? pitch : bytes});
    }
}

static void barrier(coll_work *w)
{
    coll_all_gather(&w->program, w->choice, cut(w, w->staging, 0));
}

/* Reduces what every rank has for this one. `parts` is NULL if all get the whole of `send`. */
static void reduce_directly(coll_work *w, const coll_span *parts, uint64_t longest)
{
    const coll_call *call = w->call;
    coll_span whole = {0, call->count};
    FOR_EACH_ROUND(round, longest, w->block)
    {
        coll_span own = slice(call->count, round.offset, w->block);
        for (int distance = 1; distance < w->size; distance++) {
            int peer = peer_at(w, distance);
            coll_span part = parts ? parts[peer] : whole;
            send_to(w, peer, at(w, call->send, part.offset),
                    slice(part.count, round.offset, w->block));
            receive_from(w, peer, w->landing, (coll_span){(uint64_t)peer * w->block, own.count});
        }
        program_exchange(&w->program);
        coll_reduce_landed(&w->program, at(w, call->receive, own.offset),
                           at(w, call->send, (parts ? parts[w->rank].offset : 0) + own.offset),
                           w->rank, w->size, w->landing, bytes_of(w, w->block), own.count);
    }
}

/* Leaves this rank's share of the round reduced, in the staging buffer. */
static coll_blocks reduce_shares(coll_work *w, coll_span round)
{
    coll_blocks blocks = cut(w, w->staging, round.count);
    copy(w, w->staging, at(w, w->call->send, round.offset), round.count);
    coll_reduce_scatter(&w->program, w->choice, blocks, w->landing);
    return blocks;
}

static void all_reduce(coll_work *w)
{
    const coll_call *call = w->call;
    if (w->choice.whole == COLL_MESH && bytes_of(w, call->count) <= ONE_STEP_BYTES &&
        call->count <= w->block) {
        reduce_directly(w, NULL, call->count);
        return;
    }
    FOR_EACH_ROUND(round, call->count, w->block * (uint64_t)w->size)
    {
        coll_blocks blocks = reduce_shares(w, round);
        coll_span own = share_of(w, &blocks, w->rank);
        blocks.address = at(w, call->receive, round.offset);
        copy(w, at(w, blocks.address, own.offset), at(w, w->staging, own.offset), own.count);
        coll_all_gather(&w->program, w->choice, blocks);
    }
}

static void reduce(coll_work *w)
{
    const coll_call *call = w->call;
    FOR_EACH_ROUND(round, call->count, w->block * (uint64_t)w->size)
    {
        coll_blocks blocks = reduce_shares(w, round);
        coll_span own = share_of(w, &blocks, w->rank);
        uint64_t result = at(w, call->receive, round.offset);
        if (w->rank != call->root)
            send_to(w, call->root, w->staging, own);
        else
            copy(w, at(w, result, own.offset), at(w, w->staging, own.offset), own.count);
        for (int distance = 1; w->rank == call->root && distance < w->size; distance++)
            receive_from(w, peer_at(w, distance), result,
                         share_of(w, &blocks, peer_at(w, distance)));
        program_exchange(&w->program);
    }
}

static void broadcast(coll_work *w)
{
    const coll_call *call = w->call;
    FOR_EACH_ROUND(round, call->count, w->block * (uint64_t)w->size)
    {
        uint64_t data = at(w, call->send, round.offset);
        coll_blocks blocks = cut(w, w->staging, round.count);
        if (w->rank == call->root)
            copy(w, w->staging, data, round.count);
        else
            receive_from(w, call->root, w->staging, share_of(w, &blocks, w->rank));
        for (int distance = 1; w->rank == call->root && distance < w->size; distance++)
            send_to(w, peer_at(w, distance), w->staging,
                    share_of(w, &blocks, peer_at(w, distance)));
        program_exchange(&w->program);
        coll_all_gather(&w->program, w->choice, blocks);
        if (w->rank != call->root)
            copy(w, data, w->staging, round.count);
    }
}

static void all_gather(coll_work *w)
{
    FOR_EACH_ROUND(round, w->call->count, w->block)
    {
        coll_blocks blocks = cut(w, w->staging, round.count * (uint64_t)w->size);
        copy(w, at(w, w->staging, share_of(w, &blocks, w->rank).offset),
             at(w, w->call->send, round.offset), round.count);
        coll_all_gather(&w->program, w->choice, blocks);
        copy_blocks(w, false, w->call->receive, round);
    }
}

static void reduce_scatter(coll_work *w)
{
    FOR_EACH_ROUND(round, w->call->count, w->block)
    {
        coll_blocks blocks = cut(w, w->staging, round.count * (uint64_t)w->size);
        copy_blocks(w, true, w->call->send, round);
        coll_reduce_scatter(&w->program, w->choice, blocks, w->landing);
        copy(w, at(w, w->call->receive, round.offset),
             at(w, w->staging, share_of(w, &blocks, w->rank).offset), round.count);
    }
}

static void scatter(coll_work *w)
{
    const coll_call *call = w->call;
    FOR_EACH_ROUND(round, call->count, w->block)
    {
        barrier(w);
        if (w->rank != call->root)
            receive_from(w, call->root, call->receive, round);
        else
            copy(w, at(w, call->receive, round.offset),
                 at(w, call->send, (uint64_t)w->rank * call->count + round.offset), round.count);
        for (int distance = 1; w->rank == call->root && distance < w->size; distance++)
            send_to(w, peer_at(w, distance),
                    at(w, call->send, (uint64_t)peer_at(w, distance) * call->count), round);
        program_exchange(&w->program);
    }
}

/* What a call sends to a rank, or receives from it, in all. */
static coll_span part_for(const coll_work *w, bool sends, int rank)
{
    const coll_call *call = w->call;
    const coll_span *spans = sends ? call->send_spans : call->receive_spans;
    if (spans)
        return spans[rank];
    return (coll_span){call->op == COLL_ALL_GATHER_V ? 0 : (uint64_t)rank * call->count,
                       call->count};
}

static uint64_t longest_part(const coll_work *w)
{
    int64_t longest = 0;
    for (int rank = 0; rank < w->size; rank++)
        longest = max_i64(longest, (int64_t)part_for(w, true, rank).count);
    for (int rank = 0; rank < w->size; rank++)
        longest = max_i64(longest, (int64_t)part_for(w, false, rank).count);
    return (uint64_t)longest;
}

static void reduce_scatter_v(coll_work *w)
{
    reduce_directly(w, w->call->send_spans, longest_part(w));
}

/*
 * Ranks may differ in their number of rounds, so two exchange only the rounds that their parts
 * have, and an empty message that ends a part. A rank that expects more than it gets thus learns of
 * it.
 */
static void all_to_all(coll_work *w)
{
    const coll_call *call = w->call;
    for (uint64_t offset = 0, longest = longest_part(w); offset <= longest; offset += w->block) {
        for (int distance = 0; distance < w->size; distance++) {
            int to = peer_at(w, distance), from = peer_at(w, w->size - distance);
            coll_span out = part_for(w, true, to), in = part_for(w, false, from);
            coll_span staged = {(uint64_t)to * w->block, slice(out.count, offset, w->block).count};
            coll_span landed = {(uint64_t)from * w->block, slice(in.count, offset, w->block).count};
            copy(w, at(w, distance ? w->staging : w->landing, staged.offset),
                 at(w, call->send, out.offset + offset), staged.count);
            if (distance && offset <= out.count)
                send_to(w, to, w->staging, staged);
            if (distance && offset <= in.count)
                receive_from(w, from, w->landing, landed);
        }
        program_exchange(&w->program);
        for (int from = 0; from < w->size; from++) {
            coll_span in = part_for(w, false, from);
            copy(w, at(w, call->receive, in.offset + offset),
                 at(w, w->landing, (uint64_t)from * w->block),
                 slice(in.count, offset, w->block).count);
        }
    }
}

/* A send ends only once its receive has begun, as on hardware. */
static void send_and_receive(coll_work *w)
{
    for (size_t i = 0; i < w->call->transfer_count; i++) {
        const coll_transfer *t = &w->call->transfers[i];
        coll_signature signature = {.count = t->count,
                                    .op = t->sends ? COLL_SEND : COLL_RECV,
                                    .type = t->type,
                                    .reduction = COLL_NO_REDUCTION,
                                    .root = (int32_t)t->peer};
        program_post(&w->program, (coll_posting){t->sends,
                                                 t->address,
                                                 t->count * dtype_bytes(t->type),
                                                 {(int32_t)t->peer, CHANNEL_DATA, 0, signature}});
        program_post(
            &w->program,
            (coll_posting){!t->sends, 0, 0, {(int32_t)t->peer, CHANNEL_READY, 0, signature}});
    }
    program_exchange(&w->program);
}

const coll_op_def coll_op_defs[COLL_OPS] = {
    [COLL_ALL_REDUCE] = {"AllReduce", all_reduce, EXTENT_COUNT, EXTENT_COUNT, .reduces = true},
    [COLL_REDUCE] = {"Reduce", reduce, EXTENT_COUNT, EXTENT_COUNT_AT_ROOT, .reduces = true,
                     .has_root = true},
    [COLL_BROADCAST] = {"Broadcast", broadcast, EXTENT_COUNT, EXTENT_NONE, .has_root = true},
    [COLL_ALL_GATHER] = {"AllGather", all_gather, EXTENT_COUNT, .receive = EXTENT_EACH_RANK},
    [COLL_REDUCE_SCATTER] = {"ReduceScatter", reduce_scatter, EXTENT_EACH_RANK, EXTENT_COUNT,
                             .reduces = true},
    [COLL_SCATTER] = {"Scatter", scatter, EXTENT_EACH_RANK_AT_ROOT, EXTENT_COUNT, .has_root = true},
    [COLL_ALL_TO_ALL] = {"AlltoAll", all_to_all, EXTENT_EACH_RANK, EXTENT_EACH_RANK,
                         .is_direct = true},
    [COLL_ALL_TO_ALL_V] = {"AlltoAllV", all_to_all, EXTENT_SPANS, EXTENT_SPANS, .is_direct = true},
    [COLL_ALL_TO_ALL_VC] = {"AlltoAllVC", all_to_all, EXTENT_SPANS, EXTENT_SPANS,
                            .is_direct = true},
    [COLL_ALL_GATHER_V] = {"AllGatherV", all_to_all, EXTENT_COUNT, EXTENT_SPANS, .is_direct = true},
    [COLL_REDUCE_SCATTER_V] = {"ReduceScatterV", reduce_scatter_v, EXTENT_SPANS, EXTENT_COUNT,
                               .reduces = true, .is_direct = true},
    [COLL_BARRIER] = {"Barrier", .queue = barrier},
    [COLL_SEND] = {"Send", send_and_receive, .is_direct = true},
    [COLL_RECV] = {"Recv", send_and_receive, .is_direct = true},
    [COLL_BATCH_SEND_RECV] = {"BatchSendRecv", send_and_receive, .is_direct = true},
};

const char *coll_op_name(coll_op op)
{
    return (unsigned)op < COLL_OPS ? coll_op_defs[op].name : "";
}
