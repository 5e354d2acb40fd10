/* A wake-up that any thread may give, whatever locks it holds, and that cannot be missed. */
#ifndef DRIVER_RUNTIME_BELL_H
#define DRIVER_RUNTIME_BELL_H

#include <pthread.h>
#include <stdint.h>

typedef struct rt_bell {
    pthread_mutex_t lock;
    pthread_cond_t rung;
    _Atomic uint64_t rings;
} rt_bell;

void rt_bell_init(rt_bell *bell);
void rt_bell_destroy(rt_bell *bell);
void rt_bell_ring(rt_bell *bell);

/* Read the count, look for work, and then wait with that count. */
static inline uint64_t rt_bell_rings(const rt_bell *bell)
{
    return bell->rings;
}
void rt_bell_wait(rt_bell *bell, uint64_t rings, int64_t until_real_ms);

#endif
