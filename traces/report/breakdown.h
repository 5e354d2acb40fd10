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
    int64_t collective_ns; /* with a collective under way, whether or not a kernel ran too */
    int64_t waiting_ns;    /* the part of that before the last peer was ready */
    int64_t delay_ns;      /* for which it alone held up all its peers */
    int64_t times_last;    /* the collectives in which it did so */
    const run_task *tasks;
    size_t task_count;
} device_time;

/* One for each of the run's devices, to be freed. NULL if memory runs out. */
device_time *break_down(const trace_run *run);

/* The device that held up its peers most, or RUN_NONE if that is too little to matter. */
uint32_t find_straggler(const trace_run *run, const device_time *devices);

#endif
