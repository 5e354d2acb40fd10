/* aclTensor: a strided view of device memory, which it does not own. */
#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"
#include "driver/aclnn/objects.h"

const handle_kind nn_tensor_kind = {"tensor", free};

typedef struct description {
    const int64_t *dims;
    uint64_t rank;
    aclDataType type;
    const int64_t *strides;
    int64_t offset;
    aclFormat format;
    const int64_t *storage_dims;
    uint64_t storage_rank;
    void *data;
} description;

/*
 * Its type, strides and offset are checked by the operator that takes it, which can name it. Its
 * storage shape is only kept: programs give loose ones, even negative, and the allocation decides.
 */
static aclsim_status describe(acl_call *call, const description *given, nn_tensor *tensor)
{
    if (given->rank && !given->dims)
        return nn_null(call, "viewDims");
    tensor_shape shape, storage = {0};
    TRY(shape_make(&shape, (int64_t)given->rank, given->dims, &call->error));
    if (given->storage_dims && given->storage_rank > SHAPE_MAX_RANK)
        return set_error(&call->error, ACLSIM_INVALID, "storageDimsNum is above %d",
                         SHAPE_MAX_RANK);
    for (; given->storage_dims && (uint64_t)storage.rank < given->storage_rank; storage.rank++)
        storage.dims[storage.rank] = given->storage_dims[storage.rank];
    *tensor = (nn_tensor){op_packed((aclsim_dtype)given->type, &shape), given->offset,
                          given->format, storage, given->data};
    if (given->strides)
        memcpy(tensor->view.strides, given->strides, given->rank * sizeof *given->strides);
    return ACLSIM_OK;
}

static aclsim_status new_tensor(acl_call *call, const description *given, void **handle)
{
    nn_tensor described;
    TRY(describe(call, given, &described));
    nn_tensor *tensor = malloc(sizeof *tensor);
    if (tensor)
        *tensor = described;
    return open_object(call, &nn_tensor_kind, tensor, handle);
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData)
{
    acl_call call;
    void *handle = NULL;
    description given = {viewDims, viewDimsNum, dataType,       stride,    offset,
                         format,   storageDims, storageDimsNum, tensorData};
    NN_RUN(&call, new_tensor(&call, &given, &handle));
    return handle;
}

static aclsim_status redescribe(acl_call *call, const aclTensor *handle, const description *given)
{
    nn_tensor *tensor = nn_object(call, &nn_tensor_kind, handle, "tensor");
    return tensor ? describe(call, given, tensor) : ACLSIM_INVALID;
}

aclnnStatus aclInitTensor(aclTensor *tensor, const int64_t *viewDims, uint64_t viewDimsNum,
                          aclDataType dataType, const int64_t *stride, int64_t offset,
                          aclFormat format, const int64_t *storageDims, uint64_t storageDimsNum,
                          void *tensorDataAddr)
{
    acl_call call;
    description given = {viewDims, viewDimsNum, dataType,       stride,        offset,
                         format,   storageDims, storageDimsNum, tensorDataAddr};
    return NN_RUN(&call, redescribe(&call, tensor, &given));
}

static aclsim_status set_data(acl_call *call, const aclTensor *handle, void *data)
{
    nn_tensor *tensor = nn_object(call, &nn_tensor_kind, handle, "tensor");
    if (!tensor)
        return ACLSIM_INVALID;
    tensor->data = data;
    return ACLSIM_OK;
}

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr)
{
    acl_call call;
    return NN_RUN(&call, set_data(&call, tensor, addr));
}

/* ---- Reading it ---- */

static aclsim_status read_field(acl_call *call, const aclTensor *handle, size_t offset,
                                void *result, size_t bytes)
{
    NN_REQUIRE(call, result);
    const char *tensor = nn_object(call, &nn_tensor_kind, handle, "tensor");
    if (!tensor)
        return ACLSIM_INVALID;
    memcpy(result, tensor + offset, bytes);
    return ACLSIM_OK;
}

#define READ_FIELD(call, tensor, field, result)                                                    \
    read_field(call, tensor, offsetof(nn_tensor, field), (void *)(result), sizeof *(result))

aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset)
{
    acl_call call;
    return NN_RUN(&call, READ_FIELD(&call, tensor, offset, offset));
}

aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format)
{
    acl_call call;
    return NN_RUN(&call, READ_FIELD(&call, tensor, format, format));
}

aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType)
{
    acl_call call;
    return NN_RUN(&call, READ_FIELD(&call, tensor, view.type, dataType));
}

aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr)
{
    acl_call call;
    return NN_RUN(&call, READ_FIELD(&call, tensor, data, addr));
}

typedef enum tensor_list { VIEW_DIMS, STORAGE_DIMS, STRIDES } tensor_list;

static aclsim_status read_list(acl_call *call, const aclTensor *handle, tensor_list which,
                               int64_t **values, uint64_t *count)
{
    NN_REQUIRE(call, values);
    NN_REQUIRE(call, count);
    const nn_tensor *tensor = nn_object(call, &nn_tensor_kind, handle, "tensor");
    if (!tensor)
        return ACLSIM_INVALID;
    const tensor_shape *shape = which == STORAGE_DIMS ? &tensor->storage : &tensor->view.shape;
    if (!(*values = malloc(sizeof shape->dims)))
        return out_of_memory(&call->error);
    memcpy(*values, which == STRIDES ? tensor->view.strides : shape->dims, sizeof shape->dims);
    *count = (uint64_t)shape->rank;
    return ACLSIM_OK;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum)
{
    acl_call call;
    return NN_RUN(&call, read_list(&call, tensor, VIEW_DIMS, viewDims, viewDimsNum));
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims,
                               uint64_t *storageDimsNum)
{
    acl_call call;
    return NN_RUN(&call, read_list(&call, tensor, STORAGE_DIMS, storageDims, storageDimsNum));
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue, uint64_t *stridesNum)
{
    acl_call call;
    return NN_RUN(&call, read_list(&call, tensor, STRIDES, stridesValue, stridesNum));
}
