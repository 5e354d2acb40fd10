/* The inside of a task, for the files that judge one. The caller holds the checker's lock. */
#ifndef DRIVER_CHECK_TASK_STATE_H
#define DRIVER_CHECK_TASK_STATE_H

#include "driver/check/operators.h"
#include "driver/check/races.h"
#include "driver/check/tasks.h"

struct check_task {
    check_stream *stream;
    check_act act;
    int64_t task_id, call_id;
    check_clock host; /* as it was queued; empty if the stream's last task had the same */
    bool is_copy;
    dev_copy copy;
    audit_access *declared; /* one that neither reads nor writes is CHECK_WRITES_SOME */
    size_t declared_count, declared_capacity;
    check_tensor *outputs;
    size_t output_count;
};

/* ---- copies.c ---- */

void copy_judge(const dev_copy *copy, const check_act *act, const check_clock *clock);

/* ---- kernels.c ---- */

void kernel_judge(const check_task *task, dev_device *device, const dev_result *result,
                  const char *name, const char *layer);

#endif
