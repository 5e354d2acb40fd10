/* Looks at device memory between a stream's tasks, at no cost to the host's clock. Thread-safe. */
#ifndef DRIVER_RUNTIME_TAP_H
#define DRIVER_RUNTIME_TAP_H

#include "driver/runtime/runtime.h"

typedef struct rt_tap {
    /*
     * Called once, under the device's lock, and may use only the device's functions for memory.
     * `hardware` is NULL if the tap was cancelled or could not be queued.
     */
    void (*look)(struct rt_tap *tap, dev_device *hardware);
} rt_tap;

aclsim_status rt_queue_tap(rt_stream *stream, rt_tap *tap, aclsim_error *error);

#endif
