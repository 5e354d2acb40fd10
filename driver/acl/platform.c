#include "driver/acl/platform.h"

#include <stdatomic.h>
#include <stdio.h>

#include "driver/runtime/context.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/stream.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for starting, and opening devices */
static atomic_bool started;

/* Fixed once started. */
static run_options options;
static dev_profile *profile;
static aclsim_error start_error;
static int device_count;

static rt_device *_Atomic devices[OPTIONS_MAX_DEVICES];
static atomic_int default_device = -1;
static atomic_bool saturates;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A child that may still use devices starts again, and so gets a trace of its own. */
static void after_fork_in_child(void)
{
    bool had_device = false;
    for (int id = 0; id < device_count; id++)
        had_device |= devices[id] != NULL;
    started = started && had_device;
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

/* Few programs print aclGetRecentErrMsg, so mistakes in the set-up also go to stderr. */
static void start(void)
{
    int physical_ids[OPTIONS_MAX_DEVICES];
    aclsim_error error;
    if (profile)
        dev_profile_free(profile);
    profile = NULL;
    device_count = 0;
    if (options_from_environment(&options, &start_error) != ACLSIM_OK ||
        options_load_profile(&options, &profile, &start_error) != ACLSIM_OK) {
        profile = NULL;
        fprintf(stderr, "aclsim: %s\n", start_error.message);
        return;
    }
    device_count = options_visible_devices(&options, physical_ids);
    saturates = options_saturate(&options, dev_profile_chip(profile));
    if (rt_trace_start(&options, profile, &error) != ACLSIM_OK)
        fprintf(stderr, "aclsim: warning: this run is not recorded: %s\n", error.message);
    rt_watch_exit();
}

void platform_start(void)
{
    if (started)
        return;
    take_lock();
    if (!started)
        start();
    started = true;
    drop_lock();
}

aclsim_status platform_start_trace(const char *path, aclsim_error *error)
{
    run_options traced = options;
    snprintf(traced.trace, sizeof traced.trace, "%s", path);
    return rt_trace_start(&traced, profile, error);
}

const dev_chip *platform_chip(void)
{
    return profile ? dev_profile_chip(profile) : NULL;
}

const run_options *platform_options(void)
{
    return profile ? &options : NULL;
}

int platform_device_count(void)
{
    return device_count;
}

aclsim_status acl_platform(acl_call *call, const run_options **options_out, const dev_chip **chip)
{
    if (!profile)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%s", start_error.message);
    if (options_out)
        *options_out = &options;
    if (chip)
        *chip = dev_profile_chip(profile);
    return ACLSIM_OK;
}

aclsim_status platform_check_id(acl_call *call, int64_t id)
{
    TRY(acl_platform(call, NULL, NULL));
    if (id < 0 || id >= device_count)
        return acl_fail(call, ACL_ERROR_RT_INVALID_DEVICEID,
                        "there is no device %lld: %d are visible", (long long)id, device_count);
    return ACLSIM_OK;
}

aclsim_status platform_device(acl_call *call, int64_t id, rt_device **device)
{
    TRY(rt_check_not_forked(&call->error));
    TRY(platform_check_id(call, id));
    aclsim_status status = ACLSIM_OK;
    take_lock();
    if (!(*device = devices[id])) {
        status = rt_device_new(&options, (int)id, device, &call->error);
        if (status == ACLSIM_OK) {
            (*device)->saturates = saturates;
            devices[id] = *device;
        }
    }
    drop_lock();
    return status;
}

rt_device *platform_opened_device(int id)
{
    return devices[id];
}

rt_device *platform_device_at(const void *pointer)
{
    for (int id = 0; id < device_count; id++) {
        rt_device *device = devices[id];
        if (device && rt_device_holds(device, (uintptr_t)pointer))
            return device;
    }
    return NULL;
}

aclsim_status platform_set_device(acl_call *call, int64_t id)
{
    rt_device *device = NULL;
    void *context = NULL;
    TRY(platform_device(call, id, &device));
    TRY(rt_device_retain(device, &context, &call->error));
    rt_context_bind(device, context);
    return ACLSIM_OK;
}

void platform_set_default_device(int id)
{
    default_device = id;
}

void platform_set_saturation(bool saturate)
{
    take_lock();
    saturates = saturate;
    for (int id = 0; id < device_count; id++) {
        rt_device *device = devices[id];
        if (!device)
            continue;
        rt_lock(device);
        if (LIST_EMPTY(&device->contexts))
            device->saturates = saturate;
        rt_unlock(device);
    }
    drop_lock();
}

bool platform_saturates(void)
{
    return saturates;
}

aclsim_status acl_context(acl_call *call, rt_context **context)
{
    const rt_thread *self = rt_self();
    TRY(rt_check_not_forked(&call->error));
    *context = self->context ? acl_object(call, &rt_context_kind, self->context) : NULL;
    if (!*context && default_device >= 0) {
        TRY(platform_set_device(call, default_device));
        *context = acl_object(call, &rt_context_kind, self->context);
    }
    if (*context)
        return ACLSIM_OK;
    check_blame(CHECK_NO_CONTEXT, (uintptr_t)self->context);
    return acl_fail(call, ACL_ERROR_RT_CONTEXT_NULL,
                    "%s; call aclrtSetDevice or aclrtSetCurrentContext in it first",
                    self->context ? "this thread's context was destroyed, or its device reset"
                                  : "this thread has no context");
}

aclsim_status acl_device(acl_call *call, rt_device **device)
{
    rt_context *context = NULL;
    TRY(acl_context(call, &context));
    *device = context->device;
    return ACLSIM_OK;
}

static aclsim_status find_stream(acl_call *call, aclrtStream handle, bool any_context,
                                 rt_stream **stream)
{
    rt_context *context = NULL;
    aclsim_status status = acl_context(call, &context);
    if (status != ACLSIM_OK && check_on && handle) /* a reset takes the context with the stream */
        acl_object(call, &rt_stream_kind, handle);
    TRY(status);
    *stream = acl_object(call, &rt_stream_kind, handle ? handle : context->default_stream);
    if (!*stream) {
        call->code = ACL_ERROR_RT_STREAM_CONTEXT;
        return ACLSIM_INVALID;
    }
    if (!any_context && (*stream)->context != context) {
        check_blame(CHECK_WRONG_CONTEXT, (uintptr_t)handle);
        return acl_fail(call, ACL_ERROR_RT_STREAM_CONTEXT,
                        "the stream belongs to a context of device %d that is not the current one",
                        (*stream)->device->id);
    }
    return ACLSIM_OK;
}

aclsim_status acl_stream(acl_call *call, aclrtStream handle, rt_stream **stream)
{
    return find_stream(call, handle, false, stream);
}

aclsim_status acl_any_stream(acl_call *call, aclrtStream handle, rt_stream **stream)
{
    return find_stream(call, handle, true, stream);
}
