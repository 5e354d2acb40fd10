#include "driver/tensorflow/queue.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/tensorflow/settings.h"
#include "isa/base/buffer.h"

#define STAGING_BYTES ((size_t)32 << 20)
#define PAGE_BYTES 4096

typedef struct belonging {
    void *thing;
    queue_releaser *release;
} belonging;

static tf_stream queues[MAX_QUEUES];
static int count;
static pid_t owner;

aclsim_status acl_result(aclError code, aclsim_error *error)
{
    if (code == ACL_SUCCESS)
        return ACLSIM_OK;
    const char *message = aclGetRecentErrMsg();
    aclsim_status status = code == ACL_ERROR_RT_MEMORY_ALLOCATION  ? ACLSIM_NO_DEVICE_MEMORY
                           : code == ACL_ERROR_FEATURE_UNSUPPORTED ? ACLSIM_UNSUPPORTED
                                                                   : ACLSIM_INVALID;
    return set_error(error, status, "%s (ACL error %d)", message ? message : "failed", code);
}

int queue_count(void)
{
    if (!count)
        for (; count < tf_settings.device_count && count < MAX_QUEUES; count++)
            queues[count] = (tf_stream){.lock = PTHREAD_MUTEX_INITIALIZER, .ordinal = count};
    return count;
}

tf_stream *queue_at(int ordinal)
{
    return &queues[ordinal];
}

aclsim_status queue_keep(tf_stream *queue, void *thing, queue_releaser *release,
                         aclsim_error *error)
{
    if (!RESERVE(queue->belongings, queue->belonging_capacity, queue->belonging_count + 1)) {
        release(thing);
        return out_of_memory(error);
    }
    queue->belongings[queue->belonging_count++] = (belonging){thing, release};
    return ACLSIM_OK;
}

void queue_drop(tf_stream *queue, const void *thing)
{
    for (size_t i = queue->belonging_count; i-- > 0;) {
        belonging *item = &queue->belongings[i];
        if (item->thing == thing) {
            item->release(item->thing);
            *item = queue->belongings[--queue->belonging_count];
            return;
        }
    }
}

/* A queue that another thread still uses is left to the runtime. */
static void close_queues(void)
{
    for (tf_stream *queue = queues; owner == getpid() && queue < queues + count; queue++) {
        if (pthread_mutex_trylock(&queue->lock) != 0)
            continue;
        queue->closed = true;
        if (queue->context && aclrtSetCurrentContext(queue->context) == ACL_SUCCESS) {
            aclrtDestroyStream(queue->stream);
            while (queue->belonging_count)
                queue_drop(queue, queue->belongings[queue->belonging_count - 1].thing);
            aclrtResetDevice(queue->device);
        }
        queue_leave(queue);
    }
}

static void close_at_exit(void)
{
    owner = getpid();
    atexit(close_queues);
}

/* A stream keeps the overflow mode that its device had when it was made. */
static aclsim_status make_stream(tf_stream *queue, aclsim_error *error)
{
    aclrtStream made;
    TRY(acl_result(aclrtCreateStream(&made), error));
    aclrtSetStreamOverflowSwitch(made, 1); /* a chip with no switch always records */
    if (queue->stream)
        aclrtDestroyStream(queue->stream);
    queue->stream = made;
    return ACLSIM_OK;
}

static aclsim_status open_device(tf_stream *queue, aclsim_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    aclrtContext context;
    uint32_t devices;
    TRY(acl_result(aclrtGetDeviceCount(&devices), error));
    queue->device = devices ? (tf_settings.first_device + queue->ordinal) % (int)devices : 0;
    TRY(acl_result(aclrtSetDevice(queue->device), error));
    pthread_once(&once, close_at_exit);
    TRY(acl_result(aclrtGetCurrentContext(&context), error));
    TRY(make_stream(queue, error));
    TRY(acl_result(aclrtMallocHost((void **)&queue->staging, STAGING_BYTES), error));
    TRY(queue_keep(queue, queue->staging, aclrtFreeHost, error));
    queue->context = context;
    return ACLSIM_OK;
}

aclsim_status queue_enter(tf_stream *queue, aclsim_error *error)
{
    pthread_mutex_lock(&queue->lock);
    aclsim_status status = queue->closed ? set_error(error, ACLSIM_INVALID, "the process is ending")
                           : queue->context
                               ? acl_result(aclrtSetCurrentContext(queue->context), error)
                               : open_device(queue, error);
    if (status != ACLSIM_OK)
        queue_leave(queue);
    return status;
}

void queue_leave(tf_stream *queue)
{
    pthread_mutex_unlock(&queue->lock);
}

static aclsim_status tell_fault(const tf_stream *queue, aclsim_error *error)
{
    return set_error(error, queue->fault.status, "%s", queue->fault.message);
}

aclsim_status queue_wait(tf_stream *queue, aclsim_error *error)
{
    queue->staged_bytes = 0;
    aclError code = aclrtSynchronizeStream(queue->stream);
    if (queue->fault_state != FAULT_UNTOLD)
        queue->fault_state = acl_result(code, &queue->fault) == ACLSIM_OK ? NO_FAULT : FAULT_UNTOLD;
    if (queue->fault_state == NO_FAULT || !error)
        return ACLSIM_OK;
    queue->fault_state = FAULT_TOLD;
    return tell_fault(queue, error);
}

aclsim_status aclsim_tf_repeat_fault(aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    for (tf_stream *queue = queues; queue < queues + count; queue++) {
        pthread_mutex_lock(&queue->lock);
        if (queue->fault_state == FAULT_TOLD) {
            queue->fault_state = NO_FAULT;
            status = tell_fault(queue, error);
        }
        queue_leave(queue);
    }
    return status;
}

aclsim_status queue_finish(tf_stream *queue, aclsim_error *error)
{
    if (!__atomic_load_n(&queue->context, __ATOMIC_ACQUIRE))
        return ACLSIM_OK;
    TRY(queue_enter(queue, error));
    aclsim_status status = queue_wait(queue, error);
    queue_leave(queue);
    return status;
}

aclsim_status aclsim_tf_finish(aclsim_error *error)
{
    for (int i = 0; i < count; i++)
        TRY(queue_finish(&queues[i], error));
    return ACLSIM_OK;
}

/* ACL sets the mode of the current device, or with no context that of those yet to open. */
static void *set_default_mode(void *mode)
{
    aclrtSetDeviceSatMode(*(aclrtFloatOverflowMode *)mode);
    return NULL;
}

aclsim_status aclsim_tf_set_overflow_mode(aclrtFloatOverflowMode mode, aclsim_error *error)
{
    pthread_t fresh;
    TRY(aclsim_tf_finish(error));
    TRY(acl_result(aclrtSetDeviceSatMode(mode), error));
    if (pthread_create(&fresh, NULL, set_default_mode, &mode) != 0)
        return out_of_memory(error);
    pthread_join(fresh, NULL);
    for (tf_stream *queue = queues; queue < queues + count; queue++) {
        if (!__atomic_load_n(&queue->context, __ATOMIC_ACQUIRE))
            continue;
        TRY(queue_enter(queue, error));
        aclsim_status status = acl_result(aclrtSetDeviceSatMode(mode), error);
        if (status == ACLSIM_OK)
            status = make_stream(queue, error);
        queue_leave(queue);
        TRY(status);
    }
    return ACLSIM_OK;
}

aclsim_status queue_copy_within(tf_stream *queue, void *dst, const void *src, size_t bytes,
                                aclsim_error *error)
{
    return acl_result(
        aclrtMemcpyAsync(dst, bytes, src, bytes, ACL_MEMCPY_DEVICE_TO_DEVICE, queue->stream),
        error);
}

static aclsim_status copy_now(tf_stream *queue, aclrtMemcpyKind kind, void *dst, const void *src,
                              size_t bytes, aclsim_error *error)
{
    TRY(queue_wait(queue, error));
    return acl_result(aclrtMemcpy(dst, bytes, src, bytes, kind), error);
}

static aclsim_status stage(tf_stream *queue, void *dst, const void *src, size_t bytes,
                           aclsim_error *error)
{
    if (bytes > STAGING_BYTES - queue->staged_bytes)
        return copy_now(queue, ACL_MEMCPY_HOST_TO_DEVICE, dst, src, bytes, error);
    void *staged = memcpy(queue->staging + queue->staged_bytes, src, bytes);
    queue->staged_bytes += (bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    return acl_result(
        aclrtMemcpyAsync(dst, bytes, staged, bytes, ACL_MEMCPY_HOST_TO_DEVICE, queue->stream),
        error);
}

aclsim_status queue_follow(tf_stream *queue, tf_stream *other, aclsim_error *error)
{
    if (other == queue)
        return ACLSIM_OK;
    TRY(queue_finish(other, NULL)); /* TensorFlow would ignore a fault here */
    TRY(queue_enter(queue, error));
    aclsim_status status = ACLSIM_OK;
    if (other->context && !(queue->peers >> other->device & 1))
        status = acl_result(aclrtDeviceEnablePeerAccess(other->device, 0), error);
    if (other->context && status == ACLSIM_OK)
        queue->peers |= (uint64_t)1 << other->device;
    queue_leave(queue);
    return status;
}

/* The copy may be to a peer, whose queue knows nothing of it. */
static aclsim_status send(tf_stream *queue, void *dst, const void *src, size_t bytes,
                          aclsim_error *error)
{
    TRY(queue_copy_within(queue, dst, src, bytes, error));
    return queue->peers ? queue_wait(queue, error) : ACLSIM_OK;
}

aclsim_status queue_copy(tf_stream *queue, direction way, void *dst, const void *src, size_t bytes,
                         aclsim_error *error)
{
    if (!bytes)
        return ACLSIM_OK;
    TRY(queue_enter(queue, error));
    aclsim_status status = way == TO_DEVICE ? stage(queue, dst, src, bytes, error)
                           : way == TO_HOST
                               ? copy_now(queue, ACL_MEMCPY_DEVICE_TO_HOST, dst, src, bytes, error)
                               : send(queue, dst, src, bytes, error);
    queue_leave(queue);
    return status;
}

void *queue_allocate(tf_stream *queue, size_t bytes)
{
    void *address = NULL;
    if (queue_enter(queue, NULL) == ACLSIM_OK) {
        if (aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS ||
            queue_keep(queue, address, aclrtFree, NULL) != ACLSIM_OK)
            address = NULL;
        queue_leave(queue);
    }
    return address;
}

void queue_release(tf_stream *queue, void *address)
{
    if (address && queue_enter(queue, NULL) == ACLSIM_OK) {
        queue_wait(queue, NULL);
        queue_drop(queue, address);
        queue_leave(queue);
    }
}
