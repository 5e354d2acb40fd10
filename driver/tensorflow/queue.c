#include "driver/tensorflow/queue.h"

#include <string.h>

#include "driver/tensorflow/settings.h"

#define STAGING_BYTES ((size_t)32 << 20)
#define PAGE_BYTES 4096

static tf_stream queues[MAX_QUEUES];
static uint32_t acl_devices;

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

aclsim_status queue_count(int *count, aclsim_error *error)
{
    if (!acl_devices) {
        TRY(acl_result(aclrtGetDeviceCount(&acl_devices), error));
        for (int i = 0; i < MAX_QUEUES; i++)
            queues[i] = (tf_stream){.lock = PTHREAD_MUTEX_INITIALIZER, .ordinal = i};
    }
    int wanted = tf_settings.device_count;
    *count = wanted && wanted < (int)acl_devices ? wanted : (int)acl_devices;
    return ACLSIM_OK;
}

tf_stream *queue_at(int ordinal)
{
    return &queues[ordinal];
}

static aclsim_status open_device(tf_stream *queue, aclsim_error *error)
{
    aclrtContext context;
    queue->device = (tf_settings.first_device + queue->ordinal) % (int)acl_devices;
    TRY(acl_result(aclrtSetDevice(queue->device), error));
    TRY(acl_result(aclrtGetCurrentContext(&context), error));
    TRY(acl_result(aclrtCreateStream(&queue->stream), error));
    TRY(acl_result(aclrtMallocHost((void **)&queue->staging, STAGING_BYTES), error));
    queue->context = context;
    return ACLSIM_OK;
}

aclsim_status queue_enter(tf_stream *queue, aclsim_error *error)
{
    pthread_mutex_lock(&queue->lock);
    aclsim_status status = queue->context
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

aclsim_status queue_wait(tf_stream *queue, aclsim_error *error)
{
    queue->staged_bytes = 0;
    return acl_result(aclrtSynchronizeStream(queue->stream), error);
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
    TRY(queue_finish(other, error));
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
        aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
        queue_leave(queue);
    }
    return address;
}

void queue_release(tf_stream *queue, void *address)
{
    if (address && queue_enter(queue, NULL) == ACLSIM_OK) {
        queue_wait(queue, NULL);
        aclrtFree(address);
        queue_leave(queue);
    }
}
