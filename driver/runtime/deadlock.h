/* Names, for the checker, the streams that wait for each other. Under the device's lock. */
#ifndef DRIVER_RUNTIME_DEADLOCK_H
#define DRIVER_RUNTIME_DEADLOCK_H

#include "driver/runtime/objects.h"

typedef enum rt_wait_state {
    RT_WAIT_ENDLESS,
    RT_WAIT_EXPIRED, /* the program runs on, and may still record an event */
    RT_WAIT_GIVEN_UP
} rt_wait_state;

/*
 * For a host wait on a stream that can run no further; `stream` may be NULL. It reports a deadlock
 * and returns true if nothing could ever release the stream, or if the runtime has given up.
 */
bool rt_report_deadlock(rt_device *device, const rt_stream *stream, rt_wait_state state);

#endif
