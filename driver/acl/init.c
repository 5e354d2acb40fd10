/* aclInit, aclFinalize and acl.json. */
#include <acl/acl.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/dump.h"
#include "driver/acl/messages.h"
#include "driver/acl/platform.h"
#include "driver/acl/profiler.h"
#include "driver/runtime/context.h"
#include "driver/runtime/device.h"
#include "isa/base/file.h"

#define CONFIG_LIMIT_BYTES (10 << 20)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static uint64_t references;
static bool finalized;
static json_t *first_config;

typedef void finalize_hook(void);
static finalize_hook *_Atomic hooks[32];

void acl_on_finalize(void (*hook)(void))
{
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        finalize_hook *present = NULL;
        if (atomic_compare_exchange_strong(&hooks[i], &present, hook) || present == hook)
            return;
    }
}

static aclsim_status read_config(acl_call *call, const char *path, json_t **config)
{
    byte_buffer text = {0};
    if (path && *path &&
        file_read_text(path, CONFIG_LIMIT_BYTES, &text, &call->error) != ACLSIM_OK) {
        call->code = ACL_ERROR_INVALID_FILE;
        return ACLSIM_IO;
    }
    bool blank = text.size == 0 || text.data[strspn(text.data, " \t\n")] == '\0';
    json_error_t problem;
    *config = json_loads(blank ? "{}" : text.data, 0, &problem);
    buffer_free(&text);
    if (!*config)
        return acl_fail(call, ACL_ERROR_PARSE_FILE, "%s:%d:%d: %s", path, problem.line,
                        problem.column, problem.text);
    if (!json_is_object(*config))
        return acl_fail(call, ACL_ERROR_PARSE_FILE, "%s: the top level must be an object", path);
    return ACLSIM_OK;
}

/* acl.json writes its numbers as strings. -1 if it is neither. */
static long number_in(const json_t *value)
{
    if (!json_is_string(value))
        return json_is_integer(value) ? (long)json_integer_value(value) : -1;
    char *end;
    long number = strtol(json_string_value(value), &end, 10);
    return *end || end == json_string_value(value) ? -1 : number;
}

static aclsim_status apply_config(acl_call *call, const char *path, const json_t *config)
{
    const json_t *mode = json_object_get(config, "err_msg_mode");
    if (mode && number_in(mode) != 0 && number_in(mode) != 1)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%s: err_msg_mode must be \"0\" or \"1\"",
                        path);
    const json_t *device =
        json_object_get(json_object_get(config, "defaultDevice"), "default_device");
    if (device && platform_check_id(call, number_in(device)) != ACLSIM_OK) {
        error_prefix(&call->error, "%s: default_device", path);
        return ACLSIM_INVALID;
    }
    aclsim_status status = acl_configure_dump(call, json_object_get(config, "dump"));
    if (status == ACLSIM_OK)
        status = profiler_configure(call, json_object_get(config, "profiler"));
    if (status != ACLSIM_OK) {
        error_prefix(&call->error, "%s", path);
        return status;
    }
    messages_share(number_in(mode) == 1);
    platform_set_default_device((int)number_in(device));
    return ACLSIM_OK;
}

static aclsim_status initialize_locked(acl_call *call, const char *path)
{
    if (references) {
        references++;
        return acl_fail(call, ACL_ERROR_REPEAT_INITIALIZE, "ACL is already initialised");
    }
    json_t *config = NULL;
    aclsim_status status = read_config(call, path, &config);
    if (status == ACLSIM_OK && first_config && !json_equal(config, first_config))
        status = acl_fail(call, ACL_ERROR_INVALID_PARAM,
                          "the configuration differs from that of the process's first aclInit");
    if (status == ACLSIM_OK)
        status = apply_config(call, path, config);
    if (status == ACLSIM_OK) {
        references = 1;
        finalized = false;
        if (!first_config)
            first_config = json_incref(config);
    }
    json_decref(config);
    return status;
}

static aclsim_status initialize(acl_call *call, const char *path)
{
    TRY(rt_check_not_forked(&call->error));
    TRY(acl_platform(call, NULL, NULL));
    pthread_mutex_lock(&lock);
    aclsim_status status = initialize_locked(call, path);
    pthread_mutex_unlock(&lock);
    return status;
}

aclError aclInit(const char *configPath)
{
    acl_call call;
    return ACL_RUN(&call, initialize(&call, configPath));
}

static void release_everything(void)
{
    platform_set_default_device(-1);
    for (size_t i = COUNT_OF(hooks); i-- > 0;) {
        finalize_hook *hook = hooks[i];
        if (hook)
            hook();
    }
    for (int id = 0; id < platform_device_count(); id++) {
        rt_device *device = platform_opened_device(id);
        if (device)
            rt_device_close_contexts(device);
    }
}

static aclsim_status finalize(acl_call *call, bool all_references, uint64_t *left)
{
    TRY(rt_check_not_forked(&call->error));
    pthread_mutex_lock(&lock);
    bool repeated = finalized;
    references = all_references || !references ? 0 : references - 1;
    bool last = finalized = references == 0;
    if (left)
        *left = references;
    pthread_mutex_unlock(&lock);
    if (repeated)
        return acl_fail(call, ACL_ERROR_REPEAT_FINALIZE, "ACL is already finalised");
    if (last)
        release_everything();
    return ACLSIM_OK;
}

/* After the call has left, so that its own row is in the file. */
static aclError flushed(aclError code)
{
    trace_flush(rt_trace());
    return code;
}

aclError aclFinalize(void)
{
    acl_call call;
    return flushed(ACL_RUN(&call, finalize(&call, true, NULL)));
}

aclError aclFinalizeReference(uint64_t *refCount)
{
    acl_call call;
    return flushed(ACL_RUN(&call, finalize(&call, false, refCount)));
}
