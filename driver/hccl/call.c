#include "driver/hccl/call.h"

#include "driver/runtime/thread.h"

static const HcclResult status_codes[] = {
    [ACLSIM_INVALID] = HCCL_E_PARA,         [ACLSIM_UNSUPPORTED] = HCCL_E_NOT_SUPPORT,
    [ACLSIM_NOT_FOUND] = HCCL_E_PTR,        [ACLSIM_MALFORMED] = HCCL_E_PARA,
    [ACLSIM_IO] = HCCL_E_SYSCALL,           [ACLSIM_NO_MEMORY] = HCCL_E_MEMORY,
    [ACLSIM_NO_DEVICE_MEMORY] = HCCL_E_OOM, [ACLSIM_DEVICE_FAULT] = HCCL_E_RUNTIME,
    [ACLSIM_INTERNAL] = HCCL_E_INTERNAL,
};

HcclResult hccl_result_of(coll_failure failure)
{
    switch (failure) {
    case COLL_WORKS:
        return HCCL_SUCCESS;
    case COLL_MISMATCH:
        return HCCL_E_PARA;
    case COLL_TIMED_OUT:
        return HCCL_E_TIMEOUT;
    case COLL_PEER_LOST:
        return HCCL_E_REMOTE;
    }
    return HCCL_E_RUNTIME;
}

/* The helpers that find a context, device or stream leave an aclError. */
HcclResult hccl_leave(acl_call *call, aclsim_status status)
{
    int cause = rt_self()->cause;
    if (call->code >= HCCL_E_RESERVED)
        call->code =
            call->code == ACL_ERROR_RT_STREAM_CONTEXT || call->code == ACL_ERROR_RT_INVALID_DEVICEID
                ? HCCL_E_PARA
                : HCCL_E_RUNTIME;
    else if (!call->code)
        call->code =
            (int)(status == ACLSIM_DEVICE_FAULT && cause ? hccl_result_of((coll_failure)cause)
                                                         : status_codes[status]);
    return (HcclResult)acl_leave(call, status);
}

static void destroy_comm(void *comm)
{
    coll_leave(comm);
}

const handle_kind hccl_comm_kind = {"communicator", destroy_comm};

aclsim_status hccl_comm(acl_call *call, HcclComm comm, coll_comm **result)
{
    HCCL_REQUIRE(call, comm);
    return acl_runtime_object(call, &hccl_comm_kind, comm, HCCL_E_PARA, (void **)result);
}

const char *HcclGetErrorString(HcclResult code)
{
    static const char *const texts[HCCL_E_RESERVED] = {"no error",
                                                       "a parameter is wrong",
                                                       "a pointer is null",
                                                       "out of host memory",
                                                       "internal error",
                                                       "not supported",
                                                       "not found",
                                                       "not available",
                                                       "a system call failed",
                                                       "timed out",
                                                       "a file could not be opened",
                                                       "a TCP connection failed",
                                                       "a RoCE connection failed",
                                                       "a TCP transfer failed",
                                                       "a RoCE transfer failed",
                                                       "a runtime call failed",
                                                       "a driver call failed",
                                                       "a profiling call failed",
                                                       "a CCE call failed",
                                                       "a network call failed",
                                                       "try again",
                                                       "a remote rank failed",
                                                       "the communicator is suspended",
                                                       "a retry failed",
                                                       "out of device memory"};
    return (unsigned)code < HCCL_E_RESERVED ? texts[code] : "unknown error";
}
