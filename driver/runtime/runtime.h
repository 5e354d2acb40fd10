/*
 * Devices, streams and memory for code inside aclsim, without the ACL ABI. Thread-safe, except that
 * nothing may use a stream or device while it is being freed. launch.h queues kernels.
 */
#ifndef DRIVER_RUNTIME_RUNTIME_H
#define DRIVER_RUNTIME_RUNTIME_H

#include "driver/options/options.h"
#include "driver/runtime/launch.h"

typedef struct rt_device rt_device;

/*
 * Opens a device of its own, which traces call `id`. The first options that name a trace start the
 * process's trace, which lasts until rt_trace_close or exit. A device whose options name none
 * records nothing, and in `values` mode also leaves the thread's clock alone.
 */
aclsim_status rt_device_open(const run_options *options, int id, rt_device **device,
                             aclsim_error *error);
void rt_device_close(rt_device *device); /* finishes its work; frees its streams and memory */
void rt_trace_close(void);               /* no other thread may be using the runtime */

const dev_chip *rt_device_chip(const rt_device *device);
const run_options *rt_device_options(const rt_device *device);

/* The calling thread's simulated clock. A wait moves it to the time when the work ended. */
int64_t rt_now_ns(void);

/* Sees each kernel and AI CPU task end. It runs under the device's lock: call nothing here. */
typedef void rt_kernel_hook(void *context, const rt_label_text *label, const dev_result *result);
void rt_device_set_hook(rt_device *device, rt_kernel_hook *hook, void *context);

/* ---- Streams ---- */

rt_stream *rt_default_stream(rt_device *device); /* of a device from rt_device_open */
aclsim_status rt_stream_new(rt_device *device, rt_stream **stream, aclsim_error *error);
rt_device *rt_stream_device(const rt_stream *stream);

/* Runs the queued work. A task that failed gives ACLSIM_DEVICE_FAULT and its message, once. */
aclsim_status rt_synchronize(rt_stream *stream, aclsim_error *error);

/* ---- Memory. It may be freed as soon as its tasks are queued. ---- */

/* Aligned to 512 bytes and padded as aclrtMalloc pads: to a multiple of 32, plus 32. */
aclsim_status rt_alloc(rt_device *device, uint64_t bytes, uint64_t *address, aclsim_error *error);
aclsim_status rt_free(rt_device *device, uint64_t address, aclsim_error *error);

/* ACLSIM_INVALID, with the reason, unless the range lies in one live allocation of the device. */
aclsim_status rt_check_range(rt_device *device, uint64_t address, uint64_t bytes,
                             aclsim_error *error);

/* Whether it points into any open device's addresses, allocated or not. */
bool rt_is_device_address(const void *pointer);

/* These act at once, wait for no stream and cost host time. A NULL `src` only takes the time. */
aclsim_status rt_write(rt_device *device, uint64_t dst, const void *src, uint64_t bytes,
                       aclsim_error *error);
aclsim_status rt_read(rt_device *device, void *dst, uint64_t src, uint64_t bytes,
                      aclsim_error *error);
aclsim_status rt_fill(rt_device *device, uint64_t dst, uint8_t value, uint64_t bytes,
                      aclsim_error *error);

/* Queues a copy or fill. With pageable host memory it waits for the stream and copies at once. */
aclsim_status rt_copy_async(rt_stream *stream, const dev_copy *copy, aclsim_error *error);

#endif
