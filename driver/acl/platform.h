/* The process as the ABI sees it: one set of options, its devices, and each thread's context. */
#ifndef DRIVER_ACL_PLATFORM_H
#define DRIVER_ACL_PLATFORM_H

#include "driver/acl/call.h"
#include "driver/runtime/objects.h"

/* Reads the environment and opens the trace, once. A failure waits for acl_platform. */
void platform_start(void);
aclsim_status platform_start_trace(const char *path, aclsim_error *error); /* if there is none */
const dev_chip *platform_chip(void);       /* NULL after a failure */
const run_options *platform_options(void); /* likewise */
int platform_device_count(void);

aclsim_status platform_check_id(acl_call *call, int64_t id);

/* Opens the device if need be. It then stays open, and keeps its clock, until the process ends. */
aclsim_status platform_device(acl_call *call, int64_t id, rt_device **device);
rt_device *platform_opened_device(int id);          /* or NULL */
rt_device *platform_device_at(const void *pointer); /* whose memory it points into, or NULL */

aclsim_status platform_set_device(acl_call *call, int64_t id);
void platform_set_default_device(int id); /* for threads with no context; -1 for none */

/* The overflow mode of devices that are yet to be set. */
void platform_set_saturation(bool saturate);
bool platform_saturates(void);

/* The thread's current context, and any context's stream; both stay alive for the call. */
aclsim_status acl_context(acl_call *call, rt_context **context);
aclsim_status acl_any_stream(acl_call *call, aclrtStream handle, rt_stream **stream);

#endif
