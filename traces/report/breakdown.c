#include "traces/report/breakdown.h"

#include <stdlib.h>

#include "isa/base/shape.h"

#define LEAST_DELAY_SHARE 0.05 /* of the time from its first task to the end of its last */

typedef struct interval {
    int64_t start, end;
} interval;

/* The union of intervals that come in the order of their starts. */
typedef struct coverage {
    int64_t end, length;
} coverage;

static void cover(coverage *covered, interval part)
{
    covered->length += max_i64(0, part.end - max_i64(part.start, covered->end));
    covered->end = max_i64(covered->end, part.end);
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const interval *)a)->start, ((const interval *)b)->start);
}

static void divide(const trace_run *run, device_time *device, interval *pending)
{
    coverage up_to[RUN_COPY + 1] = {0}, queued = {0}, collectives = {0}, waits = {0};
    for (size_t i = 0; i < device->task_count; i++) {
        const run_task *task = &device->tasks[i];
        int64_t end = task->start_ns + task->duration_ns;
        for (int kind = task->counts_as; kind <= RUN_COPY; kind++)
            cover(&up_to[kind], (interval){task->start_ns, end});
        if (task->counts_as == RUN_COLLECTIVE) {
            cover(&collectives, (interval){task->start_ns, end});
            cover(&waits, (interval){task->start_ns, task->start_ns + run_waiting_ns(run, task)});
        }
        pending[i] = (interval){task->start_ns - task->queued_ns, end};
    }
    sort_array(pending, device->task_count, sizeof *pending, by_start);
    for (size_t i = 0; i < device->task_count; i++)
        cover(&queued, pending[i]);

    int64_t *ns = device->ns;
    ns[TIME_COMPUTE] = up_to[RUN_KERNEL].length;
    ns[TIME_COMMUNICATION] = up_to[RUN_COLLECTIVE].length - up_to[RUN_KERNEL].length;
    ns[TIME_COPIES] = up_to[RUN_COPY].length - up_to[RUN_COLLECTIVE].length;
    ns[TIME_HOST_BOUND] = device->task_count ? queued.end - pending[0].start - queued.length : 0;
    ns[TIME_IDLE] = run->total_ns - up_to[RUN_COPY].length - ns[TIME_HOST_BOUND];
    device->collective_ns = collectives.length;
    device->waiting_ns = waits.length;
}

device_time *break_down(const trace_run *run)
{
    device_time *devices = calloc(run->devices_count + 1, sizeof *devices);
    interval *pending = calloc(run->tasks_count + 1, sizeof *pending);
    if (!devices || !pending) {
        free(devices);
        free(pending);
        return NULL;
    }
    for (size_t i = 0; i < run->tasks_count; i++) {
        device_time *device = &devices[run->tasks[i].device];
        if (device->task_count++ == 0)
            device->tasks = &run->tasks[i];
    }
    for (size_t i = 0; i < run->devices_count; i++)
        divide(run, &devices[i], pending);
    for (const run_meeting *m = run->meetings; m < run->meetings + run->meetings_count; m++) {
        if (m->parts < 2 || m->last_ns == m->next_to_last_ns)
            continue;
        device_time *last = &devices[m->last_device];
        last->delay_ns = min_i64(last->delay_ns + m->last_ns - m->next_to_last_ns, run->total_ns);
        last->times_last++;
    }
    free(pending);
    return devices;
}

uint32_t find_straggler(const trace_run *run, const device_time *devices)
{
    uint32_t worst = RUN_NONE;
    for (uint32_t i = 0; i < run->devices_count; i++) {
        if (devices[i].delay_ns > (worst == RUN_NONE ? 0 : devices[worst].delay_ns))
            worst = i;
    }
    if (worst == RUN_NONE)
        return RUN_NONE;
    const run_task *first = devices[worst].tasks, *last = first + devices[worst].task_count - 1;
    int64_t span_ns = last->start_ns + last->duration_ns - first->start_ns;
    return (double)devices[worst].delay_ns >= LEAST_DELAY_SHARE * (double)span_ns ? worst
                                                                                  : RUN_NONE;
}
