/* The ABI for copies and fills. The addresses decide the direction, whatever `kind` says. */
#include "driver/runtime/copy.h"

#include "driver/acl/platform.h"
#include "driver/runtime/capture.h"

/* Each function here takes a pointer to the stream's handle, or NULL in the blocking form. */
typedef struct route {
    rt_device *current, *to, *from; /* the last two are NULL for the host */
    rt_stream *stream;
} route;

static aclsim_status find_route(acl_call *call, const void *dst, const void *src,
                                const aclrtStream *stream, route *r)
{
    rt_context *context = NULL;
    TRY(acl_context(call, &context));
    r->current = context->device;
    r->to = platform_device_at(dst);
    r->from = platform_device_at(src);
    r->stream = NULL;
    return stream ? acl_stream(call, *stream, &r->stream)
                  : rt_capture_allow_blocking(context, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT,
                                              &call->error);
}

static aclsim_status check_ends(acl_call *call, const void *dst, const void *src,
                                aclrtMemcpyKind kind)
{
    ACL_REQUIRE(call, dst);
    ACL_REQUIRE(call, src);
    if ((unsigned)kind > ACL_MEMCPY_INTER_DEVICE_TO_DEVICE)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not a kind of copy", kind);
    return ACLSIM_OK;
}

static aclsim_status check_count(acl_call *call, const void *dst, size_t count, const char *name,
                                 size_t limit)
{
    if (count <= limit)
        return ACLSIM_OK;
    check_blame(CHECK_OUT_OF_BOUNDS, (uintptr_t)dst);
    return rt_invalid(&call->error, "count, %zu, is more than %s, %zu", count, name, limit);
}

static aclsim_status copy_with_host(acl_call *call, const route *r, dev_copy *copy)
{
    copy->kind = r->to ? DEV_COPY_HOST_TO_DEVICE : DEV_COPY_DEVICE_TO_HOST;
    return rt_copy_on(r->to ? r->to : r->from, copy, r->stream, &call->error);
}

/* Access is one-way: it is the current device, or failing that the source, that reaches out. */
static aclsim_status copy_between_devices(acl_call *call, const route *r, const dev_copy *copy)
{
    const rt_device *near = r->current == r->to ? r->to : r->from;
    const rt_device *far = near == r->to ? r->from : r->to;
    if (!(near->peers >> far->id & 1))
        return rt_invalid(&call->error,
                          "device %d has no access to device %d; call aclrtDeviceEnablePeerAccess",
                          near->id, far->id);
    return rt_copy_peer(r->to, r->from, copy, r->stream, &call->error);
}

static aclsim_status copy_run(acl_call *call, void *dst, size_t limit, const void *src,
                              size_t count, aclrtMemcpyKind kind, const aclrtStream *stream)
{
    route r;
    if (count == 0)
        return ACLSIM_OK;
    TRY(check_ends(call, dst, src, kind));
    if (dst == src)
        return ACLSIM_OK;
    TRY(check_count(call, dst, count, "destMax", limit));
    TRY(find_route(call, dst, src, stream, &r));
    dev_copy copy = {.kind = DEV_COPY_DEVICE_TO_DEVICE,
                     .dst = (uintptr_t)dst,
                     .src = (uintptr_t)src,
                     .bytes = count,
                     .rows = 1,
                     .dst_pitch = count,
                     .src_pitch = count};
    if (r.to && r.from)
        return r.to == r.from ? rt_copy_on(r.to, &copy, r.stream, &call->error)
                              : copy_between_devices(call, &r, &copy);
    if (r.to || r.from)
        return copy_with_host(call, &r, &copy);
    if (stream)
        return acl_fail(call, ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
                        "both ends are host memory, which a stream cannot copy; use aclrtMemcpy");
    return rt_copy_on_host(r.current, &copy, &call->error);
}

aclError aclrtMemcpy(void *dst, size_t destMax, const void *src, size_t count, aclrtMemcpyKind kind)
{
    acl_call call;
    return ACL_RUN(&call, copy_run(&call, dst, destMax, src, count, kind, NULL));
}

aclError aclrtMemcpyAsync(void *dst, size_t destMax, const void *src, size_t count,
                          aclrtMemcpyKind kind, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, copy_run(&call, dst, destMax, src, count, kind, &stream));
}

static aclsim_status copy_rows(acl_call *call, void *dst, size_t dst_pitch, const void *src,
                               size_t src_pitch, size_t width, size_t height, aclrtMemcpyKind kind,
                               const aclrtStream *stream)
{
    route r;
    if (width == 0 || height == 0)
        return ACLSIM_OK;
    TRY(check_ends(call, dst, src, kind));
    if (width > dst_pitch || width > src_pitch)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the width, %zu, is more than a pitch",
                        width);
    TRY(find_route(call, dst, src, stream, &r));
    if (!r.to == !r.from)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "a 2D copy runs only between host and device");
    return copy_with_host(call, &r,
                          &(dev_copy){.dst = (uintptr_t)dst,
                                      .src = (uintptr_t)src,
                                      .bytes = width,
                                      .rows = height,
                                      .dst_pitch = dst_pitch,
                                      .src_pitch = src_pitch});
}

aclError aclrtMemcpy2d(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                       size_t height, aclrtMemcpyKind kind)
{
    acl_call call;
    return ACL_RUN(&call, copy_rows(&call, dst, dpitch, src, spitch, width, height, kind, NULL));
}

aclError aclrtMemcpy2dAsync(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, copy_rows(&call, dst, dpitch, src, spitch, width, height, kind, &stream));
}

static aclsim_status fill(acl_call *call, void *pointer, size_t limit, int32_t value, size_t count,
                          const aclrtStream *stream)
{
    route r;
    if (count == 0)
        return ACLSIM_OK;
    ACL_REQUIRE(call, pointer);
    TRY(check_count(call, pointer, count, "maxCount", limit));
    TRY(find_route(call, pointer, NULL, stream, &r));
    dev_copy copy = {.kind = r.to ? DEV_COPY_FILL_DEVICE : DEV_COPY_FILL_HOST,
                     .dst = (uintptr_t)pointer,
                     .bytes = count,
                     .rows = 1,
                     .dst_pitch = count,
                     .fill = (uint8_t)value};
    return rt_copy_on(r.to ? r.to : r.current, &copy, r.stream, &call->error);
}

aclError aclrtMemset(void *devPtr, size_t maxCount, int32_t value, size_t count)
{
    acl_call call;
    return ACL_RUN(&call, fill(&call, devPtr, maxCount, value, count, NULL));
}

aclError aclrtMemsetAsync(void *devPtr, size_t maxCount, int32_t value, size_t count,
                          aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, fill(&call, devPtr, maxCount, value, count, &stream));
}
