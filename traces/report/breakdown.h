/* Where a device's time went. */
#ifndef TRACES_REPORT_BREAKDOWN_H
#define TRACES_REPORT_BREAKDOWN_H

#include "traces/run.h"

/* Each instant of the run counts once, for the first of these that fits it. */
typedef enum time_category {
    TIME_COMPUTE,
    TIME_COMMUNICATION,
    TIME_COPIES,
    TIME_HOST_BOUND, /* between tasks, with nothing queued */
    TIME_IDLE,       /* before the first task, after the last, or while queued tasks wait */
    TIME_CATEGORIES
} time_category;

typedef struct device_time {
    int64_t ns[TIME_CATEGORIES];
    const run_task *tasks;
    size_t task_count;
} device_time;

/* One for each of the run's devices, to be freed. NULL if memory runs out. */
device_time *break_down(const trace_run *run);

#endif
