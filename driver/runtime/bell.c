#include "driver/runtime/bell.h"

#include "driver/runtime/thread.h"

void rt_bell_init(rt_bell *bell)
{
    pthread_mutex_init(&bell->lock, NULL);
    pthread_cond_init(&bell->rung, NULL);
    bell->rings = 0;
}

void rt_bell_destroy(rt_bell *bell)
{
    pthread_cond_destroy(&bell->rung);
    pthread_mutex_destroy(&bell->lock);
}

void rt_bell_ring(rt_bell *bell)
{
    pthread_mutex_lock(&bell->lock);
    bell->rings++;
    pthread_mutex_unlock(&bell->lock);
    pthread_cond_broadcast(&bell->rung);
}

void rt_bell_wait(rt_bell *bell, uint64_t rings, int64_t until_real_ms)
{
    struct timespec until = rt_real_timespec(until_real_ms);
    pthread_mutex_lock(&bell->lock);
    for (int expired = 0; bell->rings == rings && !expired;)
        expired = pthread_cond_clockwait(&bell->rung, &bell->lock, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&bell->lock);
}
