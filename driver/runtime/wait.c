#include "driver/runtime/wait.h"

#include "isa/base/shape.h"

/* How long every known thread must be blocked before we stop hoping for a new one to help. */
#define DEADLOCK_MS 5000
#define NAP_MS 100

static dev_run_end run(rt_device *device, rt_goal goal, int64_t deadline_ns)
{
    if (rt_goal_reached(goal))
        return DEV_RUN_STOPPED;
    device->goal = goal;
    device->goal_reached = false;
    dev_run_end end = dev_run(device->hardware, &device->goal_reached, deadline_ns);
    device->goal.counter = NULL;
    return end;
}

bool rt_run(rt_device *device, rt_goal goal, int64_t deadline_ns)
{
    run(device, goal, deadline_ns);
    return rt_goal_reached(goal);
}

void rt_run_all(rt_device *device)
{
    if (!TAILQ_EMPTY(&device->pending))
        dev_run(device->hardware, NULL, DEV_NO_DEADLINE);
}

void rt_run_released(rt_device *device)
{
    if (device->options.schedule == SCHEDULE_EAGER)
        rt_run_all(device);
    else
        run(device, (rt_goal){&device->callbacks_reached, device->callbacks_queued, NULL},
            DEV_NO_DEADLINE);
}

bool rt_poll(rt_device *device, rt_goal goal, bool repeated)
{
    return rt_run(device, goal, repeated ? DEV_NO_DEADLINE : rt_now_ns());
}

void rt_observe(rt_device *device, int64_t time_ns)
{
    if (!device->unseen)
        rt_reach(rt_self(), time_ns);
    device->observed_ns = max_i64(device->observed_ns, time_ns);
}

/* Returns whether every thread was blocked as it woke. */
static bool nap(rt_device *device, int64_t until_ms)
{
    struct timespec until = rt_real_timespec(until_ms);
    device->waiters++;
    rt_thread_set_blocked(true);
    pthread_cond_clockwait(&device->changed, &device->lock, CLOCK_MONOTONIC, &until);
    bool all_blocked = rt_all_threads_blocked();
    rt_thread_set_blocked(false);
    device->waiters--;
    return all_blocked;
}

aclsim_status rt_wait(rt_device *device, rt_goal goal, rt_timeout timeout, aclsim_error *error)
{
    bool limited = timeout.ms >= 0;
    int64_t deadline_ns = limited ? rt_now_ns() + timeout.ms * INT64_C(1000000) : DEV_NO_DEADLINE;
    int64_t give_up_ms = INT64_MAX, stuck_since_ms = 0;
    uint64_t progress = 0;
    for (bool first = true;; first = false) {
        dev_run_end end = run(device, goal, deadline_ns);
        if (rt_goal_reached(goal))
            return ACLSIM_OK;

        int64_t now_ms = rt_real_ms();
        if (first && limited)
            give_up_ms = now_ms + timeout.ms + 1;
        if (end == DEV_RUN_DEADLINE || now_ms >= give_up_ms) {
            rt_observe(device, deadline_ns);
            return rt_fail(error, timeout.code, "the work did not end within %d ms", timeout.ms);
        }
        if (!limited && goal.stream && goal.stream->holder == (uint64_t)pthread_self())
            return rt_fail(error, ACL_ERROR_RT_WAIT_TIMEOUT,
                           "deadlock: stream %d waits for a blocking callback that only this "
                           "thread can finish",
                           goal.stream->id);
        if (first || progress != device->callbacks_reached + device->tasks_submitted)
            stuck_since_ms = now_ms;
        progress = device->callbacks_reached + device->tasks_submitted;
        if (!limited && now_ms - stuck_since_ms >= DEADLOCK_MS)
            return rt_fail(error, ACL_ERROR_RT_WAIT_TIMEOUT,
                           "deadlock: the work waits for an event that nothing records, or for a "
                           "callback that no thread runs");
        if (!nap(device, min_i64(now_ms + NAP_MS, give_up_ms)))
            stuck_since_ms = rt_real_ms();
    }
}
