/* What clients link for images and video. Only the allocator works. */
#include <acl/ops/acl_dvpp.h>

#include "driver/acl/call.h"

aclError acldvppMalloc(void **devPtr, size_t size)
{
    return aclrtMalloc(devPtr, size, ACL_MEM_MALLOC_HUGE_FIRST);
}

aclError acldvppFree(void *devPtr)
{
    return aclrtFree(devPtr);
}

static void refuse(const char *function)
{
    acl_call call;
    acl_enter(&call, function);
    acl_leave(&call, acl_fail(&call, ACL_ERROR_API_NOT_SUPPORT,
                              "not supported: aclsim has no media unit, AIPP or exception dumps"));
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(bugprone-macro-parentheses,misc-unused-parameters,readability-non-const-parameter) */
#define ACLSIM_UNSUPPORTED_CALL(type, name, parameters)                                            \
    type name parameters                                                                           \
    {                                                                                              \
        refuse(#name);                                                                             \
        return _Generic((type)0, aclError : ACL_ERROR_API_NOT_SUPPORT, default : (type)0);         \
    }
#include <acl/unsupported/dvpp.def>
#include <acl/unsupported/mdl.def>
/* NOLINTEND(bugprone-macro-parentheses,misc-unused-parameters,readability-non-const-parameter) */
