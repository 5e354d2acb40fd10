/*
 * Host code in a stream. When the stream reaches a callback, a report goes to its subscriber: a
 * thread of the program, or for host functions one of our own. A blocking one is followed by a
 * wait, which ends when the function returns.
 */
#ifndef DRIVER_RUNTIME_CALLBACK_H
#define DRIVER_RUNTIME_CALLBACK_H

#include "driver/runtime/objects.h"

typedef enum rt_callback_kind {
    RT_CALLBACK_NO_BLOCK,
    RT_CALLBACK_BLOCK,
    RT_HOST_FUNCTION
} rt_callback_kind;

aclsim_status rt_subscribe(rt_stream *stream, uint64_t thread_id, aclsim_error *error);
aclsim_status rt_unsubscribe(rt_stream *stream, uint64_t thread_id, aclsim_error *error);
aclsim_status rt_launch_callback(rt_stream *stream, rt_callback_kind kind, void (*function)(void *),
                                 void *argument, aclsim_error *error);

/* Runs the calling thread's next callback. The timeout is in real time; -1 is none. */
aclsim_status rt_process_report(int32_t timeout_ms, aclsim_error *error);

void rt_callbacks_detach(rt_stream *stream); /* under the device's lock */

#endif
