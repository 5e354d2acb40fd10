/* Status codes, scalars, arrays and lists. */
#include "driver/aclnn/objects.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/acl/op/objects.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

#define MAX_ITEMS (UINT64_C(1) << 24)

const handle_kind nn_scalar_kind = {"scalar", free};
const handle_kind nn_ints_kind = {"int array", free};
const handle_kind nn_tensors_kind = {"tensor list", free};
static const handle_kind floats_kind = {"float array", free};
static const handle_kind bools_kind = {"bool array", free};
static const handle_kind scalars_kind = {"scalar list", free};

aclnnStatus nn_leave(acl_call *call, aclsim_status status)
{
    bool is_callers = status == ACLSIM_INVALID || status == ACLSIM_UNSUPPORTED;
    if (status != ACLSIM_OK && !call->code)
        call->code = is_callers ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_INNER;
    return acl_leave(call, status);
}

aclsim_status nn_runtime(acl_call *call, aclsim_status status)
{
    if (status != ACLSIM_OK)
        call->code = ACLNN_ERR_RUNTIME_ERROR;
    return status;
}

void *nn_object(acl_call *call, const handle_kind *kind, const void *handle, const char *name)
{
    void *object = handle ? acl_object(call, kind, handle) : NULL;
    if (!handle)
        (void)nn_null(call, name);
    else if (!object)
        error_prefix(&call->error, "%s", name);
    return object;
}

static aclsim_status check_config(acl_call *call, const char *path)
{
    if (path && *path && access(path, R_OK) != 0)
        return set_error(&call->error, ACLSIM_INVALID, "cannot read configPath, %s", path);
    return ACLSIM_OK;
}

aclnnStatus aclnnInit(const char *configPath)
{
    acl_call call;
    return NN_RUN(&call, check_config(&call, configPath));
}

aclnnStatus aclnnFinalize(void)
{
    acl_call call;
    return NN_RUN(&call, ACLSIM_OK);
}

/* ---- Making them ---- */

static aclsim_status new_scalar(acl_call *call, const void *value, aclDataType type, void **handle)
{
    NN_REQUIRE(call, value);
    if (!dtype_is_valid(type))
        return set_error(&call->error, ACLSIM_UNSUPPORTED, "dataType %d is not supported", type);
    nn_scalar *scalar = malloc(sizeof *scalar);
    if (scalar)
        *scalar = (nn_scalar){(aclsim_dtype)type, num_load((aclsim_dtype)type, value)};
    return open_object(call, &nn_scalar_kind, scalar, handle);
}

aclScalar *aclCreateScalar(void *value, aclDataType dataType)
{
    acl_call call;
    void *handle = NULL;
    NN_RUN(&call, new_scalar(&call, value, dataType, &handle));
    return handle;
}

static aclsim_status new_array(acl_call *call, const handle_kind *kind, const void *value,
                               uint64_t size, size_t item_bytes, void **handle)
{
    if (size)
        NN_REQUIRE(call, value);
    if (size > MAX_ITEMS)
        return set_error(&call->error, ACLSIM_INVALID, "size is %llu, and the limit is %llu",
                         (unsigned long long)size, (unsigned long long)MAX_ITEMS);
    nn_array *array = malloc(sizeof *array + size * item_bytes);
    if (array)
        array->count = size;
    if (array && size)
        memcpy(array->items, value, size * item_bytes);
    return open_object(call, kind, array, handle);
}

static void *create(const char *function, const handle_kind *kind, const void *value, uint64_t size,
                    size_t item_bytes)
{
    acl_call call;
    void *handle = NULL;
    acl_enter(&call, function);
    nn_leave(&call, ACL_WORK(&call, new_array(&call, kind, value, size, item_bytes, &handle)));
    return handle;
}

aclIntArray *aclCreateIntArray(const int64_t *value, uint64_t size)
{
    return create(__func__, &nn_ints_kind, value, size, sizeof *value);
}

aclFloatArray *aclCreateFloatArray(const float *value, uint64_t size)
{
    return create(__func__, &floats_kind, value, size, sizeof *value);
}

aclBoolArray *aclCreateBoolArray(const bool *value, uint64_t size)
{
    return create(__func__, &bools_kind, value, size, sizeof *value);
}

aclTensorList *aclCreateTensorList(const aclTensor *const *value, uint64_t size)
{
    return create(__func__, &nn_tensors_kind, (const void *)value, size, sizeof(void *));
}

aclScalarList *aclCreateScalarList(const aclScalar *const *value, uint64_t size)
{
    return create(__func__, &scalars_kind, (const void *)value, size, sizeof(void *));
}

/* ---- Destroying them ---- */

static aclsim_status close_object(acl_call *call, const handle_kind *kind, const void *handle)
{
    if (kind == &nn_tensors_kind || kind == &scalars_kind) {
        const nn_array *list = acl_object(call, kind, handle);
        for (size_t i = 0; list && i < list->count; i++)
            handle_close(kind == &scalars_kind ? &nn_scalar_kind : &nn_tensor_kind,
                         nn_member(list, i));
    }
    return acl_destroy(call, kind, handle);
}

static aclnnStatus destroy(const char *function, const handle_kind *kind, const void *handle)
{
    acl_call call;
    acl_enter(&call, function);
    return nn_leave(&call, ACL_WORK(&call, handle ? close_object(&call, kind, handle) : ACLSIM_OK));
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor)
{
    return destroy(__func__, &nn_tensor_kind, tensor);
}

aclnnStatus aclDestroyScalar(const aclScalar *scalar)
{
    return destroy(__func__, &nn_scalar_kind, scalar);
}

aclnnStatus aclDestroyIntArray(const aclIntArray *array)
{
    return destroy(__func__, &nn_ints_kind, array);
}

aclnnStatus aclDestroyFloatArray(const aclFloatArray *array)
{
    return destroy(__func__, &floats_kind, array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray *array)
{
    return destroy(__func__, &bools_kind, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList *array)
{
    return destroy(__func__, &nn_tensors_kind, array);
}

aclnnStatus aclDestroyScalarList(const aclScalarList *array)
{
    return destroy(__func__, &scalars_kind, array);
}

/* ---- Their sizes ---- */

static aclsim_status read_size(acl_call *call, const handle_kind *kind, const void *handle,
                               uint64_t *size)
{
    NN_REQUIRE(call, size);
    const nn_array *array = nn_object(call, kind, handle, kind->name);
    if (!array)
        return ACLSIM_INVALID;
    *size = array->count;
    return ACLSIM_OK;
}

aclnnStatus aclGetIntArraySize(const aclIntArray *array, uint64_t *size)
{
    acl_call call;
    return NN_RUN(&call, read_size(&call, &nn_ints_kind, array, size));
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray *array, uint64_t *size)
{
    acl_call call;
    return NN_RUN(&call, read_size(&call, &floats_kind, array, size));
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray *array, uint64_t *size)
{
    acl_call call;
    return NN_RUN(&call, read_size(&call, &bools_kind, array, size));
}

aclnnStatus aclGetTensorListSize(const aclTensorList *tensorList, uint64_t *size)
{
    acl_call call;
    return NN_RUN(&call, read_size(&call, &nn_tensors_kind, tensorList, size));
}

aclnnStatus aclGetScalarListSize(const aclScalarList *scalarList, uint64_t *size)
{
    acl_call call;
    return NN_RUN(&call, read_size(&call, &scalars_kind, scalarList, size));
}
