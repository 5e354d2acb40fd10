/* Copies and fills. runtime.h has the queued form. */
#ifndef DRIVER_RUNTIME_COPY_H
#define DRIVER_RUNTIME_COPY_H

#include "driver/runtime/objects.h"

/* Queued if `stream` is the device's. Else it blocks, after the stream's tasks if there is one. */
aclsim_status rt_copy_on(rt_device *device, const dev_copy *copy, rt_stream *stream,
                         aclsim_error *error);

/* These two move one run of bytes. They block, unless `stream` is of `to` or `from`. */
aclsim_status rt_copy_peer(rt_device *to, rt_device *from, const dev_copy *copy, rt_stream *stream,
                           aclsim_error *error);
aclsim_status rt_copy_on_host(const rt_device *current, const dev_copy *copy, aclsim_error *error);

#endif
