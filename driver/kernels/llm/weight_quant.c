/* Products of floats with weights that are stored as int8 or int4, with a scale for each group. */
#include "driver/kernels/expr.h"
#include "driver/kernels/product/row.h"
#include "driver/kernels/product/views.h"

enum { X, WEIGHT, SCALE, OFFSET, BIAS, INPUTS };

#define NIBBLE_BITS 4
#define WORD_BITS 32

/* The call, as x [m, k], weight [k, n], and scale and offset [groups, n]. */
typedef struct quantised_product {
    plan_tensor x, weight, scale, offset;
    bool has_offset;
    int64_t m, k, n, group;
    int packed_axis; /* of the weight, along which a byte holds two; or -1 */
} quantised_product;

static plan_tensor matrix(plan_tensor t, bool transposed)
{
    return transposed && t.view.shape.rank == 2 ? view_move(t, 0, 1) : t;
}

static aclsim_status read_parameter(const quantised_product *q, plan_tensor *t, const char *name,
                                    aclsim_error *error)
{
    const tensor_shape *shape = DIMS(max_i64(ceil_div(q->k, q->group), 1), q->n);
    tensor_shape both;
    if (t->view.type != q->x.view.type)
        return set_error(error, ACLSIM_INVALID, "%s is %s, but x is %s", name,
                         dtype_name(t->view.type), dtype_name(q->x.view.type));
    if (shape_broadcast(&t->view.shape, shape, &both, error) || !shape_equal(&both, shape))
        return set_error(error, ACLSIM_INVALID, "%s is %s, which does not broadcast to %s", name,
                         shape_format(&t->view.shape).text, shape_format(shape).text);
    *t = view_broadcast(*t, shape);
    return ACLSIM_OK;
}

static aclsim_status read_factors(const op_call *call, quantised_product *q, aclsim_error *error)
{
    const op_tensor *x = &q->x.view, *weight = &q->weight.view;
    int64_t bits = op_attr_int(call, "weight_bits", 8);
    if ((x->type != ACLSIM_F16 && x->type != ACLSIM_BF16) || x->shape.rank != 2)
        return set_error(error, ACLSIM_INVALID, "x must be a float16 or bfloat16 matrix, not %s %s",
                         dtype_name(x->type), shape_format(&x->shape).text);
    if (weight->type != ACLSIM_I8 || weight->shape.rank != 2)
        return set_error(error, ACLSIM_INVALID, "weight must be an int8 matrix, not %s %s",
                         dtype_name(weight->type), shape_format(&weight->shape).text);
    if (bits != 8 && bits != NIBBLE_BITS)
        return set_error(error, ACLSIM_INVALID, "weight_bits must be 8 or 4, not %lld",
                         (long long)bits);
    q->m = x->shape.dims[0];
    q->k = x->shape.dims[1];
    q->packed_axis = bits == 8 ? -1 : weight->shape.dims[0] == q->k;
    q->n = weight->shape.dims[1] * (q->packed_axis == 1 ? 2 : 1);
    if (weight->shape.dims[0] * (q->packed_axis == 0 ? 2 : 1) != q->k)
        return set_error(error, ACLSIM_INVALID, "weight is %s, which does not fit an x of %s",
                         shape_format(&weight->shape).text, shape_format(&x->shape).text);
    return ACLSIM_OK;
}

static aclsim_status read_call(const op_call *call, const plan_tensor *inputs, quantised_product *q,
                               aclsim_error *error)
{
    bool transposed = op_attr_int(call, "transpose_weight", 0);
    *q = (quantised_product){.x = matrix(inputs[X], op_attr_int(call, "transpose_x", 0)),
                             .weight = matrix(inputs[WEIGHT], transposed),
                             .scale = matrix(inputs[SCALE], transposed),
                             .has_offset = op_input(call, OFFSET) != NULL,
                             .group = op_attr_int(call, "antiquant_group_size", 0)};
    TRY(read_factors(call, q, error));
    if (q->group < 0 || q->group % 2)
        return set_error(error, ACLSIM_INVALID,
                         "antiquant_group_size must be 0 or positive and even, not %lld",
                         (long long)q->group);
    if (q->group == 0 || q->group > q->k)
        q->group = max_i64(q->k, 1);
    TRY(read_parameter(q, &q->scale, "antiquant_scale", error));
    if (!q->has_offset)
        return ACLSIM_OK;
    q->offset = matrix(inputs[OFFSET], transposed);
    return read_parameter(q, &q->offset, "antiquant_offset", error);
}

static aclsim_status infer(const op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error)
{
    (void)def;
    plan_tensor inputs[INPUTS] = {0};
    for (size_t i = 0; i < call->input_count; i++)
        inputs[i].view = call->inputs[i];
    quantised_product q;
    TRY(read_call(call, inputs, &q, error));
    const op_tensor *bias = op_input(call, BIAS);
    if (bias &&
        ((bias->type != q.x.view.type && bias->type != ACLSIM_F32) ||
         !(shape_equal(&bias->shape, DIMS(q.n)) || shape_equal(&bias->shape, DIMS(1, q.n)))))
        return set_error(error, ACLSIM_INVALID,
                         "bias must be a row of %lld %s or float32, not %s %s", (long long)q.n,
                         dtype_name(q.x.view.type), dtype_name(bias->type),
                         shape_format(&bias->shape).text);
    outputs[0] = op_packed(q.x.view.type, DIMS(q.m, q.n));
    return ACLSIM_OK;
}

/* Some whole groups of a tensor that has `length` rows for each, as [groups, rows, n]. */
static plan_tensor in_groups(const plan_tensor *t, int64_t first, int64_t groups, int64_t length,
                             int64_t rows)
{
    return view_split(plan_slice(t, 0, first * length, groups * rows, 1), 0, groups);
}

/* What belongs to the low or the high nibbles. */
static plan_tensor of_nibble(const quantised_product *q, plan_tensor t, int nibble)
{
    int axis = q->packed_axis + 1;
    if (q->packed_axis < 0 || view_dim(&t, axis) == 1)
        return t;
    return plan_slice(&t, axis, nibble, view_dim(&t, axis) / 2, 2);
}

static ex parameter(expr *e, const quantised_product *q, const plan_tensor *t, int64_t first,
                    int nibble)
{
    plan_tensor part = of_nibble(q, in_groups(t, first, e->shape.dims[0], 1, 1), nibble);
    return ex_cast(ACLSIM_F32, ex_input(e, &part));
}

/* Turns some groups of `rows` rows each into floats. */
static aclsim_status expand(planner *p, const quantised_product *q, const plan_tensor *floats,
                            int64_t first, int64_t groups, int64_t rows, aclsim_error *error)
{
    if (groups * rows == 0)
        return ACLSIM_OK;
    int64_t shared = q->packed_axis == 0 ? 2 : 1;
    plan_tensor bytes = in_groups(&q->weight, first, groups, q->group / shared, rows / shared);
    expr e;
    expr_init(&e, &bytes.view.shape, 0);
    ex stored = ex_input(&e, &bytes);
    for (int nibble = 0; nibble < (q->packed_axis < 0 ? 1 : 2); nibble++) {
        ex value = stored;
        if (q->packed_axis >= 0) {
            value = ex_binary(ACLSIM_OP_vshl, ex_cast(ACLSIM_I32, value),
                              ex_number(WORD_BITS - NIBBLE_BITS * (nibble + 1)));
            value = ex_binary(ACLSIM_OP_vshr, value, ex_number(WORD_BITS - NIBBLE_BITS));
        }
        value = ex_cast(ACLSIM_F32, value);
        if (q->has_offset)
            value = ex_add(value, parameter(&e, q, &q->offset, first, nibble));
        plan_tensor result = of_nibble(q, in_groups(floats, first, groups, q->group, rows), nibble);
        expr_output(&result, ex_mul(value, parameter(&e, q, &q->scale, first, nibble)));
    }
    return expr_plan(p, &e, error);
}

static aclsim_status plan(planner *p, const plan_call *call, aclsim_error *error)
{
    quantised_product q;
    TRY(read_call(call->call, call->inputs, &q, error));
    product_ending ending = {.bias = op_input(call->call, BIAS) ? &call->inputs[BIAS] : NULL};
    row_product row = {q.x, q.weight, &q.scale, q.group};
    if (q.packed_axis < 0 && !q.has_offset && row_product_fits(plan_chip(p), &row))
        return plan_row_product(p, call->outputs, &row, &ending, error);

    bool along_k = view_stride(&q.weight, 0) == 1;
    const tensor_shape *shape = along_k ? DIMS(q.n, q.k) : DIMS(q.k, q.n);
    TRY(shape_check(shape, error));
    plan_tensor floats = matrix(plan_temporary(p, q.x.view.type, shape), along_k);
    TRY(expand(p, &q, &floats, 0, q.k / q.group, q.group, error));
    TRY(expand(p, &q, &floats, q.k / q.group, 1, q.k % q.group, error));
    return plan_product(p, call->outputs[0], q.x, floats, &ending, error);
}

const op_def op_weight_quant_defs[] = {
    {"WeightQuantBatchMatmulV2", 3, INPUTS, 1, 1, 0, infer, plan, NULL},
    {0},
};
