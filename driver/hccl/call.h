/* How the HCCL functions enter and leave: as driver/acl/call.h, with HcclResult for a code. */
#ifndef DRIVER_HCCL_CALL_H
#define DRIVER_HCCL_CALL_H

#include <hccl/hccl.h>

#include "driver/acl/call.h"
#include "driver/collectives/collectives.h"

#define HCCL_RUN(call, work) (acl_enter(call, __func__), hccl_leave(call, ACL_WORK(call, work)))
HcclResult hccl_leave(acl_call *call, aclsim_status status);

#define HCCL_REQUIRE(call, pointer)                                                                \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return acl_fail(call, HCCL_E_PTR, "%s is NULL", #pointer);                             \
    } while (0)

extern const handle_kind hccl_comm_kind;

/* Alive until the call leaves. */
aclsim_status hccl_comm(acl_call *call, HcclComm comm, coll_comm **result);
HcclResult hccl_result_of(coll_failure failure);

#endif
