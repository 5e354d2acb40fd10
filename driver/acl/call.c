#include "driver/acl/call.h"

#include <stdlib.h>

#include "driver/acl/messages.h"
#include "driver/acl/platform.h"
#include "driver/runtime/device.h"

static const aclError status_codes[] = {
    [ACLSIM_INVALID] = ACL_ERROR_INVALID_PARAM,
    [ACLSIM_UNSUPPORTED] = ACL_ERROR_FEATURE_UNSUPPORTED,
    [ACLSIM_NOT_FOUND] = ACL_ERROR_INVALID_PARAM,
    [ACLSIM_MALFORMED] = ACL_ERROR_PARSE_FILE,
    [ACLSIM_IO] = ACL_ERROR_INVALID_FILE,
    [ACLSIM_NO_MEMORY] = ACL_ERROR_BAD_ALLOC,
    [ACLSIM_NO_DEVICE_MEMORY] = ACL_ERROR_RT_MEMORY_ALLOCATION,
    [ACLSIM_DEVICE_FAULT] = ACL_ERROR_RT_INTERNAL_ERROR,
    [ACLSIM_INTERNAL] = ACL_ERROR_INTERNAL_ERROR,
};

void acl_enter(acl_call *call, const char *name)
{
    platform_start();
    rt_thread *self = rt_self();
    const dev_chip *chip = platform_chip();
    call->name = name;
    call->outer_site = check_on ? check_call_enter(name) : NULL;
    call->code = call->injected = ACL_SUCCESS;
    call->outer_id = self->call_id; /* a callback runs inside another call */
    call->id = self->call_id = trace_next_call_id(rt_trace());
    call->start_ns = self->now_ns;
    call->pin_count = call->more_capacity = 0;
    call->more_pins = NULL;
    call->error.message[0] = '\0';
    self->cause = 0;
    self->now_ns += chip ? chip->call_ns : 0;
}

aclError acl_leave(acl_call *call, aclsim_status status)
{
    rt_thread *self = rt_self();
    aclError code = ACL_SUCCESS;
    bool has_failed = status != ACLSIM_OK; /* an injected failure is not the program's mistake */
    if (call->injected && !has_failed)
        status = acl_fail(call, call->injected, "the failure was injected");
    if (status != ACLSIM_OK) {
        code = self->cause && self->cause_status == status ? self->cause : status_codes[status];
        code = call->code ? call->code : code;
        messages_report(call->name, code, call->error.message);
    }
    for (size_t i = call->pin_count; i-- > 0;) {
        size_t inline_count = COUNT_OF(call->pins);
        handle_unpin(i < inline_count ? call->pins[i] : call->more_pins[i - inline_count]);
    }
    if (call->more_pins)
        free((void *)call->more_pins);
    if (check_on)
        check_call_leave(call->outer_site, has_failed ? call->error.message : NULL, call->id);
    self->call_id = call->outer_id;
    if (call->id)
        trace_add_call(rt_trace(), &(trace_call){call->id, call->name, call->start_ns, self->now_ns,
                                                 self->number, code});
    return code;
}

void *acl_object(acl_call *call, const handle_kind *kind, const void *handle)
{
    size_t at = call->pin_count, inline_count = COUNT_OF(call->pins);
    if (at >= inline_count &&
        !RESERVE(call->more_pins, call->more_capacity, at - inline_count + 1)) {
        call->code = status_codes[out_of_memory(&call->error)];
        return NULL;
    }
    void *object = handle_pin(kind, handle, &call->error);
    if (object) {
        *(at < inline_count ? &call->pins[at] : &call->more_pins[at - inline_count]) = handle;
        call->pin_count++;
    } else if (handle) {
        check_blame(CHECK_STALE_HANDLE, (uintptr_t)handle);
    }
    return object;
}

aclsim_status acl_destroy(acl_call *call, const handle_kind *kind, const void *handle)
{
    if (!acl_object(call, kind, handle))
        return ACLSIM_INVALID;
    if (!handle_close(kind, handle))
        return set_error(&call->error, ACLSIM_INVALID, "another thread destroyed the %s",
                         kind->name);
    return ACLSIM_OK;
}

aclsim_status acl_runtime_object(acl_call *call, const handle_kind *kind, const void *handle,
                                 aclError code, void **object)
{
    TRY(rt_check_not_forked(&call->error));
    if ((*object = acl_object(call, kind, handle)))
        return ACLSIM_OK;
    call->code = handle ? code : ACL_ERROR_INVALID_PARAM;
    return ACLSIM_INVALID;
}

aclsim_status acl_check_timeout(acl_call *call, int32_t timeout_ms)
{
    if (timeout_ms < -1)
        return acl_fail(call, ACL_ERROR_RT_PARAM_INVALID, "a timeout is -1 or milliseconds, not %d",
                        timeout_ms);
    return ACLSIM_OK;
}
