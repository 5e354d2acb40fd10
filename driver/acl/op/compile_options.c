/* The options of the vendor's operator compiler. None changes a kernel: see acl_op_compiler.h. */
#include <acl/acl_op_compiler.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#include "driver/acl/call.h"

#define OPTIONS (ACL_OP_DEBUG_OPTION + 1)
#define OWN_TYPES "a single operator keeps its tensors' types"

/* An option that is left out takes any value. */
static const struct {
    const char *reason;
    const char *accepted[6];
} limits[OPTIONS] = {
    [ACL_PRECISION_MODE] = {OWN_TYPES,
                            {"must_keep_origin_dtype", "force_fp32", "allow_fp32_to_fp16",
                             "allow_fp32_to_bf16", "cube_fp16in_fp32out"}},
    [ACL_PRECISION_MODE_V2] = {OWN_TYPES, {"origin", "cube_fp16in_fp32out"}},
    [ACL_CUSTOMIZE_DTYPES] = {OWN_TYPES},
    [ACL_AICORE_NUM] = {"set cube_cores in the profile, or with --set"},
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char values[OPTIONS][PATH_MAX];

static bool is_accepted(aclCompileOpt opt, const char *value)
{
    for (const char *const *word = limits[opt].accepted; *word; word++)
        if (!strcmp(*word, value))
            return true;
    return !limits[opt].reason || !*value;
}

static aclsim_status check_option(acl_call *call, aclCompileOpt opt)
{
    if ((unsigned)opt >= OPTIONS)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "there is no compile option %d", opt);
    return ACLSIM_OK;
}

static aclsim_status set_option(acl_call *call, aclCompileOpt opt, const char *value)
{
    TRY(check_option(call, opt));
    ACL_REQUIRE(call, value);
    size_t bytes = strlen(value) + 1;
    if (bytes > sizeof values[opt])
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a value has under %d bytes", PATH_MAX);
    if (!is_accepted(opt, value))
        return acl_fail(call, ACL_ERROR_FEATURE_UNSUPPORTED, "'%s' is not supported: %s", value,
                        limits[opt].reason);
    pthread_mutex_lock(&lock);
    memcpy(values[opt], value, bytes);
    pthread_mutex_unlock(&lock);
    return ACLSIM_OK;
}

aclError aclSetCompileopt(aclCompileOpt opt, const char *value)
{
    acl_call call;
    return ACL_RUN(&call, set_option(&call, opt, value));
}

/* Returns the value's size, and copies it if it fits. */
static size_t read_option(aclCompileOpt opt, char *value, size_t room)
{
    pthread_mutex_lock(&lock);
    size_t bytes = *values[opt] ? strlen(values[opt]) + 1 : 0;
    if (value && bytes <= room)
        memcpy(value, values[opt], bytes);
    pthread_mutex_unlock(&lock);
    return bytes;
}

size_t aclGetCompileoptSize(aclCompileOpt opt)
{
    return (unsigned)opt < OPTIONS ? read_option(opt, NULL, 0) : 0;
}

static aclsim_status get_option(acl_call *call, aclCompileOpt opt, char *value, size_t length)
{
    TRY(check_option(call, opt));
    ACL_REQUIRE(call, value);
    size_t bytes = read_option(opt, value, length);
    if (bytes == 0)
        return acl_fail(call, ACL_ERROR_API_NOT_SUPPORT, "compile option %d is not set", opt);
    if (bytes > length)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the value needs %zu bytes", bytes);
    return ACLSIM_OK;
}

aclError aclGetCompileopt(aclCompileOpt opt, char *value, size_t length)
{
    acl_call call;
    return ACL_RUN(&call, get_option(&call, opt, value, length));
}

aclError aclopSetCompileFlag(aclOpCompileFlag flag)
{
    acl_call call;
    return ACL_RUN(&call, (unsigned)flag > ACL_OP_COMPILE_FUZZ
                              ? acl_fail(&call, ACL_ERROR_INVALID_PARAM, "flag %d is unknown", flag)
                              : ACLSIM_OK);
}
