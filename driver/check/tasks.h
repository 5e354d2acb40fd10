/*
 * What the runtime tells the checker about streams, tasks, copies and waits. Thread-safe. A task
 * is judged as it ends, when its accesses are known, by what was certain to come before it.
 */
#ifndef DRIVER_CHECK_TASKS_H
#define DRIVER_CHECK_TASKS_H

#include "devices/device.h"
#include "driver/check/finding.h"
#include "driver/check/order.h"

/* Starts as all zeros. */
typedef struct check_stream {
    uint32_t actor;    /* 0 until it gets a task */
    check_clock clock; /* of its last finished task */
    uint64_t host_version;
} check_stream;

void check_stream_close(check_stream *stream); /* once the host has seen it end */

/* Whatever has `clock` comes after all that `source` covers. */
void check_follow(check_clock *clock, const check_clock *source);
void check_host_follows(const check_clock *source);

/* Around a callback; `held_since` is check_task_time of its task if it holds its stream, else 0. */
void check_callback_start(const check_clock *source, uint64_t held_since);
void check_callback_end(void);

/* NULL if the host is out of memory, which the functions below accept. */
typedef struct check_task check_task;
check_task *check_task_new(check_stream *stream, int32_t stream_id, int64_t task_id,
                           int64_t call_id);
uint64_t check_task_time(const check_task *task);
const check_site *check_task_site(const check_task *task);

typedef enum check_access {
    CHECK_READS,
    CHECK_WRITES,
    CHECK_WRITES_SOME /* the bytes count as written, and cause no finding */
} check_access;

/* For a task that is neither a kernel nor a copy. */
void check_task_uses(check_task *task, uint64_t address, uint64_t bytes, check_access access);

/* These point a pinned end of the copy at its unguarded mapping. The second is a blocking copy. */
void check_task_copies(check_task *task, dev_copy *copy);
void check_host_copies(dev_copy *copy);
void check_host_copies_on_host(uint64_t *dst, uint64_t *src, uint64_t bytes);

/* Judges and frees it. `name` and `layer` may be NULL. */
void check_task_finished(check_task *task, dev_device *device, const dev_result *result,
                         const char *name, const char *layer);

#endif
