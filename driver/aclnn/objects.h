/* What lies behind aclnn's handles, and how its functions leave. */
#ifndef DRIVER_ACLNN_OBJECTS_H
#define DRIVER_ACLNN_OBJECTS_H

#include <aclnn/aclnn_base.h>

#include "driver/acl/call.h"
#include "driver/kernels/op.h"

typedef struct nn_tensor {
    op_tensor view; /* its type may be ACL_INT4, which the library lacks */
    int64_t offset;
    aclFormat format;
    tensor_shape storage;
    void *data;
} nn_tensor;

typedef struct nn_scalar {
    aclsim_dtype type;
    uint64_t bits;
} nn_scalar;

/* An array, or a list of handles. */
typedef struct nn_array {
    size_t count;
    int64_t items[];
} nn_array;

extern const handle_kind nn_tensor_kind, nn_scalar_kind, nn_ints_kind, nn_tensors_kind;

static inline const void *nn_member(const nn_array *list, size_t index)
{
    return ((const void *const *)(const void *)list->items)[index];
}

/* As ACL_RUN, with an aclnnStatus. */
#define NN_RUN(call, work) (acl_enter(call, __func__), nn_leave(call, ACL_WORK(call, work)))
aclnnStatus nn_leave(acl_call *call, aclsim_status status);

#define nn_null(call, name) acl_fail(call, ACLNN_ERR_PARAM_NULLPTR, "%s is NULL", name)
#define NN_REQUIRE(call, pointer)                                                                  \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return nn_null(call, #pointer);                                                        \
    } while (0)

/* As acl_object, and a failure names the argument. */
void *nn_object(acl_call *call, const handle_kind *kind, const void *handle, const char *name);

/* Makes a failure of the runtime, such as a missing context, ACLNN_ERR_RUNTIME_ERROR. */
aclsim_status nn_runtime(acl_call *call, aclsim_status status);

#endif
