/* Streams: their life, waits, failure modes and overflow status. */
#ifndef DRIVER_RUNTIME_STREAM_H
#define DRIVER_RUNTIME_STREAM_H

#include "driver/runtime/wait.h"

extern const handle_kind rt_stream_kind;

aclsim_status rt_stream_create(rt_context *context, void **handle, aclsim_error *error);

/* Waits for its tasks, or with `force` drops those that have not started. */
aclsim_status rt_stream_destroy(rt_stream *stream, bool force, aclsim_error *error);
aclsim_status rt_stream_synchronize(rt_stream *stream, rt_timeout timeout, aclsim_error *error);
aclsim_status rt_stream_poll(rt_stream *stream, bool *done, aclsim_error *error);
aclsim_status rt_stream_set_failure_mode(rt_stream *stream, bool stop, aclsim_error *error);

void rt_stream_watch_overflow(rt_stream *stream, bool on);
bool rt_stream_watches_overflow(rt_stream *stream);

/* Queues a task that writes the device's overflow status there; with address 0, that clears it. */
#define RT_OVERFLOW_STATUS_BYTES 64
aclsim_status rt_queue_overflow_status(rt_stream *stream, uint64_t address, aclsim_error *error);

/* ---- For a caller that holds the device's lock ---- */

aclsim_status rt_stream_open(rt_context *context, rt_stream **stream, aclsim_error *error);
void rt_stream_close(rt_stream *stream, bool force); /* may drop the lock */
aclsim_status rt_stream_check_usable(const rt_stream *stream, aclsim_error *error);
aclsim_status rt_stream_drain(rt_stream *stream, rt_timeout timeout, aclsim_error *error);
void rt_stream_observe(rt_stream *stream); /* the host has seen its finished tasks end */

/* Reports the stream's failure once, or that of a stopped context every time. */
aclsim_status rt_stream_take_fault(rt_stream *stream, aclsim_error *error);

#endif
