/* Helper threads that join work which the calling thread has already begun. */
#ifndef SIM_POOL_H
#define SIM_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

#define SIM_MAX_THREADS 256

typedef struct sim_pool {
    pid_t owner;          /* a forked child has no threads, and leaves the lock alone */
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t offered, idle;
    void (*job)(void *context, int seat);
    void *context;
    int seats, taken, busy; /* of the job on offer */
    int started;
    bool closing;
    pthread_t threads[SIM_MAX_THREADS];
} sim_pool;

void sim_pool_open(sim_pool *pool);
void sim_pool_close(sim_pool *pool);

/* Lets up to `seats` threads call job, with seats from 1 up. None may come; it never blocks. */
void sim_pool_offer(sim_pool *pool, int seats, void (*job)(void *context, int seat), void *context);

/* Ends the offer, and waits for the threads that took it. */
void sim_pool_withdraw(sim_pool *pool);

int sim_host_cores(void);

#endif
