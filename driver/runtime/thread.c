#include "driver/runtime/thread.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "driver/runtime/runtime.h"

static _Thread_local rt_thread self = {.number = -1};
static atomic_int threads_seen, threads_running;
static pthread_key_t exit_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;

static void thread_ended(void *unused)
{
    (void)unused;
    threads_running--;
}

static void only_this_thread_is_left(void)
{
    threads_running = threads_seen = self.number >= 0;
    if (self.number > 0)
        self.number = 0;
}

static void make_key(void)
{
    pthread_key_create(&exit_key, thread_ended);
    pthread_atfork(NULL, NULL, only_this_thread_is_left);
}

rt_thread *rt_self(void)
{
    rt_thread *thread = &self;
    if (thread->number < 0) {
        pthread_once(&key_once, make_key);
        pthread_setspecific(exit_key, thread);
        thread->number = threads_seen++;
        thread->system_id = (uint32_t)gettid();
        threads_running++;
    }
    return thread;
}

int64_t rt_now_ns(void)
{
    return self.now_ns;
}

void rt_set_cause(aclsim_status status, int code)
{
    self.cause = code;
    self.cause_status = status;
}

void rt_thread_set_blocked(bool blocked)
{
    rt_self();
    threads_running += blocked ? -1 : 1;
}

bool rt_all_threads_blocked(void)
{
    return threads_running <= 0;
}

aclsim_status rt_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                              aclsim_error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failed = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failed ? set_error(error, ACLSIM_NO_MEMORY, "the host cannot start another thread")
                  : ACLSIM_OK;
}

int64_t rt_real_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

struct timespec rt_real_timespec(int64_t real_ms)
{
    return (struct timespec){real_ms / 1000, real_ms % 1000 * 1000000};
}
