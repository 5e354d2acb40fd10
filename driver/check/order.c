#include "driver/check/order.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

check_host_state check_host;
_Thread_local uint64_t check_callback_time;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void renew_lock(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

void check_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_fork);
    pthread_mutex_lock(&lock);
}

void check_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void check_clock_raise(check_clock *clock, uint32_t actor, uint64_t time)
{
    if (actor >= clock->count) {
        uint64_t *grown = realloc(clock->ended, (actor + 1) * sizeof *grown);
        if (!grown)
            return;
        memset(grown + clock->count, 0, (actor + 1 - clock->count) * sizeof *grown);
        *clock = (check_clock){grown, actor + 1};
    }
    if (clock->ended[actor] < time)
        clock->ended[actor] = time;
}

void check_clock_join(check_clock *clock, const check_clock *more)
{
    for (size_t actor = more->count; actor-- > 0;)
        check_clock_raise(clock, (uint32_t)actor, more->ended[actor]);
}

void check_clock_free(check_clock *clock)
{
    free(clock->ended);
    *clock = (check_clock){0};
}

check_act check_host_act(const check_site *site)
{
    uint64_t time = check_callback_time ? check_callback_time : ++check_host.now;
    return (check_act){CHECK_HOST, -1, time, site};
}
