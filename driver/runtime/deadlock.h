/* Names, for the checker, the streams that wait for each other. Under the device's lock. */
#ifndef DRIVER_RUNTIME_DEADLOCK_H
#define DRIVER_RUNTIME_DEADLOCK_H

#include "driver/runtime/objects.h"

/*
 * For a host wait on a stream that can run no further; `stream` may be NULL. It reports a deadlock
 * and returns true if nothing could ever release the stream, or if the runtime has `given_up`.
 */
bool rt_report_deadlock(rt_device *device, const rt_stream *stream, bool given_up);

#endif
