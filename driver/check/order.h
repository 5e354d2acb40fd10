/*
 * What is certain to have ended before what. The actors are the streams and the host. All host
 * threads are one actor, since the checker cannot see how they wait for each other. Time is one
 * counter for the process, and a clock holds, for each actor, the time up to which it has ended.
 */
#ifndef DRIVER_CHECK_ORDER_H
#define DRIVER_CHECK_ORDER_H

#include "driver/check/site.h"

#define CHECK_HOST 0

/* Starts as all zeros. */
typedef struct check_clock {
    uint64_t *ended;
    size_t count;
} check_clock;

/* Something that an actor did. */
typedef struct check_act {
    uint32_t actor;
    int32_t stream_id;
    uint64_t time; /* a task's is that of its queuing */
    const check_site *site;
} check_act;

/* One lock, which a thread may take again, guards the checker. It comes after the runtime's. */
void check_lock(void);
void check_unlock(void);

/* ---- The rest is for a caller that holds the lock ---- */

void check_clock_join(check_clock *clock, const check_clock *more);
void check_clock_raise(check_clock *clock, uint32_t actor, uint64_t time);
void check_clock_free(check_clock *clock);

static inline bool check_clock_covers(const check_clock *clock, const check_act *act)
{
    return act->actor < clock->count && act->time <= clock->ended[act->actor];
}

typedef struct check_host_state {
    uint64_t now;
    check_clock clock;
    uint64_t version; /* rises with the clock */
    uint64_t pending_tasks;
} check_host_state;

extern check_host_state check_host;

/* In a callback that holds its stream, the time of its queuing: later tasks come after it. Else 0.
 */
extern _Thread_local uint64_t check_callback_time;

check_act check_host_act(const check_site *site);

#endif
