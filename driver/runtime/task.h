/* A task's way from a stream's queue to its results. The caller holds the device's lock. */
#ifndef DRIVER_RUNTIME_TASK_H
#define DRIVER_RUNTIME_TASK_H

#include "driver/runtime/objects.h"

/*
 * Checks that the stream takes work, and gets `count` tasks ready for rt_task_new. A full queue
 * runs first, which may drop the lock: check anything else afterwards.
 */
aclsim_status rt_task_prepare(rt_stream *stream, int count, aclsim_error *error);

/* Fill in the task's own part of `work`, and submit it before dropping the lock. */
rt_task *rt_task_new(rt_stream *stream, dev_task_kind kind,
                     void (*finish)(rt_task *task, const dev_result *result), void *data);
void rt_task_submit(rt_task *task); /* the task may be gone when it returns */

/* Tells the checker, before the submit, of device memory that a task reaches by itself. */
static inline void rt_task_uses(rt_task *task, uint64_t address, uint64_t bytes, bool writes)
{
    if (task->check)
        check_task_uses(task->check, address, bytes, writes ? CHECK_WRITES : CHECK_READS);
}

trace_task rt_task_row(const rt_task *task, const dev_result *result);

/* Fails the task's stream. `message` may be NULL. */
void rt_task_fail(rt_task *task, int code, const char *message);

/* The whole process's limits on a stream's wait for an event, and on one kernel; 0 for defaults. */
extern _Atomic uint32_t rt_wait_limit_s, rt_kernel_limit_s;

/* What dev_config calls. */
void rt_task_finished(void *context, dev_task *work, const dev_result *result);
void rt_task_instructions(void *context, dev_task *work, const trace_instruction *rows,
                          size_t count);

void rt_task_free_spares(rt_device *device);

#endif
