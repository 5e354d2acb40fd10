/* What to change, as far as a trace shows it. */
#ifndef TRACES_REPORT_ADVICE_H
#define TRACES_REPORT_ADVICE_H

#include "traces/report/breakdown.h"

typedef struct advice {
    const char *kind;
    uint32_t kernel;  /* RUN_NONE if it is about the whole run */
    double saving_ns; /* an estimate, over the whole run */
    byte_buffer message;
} advice;

typedef struct advice_list {
    ARRAY(advice, items); /* the largest saving first */
    bool failed;
} advice_list;

/* `failed` says that memory ran out. */
advice_list advise(const trace_run *run, const device_time *devices);
void advice_list_free(advice_list *list);

/* The busiest pipe's name, or "start-up" if that takes longer; NULL if no pipe was busy. */
const char *kernel_bound(const trace_run *run, const run_kernel *kernel);

#endif
