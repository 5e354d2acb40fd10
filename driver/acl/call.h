/*
 * How every function of the ABI enters and leaves. The work goes in a function that returns an
 * aclsim_status and describes a failure in `call->error`:
 *
 *     aclError aclrtThing(aclrtStream stream)
 *     {
 *         acl_call call;
 *         return ACL_RUN(&call, do_thing(&call, stream));
 *     }
 *
 * ACL_RUN moves the host's clock, writes the api_calls row, picks the aclError, and keeps the
 * message for aclGetRecentErrMsg. Whatever reaches a device fails in a forked child.
 */
#ifndef DRIVER_ACL_CALL_H
#define DRIVER_ACL_CALL_H

#include <acl/acl_rt.h>

#include "driver/check/calls.h"
#include "driver/runtime/handles.h"
#include "driver/runtime/runtime.h"

typedef struct acl_call {
    const char *name;
    aclError code;     /* if a failure leaves it 0, the status chooses it */
    aclError injected; /* what it is to fail with, or 0 */
    int64_t id, outer_id, start_ns;
    const check_site *outer_site;
    size_t pin_count, more_capacity;
    const void *pins[16], **more_pins;
    aclsim_error error;
} acl_call;

#define ACL_RUN(call, work) (acl_enter(call, __func__), acl_leave(call, ACL_WORK(call, work)))
void acl_enter(acl_call *call, const char *name);
aclError acl_leave(acl_call *call, aclsim_status status);

/*
 * Lets `--inject` fail the call. acl_inject says whether its work is to be left undone, so set
 * results to NULL first, and allocate nothing outside the work.
 */
#define ACL_WORK(call, work) (acl_inject(call) ? ACLSIM_OK : (work))
bool acl_inject(acl_call *call);

/* Fails with a chosen code: `return acl_fail(call, ACL_ERROR_OP_NOT_FOUND, "...")`. */
#define acl_fail(call, acl_code, ...)                                                              \
    ((call)->code = (acl_code), set_error(&(call)->error, ACLSIM_INVALID, __VA_ARGS__))

/* Returns ACL_ERROR_INVALID_PARAM from the calling function if the argument is NULL. */
#define ACL_REQUIRE(call, pointer)                                                                 \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%s is NULL", #pointer);                \
    } while (0)

/*
 * The object behind a handle, alive until the call leaves even if another thread destroys it.
 * For a null, stale or foreign handle it gives NULL and fills in the error: return ACLSIM_INVALID.
 */
void *acl_object(acl_call *call, const handle_kind *kind, const void *handle);

/* Closes a handle, or fails as acl_object does. */
aclsim_status acl_destroy(acl_call *call, const handle_kind *kind, const void *handle);

/* As acl_object, for what lives on a device. A stale or foreign handle fails with `code`. */
aclsim_status acl_runtime_object(acl_call *call, const handle_kind *kind, const void *handle,
                                 aclError code, void **object);

aclsim_status acl_check_timeout(acl_call *call, int32_t timeout_ms);

/* The stream to launch on: NULL is the current context's default; another context's is refused. */
aclsim_status acl_stream(acl_call *call, aclrtStream handle, rt_stream **stream);

/* The device of the thread's current context. */
aclsim_status acl_device(acl_call *call, rt_device **device);

/* The process's options and chip, read from the environment on first use. Either may be NULL. */
aclsim_status acl_platform(acl_call *call, const run_options **options, const dev_chip **chip);

/* Has every aclFinalize call `hook`, before the devices are reset. Repeats are ignored. */
void acl_on_finalize(void (*hook)(void));

#endif
