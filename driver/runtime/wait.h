/* Running queued work. The caller of each function holds the device's lock. */
#ifndef DRIVER_RUNTIME_WAIT_H
#define DRIVER_RUNTIME_WAIT_H

#include "driver/runtime/objects.h"

/* A limit on a wait: in simulated time, and in real time while host code holds the work up. */
typedef struct rt_timeout {
    int32_t ms;
    int code;
} rt_timeout;

#define RT_FOREVER ((rt_timeout){-1, 0})

static inline bool rt_goal_reached(rt_goal goal)
{
    return *goal.counter >= goal.target;
}

static inline rt_goal rt_stream_goal(const rt_stream *stream)
{
    return (rt_goal){&stream->finished, stream->submitted, stream};
}

/* These never block, and leave the host's clock alone. */
dev_run_end rt_advance(rt_device *device, const bool *stop, int64_t deadline_ns); /* as dev_run */
bool rt_run(rt_device *device, rt_goal goal, int64_t deadline_ns); /* true if it was reached */
void rt_run_all(rt_device *device);
void rt_run_released(rt_device *device); /* up to the last callback; everything, if eager */

/* A first poll runs to the host's clock; a repeated one waits a while, and may drop the lock. */
bool rt_poll(rt_device *device, rt_goal goal, bool repeated);

/* Drops the lock while host code or a peer holds the work up. Fails on a timeout or a deadlock. */
aclsim_status rt_wait(rt_device *device, rt_goal goal, rt_timeout timeout, aclsim_error *error);

/* Moves the host's clock to a time at which it has seen work end. */
void rt_observe(rt_device *device, int64_t time_ns);

/* Has blocked waiters look again. */
static inline void rt_wake(rt_device *device)
{
    if (device->waiters)
        rt_bell_ring(&device->changed);
}

#endif
