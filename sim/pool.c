#include "sim/pool.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

void sim_pool_open(sim_pool *pool)
{
    *pool = (sim_pool){.owner = getpid(),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .offered = PTHREAD_COND_INITIALIZER,
                       .idle = PTHREAD_COND_INITIALIZER};
}

static void *serve(void *argument)
{
    sim_pool *pool = argument;
    pthread_setname_np(pthread_self(), "aclsim-core");
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (pool->taken >= pool->seats) {
            pthread_cond_wait(&pool->offered, &pool->lock);
            continue;
        }
        int seat = ++pool->taken;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        pool->job(pool->context, seat);
        pthread_mutex_lock(&pool->lock);
        if (--pool->busy == 0)
            pthread_cond_signal(&pool->idle);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The host program's signals go to its own threads. */
static void start_threads(sim_pool *pool, int count)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->started < count &&
           pthread_create(&pool->threads[pool->started], NULL, serve, pool) == 0)
        pthread_setname_np(pool->threads[pool->started++], "aclsim-cores");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void sim_pool_offer(sim_pool *pool, int seats, void (*job)(void *context, int seat), void *context)
{
    if (pool->owner != getpid())
        return;
    pthread_mutex_lock(&pool->lock);
    if (pool->started < seats)
        start_threads(pool, seats);
    pool->job = job;
    pool->context = context;
    pool->seats = seats;
    pool->taken = 0;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->offered);
}

void sim_pool_withdraw(sim_pool *pool)
{
    if (pool->owner != getpid())
        return;
    pthread_mutex_lock(&pool->lock);
    pool->seats = 0;
    while (pool->busy > 0)
        pthread_cond_wait(&pool->idle, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void sim_pool_close(sim_pool *pool)
{
    if (pool->owner != getpid())
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
}

int sim_host_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 0 ? (int)cores : 1;
}
