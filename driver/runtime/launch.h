/* How the operator library and the layers above it queue work on a stream. Thread-safe. */
#ifndef DRIVER_RUNTIME_LAUNCH_H
#define DRIVER_RUNTIME_LAUNCH_H

#include "devices/device.h"

typedef struct rt_stream rt_stream;

/*
 * How a task appears in traces. All fields but the first two may be NULL. The strings are copied.
 * Tensor lists have the vendor profiler's form: "8,16;8,16", "FLOAT16;FLOAT16", "ND;ND".
 */
typedef struct rt_label_text {
    const char *name;
    const char *op_type;
    const char *layer; /* the model's nodes that it stands for */
    const char *input_shapes, *input_types, *input_formats;
    const char *output_shapes, *output_types, *output_formats;
    const char *attributes; /* "key=value:key=value" */
} rt_label_text;

/* Made once and shared by reference count, so that a launch handles no text. */
typedef struct rt_label rt_label;
rt_label *rt_label_new(const rt_label_text *text); /* NULL if the host is out of memory */
void rt_label_release(rt_label *label);

/* A range of device memory that a task uses. */
typedef struct rt_access {
    uint64_t address, bytes;
    bool writes;
    bool has_gaps; /* it uses only some of these bytes */
} rt_access;

/* The task retains the kernel and label and copies the arguments. */
typedef struct rt_kernel_launch {
    aclsim_kernel *kernel;
    rt_label *label;
    uint32_t blocks;
    const void *args;
    size_t arg_bytes;
    uint64_t args_address; /* in place of `args`: device memory to read as the task starts */
} rt_kernel_launch;

typedef struct rt_cpu_launch {
    dev_cpu_task task;
    void (*release)(void *context); /* called once the task has ended or failed to queue */
    rt_label *label;
    const rt_access *accesses; /* copied */
    size_t access_count;
} rt_cpu_launch;

aclsim_status rt_launch_kernel(rt_stream *stream, const rt_kernel_launch *launch,
                               aclsim_error *error);
aclsim_status rt_launch_cpu(rt_stream *stream, const rt_cpu_launch *launch, aclsim_error *error);

const dev_chip *rt_stream_chip(const rt_stream *stream);

/*
 * Device memory that the driver itself uses, aligned to 512 bytes. Like any device memory, it may
 * be freed as soon as its tasks are queued.
 */
aclsim_status rt_internal_alloc(rt_stream *stream, uint64_t bytes, uint64_t *address,
                                aclsim_error *error);
void rt_internal_free(rt_stream *stream, uint64_t address);

/* Scratch memory of the stream, good for the tasks queued until the next call on that stream. */
aclsim_status rt_workspace(rt_stream *stream, uint64_t bytes, uint64_t *address,
                           aclsim_error *error);

/* Threads can share a stream: hold it from rt_workspace until the last of those tasks is queued. */
void rt_stream_hold(rt_stream *stream);
void rt_stream_release(rt_stream *stream);

#endif
