/* A device's life and lock, and what happens to devices at exit and fork. */
#ifndef DRIVER_RUNTIME_DEVICE_H
#define DRIVER_RUNTIME_DEVICE_H

#include "driver/runtime/objects.h"

/* As rt_device_open, with no context and no trace. */
aclsim_status rt_device_new(const run_options *options, int id, rt_device **device,
                            aclsim_error *error);

void rt_lock(rt_device *device);
void rt_unlock(rt_device *device); /* then announces the failures of tasks that ran meanwhile */

/* Unlocks and yields the status: `rt_lock(d); return rt_unlock_with(d, work(d));`. */
static inline aclsim_status rt_unlock_with(rt_device *device, aclsim_status status)
{
    rt_unlock(device);
    return status;
}

void rt_set_exception_hook(void (*hook)(const rt_exception *exception));

/* Has exit finish the devices' work and the trace. */
void rt_watch_exit(void);

/* Fails in the child of a process that had opened a device. */
aclsim_status rt_check_not_forked(aclsim_error *error);

#endif
