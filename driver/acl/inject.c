/* What an injected fault does to a call. */
#include <aclnn/opdev/op_errno.h>
#include <fnmatch.h>
#include <hccl/hccl_types.h>
#include <string.h>

#include "driver/acl/platform.h"
#include "driver/runtime/inject.h"

/* They have no way to report a failure. */
static const char *const infallible[] = {"aclGetRecentErrMsg",  "aclAppLog*",
                                         "aclrt*LastError",     "aclDestroyTensorDesc",
                                         "aclGetTensorDescDim", "aclopDestroyAttr",
                                         "aclopDestroyHandle",  "aclSetTensorDescName",
                                         "aclprofDestroySt*",   NULL};

/* They act, and then fail: no program could avoid the leaks and races that would follow. */
static const char *const acting[] = {
    "*Free*",  "*Destroy*",         "*Release*",     "*Un[lL]oad*",  "*Unmap*",
    "*UnSub*", "aclrtResetDevice*", "*Synchronize*", "aclFinalize*", NULL};

static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, name, 0) != 0)
        patterns++;
    return *patterns;
}

static aclError default_code(const char *name)
{
    if (strncmp(name, "Hccl", 4) == 0 || strncmp(name, "aclsimHccl", 10) == 0)
        return HCCL_E_INTERNAL;
    if (strncmp(name, "aclnn", 5) == 0)
        return ACLNN_ERR_INNER;
    if (strncmp(name, "aclrtMalloc", 11) == 0)
        return ACL_ERROR_RT_MEMORY_ALLOCATION;
    return strncmp(name, "aclrt", 5) == 0 ? ACL_ERROR_RT_INTERNAL_ERROR : ACL_ERROR_INTERNAL_ERROR;
}

bool acl_inject(acl_call *call)
{
    const run_options *options = platform_options();
    if (!options || !inject_is_on(options) || is_among(call->name, infallible))
        return false;
    const fault_rule *rule = inject_occasion(options, FAULT_CALL, call->name);
    if (rule)
        call->injected = rule->code ? rule->code : default_code(call->name);
    return rule && !is_among(call->name, acting);
}
