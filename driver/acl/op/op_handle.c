/* aclopHandle: a copy of a call's description, to run again with other buffers. */
#include <stdlib.h>

#include "driver/acl/op/registry.h"

typedef struct op_handle {
    om_signature signature;
    op_lookup lookup;
    bool on_host[OM_MAX_TENSORS];
} op_handle;

static void destroy(void *object)
{
    om_signature_free(&((op_handle *)object)->signature);
    free(object);
}

static const handle_kind op_handle_kind = {"operator handle", destroy};

aclsim_status request_make_handle(acl_call *call, const op_request *request, aclopHandle **handle)
{
    ACL_REQUIRE(call, handle);
    TRY(registry_match(call, request));
    op_handle *made = calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(&call->error);
    aclsim_status status = request_signature(request, &made->signature, &call->error);
    if (status != ACLSIM_OK) {
        destroy(made);
        return status;
    }
    made->lookup = request->lookup;
    for (size_t i = 0; i < request->count; i++)
        made->on_host[i] = request->operands[i].on_host;
    void *opened;
    TRY(open_object(call, &op_handle_kind, made, &opened));
    *handle = opened;
    return ACLSIM_OK;
}

static aclsim_status create(acl_call *call, const char *type, handle_list inputs,
                            handle_list outputs, const aclopAttr *attr, op_lookup lookup,
                            aclopHandle **handle)
{
    op_request request;
    TRY(request_describe(call, &request, type, inputs, outputs, attr));
    request.lookup = lookup;
    return request_make_handle(call, &request, handle);
}

aclError aclopCreateHandle(const char *opType, int numInputs,
                           const aclTensorDesc *const inputDesc[], int numOutputs,
                           const aclTensorDesc *const outputDesc[], const aclopAttr *opAttr,
                           aclopHandle **handle)
{
    acl_call call;
    handle_list inputs = {numInputs, inputDesc}, outputs = {numOutputs, outputDesc};
    return ACL_RUN(&call, create(&call, opType, inputs, outputs, opAttr, LOOKUP_MODEL, handle));
}

aclError aclopCreateHandleForCast(aclTensorDesc *srcDesc, aclTensorDesc *dstDesc, uint8_t truncate,
                                  aclopHandle **handle)
{
    (void)truncate;
    acl_call call;
    handle_list inputs = {1, &srcDesc}, outputs = {1, &dstDesc};
    return ACL_RUN(&call, create(&call, "Cast", inputs, outputs, NULL, LOOKUP_ANY_ATTRS, handle));
}

void aclopDestroyHandle(aclopHandle *handle)
{
    acl_call call;
    ACL_RUN(&call, handle ? acl_destroy(&call, &op_handle_kind, handle) : ACLSIM_OK);
}

static aclsim_status execute(acl_call *call, const aclopHandle *handle, handle_list inputs,
                             handle_list outputs, aclrtStream stream)
{
    const op_handle *saved = acl_object(call, &op_handle_kind, handle);
    if (!saved)
        return ACLSIM_INVALID;
    op_request request;
    request_from_signature(&request, &saved->signature);
    request.lookup = saved->lookup;
    for (size_t i = 0; i < request.count; i++)
        request.operands[i].on_host = saved->on_host[i];
    TRY(request_add_buffers(call, &request, inputs, outputs));
    return request_execute(call, &request, stream);
}

aclError aclopExecWithHandle(aclopHandle *handle, int numInputs,
                             const aclDataBuffer *const inputs[], int numOutputs,
                             aclDataBuffer *const outputs[], aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, execute(&call, handle, (handle_list){numInputs, inputs},
                                  (handle_list){numOutputs, outputs}, stream));
}
