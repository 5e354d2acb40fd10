/* aclTensorDesc. Getters report the origin shape and format; operators use the stored ones. */
#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"

static void destroy(void *object)
{
    tensor_desc *desc = object;
    buffer_free(&desc->stored.value);
    free(desc->name);
    free(desc);
}

const handle_kind tensor_desc_kind = {"tensor descriptor", destroy};

void tensor_desc_update(tensor_desc *desc, const om_tensor *output)
{
    desc->stored.type = output->type;
    desc->stored.shape = desc->origin_shape = output->shape;
    desc->inferred = true;
}

static aclsim_status make_shape(acl_call *call, int rank, const int64_t *dims, tensor_shape *shape)
{
    *shape = (tensor_shape){.rank = rank};
    if (rank > 0)
        ACL_REQUIRE(call, dims);
    for (int i = 0; i < rank && i < SHAPE_MAX_RANK; i++)
        shape->dims[i] = dims[i];
    return om_shape_check(shape, &call->error);
}

static aclsim_status create(acl_call *call, aclDataType type, int rank, const int64_t *dims,
                            aclFormat format, void **handle)
{
    tensor_desc made = {.stored = {.type = type, .format = format}, .origin_format = format};
    TRY(make_shape(call, rank, dims, &made.origin_shape));
    om_tensor_reshape(&made.stored, &made.origin_shape);
    tensor_desc *desc = malloc(sizeof *desc);
    if (desc)
        *desc = made;
    return open_object(call, &tensor_desc_kind, desc, handle);
}

aclTensorDesc *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims,
                                   aclFormat format)
{
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call, create(&call, dataType, numDims, dims, format, &handle));
    return handle;
}

void aclDestroyTensorDesc(const aclTensorDesc *desc)
{
    acl_call call;
    ACL_RUN(&call, desc ? acl_destroy(&call, &tensor_desc_kind, desc) : ACLSIM_OK);
}

/* ---- Getters ---- */

/* For a bad handle, a descriptor with no type, format or elements. */
static tensor_desc inspect(const char *function, const aclTensorDesc *handle)
{
    static const tensor_desc undefined = {.stored = {.type = ACL_DT_UNDEFINED, .shape = {1, {0}}},
                                          .origin_format = ACL_FORMAT_UNDEFINED};
    acl_call call;
    acl_enter(&call, function);
    const tensor_desc *desc = acl_object(&call, &tensor_desc_kind, handle);
    tensor_desc copy = desc ? *desc : undefined;
    acl_leave(&call, desc ? ACLSIM_OK : ACLSIM_INVALID);
    return copy;
}

static size_t count_elements(const tensor_shape *shape)
{
    return om_shape_is_dynamic(shape) ? 0 : (size_t)shape_elements(shape);
}

aclDataType aclGetTensorDescType(const aclTensorDesc *desc)
{
    return (aclDataType)inspect(__func__, desc).stored.type;
}

aclFormat aclGetTensorDescFormat(const aclTensorDesc *desc)
{
    return (aclFormat)inspect(__func__, desc).origin_format;
}

size_t aclGetTensorDescSize(const aclTensorDesc *desc)
{
    om_tensor tensor = inspect(__func__, desc).stored;
    return count_elements(&tensor.shape) * aclDataTypeSize((aclDataType)tensor.type);
}

size_t aclGetTensorDescElementCount(const aclTensorDesc *desc)
{
    om_tensor tensor = inspect(__func__, desc).stored;
    return count_elements(&tensor.shape);
}

size_t aclGetTensorDescNumDims(const aclTensorDesc *desc)
{
    tensor_shape shape = inspect(__func__, desc).origin_shape;
    return om_shape_has_any_rank(&shape) ? ACL_UNKNOWN_RANK : (size_t)shape.rank;
}

const char *aclGetTensorDescName(aclTensorDesc *desc)
{
    const char *name = inspect(__func__, desc).name;
    return name ? name : "";
}

/* Only the descriptors of a model's exception dump come in arrays and have addresses. */
aclTensorDesc *aclGetTensorDescByIndex(aclTensorDesc *desc, size_t index)
{
    return index == 0 ? desc : NULL;
}

void *aclGetTensorDescAddress(const aclTensorDesc *desc)
{
    inspect(__func__, desc);
    return NULL;
}

/* Gives a dimension's size if `count` is 1, and its lowest and highest size otherwise. */
static aclsim_status get_dim(acl_call *call, const aclTensorDesc *handle, size_t index,
                             int64_t *result, size_t count)
{
    const tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, result);
    if (index >= (size_t)desc->origin_shape.rank)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "shape %s has no dimension %zu",
                        shape_format(&desc->origin_shape).text, index);
    int64_t dim = desc->origin_shape.dims[index];
    for (size_t i = 0; i < count; i++)
        result[i] = count > 1 && dim == OM_ANY_SIZE ? desc->stored.ranges[index][i] : dim;
    return ACLSIM_OK;
}

int64_t aclGetTensorDescDim(const aclTensorDesc *desc, size_t index)
{
    acl_call call;
    int64_t dim = -1;
    ACL_RUN(&call, get_dim(&call, desc, index, &dim, 1));
    return dim;
}

aclError aclGetTensorDescDimV2(const aclTensorDesc *desc, size_t index, int64_t *dimSize)
{
    acl_call call;
    return ACL_RUN(&call, get_dim(&call, desc, index, dimSize, 1));
}

aclError aclGetTensorDescDimRange(const aclTensorDesc *desc, size_t index, size_t dimRangeNum,
                                  int64_t *dimRange)
{
    acl_call call;
    return ACL_RUN(&call, dimRangeNum < ACL_TENSOR_SHAPE_RANGE_NUM
                              ? acl_fail(&call, ACL_ERROR_INVALID_PARAM, "a range has two numbers")
                              : get_dim(&call, desc, index, dimRange, ACL_TENSOR_SHAPE_RANGE_NUM));
}

/* ---- Setters ---- */

typedef enum view { STORED, ORIGIN } view;

static aclsim_status set_shape(acl_call *call, aclTensorDesc *handle, view which, int rank,
                               const int64_t *dims)
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    tensor_shape shape;
    TRY(make_shape(call, rank, dims, &shape));
    if (which == STORED || !desc->shape_differs)
        om_tensor_reshape(&desc->stored, &shape);
    if (which == ORIGIN)
        desc->origin_shape = shape;
    desc->shape_differs |= which == STORED;
    return ACLSIM_OK;
}

aclError aclSetTensorShape(aclTensorDesc *desc, int numDims, const int64_t *dims)
{
    acl_call call;
    return ACL_RUN(&call, set_shape(&call, desc, STORED, numDims, dims));
}

aclError aclSetTensorStorageShape(aclTensorDesc *desc, int numDims, const int64_t *dims)
{
    acl_call call;
    return ACL_RUN(&call, set_shape(&call, desc, STORED, numDims, dims));
}

aclError aclSetTensorOriginShape(aclTensorDesc *desc, int numDims, const int64_t *dims)
{
    acl_call call;
    return ACL_RUN(&call, set_shape(&call, desc, ORIGIN, numDims, dims));
}

static aclsim_status set_format(acl_call *call, aclTensorDesc *handle, view which, aclFormat format)
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    if (which == STORED || !desc->format_differs)
        desc->stored.format = format;
    if (which == ORIGIN)
        desc->origin_format = format;
    desc->format_differs |= which == STORED;
    return ACLSIM_OK;
}

aclError aclSetTensorFormat(aclTensorDesc *desc, aclFormat format)
{
    acl_call call;
    return ACL_RUN(&call, set_format(&call, desc, STORED, format));
}

aclError aclSetTensorStorageFormat(aclTensorDesc *desc, aclFormat format)
{
    acl_call call;
    return ACL_RUN(&call, set_format(&call, desc, STORED, format));
}

aclError aclSetTensorOriginFormat(aclTensorDesc *desc, aclFormat format)
{
    acl_call call;
    return ACL_RUN(&call, set_format(&call, desc, ORIGIN, format));
}

static aclsim_status set_ranges(acl_call *call, aclTensorDesc *handle, size_t count,
                                int64_t (*ranges)[ACL_TENSOR_SHAPE_RANGE_NUM])
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, ranges);
    return om_tensor_set_ranges(&desc->stored, *ranges, count, &call->error);
}

aclError aclSetTensorShapeRange(aclTensorDesc *desc, size_t dimsCount,
                                int64_t dimsRange[][ACL_TENSOR_SHAPE_RANGE_NUM])
{
    acl_call call;
    return ACL_RUN(&call, set_ranges(&call, desc, dimsCount, dimsRange));
}

static aclsim_status set_const(acl_call *call, aclTensorDesc *handle, const void *data, size_t size)
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    if (size > 0)
        ACL_REQUIRE(call, data);
    if (rt_is_device_address(data))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a constant must be in host memory");
    if (size != om_tensor_bytes(&desc->stored))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the constant has %zu bytes and the tensor %zu", size,
                        (size_t)om_tensor_bytes(&desc->stored));
    byte_buffer value = {0};
    buffer_append(&value, data, size);
    if (value.failed)
        return out_of_memory(&call->error);
    buffer_free(&desc->stored.value);
    desc->stored.value = value;
    desc->stored.is_const = true;
    return ACLSIM_OK;
}

aclError aclSetTensorConst(aclTensorDesc *desc, void *dataBuffer, size_t length)
{
    acl_call call;
    return ACL_RUN(&call, set_const(&call, desc, dataBuffer, length));
}

static aclsim_status set_placement(acl_call *call, aclTensorDesc *handle, aclMemType type)
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    if ((unsigned)type > ACL_MEMTYPE_HOST_COMPILE_INDEPENDENT)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is not an aclMemType", type);
    desc->on_host = type != ACL_MEMTYPE_DEVICE;
    return ACLSIM_OK;
}

aclError aclSetTensorPlaceMent(aclTensorDesc *desc, aclMemType memType)
{
    acl_call call;
    return ACL_RUN(&call, set_placement(&call, desc, memType));
}

static aclsim_status set_name(acl_call *call, aclTensorDesc *handle, const char *name)
{
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    if (!desc)
        return ACLSIM_INVALID;
    ACL_REQUIRE(call, name);
    char *copy = strdup(name);
    if (!copy)
        return out_of_memory(&call->error);
    free(desc->name);
    desc->name = copy;
    return ACLSIM_OK;
}

void aclSetTensorDescName(aclTensorDesc *desc, const char *name)
{
    acl_call call;
    ACL_RUN(&call, set_name(&call, desc, name));
}

/* Operators take their tensors by position, so a group's name is only a name. */
aclError aclSetTensorDynamicInput(aclTensorDesc *desc, const char *dynamicInputName)
{
    acl_call call;
    return ACL_RUN(&call, set_name(&call, desc, dynamicInputName));
}
