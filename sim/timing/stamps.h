/* Queues of timestamps that share one pool. A flag is such a queue: the times of its sets. */
#ifndef SIM_TIMING_STAMPS_H
#define SIM_TIMING_STAMPS_H

#include "isa/base/buffer.h"

/* Both start as all zeros. Links are an index plus one, so that zero is none. */
typedef struct stamp_queue {
    uint32_t first, last;
} stamp_queue;

typedef struct stamp_pool {
    struct stamp {
        int64_t cycle;
        uint32_t next;
    } * stamps;
    size_t capacity;
    uint32_t used, spare, queued;
} stamp_pool;

/* False if the host is out of memory. */
static inline bool stamp_push(stamp_pool *pool, stamp_queue *queue, int64_t cycle)
{
    uint32_t link = pool->spare;
    if (link)
        pool->spare = pool->stamps[link - 1].next;
    else if (RESERVE(pool->stamps, pool->capacity, pool->used + 1))
        link = ++pool->used;
    else
        return false;
    pool->stamps[link - 1].cycle = cycle;
    pool->stamps[link - 1].next = 0;
    *(queue->first ? &pool->stamps[queue->last - 1].next : &queue->first) = link;
    queue->last = link;
    pool->queued++;
    return true;
}

static inline bool stamp_pop(stamp_pool *pool, stamp_queue *queue, int64_t *cycle)
{
    uint32_t link = queue->first;
    if (!link)
        return false;
    *cycle = pool->stamps[link - 1].cycle;
    queue->first = pool->stamps[link - 1].next;
    pool->stamps[link - 1].next = pool->spare;
    pool->spare = link;
    pool->queued--;
    return true;
}

#endif
