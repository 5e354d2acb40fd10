/* The weights of matrix products. */
#include "driver/aclnn/rules.h"
#include "driver/include/aclnnop/aclnn_trans_matmul_weight.h"
#include "isa/base/dtype.h"

#define FRACTAL_ROWS 16
#define FRACTAL_ROW_BYTES 32

static aclsim_status check_weight_type(aclsim_error *error, const char *name, int64_t type)
{
    if (type == ACLSIM_I8 || (dtype_is_float(type) && type != ACLSIM_F64))
        return ACLSIM_OK;
    return set_error(error, ACLSIM_INVALID, "%s must be float16, bfloat16, float32 or int8", name);
}

aclsim_status nn_weight(nn_request *r, nn_arg weight)
{
    TRY(check_weight_type(r->error, nn_name(weight), weight->tensor->view.type));
    TRY(nn_rank(r, weight, 2, SHAPE_MAX_RANK));
    return nn_output(r, weight);
}

aclsim_status nn_nibbles(nn_request *r, nn_arg weight)
{
    op_tensor *view = &nn_operand_of(r, weight)->view;
    if (view->type != (aclsim_dtype)ACL_INT4)
        return ACLSIM_OK;
    int packed = view->strides[1] == 1 && view->shape.dims[1] > 1, other = !packed;
    if (view->strides[packed] != 1 || view->shape.dims[packed] % 2 || weight->tensor->offset % 2 ||
        (view->strides[other] % 2 && view->shape.dims[other] > 1))
        return nn_refuse(r, "%s is int4, so its rows or its columns must be runs of whole bytes",
                         nn_name(weight));
    view->type = ACLSIM_I8;
    view->shape.dims[packed] /= 2;
    view->strides[other] /= 2;
    return nn_attr_int(r, "weight_bits", 4);
}

/* The elements of a weight once its last two dimensions are whole fractals, as on hardware. */
static aclsim_status weight_size(acl_call *call, const aclIntArray *handle, aclDataType type,
                                 uint64_t *weightTensorSize)
{
    const nn_array *dims = nn_object(call, &nn_ints_kind, handle, "tensorShape");
    if (!dims)
        return ACLSIM_INVALID;
    NN_REQUIRE(call, weightTensorSize);
    TRY(check_weight_type(&call->error, "dataType", type));
    tensor_shape shape;
    if (dims->count < 2 ||
        shape_make(&shape, (int64_t)dims->count, dims->items, NULL) != ACLSIM_OK ||
        shape_elements(&shape) == 0)
        return set_error(&call->error, ACLSIM_INVALID, "tensorShape is not the shape of a weight");
    int64_t *last = &shape.dims[shape.rank - 1];
    last[0] = round_up(last[0], FRACTAL_ROW_BYTES / (int64_t)dtype_table[type].bytes);
    last[-1] = round_up(last[-1], FRACTAL_ROWS);
    *weightTensorSize = (uint64_t)shape_elements(&shape);
    return ACLSIM_OK;
}

aclnnStatus aclnnCalculateMatmulWeightSize(const aclIntArray *tensorShape,
                                           uint64_t *weightTensorSize)
{
    acl_call call;
    return NN_RUN(&call, weight_size(&call, tensorShape, ACL_FLOAT16, weightTensorSize));
}

aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape, aclDataType dataType,
                                             uint64_t *weightTensorSize)
{
    acl_call call;
    return NN_RUN(&call, weight_size(&call, tensorShape, dataType, weightTensorSize));
}
