/* Queued copies between two devices of a process. */
#ifndef DRIVER_RUNTIME_PEER_H
#define DRIVER_RUNTIME_PEER_H

#include "driver/runtime/objects.h"

/* One run of bytes. One end is on the stream's device, and the other on `far`. */
aclsim_status rt_peer_copy_async(rt_stream *stream, rt_device *far, const dev_copy *copy,
                                 aclsim_error *error);

bool rt_is_peer_copy(const rt_task *task);

/* Before a device unmaps a range, under its lock: no queued copy will reach into it afterwards. */
void rt_peer_copies_leave(uint64_t address, uint64_t bytes);

#endif
