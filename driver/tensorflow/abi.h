/*
 * The part of TensorFlow's C interface that the plug-in uses. Declaring it here, and finding its
 * functions at run time, lets the plug-in build where TensorFlow is not installed. A test compares
 * these layouts with TensorFlow's own headers.
 */
#ifndef DRIVER_TENSORFLOW_ABI_H
#define DRIVER_TENSORFLOW_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/base/error.h"

typedef struct tf_status tf_status;
typedef struct tf_tensor tf_tensor;
typedef struct tf_context tf_context;           /* of a kernel's run */
typedef struct tf_construction tf_construction; /* of a kernel's creation */
typedef struct tf_kernel_builder tf_kernel_builder;
typedef struct tf_op_builder tf_op_builder;
typedef struct tf_shape_context tf_shape_context;
typedef struct tf_item tf_item; /* what the graph optimiser works on */
typedef struct tf_locks tf_locks;
typedef struct tf_stream tf_stream; /* the plug-in's own */

enum { TF_INVALID = 3, TF_EXHAUSTED = 8, TF_UNIMPLEMENTED = 12, TF_INTERNAL = 13 };
enum { TF_INT32 = 3, TF_STRING = 7, TF_COMPLEX64 = 8, TF_INT64 = 9, TF_BOOL = 10 };
enum { TF_COMPLEX128 = 18, TF_RESOURCE = 20, TF_VARIANT = 21 };
enum { TF_EVENT_COMPLETE = 3, TF_OPTIMIZER_OFF = 1 };

typedef struct tf_buffer {
    const void *data;
    size_t size;
    void (*release)(void *data, size_t size);
} tf_buffer;

/* A struct that starts with this gives the offset of its last member's end as `size`. */
#define TF_HEAD                                                                                    \
    size_t size;                                                                                   \
    void *extension
#define TF_END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

typedef struct tf_placement {
    size_t size;
    unsigned char on_host;
} tf_placement;

typedef struct tf_memory {
    TF_HEAD;
    void *address;
    uint64_t bytes, payload;
} tf_memory;

typedef struct tf_device {
    TF_HEAD;
    int32_t ordinal;
    void *handle;
    const char *hardware, *vendor, *bus;
} tf_device;

typedef struct tf_new_device {
    TF_HEAD;
    int32_t ordinal;
    tf_device *device;
} tf_new_device;

/* Asks for one table of functions. */
typedef struct tf_new_table {
    TF_HEAD;
    void *table;
} tf_new_table;

typedef struct tf_device_facts {
    TF_HEAD;
    void *numa_node, *bandwidth, *gflops;
} tf_device_facts;

typedef struct tf_timers {
    TF_HEAD;
    uint64_t (*nanoseconds)(void *timer);
} tf_timers;

typedef void tf_callback(void *argument, tf_status *status);

typedef struct tf_executor {
    TF_HEAD;
    void (*allocate)(const tf_device *, uint64_t, int64_t, tf_memory *);
    void (*deallocate)(const tf_device *, tf_memory *);
    void *(*allocate_host)(const tf_device *, uint64_t);
    void (*deallocate_host)(const tf_device *, void *);
    void *allocate_unified, *deallocate_unified;
    unsigned char (*statistics)(const tf_device *, void *);
    unsigned char (*usage)(const tf_device *, int64_t *, int64_t *);
    void (*create_stream)(const tf_device *, tf_stream **, tf_status *);
    void (*destroy_stream)(const tf_device *, tf_stream *);
    void (*depend)(const tf_device *, tf_stream *, tf_stream *, tf_status *);
    void (*stream_status)(const tf_device *, tf_stream *, tf_status *);
    void (*create_event)(const tf_device *, void **, tf_status *);
    void (*destroy_event)(const tf_device *, void *);
    int (*event_status)(const tf_device *, void *);
    void (*record_event)(const tf_device *, tf_stream *, void *, tf_status *);
    void (*wait_for_event)(const tf_device *, tf_stream *, void *, tf_status *);
    void (*create_timer)(const tf_device *, void **, tf_status *);
    void (*destroy_timer)(const tf_device *, void *);
    void (*start_timer)(const tf_device *, tf_stream *, void *, tf_status *);
    void (*stop_timer)(const tf_device *, tf_stream *, void *, tf_status *);
    void (*to_host)(const tf_device *, tf_stream *, void *, const tf_memory *, uint64_t,
                    tf_status *);
    void (*to_device)(const tf_device *, tf_stream *, tf_memory *, const void *, uint64_t,
                      tf_status *);
    void (*between)(const tf_device *, tf_stream *, tf_memory *, const tf_memory *, uint64_t,
                    tf_status *);
    void (*to_host_now)(const tf_device *, void *, const tf_memory *, uint64_t, tf_status *);
    void (*to_device_now)(const tf_device *, tf_memory *, const void *, uint64_t, tf_status *);
    void (*between_now)(const tf_device *, tf_memory *, const tf_memory *, uint64_t, tf_status *);
    void (*block_for_event)(const tf_device *, void *, tf_status *);
    void (*block_for_stream)(const tf_device *, tf_stream *, tf_status *);
    void (*block_for_all)(const tf_device *, tf_status *);
    void (*zero)(const tf_device *, tf_stream *, tf_memory *, uint64_t, tf_status *);
    void (*fill)(const tf_device *, tf_stream *, tf_memory *, uint8_t, uint64_t, tf_status *);
    void (*fill32)(const tf_device *, tf_stream *, tf_memory *, uint32_t, uint64_t, tf_status *);
    unsigned char (*call_back)(const tf_device *, tf_stream *, tf_callback *, void *);
} tf_executor;

typedef struct tf_platform {
    TF_HEAD;
    const char *name, *type;
    unsigned char has_unified_memory, uses_bfc_allocator, grows_memory;
} tf_platform;

typedef struct tf_platform_functions {
    TF_HEAD;
    void (*count_devices)(const tf_platform *, int *, tf_status *);
    void (*create_device)(const tf_platform *, tf_new_device *, tf_status *);
    void (*destroy_device)(const tf_platform *, void *);
    void (*create_facts)(const tf_platform *, tf_new_table *, tf_status *);
    void (*destroy_facts)(const tf_platform *, void *);
    void (*create_executor)(const tf_platform *, tf_new_table *, tf_status *);
    void (*destroy_executor)(const tf_platform *, void *);
    void (*create_timers)(const tf_platform *, tf_timers *, tf_status *);
    void (*destroy_timers)(const tf_platform *, void *);
} tf_platform_functions;

typedef struct tf_new_platform {
    TF_HEAD;
    int32_t major, minor, patch;
    tf_platform *platform;
    tf_platform_functions *functions;
    void (*destroy_platform)(void *);
    void (*destroy_functions)(void *);
} tf_new_platform;

/* TensorFlow's own graph passes. */
typedef struct tf_passes {
    TF_HEAD;
    int general[8], mixed_precision[3], pin_to_host, layout, remapper, loops, dependencies,
        auto_parallel, memory, scoped_allocator;
} tf_passes;

typedef struct tf_optimizer {
    TF_HEAD;
    void *create;
    void (*optimize)(void *, const tf_buffer *, const tf_item *, tf_buffer *, tf_status *);
    void *destroy;
} tf_optimizer;

typedef struct tf_new_optimizer {
    TF_HEAD;
    int32_t major, minor, patch;
    const char *device_type;
    tf_passes *passes;
    tf_optimizer *optimizer;
} tf_new_optimizer;

typedef void tf_copier(tf_context *context, tf_tensor *source, tf_tensor *destination);
typedef void *tf_creator(tf_construction *construction);
typedef void tf_computer(void *kernel, tf_context *context);
typedef void tf_shaper(tf_shape_context *context, tf_status *status);

/* `tf.NewStatus` is TF_NewStatus, and so on. */
extern struct tf_functions {
#define TF_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__); /* NOLINT */
#include "driver/tensorflow/functions.def"
#undef TF_FUNCTION
} tf;

/* Finds them in the libraries that TensorFlow has loaded, or names one that is missing. */
aclsim_status tf_bind(aclsim_error *error);

/* Each passes `result` on, and on a failure moves the message from one side to the other. */
aclsim_status tf_give_error(tf_status *status, aclsim_status result, const aclsim_error *error);
aclsim_status tf_take_error(const tf_status *status, aclsim_error *error);

#endif
