/* The matrix product operators. */
#include "driver/kernels/product/einsum.h"
#include "driver/kernels/product/product.h"
#include "driver/kernels/product/quantised.h"
#include "driver/kernels/product/views.h"
#include "isa/base/dtype.h"

enum { GEMM_C = 2, GEMM_ALPHA, GEMM_BETA };

/* Each factor as matrices: a vector becomes a row on the left, and a column on the right. */
static plan_tensor as_matrices(const op_def *def, const op_call *call, int factor, plan_ref ref)
{
    const char *const *transpose_attrs = def->data;
    plan_tensor t = {call->inputs[factor], ref};
    if (t.view.shape.rank == 1)
        return view_insert(t, factor);
    bool transpose = transpose_attrs && op_attr_int(call, transpose_attrs[factor], 0);
    return transpose ? view_move(t, -1, -2) : t;
}

static aclsim_status infer_factors(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    const op_tensor *x1 = &call->inputs[0], *x2 = &call->inputs[1];
    aclsim_dtype type;
    TRY(product_result_type(call, x1->type, x2->type, &type, error));
    if (x1->shape.rank == 0 || x2->shape.rank == 0)
        return set_error(error, ACLSIM_INVALID, "a factor cannot be a scalar");
    plan_tensor a = as_matrices(def, call, 0, (plan_ref){0});
    plan_tensor b = as_matrices(def, call, 1, (plan_ref){0});
    int64_t m = view_dim(&a, -2), n = view_dim(&b, -1);
    if (view_dim(&a, -1) != view_dim(&b, -2))
        return set_error(error, ACLSIM_INVALID,
                         "cannot multiply %s by %s: k is %lld on the left and %lld on the right",
                         shape_format(&x1->shape).text, shape_format(&x2->shape).text,
                         (long long)view_dim(&a, -1), (long long)view_dim(&b, -2));
    a.view.shape.rank -= 2;
    b.view.shape.rank -= 2;
    tensor_shape shape;
    TRY(shape_broadcast(&a.view.shape, &b.view.shape, &shape, error));
    if (x1->shape.rank > 1)
        shape.dims[shape.rank++] = m;
    if (x2->shape.rank > 1)
        shape.dims[shape.rank++] = n;
    TRY(shape_check(&shape, error));
    outputs[0] = op_packed(type, &shape);
    return ACLSIM_OK;
}

static aclsim_status check_addend(const op_tensor *addend, const op_tensor *result,
                                  const char *name, aclsim_error *error)
{
    tensor_shape both;
    if (addend && (shape_broadcast(&addend->shape, &result->shape, &both, NULL) != ACLSIM_OK ||
                   !shape_equal(&both, &result->shape)))
        return set_error(error, ACLSIM_INVALID, "%s is %s, which does not broadcast to %s", name,
                         shape_format(&addend->shape).text, shape_format(&result->shape).text);
    return ACLSIM_OK;
}

static aclsim_status infer_matmul(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    TRY(infer_factors(def, call, outputs, error));
    if (op_input(call, 3) || op_attr_int(call, "offset_x", 0))
        return set_error(error, ACLSIM_UNSUPPORTED, "offsets are not supported; use MatMulInteger");
    return check_addend(op_input(call, 2), outputs, "the bias", error);
}

static aclsim_status infer_gemm(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    TRY(infer_factors(def, call, outputs, error));
    for (size_t i = GEMM_ALPHA; i <= GEMM_BETA; i++)
        if (op_input(call, i) && shape_elements(&call->inputs[i].shape) != 1)
            return set_error(error, ACLSIM_INVALID, "%s must have one element, but is %s",
                             i == GEMM_ALPHA ? "alpha" : "beta",
                             shape_format(&call->inputs[i].shape).text);
    const op_tensor *c = op_input(call, GEMM_C);
    if (c && !call->outputs && (dtype_is_float(c->type) || dtype_bytes(call->inputs->type) == 1))
        outputs->type = c->type;
    return check_addend(c, outputs, "c", error);
}

/* A zero point is one number, or one for each row of a or each column of b. */
static plan_tensor as_zero_point(plan_tensor zero, int factor)
{
    while (zero.view.shape.rank < 2)
        zero = view_insert(zero, factor == 0 ? -1 : 0);
    return zero;
}

static aclsim_status infer_integer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    TRY(infer_factors(def, call, outputs, error));
    outputs->type = ACLSIM_I32;
    for (int factor = 0; factor < 2; factor++) {
        const op_tensor *zero = op_input(call, 2 + (size_t)factor);
        TRY(quantised_check(&call->inputs[factor], zero, error));
        if (!zero)
            continue;
        plan_tensor lines = as_matrices(def, call, factor, (plan_ref){0});
        lines.view.shape.dims[lines.view.shape.rank - 1 - factor] = 1;
        plan_tensor point = as_zero_point((plan_tensor){.view = *zero}, factor);
        TRY(check_addend(&point.view, &lines.view, "a zero point", error));
    }
    return ACLSIM_OK;
}

/* Puts back the dimensions that a vector factor took out of the result. */
static plan_tensor as_result(const plan_call *call, plan_tensor t)
{
    t = view_broadcast(t, &call->outputs[0].view.shape);
    if (call->inputs[1].view.shape.rank == 1)
        t = view_insert(t, -1);
    return call->inputs[0].view.shape.rank == 1 ? view_insert(t, -2) : t;
}

static plan_tensor factor_of(const plan_call *call, int factor)
{
    return as_matrices(call->def, call->call, factor, call->inputs[factor].ref);
}

static bool is_known(const plan_tensor *scale, double value)
{
    return scale->view.constant && op_constant_float(&scale->view, 0) == value;
}

/* NULL if the scale is absent or known to be 1. */
static const plan_tensor *scale_of(const plan_call *call, size_t index)
{
    if (!op_input(call->call, index))
        return NULL;
    const plan_tensor *scale = &call->inputs[index];
    return is_known(scale, 1) ? NULL : scale;
}

static aclsim_status plan_matmul(planner *p, const plan_call *call, aclsim_error *error)
{
    product_ending ending = {.alpha = scale_of(call, GEMM_ALPHA),
                             .relu = op_attr_int(call->call, "relu", 0) != 0};
    const plan_tensor *beta = scale_of(call, GEMM_BETA);
    plan_tensor bias;
    if (op_input(call->call, GEMM_C) && !(beta && is_known(beta, 0))) {
        bias = as_result(call, call->inputs[GEMM_C]);
        ending.bias = &bias;
        ending.beta = beta;
    }
    return plan_product(p, as_result(call, call->outputs[0]), factor_of(call, 0),
                        factor_of(call, 1), &ending, error);
}

static aclsim_status plan_integer(planner *p, const plan_call *call, aclsim_error *error)
{
    plan_tensor c = as_result(call, call->outputs[0]);
    quantised factors[2];
    for (int i = 0; i < 2; i++) {
        bool has_zero = op_input(call->call, 2 + (size_t)i);
        plan_tensor zero = has_zero ? as_zero_point(call->inputs[2 + i], i) : c;
        TRY(quantised_open(p, &factors[i], factor_of(call, i), has_zero ? &zero : NULL, error));
    }
    const plan_tensor *a = &factors[0].values, *b = &factors[1].values;
    if (!factors[0].has_zero && !factors[1].has_zero)
        return plan_product(p, c, *a, *b, NULL, error);

    int64_t k = view_dim(a, -1);
    plan_tensor ones = plan_temporary(p, ACLSIM_I8, DIMS(1, k));
    TRY(plan_fill(p, &ones, 1, error));
    for (int i = 0; i < 2; i++) {
        if (!factors[1 - i].has_zero)
            continue;
        tensor_shape shape = factors[i].values.view.shape;
        shape.dims[shape.rank - 1 - i] = 1;
        factors[i].sums = plan_temporary(p, ACLSIM_I32, &shape);
        TRY(plan_product(p, factors[i].sums, i == 0 ? *a : ones,
                         i == 0 ? view_move(ones, -1, -2) : *b, NULL, error));
    }
    plan_tensor raw = plan_temporary(p, ACLSIM_I32, &c.view.shape);
    TRY(plan_product(p, raw, *a, *b, NULL, error));
    return quantised_correct(p, &c, &raw, factors, k, error);
}

static const char *const matmul_attrs[] = {"transpose_x1", "transpose_x2"};
static const char *const batch_attrs[] = {"adj_x1", "adj_x2"};
static const char *const gemm_attrs[] = {"transpose_a", "transpose_b"};

#define PRODUCT(name, least, most, infer_function, plan_function, attrs)                           \
    {                                                                                              \
        .type = (name), .min_inputs = (least), .max_inputs = (most), .min_outputs = 1,             \
        .max_outputs = 1, .infer = (infer_function), .plan = (plan_function), .data = (attrs)      \
    }

const op_def op_product_defs[] = {
    PRODUCT("MatMul", 2, 3, infer_matmul, plan_matmul, matmul_attrs),
    PRODUCT("MatMulV2", 2, 4, infer_matmul, plan_matmul, matmul_attrs),
    PRODUCT("BatchMatMul", 2, 3, infer_matmul, plan_matmul, batch_attrs),
    PRODUCT("BatchMatMulV2", 2, 4, infer_matmul, plan_matmul, batch_attrs),
    PRODUCT("GEMM", 2, 5, infer_gemm, plan_matmul, gemm_attrs),
    PRODUCT("MatMulInteger", 2, 4, infer_integer, plan_integer, NULL),
    PRODUCT("Einsum", 1, EINSUM_MAX_INPUTS, einsum_infer, einsum_plan, NULL),
    {0}};
