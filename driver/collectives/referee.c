/* Every rank tells rank 0 of each collective that it queues, and rank 0 compares them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/collectives/comm.h"

#define PATIENCE_MS 300 /* after a disagreement, for the calls of the other ranks */

typedef struct calls {
    int count, first;         /* `first` is the rank that called first */
    coll_signature by_rank[]; /* a sequence of 0 is no call yet */
} calls;

typedef struct coll_referee {
    calls **open; /* from `head` on: those that some rank has yet to queue, oldest first */
    size_t head, count, capacity;
    uint64_t settled;
    const calls *disputed;
    int64_t disputed_ms;
} coll_referee;

static bool same(const coll_signature *a, const coll_signature *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void list_calls(const calls *list, int size, byte_buffer *text)
{
    for (int rank = 0, last; rank < size; rank = last + 1) {
        const coll_signature *call = &list->by_rank[rank];
        for (last = rank; last + 1 < size && same(call, &list->by_rank[last + 1]);)
            last++;
        if (last == rank)
            buffer_printf(text, "\n  rank %d: ", rank);
        else
            buffer_printf(text, "\n  ranks %d to %d: ", rank, last);
        if (call->sequence)
            coll_describe(call, text);
        else
            buffer_printf(text, "no call yet");
    }
}

bool coll_referee_describe(const coll_comm *comm, byte_buffer *text)
{
    const coll_referee *referee = comm->referee;
    if (!referee || referee->head == referee->count)
        return false;
    list_calls(referee->open[referee->head], comm->size, text);
    return true;
}

void coll_referee_rule(coll_comm *comm)
{
    const coll_referee *referee = comm->referee;
    const calls *list = referee ? referee->disputed : NULL;
    if (!list || comm->failure ||
        (list->count < comm->size && rt_real_ms() - referee->disputed_ms < PATIENCE_MS))
        return;
    byte_buffer text = {0};
    list_calls(list, comm->size, &text);
    coll_fail(comm, COLL_MISMATCH,
              "the ranks disagree on collective %" PRIu64 " of their communicator:%s",
              list->by_rank[list->first].sequence, text.failed ? "" : text.data);
    buffer_free(&text);
}

static calls *find_calls(coll_comm *comm, int rank, uint64_t sequence)
{
    if (!comm->referee && !(comm->referee = calloc(1, sizeof *comm->referee)))
        return NULL;
    coll_referee *referee = comm->referee;
    size_t at = referee->head + (sequence - referee->settled - 1);
    if (at < referee->count)
        return referee->open[at];
    if (!RESERVE(referee->open, referee->capacity, referee->count + 1))
        return NULL;
    calls *list = calloc(1, sizeof *list + (size_t)comm->size * sizeof(coll_signature));
    if (list) {
        list->first = rank;
        referee->open[referee->count++] = list;
    }
    return list;
}

static void settle_oldest(coll_referee *referee)
{
    free(referee->open[referee->head++]);
    referee->settled++;
    if (referee->head * 2 < referee->count)
        return;
    referee->count -= referee->head;
    memmove((void *)referee->open, (const void *)(referee->open + referee->head),
            referee->count * sizeof(calls *));
    referee->head = 0;
}

void coll_referee_hear(coll_comm *comm, int rank, const coll_signature *signature)
{
    if (comm->failure)
        return;
    calls *list = find_calls(comm, rank, signature->sequence);
    if (!list) {
        coll_fail(comm, COLL_PEER_LOST, "the host of rank 0 is out of memory");
        return;
    }
    coll_referee *referee = comm->referee;
    list->by_rank[rank] = *signature;
    list->count++;
    const calls *disputed = referee->disputed;
    if (!same(signature, &list->by_rank[list->first]) &&
        (!disputed || signature->sequence < disputed->by_rank[disputed->first].sequence)) {
        referee->disputed = list;
        referee->disputed_ms = rt_real_ms();
    }
    if (list->count == comm->size && list != referee->disputed &&
        list == referee->open[referee->head])
        settle_oldest(referee);
    coll_referee_rule(comm);
}

void coll_referee_free(coll_comm *comm)
{
    coll_referee *referee = comm->referee;
    if (!referee)
        return;
    for (size_t i = referee->head; i < referee->count; i++)
        free(referee->open[i]);
    free((void *)referee->open);
    free(referee);
}
