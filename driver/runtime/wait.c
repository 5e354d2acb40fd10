#include "driver/runtime/wait.h"

#include "driver/runtime/deadlock.h"
#include "isa/base/shape.h"

/* How long every known thread must be blocked before we stop hoping for a new one to help. */
#define DEADLOCK_MS 5000
#define NAP_MS 100

#define POLL_PATIENCE_MS 1000 /* how long a repeated poll waits for a peer */

dev_run_end rt_advance(rt_device *device, const bool *stop, int64_t deadline_ns)
{
    if (device->peer_hooks)
        device->peer_hooks->collect(device);
    return dev_run(device->hardware, stop, deadline_ns);
}

static dev_run_end run(rt_device *device, rt_goal goal, int64_t deadline_ns)
{
    if (rt_goal_reached(goal))
        return DEV_RUN_STOPPED;
    device->goal = goal;
    device->goal_reached = false;
    dev_run_end end = rt_advance(device, &device->goal_reached, deadline_ns);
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
        rt_advance(device, NULL, DEV_NO_DEADLINE);
}

void rt_run_released(rt_device *device)
{
    if (device->options.schedule == SCHEDULE_EAGER)
        rt_run_all(device);
    else
        run(device, (rt_goal){&device->callbacks_reached, device->callbacks_queued, NULL},
            DEV_NO_DEADLINE);
}

void rt_observe(rt_device *device, int64_t time_ns)
{
    if (!device->unseen)
        rt_reach(rt_self(), time_ns);
    device->observed_ns = max_i64(device->observed_ns, time_ns);
}

/*
 * Returns whether every thread was blocked as it woke. One that waits for a peer does not count as
 * blocked: the collectives have their own limits.
 */
static bool nap(rt_device *device, dev_run_end end, uint64_t rings, int64_t until_ms)
{
    bool blocked = end != DEV_RUN_PEERS;
    device->waiters++;
    if (device->peer_hooks)
        device->peer_hooks->attend(device, end);
    if (blocked)
        rt_thread_set_blocked(true);
    pthread_mutex_unlock(&device->lock);
    rt_bell_wait(&device->changed, rings, until_ms);
    pthread_mutex_lock(&device->lock);
    bool all_blocked = rt_all_threads_blocked();
    if (blocked)
        rt_thread_set_blocked(false);
    device->waiters--;
    return all_blocked;
}

bool rt_poll(rt_device *device, rt_goal goal, bool repeated)
{
    if (!repeated)
        return rt_run(device, goal, rt_now_ns());
    for (int64_t give_up_ms = rt_real_ms() + POLL_PATIENCE_MS;;) {
        uint64_t rings = rt_bell_rings(&device->changed);
        dev_run_end end = run(device, goal, DEV_NO_DEADLINE);
        if (end != DEV_RUN_PEERS || rt_real_ms() >= give_up_ms)
            return rt_goal_reached(goal);
        nap(device, end, rings, rt_real_ms() + NAP_MS);
    }
}

aclsim_status rt_wait(rt_device *device, rt_goal goal, rt_timeout timeout, aclsim_error *error)
{
    bool limited = timeout.ms >= 0;
    int64_t deadline_ns = limited ? rt_now_ns() + timeout.ms * INT64_C(1000000) : DEV_NO_DEADLINE;
    int64_t give_up_ms = INT64_MAX, stuck_since_ms = 0;
    uint64_t progress = 0;
    for (bool first = true;; first = false) {
        uint64_t rings = rt_bell_rings(&device->changed);
        dev_run_end end = run(device, goal, deadline_ns);
        if (rt_goal_reached(goal))
            return ACLSIM_OK;

        int64_t now_ms = rt_real_ms();
        if (first && limited)
            give_up_ms = now_ms + timeout.ms + 1;
        if (end == DEV_RUN_DEADLINE || now_ms >= give_up_ms) {
            rt_observe(device, deadline_ns);
            if (check_on)
                rt_report_deadlock(device, goal.stream, RT_WAIT_EXPIRED);
            return rt_fail(error, timeout.code, "the work did not end within %d ms", timeout.ms);
        }
        bool holds_itself = goal.stream && goal.stream->holder == (uint64_t)pthread_self();
        uint64_t before = progress;
        progress = device->callbacks_reached + device->tasks_submitted +
                   (uint64_t)dev_now(device->hardware);
        if (first || progress != before || end == DEV_RUN_PEERS)
            stuck_since_ms = now_ms;
        bool is_stuck = holds_itself || now_ms - stuck_since_ms >= DEADLOCK_MS;
        if (!limited && check_on)
            is_stuck |= rt_report_deadlock(device, goal.stream,
                                           is_stuck ? RT_WAIT_GIVEN_UP : RT_WAIT_ENDLESS);
        if (!limited && holds_itself)
            return rt_fail(error, ACL_ERROR_RT_WAIT_TIMEOUT,
                           "deadlock: stream %d waits for a blocking callback that only this "
                           "thread can finish",
                           goal.stream->id);
        if (!limited && is_stuck)
            return rt_fail(error, ACL_ERROR_RT_WAIT_TIMEOUT,
                           "deadlock: the work waits for an event that nothing records, or for a "
                           "callback that no thread runs");
        if (!nap(device, end, rings, min_i64(now_ms + NAP_MS, give_up_ms)))
            stuck_since_ms = rt_real_ms();
    }
}
