/* The ABI for stream capture and replay. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/platform.h"
#include "driver/runtime/replay.h"
#include "driver/runtime/stream.h"
#include "isa/base/file.h"

_Static_assert((int)ACL_MODEL_RI_CAPTURE_MODE_RELAXED == (int)RT_CAPTURE_RELAXED &&
                   (int)ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED == (int)RT_CAPTURE_INVALID,
               "the runtime numbers modes and states as the ABI does");

static aclsim_status check_mode(acl_call *call, aclmdlRICaptureMode mode)
{
    if ((unsigned)mode > ACL_MODEL_RI_CAPTURE_MODE_RELAXED)
        return rt_invalid(&call->error, "%d is not a capture mode", mode);
    return ACLSIM_OK;
}

static aclsim_status find(acl_call *call, aclmdlRI handle, rt_capture **capture)
{
    void *object = NULL;
    TRY(acl_runtime_object(call, &rt_capture_kind, handle, ACL_ERROR_RT_PARAM_INVALID, &object));
    *capture = object;
    return ACLSIM_OK;
}

static aclsim_status begin(acl_call *call, aclrtStream handle, aclmdlRICaptureMode mode)
{
    rt_stream *stream = NULL;
    TRY(check_mode(call, mode));
    TRY(acl_stream(call, handle, &stream));
    return rt_capture_begin(stream, (rt_capture_mode)mode, &call->error);
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode)
{
    acl_call call;
    return ACL_RUN(&call, begin(&call, stream, mode));
}

static aclsim_status end(acl_call *call, aclrtStream handle, aclmdlRI *modelRI)
{
    rt_stream *stream = NULL;
    ACL_REQUIRE(call, modelRI);
    TRY(acl_stream(call, handle, &stream));
    return rt_capture_end(stream, modelRI, &call->error);
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI)
{
    acl_call call;
    return ACL_RUN(&call, end(&call, stream, modelRI));
}

static aclsim_status get_info(acl_call *call, aclrtStream handle, aclmdlRICaptureStatus *status,
                              aclmdlRI *model)
{
    rt_stream *stream = NULL;
    if (!model)
        ACL_REQUIRE(call, status);
    TRY(acl_stream(call, handle, &stream));
    rt_capture_state state = rt_capture_query(stream, model);
    if (status)
        *status = (aclmdlRICaptureStatus)state;
    return ACLSIM_OK;
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                aclmdlRI *modelRI)
{
    acl_call call;
    return ACL_RUN(&call, get_info(&call, stream, status, modelRI));
}

static aclsim_status exchange_mode(acl_call *call, aclmdlRICaptureMode *mode)
{
    ACL_REQUIRE(call, mode);
    TRY(check_mode(call, *mode));
    *mode = (aclmdlRICaptureMode)rt_capture_exchange_mode((rt_capture_mode)*mode);
    return ACLSIM_OK;
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode)
{
    acl_call call;
    return ACL_RUN(&call, exchange_mode(&call, mode));
}

static aclsim_status execute_async(acl_call *call, aclmdlRI model, aclrtStream handle)
{
    rt_capture *capture = NULL;
    rt_stream *stream = NULL;
    TRY(find(call, model, &capture));
    TRY(acl_stream(call, handle, &stream));
    return rt_replay(capture, stream, &call->error);
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, execute_async(&call, modelRI, stream));
}

/* On a stream of its own, so that it waits for no other work of the program. */
static aclsim_status execute(acl_call *call, aclmdlRI model, int32_t timeout_ms)
{
    rt_capture *capture = NULL;
    rt_context *context = NULL;
    rt_stream *stream = NULL;
    void *handle = NULL;
    TRY(find(call, model, &capture));
    TRY(acl_check_timeout(call, timeout_ms));
    TRY(acl_context(call, &context));
    TRY(rt_stream_create(context, &handle, &call->error));
    TRY(acl_stream(call, handle, &stream));
    aclsim_status status = rt_replay(capture, stream, &call->error);
    if (status == ACLSIM_OK)
        status = rt_stream_synchronize(
            stream, (rt_timeout){timeout_ms, ACL_ERROR_RT_STREAM_SYNC_TIMEOUT}, &call->error);
    rt_stream_destroy(stream, true, NULL);
    return status;
}

aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t timeout)
{
    acl_call call;
    return ACL_RUN(&call, execute(&call, modelRI, timeout));
}

static aclsim_status destroy(acl_call *call, aclmdlRI model)
{
    rt_capture *capture = NULL;
    TRY(find(call, model, &capture));
    return rt_capture_destroy(capture, &call->error);
}

aclError aclmdlRIDestroy(aclmdlRI modelRI)
{
    acl_call call;
    return ACL_RUN(&call, destroy(&call, modelRI));
}

/* A trace viewer's event. Its time is its place in the order of capture. */
static void add_event(void *context, size_t index, const rt_step *step)
{
    json_t **events = context;
    const char *name = step->kind->describe ? step->kind->describe(step->data) : step->kind->name;
    json_t *event =
        json_pack("{s:s, s:s, s:i, s:I, s:I, s:i, s:{s:I, s:s}}", "name", name, "ph", "X", "pid", 0,
                  "tid", (json_int_t)step->lane, "ts", (json_int_t)index, "dur", 1, "args",
                  "Task Id", (json_int_t)index, "Task Type", step->kind->name);
    if (json_array_append_new(*events, event) != 0) {
        json_decref(*events);
        *events = NULL;
    }
}

static aclsim_status print_json(acl_call *call, aclmdlRI model, const char *path, uint32_t flags)
{
    rt_capture *capture = NULL;
    ACL_REQUIRE(call, path);
    if (flags > ACL_MDLRI_DEBUG_JSON_PRINT_VERBOSE)
        return rt_invalid(&call->error, "flags must be 0 or 1, not %u", flags);
    TRY(find(call, model, &capture));
    json_t *events = json_array();
    aclsim_status status = rt_replay_list(capture, add_event, (void *)&events, &call->error);
    char *text = json_dumps(events, JSON_INDENT(1));
    if (status == ACLSIM_OK)
        status =
            text ? file_write(path, text, strlen(text), &call->error) : out_of_memory(&call->error);
    free(text);
    json_decref(events);
    return status;
}

aclError aclmdlRIDebugJsonPrint(aclmdlRI modelRI, const char *path, uint32_t flags)
{
    acl_call call;
    return ACL_RUN(&call, print_json(&call, modelRI, path, flags));
}
