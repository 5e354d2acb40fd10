/* The device as TensorFlow's StreamExecutor sees it. queue.h says why so much of it is empty. */
#include "driver/tensorflow/platform.h"

#include <stdlib.h>

#include "driver/tensorflow/queue.h"
#include "driver/tensorflow/settings.h"

#pragma GCC diagnostic ignored "-Wunused-parameter" /* TensorFlow sets the signatures */

#define HOST_ALIGNMENT 256

/* ---- Memory ---- */

static void allocate(const tf_device *device, uint64_t bytes, int64_t space, tf_memory *memory)
{
    memory->size = sizeof *memory;
    memory->address = queue_allocate(device->handle, bytes);
    memory->bytes = memory->address ? bytes : 0;
}

static void deallocate(const tf_device *device, tf_memory *memory)
{
    queue_release(device->handle, memory->address);
}

static void *allocate_host(const tf_device *device, uint64_t bytes)
{
    return aligned_alloc(HOST_ALIGNMENT, (bytes / HOST_ALIGNMENT + 1) * HOST_ALIGNMENT);
}

static void deallocate_host(const tf_device *device, void *memory)
{
    free(memory);
}

static unsigned char no_statistics(const tf_device *device, void *statistics)
{
    return false; /* TensorFlow's allocator keeps them */
}

/* TensorFlow asks every device at start. They are all alike, so only the first is opened. */
static unsigned char usage(const tf_device *device, int64_t *free_bytes, int64_t *total_bytes)
{
    size_t unused, total;
    tf_stream *queue = queue_at(0);
    if (queue_enter(queue, NULL) != ACLSIM_OK)
        return false;
    aclError code = aclrtGetMemInfo(ACL_HBM_MEM, &unused, &total);
    queue_leave(queue);
    *total_bytes = (int64_t)total;
    *free_bytes = (int64_t)(device->handle == queue ? unused : total);
    return code == ACL_SUCCESS;
}

/* ---- Order ---- */

static void block_for_stream(const tf_device *device, tf_stream *stream, tf_status *status)
{
    aclsim_error error;
    tf_give_error(status, queue_finish(stream, &error), &error);
}

static void block_for_all(const tf_device *device, tf_status *status)
{
    block_for_stream(device, device->handle, status);
}

static void block_for_event(const tf_device *device, void *event, tf_status *status)
{
    block_for_stream(device, event, status);
}

static void create_stream(const tf_device *device, tf_stream **stream, tf_status *status)
{
    *stream = device->handle;
}

static void destroy_stream(const tf_device *device, tf_stream *stream)
{
}

static void depend(const tf_device *device, tf_stream *stream, tf_stream *other, tf_status *status)
{
    aclsim_error error;
    tf_give_error(status, queue_follow(stream, other, &error), &error);
}

static void stream_status(const tf_device *device, tf_stream *stream, tf_status *status)
{
    /* A task's failure shows at the next wait. */
}

/* An event only names its queue: all that the host can see of the work before it is done. */
static void create_event(const tf_device *device, void **event, tf_status *status)
{
    *event = device->handle;
}

static void destroy_nothing(const tf_device *device, void *object)
{
}

static int event_status(const tf_device *device, void *event)
{
    return TF_EVENT_COMPLETE;
}

static void record_event(const tf_device *device, tf_stream *stream, void *event, tf_status *status)
{
}

static void wait_for_event(const tf_device *device, tf_stream *stream, void *event,
                           tf_status *status)
{
    depend(device, stream, event, status);
}

static unsigned char call_back(const tf_device *device, tf_stream *stream, tf_callback *callback,
                               void *argument)
{
    tf_status *status = tf.NewStatus();
    callback(argument, status);
    tf.DeleteStatus(status);
    return true;
}

/* ---- Copies ---- */

static void copy(tf_stream *stream, direction way, void *dst, const void *src, uint64_t bytes,
                 tf_status *status)
{
    aclsim_error error;
    tf_give_error(status, queue_copy(stream, way, dst, src, bytes, &error), &error);
}

static void to_host(const tf_device *device, tf_stream *stream, void *dst, const tf_memory *src,
                    uint64_t bytes, tf_status *status)
{
    copy(stream, TO_HOST, dst, src->address, bytes, status);
}

static void to_device(const tf_device *device, tf_stream *stream, tf_memory *dst, const void *src,
                      uint64_t bytes, tf_status *status)
{
    copy(stream, TO_DEVICE, dst->address, src, bytes, status);
}

static void between(const tf_device *device, tf_stream *stream, tf_memory *dst,
                    const tf_memory *src, uint64_t bytes, tf_status *status)
{
    copy(stream, BETWEEN_DEVICES, dst->address, src->address, bytes, status);
}

static void to_host_now(const tf_device *device, void *dst, const tf_memory *src, uint64_t bytes,
                        tf_status *status)
{
    to_host(device, device->handle, dst, src, bytes, status);
}

static void to_device_now(const tf_device *device, tf_memory *dst, const void *src, uint64_t bytes,
                          tf_status *status)
{
    to_device(device, device->handle, dst, src, bytes, status);
}

static void between_now(const tf_device *device, tf_memory *dst, const tf_memory *src,
                        uint64_t bytes, tf_status *status)
{
    between(device, device->handle, dst, src, bytes, status);
}

static void fill(const tf_device *device, tf_stream *stream, tf_memory *memory, uint8_t value,
                 uint64_t bytes, tf_status *status)
{
    aclsim_error error;
    if (tf_give_error(status, queue_enter(stream, &error), &error) != ACLSIM_OK)
        return;
    aclError code = aclrtMemsetAsync(memory->address, bytes, value, bytes, stream->stream);
    tf_give_error(status, acl_result(code, &error), &error);
    queue_leave(stream);
}

static void zero(const tf_device *device, tf_stream *stream, tf_memory *memory, uint64_t bytes,
                 tf_status *status)
{
    fill(device, stream, memory, 0, bytes, status);
}

/* ---- What TensorFlow wants in the table, and never calls ---- */

static void fill32(const tf_device *device, tf_stream *stream, tf_memory *memory, uint32_t value,
                   uint64_t bytes, tf_status *status)
{
    tf.SetStatus(status, TF_UNIMPLEMENTED, "the device fills memory by bytes only");
}

static void create_timer(const tf_device *device, void **timer, tf_status *status)
{
    tf.SetStatus(status, TF_UNIMPLEMENTED, "the device has no timers; record a trace");
}

static void use_timer(const tf_device *device, tf_stream *stream, void *timer, tf_status *status)
{
    create_timer(device, &timer, status);
}

static uint64_t read_timer(void *timer)
{
    return 0;
}

/* ---- The platform ---- */

static void create_executor(const tf_platform *platform, tf_new_table *request, tf_status *status)
{
    *(tf_executor *)request->table = (tf_executor){
        .size = sizeof(tf_executor),
        .allocate = allocate,
        .deallocate = deallocate,
        .allocate_host = allocate_host,
        .deallocate_host = deallocate_host,
        .statistics = no_statistics,
        .usage = usage,
        .create_stream = create_stream,
        .destroy_stream = destroy_stream,
        .depend = depend,
        .stream_status = stream_status,
        .create_event = create_event,
        .destroy_event = destroy_nothing,
        .event_status = event_status,
        .record_event = record_event,
        .wait_for_event = wait_for_event,
        .create_timer = create_timer,
        .destroy_timer = destroy_nothing,
        .start_timer = use_timer,
        .stop_timer = use_timer,
        .to_host = to_host,
        .to_device = to_device,
        .between = between,
        .to_host_now = to_host_now,
        .to_device_now = to_device_now,
        .between_now = between_now,
        .block_for_event = block_for_event,
        .block_for_stream = block_for_stream,
        .block_for_all = block_for_all,
        .zero = zero,
        .fill = fill,
        .fill32 = fill32,
        .call_back = call_back,
    };
}

static void count_devices(const tf_platform *platform, int *count, tf_status *status)
{
    *count = queue_count();
}

static void create_device(const tf_platform *platform, tf_new_device *request, tf_status *status)
{
    *request->device = (tf_device){.size = sizeof(tf_device),
                                   .ordinal = request->ordinal,
                                   .handle = queue_at(request->ordinal),
                                   .hardware = "simulated NPU",
                                   .vendor = "aclsim"};
}

static void create_facts(const tf_platform *platform, tf_new_table *request, tf_status *status)
{
    *(tf_device_facts *)request->table = (tf_device_facts){.size = sizeof(tf_device_facts)};
}

static void create_timers(const tf_platform *platform, tf_timers *timers, tf_status *status)
{
    *timers = (tf_timers){.size = sizeof *timers, .nanoseconds = read_timer};
}

static void keep_part(const tf_platform *platform, void *part)
{
}

static void keep_platform(void *part)
{
}

void SE_InitPlugin(tf_new_platform *request, tf_status *status)
{
    *request->platform = (tf_platform){.size = TF_END_OF(tf_platform, grows_memory),
                                       .name = tf_device_type,
                                       .type = tf_device_type,
                                       .uses_bfc_allocator = true,
                                       .grows_memory = true};
    *request->functions = (tf_platform_functions){.size = sizeof(tf_platform_functions),
                                                  .count_devices = count_devices,
                                                  .create_device = create_device,
                                                  .destroy_device = keep_part,
                                                  .create_facts = create_facts,
                                                  .destroy_facts = keep_part,
                                                  .create_executor = create_executor,
                                                  .destroy_executor = keep_part,
                                                  .create_timers = create_timers,
                                                  .destroy_timers = keep_part};
    request->destroy_platform = request->destroy_functions = keep_platform;
}
