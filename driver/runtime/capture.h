/*
 * Stream capture. While a stream is captured its tasks are not queued: each becomes a step of a
 * list, which replay.h queues as often as the program likes. A capture belongs to its context.
 */
#ifndef DRIVER_RUNTIME_CAPTURE_H
#define DRIVER_RUNTIME_CAPTURE_H

#include "driver/runtime/objects.h"

extern const handle_kind rt_capture_kind;

/* Whose blocking copies a capture forbids: every thread's, its own thread's, or nobody's. */
typedef enum rt_capture_mode {
    RT_CAPTURE_GLOBAL,
    RT_CAPTURE_THREAD_LOCAL,
    RT_CAPTURE_RELAXED
} rt_capture_mode;

typedef enum rt_capture_state {
    RT_CAPTURE_OVER,
    RT_CAPTURE_ACTIVE,
    RT_CAPTURE_INVALID /* a captured call failed, so the list has a hole */
} rt_capture_state;

/* One sort of task. The functions run under the device's lock; the last two may be NULL. */
typedef struct rt_step_kind {
    const char *name;
    aclsim_status (*queue)(rt_stream *stream, void *data, aclsim_error *error);
    void (*release)(void *data); /* in place of free */
    const char *(*describe)(const void *data);
} rt_step_kind;

/* A record of an event is a step of rt_step_mark; a wait for it is one of rt_step_wait. */
extern const rt_step_kind rt_step_mark, rt_step_wait;

typedef struct rt_step {
    const rt_step_kind *kind;
    size_t lane;
    void *data;
    size_t mark; /* for a wait: the index of its record's step */
} rt_step;

struct rt_capture {
    rt_context *context; /* fixed, and pinned by the capture */
    void *handle;        /* fixed */
    rt_capture_mode mode;
    uint32_t thread_id;
    rt_capture_state state;
    bool closed;
    rt_step *steps; /* in the order of the program's calls */
    size_t step_count, step_capacity;
    /*
     * Pinned streams; the first is where the capture began. Once it is over, the first is NULL and
     * the others are its own, on which replays run their side branches.
     */
    rt_stream **lanes;
    size_t lane_count, lane_capacity;
    uint64_t *blocks; /* the driver's device memory that the steps use */
    size_t block_count, block_capacity;
    struct rt_record *last_replay; /* its end */
    const void *last_stream;       /* the handle of the stream that it was queued on */
    LIST_ENTRY(rt_capture) link;
};

aclsim_status rt_capture_begin(rt_stream *stream, rt_capture_mode mode, aclsim_error *error);
aclsim_status rt_capture_end(rt_stream *stream, void **handle, aclsim_error *error);
rt_capture_state rt_capture_query(rt_stream *stream, void **handle);
aclsim_status rt_capture_destroy(rt_capture *capture, aclsim_error *error);

rt_capture_mode rt_capture_exchange_mode(rt_capture_mode mode); /* the calling thread's own */

/* Fails with `code` if a capture of the context forbids the calling thread a blocking copy. */
aclsim_status rt_capture_allow_blocking(rt_context *context, int code, aclsim_error *error);

/* ---- For a caller that holds the device's lock ---- */

/* Fails if the stream is being captured. `action` ends the sentence "it cannot be ...". */
aclsim_status rt_capture_forbid(const rt_stream *stream, const char *action, aclsim_error *error);

/* A copy of the bytes with room for `extra` after them, or NULL. */
void *rt_step_data(const void *bytes, size_t count, size_t extra);

/* Takes what rt_step_data gave, and releases it if this fails. */
aclsim_status rt_capture_add(rt_stream *stream, const rt_step_kind *kind, void *data,
                             aclsim_error *error);

/* Where in a capture an event was recorded. */
typedef struct rt_capture_point {
    const void *capture; /* a handle; NULL for nowhere */
    size_t step;
} rt_capture_point;

bool rt_capture_point_is_live(rt_capture_point point); /* its capture has not ended */
aclsim_status rt_capture_mark(rt_stream *stream, rt_capture_point *point, aclsim_error *error);

/* For a captured stream or a live point. A stream that waits for one joins that capture. */
aclsim_status rt_capture_wait(rt_stream *stream, rt_capture_point point, aclsim_error *error);

/* Frees a block of the driver's: now, or with the capture that the stream is in. */
void rt_capture_free_block(rt_stream *stream, uint64_t address);

void rt_captures_close_all(rt_context *context); /* may drop the lock */

#endif
