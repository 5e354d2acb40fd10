/* Reductions, the positions of extremes, and the softmax family. */
#include <math.h>

#include "driver/kernels/math/axes.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/math/functions.h"

typedef struct reduction {
    ex (*build)(ex x);
    uint32_t types;
} reduction;

static ex sum(ex x)
{
    return ex_sum(x);
}

static ex product(ex x)
{
    return ex_reduce(ACLSIM_OP_vmul, x);
}

/* The extreme of no elements is the far end of the type's own range. */
static ex extreme(aclsim_opcode opcode, ex x)
{
    if (expr_reduced_count(x.owner))
        return ex_reduce(opcode, x);
    double end = opcode == ACLSIM_OP_vmin ? INFINITY : ex_type(x) == ACLSIM_BOOL ? 0 : -INFINITY;
    return ex_constant(x.owner, ex_type(x), end);
}

static ex largest(ex x)
{
    return extreme(ACLSIM_OP_vmax, x);
}

static ex smallest(ex x)
{
    return extreme(ACLSIM_OP_vmin, x);
}

/* Roots and logarithms of integers. */
static ex as_real(ex x)
{
    return dtype_is_float(ex_type(x)) ? ex_widen(x) : ex_cast(ACLSIM_F64, x);
}

static ex l1_norm(ex x)
{
    return ex_sum(ex_abs(ex_widen(x)));
}

static ex sum_of_squares(ex x)
{
    return ex_sum(ex_square(ex_widen(x)));
}

static ex l2_norm(ex x)
{
    return ex_sqrt(sum_of_squares(as_real(x)));
}

static ex log_sum(ex x)
{
    return ex_ln(ex_sum(as_real(x)));
}

static ex log_sum_exp(ex x)
{
    x = as_real(x);
    ex shift = ex_select(ex_is(ex_abs(largest(x)), LT, INFINITY), largest(x), 0);
    return ex_add(ex_ln(ex_sum(ex_exp(ex_sub(x, shift)))), shift);
}

static bool keeps_dims(const op_call *call)
{
    return op_attr_int(call, "keep_dims", op_attr_int(call, "keepdims", 0));
}

static aclsim_status reduced_axes(const op_def *def, const op_call *call, unsigned *axes,
                                  aclsim_error *error)
{
    TRY(read_axes(def, call, "axes", axes, error));
    if (!*axes && !op_attr_int(call, "noop_with_empty_axes", op_input(call, 1) != NULL))
        *axes = (1U << call->inputs[0].shape.rank) - 1;
    return ACLSIM_OK;
}

static aclsim_status reduce_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                  aclsim_error *error)
{
    const op_tensor *x = &call->inputs[0];
    unsigned axes;
    TRY(reduced_axes(def, call, &axes, error));
    outputs[0] =
        (op_tensor){.type = x->type, .shape = reduced_shape(&x->shape, axes, keeps_dims(call))};
    return check_type(x, 0, ((const reduction *)def->data)->types, error);
}

static aclsim_status plan_along(planner *p, const plan_call *call, unsigned axes,
                                aclsim_error *error)
{
    const plan_tensor *x = &call->inputs[0];
    plan_tensor y = with_kept_dims(&call->outputs[0], x->view.shape.rank, axes);
    expr e;
    expr_init(&e, &x->view.shape, axes);
    expr_output(&y, ((const reduction *)call->def->data)->build(ex_input(&e, x)));
    return expr_plan(p, &e, error);
}

static aclsim_status reduce_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    unsigned axes;
    TRY(reduced_axes(call->def, call->call, &axes, error));
    return plan_along(p, call, axes, error);
}

/* ---- Positions of extremes ---- */

/* As in NumPy, NaN beats every number. */
static ex position_of(aclsim_opcode opcode, ex x, int axis, bool last)
{
    x = ex_widen(x);
    ex best = ex_reduce(opcode, x), index = ex_index(x.owner, axis);
    ex hit = opcode == ACLSIM_OP_vmax ? ex_is(x, GE, best) : ex_is(x, LE, best);
    if (dtype_is_float(ex_type(x)))
        hit = ex_or(hit, ex_is_nan(x));
    double end = last ? 0 : (double)x.owner->shape.dims[axis] - 1;
    return ex_reduce(last ? ACLSIM_OP_vmax : ACLSIM_OP_vmin, ex_select(hit, index, end));
}

static aclsim_status position_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                    aclsim_error *error)
{
    const op_tensor *x = &call->inputs[0];
    int axis;
    TRY(read_axis(def, call, "dimension", &axis, error));
    if (x->shape.dims[axis] == 0)
        return set_error(error, ACLSIM_INVALID, "axis %d is empty", axis);
    bool wide = call->outputs && call->outputs[0].type == ACLSIM_I64;
    int64_t type = op_attr_int(call, "dtype", wide ? ACLSIM_I64 : ACLSIM_I32);
    if (type != ACLSIM_I32 && type != ACLSIM_I64)
        return set_error(error, ACLSIM_INVALID, "attribute dtype must be int32 or int64");
    tensor_shape shape = reduced_shape(&x->shape, 1U << axis, keeps_dims(call));
    for (size_t i = 0; i < call->output_count; i++)
        outputs[i] = (op_tensor){.type = i ? x->type : (aclsim_dtype)type, .shape = shape};
    return ACLSIM_OK;
}

static aclsim_status position_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    aclsim_opcode opcode = *(const aclsim_opcode *)call->def->data;
    const tensor_shape *shape = &call->inputs[0].view.shape;
    int axis;
    TRY(read_axis(call->def, call->call, "dimension", &axis, error));
    expr e;
    expr_init(&e, shape, 1U << axis);
    ex x = ex_input(&e, &call->inputs[0]);
    bool last = op_attr_int(call->call, "select_last_index", 0);
    for (size_t i = 0; i < call->call->output_count; i++) {
        plan_tensor y = with_kept_dims(&call->outputs[i], shape->rank, e.reduced);
        expr_output(&y, i ? ex_reduce(opcode, x) : position_of(opcode, x, axis, last));
    }
    return expr_plan(p, &e, error);
}

/* ---- Softmax ---- */

static ex less_largest(ex x)
{
    return ex_sub(ex_widen(x), largest(x));
}

static ex softmax(ex x)
{
    ex power = ex_exp(less_largest(x));
    return ex_mul(power, ex_rec(ex_sum(power)));
}

static ex log_softmax(ex x)
{
    return ex_sub(less_largest(x), ex_ln(ex_sum(ex_exp(less_largest(x)))));
}

/* Its row gives it one axis. */
static ex hardmax(ex x)
{
    int axis = __builtin_ctz(x.owner->reduced);
    return ex_is(ex_index(x.owner, axis), EQ, position_of(ACLSIM_OP_vmax, x, axis, false));
}

static aclsim_status softmax_axes(const op_def *def, const op_call *call, unsigned *axes,
                                  aclsim_error *error)
{
    int rank = call->inputs[0].shape.rank;
    TRY(read_axes(def, call, op_attr_find(call, "axes") ? "axes" : "axis", axes, error));
    *axes = *axes ? *axes : 1U << (rank ? rank - 1 : 0);
    if (((const reduction *)def->data)->build == hardmax && (!rank || *axes & (*axes - 1)))
        return set_error(error, ACLSIM_INVALID, "takes exactly one axis");
    return ACLSIM_OK;
}

static aclsim_status softmax_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                   aclsim_error *error)
{
    unsigned axes;
    outputs[0] = call->inputs[0];
    TRY(check_type(&outputs[0], 0, TYPES_FLOAT, error));
    if (op_attr_int(call, "half_to_float", 0) && outputs[0].type != ACLSIM_F64)
        outputs[0].type = ACLSIM_F32;
    return softmax_axes(def, call, &axes, error);
}

static aclsim_status softmax_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    unsigned axes;
    TRY(softmax_axes(call->def, call->call, &axes, error));
    return plan_along(p, call, axes, error);
}

/* An operator takes its axes as input 1 or as an attribute; one that ends in D, as the attribute.
 */
#define REDUCE_ROW(type, inputs, build, types)                                                     \
    {                                                                                              \
        type, 1, inputs, 1, 1, 2, reduce_infer, reduce_plan, &(const reduction)                    \
        {                                                                                          \
            build, types                                                                           \
        }                                                                                          \
    }
#define REDUCE(type, ...) REDUCE_ROW(type, 2, __VA_ARGS__), REDUCE_ROW(type "D", 1, __VA_ARGS__)
#define POSITION(type, inputs, outputs, mnemonic)                                                  \
    {                                                                                              \
        type, 1, inputs, outputs, outputs, 2, position_infer, position_plan,                       \
            &(const aclsim_opcode)                                                                 \
        {                                                                                          \
            ACLSIM_OP_##mnemonic                                                                   \
        }                                                                                          \
    }
#define SOFTMAX(type, build)                                                                       \
    {                                                                                              \
        type, 1, 1, 1, 1, 0, softmax_infer, softmax_plan, &(const reduction)                       \
        {                                                                                          \
            build, TYPES_FLOAT                                                                     \
        }                                                                                          \
    }

const op_def op_reduce_defs[] = {
    REDUCE("ReduceSum", sum, TYPES_NUMBER),
    REDUCE("ReduceMean", ex_mean, TYPES_NUMBER),
    REDUCE("ReduceProd", product, TYPES_NUMBER),
    REDUCE("ReduceMax", largest, TYPES_ALL),
    REDUCE("ReduceMin", smallest, TYPES_ALL),
    REDUCE("ReduceAny", largest, TYPES_BOOL),
    REDUCE("ReduceAll", smallest, TYPES_BOOL),
    REDUCE_ROW("ReduceL1", 2, l1_norm, TYPES_NUMBER),
    REDUCE_ROW("ReduceL2", 2, l2_norm, TYPES_NUMBER),
    REDUCE_ROW("ReduceSumSquare", 2, sum_of_squares, TYPES_NUMBER),
    REDUCE_ROW("ReduceLogSum", 2, log_sum, TYPES_NUMBER),
    REDUCE_ROW("ReduceLogSumExp", 2, log_sum_exp, TYPES_NUMBER),
    POSITION("ArgMaxV2", 2, 1, vmax),
    POSITION("ArgMaxD", 1, 1, vmax),
    POSITION("ArgMaxWithValue", 1, 2, vmax),
    POSITION("ArgMin", 2, 1, vmin),
    POSITION("ArgMinD", 1, 1, vmin),
    POSITION("ArgMinWithValue", 1, 2, vmin),
    SOFTMAX("SoftmaxV2", softmax),
    SOFTMAX("Softmax", softmax),
    SOFTMAX("LogSoftmaxV2", log_softmax),
    SOFTMAX("LogSoftmax", log_softmax),
    SOFTMAX("Hardmax", hardmax),
    {0},
};
