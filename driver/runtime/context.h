/* Contexts: groups of streams. A device's events and memory go with its last context. */
#ifndef DRIVER_RUNTIME_CONTEXT_H
#define DRIVER_RUNTIME_CONTEXT_H

#include "driver/runtime/wait.h"

extern const handle_kind rt_context_kind;

aclsim_status rt_context_create(rt_device *device, void **handle, aclsim_error *error);
aclsim_status rt_context_destroy(rt_context *context, aclsim_error *error);
aclsim_status rt_context_synchronize(rt_context *context, rt_timeout timeout, aclsim_error *error);

/* Makes it the calling thread's current one. */
void rt_context_bind(rt_device *device, const void *handle);

/* Adds a reference to the default context, which the first one creates. `handle` may be NULL. */
aclsim_status rt_device_retain(rt_device *device, void **handle, aclsim_error *error);
aclsim_status rt_device_release(rt_device *device, bool all_references, aclsim_error *error);
void rt_device_close_contexts(rt_device *device);

#endif
