#include "traces/report/breakdown.h"

#include <stdlib.h>

#include "isa/base/shape.h"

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

static void divide(device_time *device, int64_t total_ns, interval *pending)
{
    coverage up_to[RUN_COPY + 1] = {0}, queued = {0};
    for (size_t i = 0; i < device->task_count; i++) {
        const run_task *task = &device->tasks[i];
        int64_t end = task->start_ns + task->duration_ns;
        for (int kind = task->kind; kind <= RUN_COPY; kind++)
            cover(&up_to[kind], (interval){task->start_ns, end});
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
    ns[TIME_IDLE] = total_ns - up_to[RUN_COPY].length - ns[TIME_HOST_BOUND];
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
        divide(&devices[i], run->total_ns, pending);
    free(pending);
    return devices;
}
