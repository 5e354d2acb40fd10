/* What the runtime keeps for each host thread: its clock, its context and its last failure. */
#ifndef DRIVER_RUNTIME_THREAD_H
#define DRIVER_RUNTIME_THREAD_H

#include <acl/error_codes/rt_error_codes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "isa/base/error.h"

typedef struct rt_thread {
    int64_t now_ns;
    int64_t call_id;     /* of the API call under way; else 0 */
    const void *context; /* the current one's handle, which may have gone stale */
    int32_t number;      /* in order of first use; -1 before that */
    uint32_t system_id;
    bool queues_inner_tasks;    /* parts of a collective or model: they cost no launch */
    int cause;                  /* the runtime's code for the last rt_fail */
    aclsim_status cause_status; /* and the status that went with it */
} rt_thread;

rt_thread *rt_self(void);

/* As set_error, and keeps an ACL_ERROR_RT_ code for the ABI, which statuses are too coarse for. */
#define rt_fail(error, code, ...) rt_fail_as(error, ACLSIM_INVALID, code, __VA_ARGS__)
#define rt_fail_as(error, status, code, ...)                                                       \
    (rt_set_cause(status, code), set_error(error, status, __VA_ARGS__))
#define rt_invalid(error, ...) rt_fail(error, ACL_ERROR_RT_PARAM_INVALID, __VA_ARGS__)
void rt_set_cause(aclsim_status status, int code);

static inline void rt_reach(rt_thread *thread, int64_t time_ns)
{
    if (thread->now_ns < time_ns)
        thread->now_ns = time_ns;
}

/* Counts the threads that have used the runtime and are not blocked in it, to find deadlocks. */
void rt_thread_set_blocked(bool blocked);
bool rt_all_threads_blocked(void);

/* Starts a thread of aclsim's own, which takes none of the program's signals. */
aclsim_status rt_thread_start(pthread_t *thread, void *(*run)(void *), void *argument,
                              aclsim_error *error);

/* The host's own time, for waits on host code. */
int64_t rt_real_ms(void);
struct timespec rt_real_timespec(int64_t real_ms);

#endif
