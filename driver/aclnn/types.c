/* Rules about element types and scalars. */
#include <math.h>

#include "driver/aclnn/rules.h"
#include "isa/base/dtype.h"

enum { KEEP_DTYPE, ALLOW_FP32_DOWN_PRECISION, USE_FP16, USE_HF32 };

typedef enum category { NONE, BOOLEAN, INTEGER, FLOATING } category;

static category category_of(aclsim_dtype type)
{
    if (!dtype_is_valid(type))
        return NONE;
    return type == ACLSIM_BOOL ? BOOLEAN : dtype_is_float(type) ? FLOATING : INTEGER;
}

static bool is_half(aclsim_dtype type)
{
    return type == ACLSIM_F16 || type == ACLSIM_BF16;
}

static aclsim_dtype common_type(aclsim_dtype a, aclsim_dtype b)
{
    if (a == b || category_of(a) != category_of(b))
        return category_of(a) > category_of(b) ? a : b;
    aclsim_dtype wider = dtype_bytes(a) > dtype_bytes(b) ? a : b;
    if (category_of(a) == FLOATING)
        return is_half(wider) ? ACLSIM_F32 : wider;
    if (dtype_is_signed(a) == dtype_is_signed(b) ||
        (dtype_is_signed(wider) && dtype_bytes(a) != dtype_bytes(b)))
        return wider;
    return dtype_bytes(wider) == 1 ? ACLSIM_I16 : dtype_bytes(wider) == 2 ? ACLSIM_I32 : ACLSIM_I64;
}

/* A scalar counts only where it is of a higher category than every tensor. */
static aclsim_dtype promoted_type(const nn_request *r, category least)
{
    aclsim_dtype type = ACLSIM_NO_TYPE;
    for (const nn_operand *input = r->inputs; input < r->inputs + r->input_count; input++)
        if (input->tensor)
            type = common_type(type, input->view.type);
        else if (input->is_scalar && category_of(input->scalar.type) > least)
            least = category_of(input->scalar.type);
    if (category_of(type) >= least)
        return type;
    return least == FLOATING ? ACLSIM_F32 : least == INTEGER ? ACLSIM_I64 : ACLSIM_BOOL;
}

static void convert_inputs(nn_request *r, aclsim_dtype type, aclsim_dtype scalar_type)
{
    for (nn_operand *input = r->inputs; input < r->inputs + r->input_count; input++)
        if (input->is_scalar)
            input->as_type = scalar_type;
        else if (input->tensor && dtype_is_valid(input->view.type))
            input->as_type = type;
    r->converts = true;
}

static aclsim_status promote(nn_request *r, category least)
{
    aclsim_dtype type = promoted_type(r, least), output = r->outputs[0].view.type;
    if (!dtype_is_valid(output))
        return nn_refuse(r, "%s cannot be int4", nn_name(r->outputs[0].argument));
    if (category_of(output) < category_of(type))
        return nn_refuse(r, "%s is %s, which cannot hold a result of %s",
                         nn_name(r->outputs[0].argument), dtype_name(output), dtype_name(type));
    if (is_half(type) && output == ACLSIM_F32)
        type = ACLSIM_F32;
    convert_inputs(r, type, is_half(type) ? ACLSIM_F32 : type);
    return ACLSIM_OK;
}

aclsim_status nn_promote(nn_request *r)
{
    return promote(r, BOOLEAN);
}

aclsim_status nn_floats(nn_request *r)
{
    return promote(r, FLOATING);
}

aclsim_status nn_compare(nn_request *r)
{
    aclsim_dtype type = promoted_type(r, BOOLEAN);
    convert_inputs(r, type, type);
    return ACLSIM_OK;
}

aclsim_status nn_as_type(nn_request *r, nn_arg dtype)
{
    int64_t type = dtype->value.integer;
    if (!dtype_is_valid(type))
        return nn_refuse(r, "%s is %lld, which is not a supported type", nn_name(dtype),
                         (long long)type);
    convert_inputs(r, (aclsim_dtype)type, (aclsim_dtype)type);
    return ACLSIM_OK;
}

aclsim_status nn_output_type(nn_request *r)
{
    aclsim_dtype type = r->outputs[0].view.type;
    if (type != ACLSIM_I32 && type != ACLSIM_I64)
        return nn_refuse(r, "%s must be int32 or int64", nn_name(r->outputs[0].argument));
    return nn_attr_int(r, "dtype", type);
}

aclsim_status nn_cube(nn_request *r, nn_arg math_type)
{
    TRY(nn_between(r, math_type, KEEP_DTYPE, USE_HF32));
    int64_t mode = math_type->value.integer;
    nn_operand *factors = r->inputs;
    bool has_half = factors[0].view.type == ACLSIM_F16 || factors[1].view.type == ACLSIM_F16;
    bool narrows =
        mode == USE_FP16 || (mode == ALLOW_FP32_DOWN_PRECISION &&
                             (has_half || !dtype_in_set(ACLSIM_F32, r->chip->cube_types)));
    if (factors[0].view.type == ACLSIM_BF16 || factors[1].view.type == ACLSIM_BF16)
        narrows = false;
    for (int i = 0; i < 2 && narrows; i++)
        if (factors[i].view.type == ACLSIM_F32)
            factors[i].as_type = ACLSIM_F16;
    return ACLSIM_OK;
}

aclsim_status nn_range(nn_request *r)
{
    aclsim_dtype type = r->outputs[0].view.type;
    bool has_fraction = false;
    for (size_t i = 0; i < r->input_count; i++) {
        double value = nn_scalar_value(&r->inputs[i].scalar);
        has_fraction |= value != trunc(value);
    }
    if (is_half(type) || (has_fraction && !dtype_is_float(type)))
        type = ACLSIM_F32;
    convert_inputs(r, type, type);
    return ACLSIM_OK;
}

aclsim_status nn_zero(nn_request *r)
{
    nn_input_scalar(r, NULL, (nn_scalar){ACLSIM_BOOL, 0});
    return ACLSIM_OK;
}

aclsim_status nn_scaled(nn_request *r, nn_arg alpha, int sign)
{
    if (nn_scalar_value(alpha->scalar) == 1)
        return ACLSIM_OK;
    r->type = "Addcmul";
    nn_input_scalar(r, alpha, *alpha->scalar);
    nn_input_scalar(r, NULL, (nn_scalar){ACLSIM_I64, (uint64_t)(int64_t)sign});
    return ACLSIM_OK;
}

aclsim_status nn_gelu_form(nn_request *r, nn_arg approximate)
{
    TRY(nn_between(r, approximate, 0, 1));
    return nn_attr_string(r, "approximate", approximate->value.integer ? "tanh" : "none");
}
