/*
 * Expressions over tensors: the template behind elementwise operators, copies, reductions, softmax
 * and the norms.
 *
 *     expr e;
 *     expr_init(&e, &x->view.shape, 1U << axis);
 *     ex power = ex_exp(ex_cast(ACLSIM_F32, ex_input(&e, x)));
 *     expr_output(y, ex_div(power, ex_sum(power)));
 *     return expr_plan(p, &e, error);
 *
 * Inputs are any strided views that broadcast to the expression's shape. It becomes one tiled,
 * double-buffered kernel, or several if the reduced axes do not fit the unified buffer. One that
 * needs an operation the vector unit lacks (float64, 64-bit division) runs on the AI CPU.
 * The first mistake is remembered, and expr_plan reports it.
 */
#ifndef DRIVER_KERNELS_EXPR_H
#define DRIVER_KERNELS_EXPR_H

#include "driver/kernels/plan.h"

#define EXPR_MAX_NODES 768
#define EXPR_MAX_INPUTS 16
#define EXPR_MAX_OUTPUTS 6

typedef enum expr_kind {
    EXPR_INPUT,    /* `mode` is its index */
    EXPR_CONSTANT, /* `bits` */
    EXPR_INDEX,    /* `mode` is the axis */
    EXPR_BITS,     /* the same bits as another type */
    EXPR_LANES,    /* the vector instruction `opcode`; `mode` is its rounding or condition */
    EXPR_REDUCE,   /* by `opcode`, over the reduced axes */
    EXPR_SCAN,     /* running sums along the one reduced axis */
    EXPR_HALF,     /* of a 64-bit value: the upper one if `mode` is 1 */
    EXPR_JOIN,     /* a lower and an upper half */
    EXPR_LIBRARY   /* a function of float64 values, on the AI CPU */
} expr_kind;

typedef struct expr_node {
    uint8_t kind, opcode, mode;
    uint8_t type;    /* an aclsim_dtype */
    int16_t args[3]; /* earlier nodes, or -1 */
    union {
        uint64_t bits;
        long double (*unary)(long double);
        long double (*binary)(long double, long double);
    };
} expr_node;

/* Its tensors' views have the expression's shape, with strides of 0 where they do not vary. */
typedef struct expr {
    tensor_shape shape;
    unsigned reduced; /* bit N: reductions cover axis N */
    const char *mistake;
    int node_count, input_count, output_count;
    plan_tensor inputs[EXPR_MAX_INPUTS], outputs[EXPR_MAX_OUTPUTS];
    int16_t results[EXPR_MAX_OUTPUTS]; /* each output's node */
    expr_node nodes[EXPR_MAX_NODES];
} expr;

/* A node of an expression; or, if `owner` is NULL, a number that takes the type beside it. */
typedef struct ex {
    expr *owner;
    union {
        int node;
        double number;
    };
} ex;

void expr_init(expr *e, const tensor_shape *shape, unsigned reduced_axes);

/* Converts the value to the tensor's type. Its shape is the expression's, or has the reduced axes
 * as 1. */
void expr_output(const plan_tensor *tensor, ex value);

/* Adds the steps, and uses the expression up. */
aclsim_status expr_plan(planner *p, expr *e, aclsim_error *error);

/* For passes over expressions; operators use the functions below. */
ex expr_add_node(expr *e, expr_node node);

/* ---- Leaves ---- */

ex ex_input(expr *e, const plan_tensor *tensor);
ex ex_constant(expr *e, aclsim_dtype type, double value);
ex ex_constant_bits(expr *e, aclsim_dtype type, uint64_t bits);
ex ex_index(expr *e, int axis); /* each element's int32 position along the axis */

aclsim_dtype ex_type(ex x);
bool ex_is_constant(ex x, double *value);

/* ---- Conversions ---- */

ex ex_cast(aclsim_dtype type, ex x); /* as in C, but floats clamp to an integer type's range */
ex ex_convert(aclsim_dtype type, ex x, aclsim_round round); /* to x's own type: to a whole number */
ex ex_bits(aclsim_dtype type, ex x);

/* To the nearest type that the vector unit has all arithmetic in: float32 or int32, if one fits. */
ex ex_widen(ex x);

/* ---- Arithmetic, on operands of one type. Any operand but one may be a plain number. ---- */

#define EX(value) _Generic((value), ex : ex_itself, default : ex_number)(value)

static inline ex ex_itself(ex x)
{
    return x;
}

static inline ex ex_number(double number)
{
    return (ex){.number = number};
}

ex ex_unary(aclsim_opcode opcode, ex x);
ex ex_binary(aclsim_opcode opcode, ex x, ex y); /* vshl and vshr shift by a number only */
ex ex_compare(aclsim_cond cond, ex x, ex y);    /* a bool; false if either is NaN */
ex ex_multiply_add(ex x, ex y, ex z);
ex ex_choose(ex pick, ex x, ex y);

#define ex_abs(x) ex_unary(ACLSIM_OP_vabs, x)
#define ex_relu(x) ex_unary(ACLSIM_OP_vrelu, x)
#define ex_exp(x) ex_unary(ACLSIM_OP_vexp, x)
#define ex_ln(x) ex_unary(ACLSIM_OP_vln, x)
#define ex_sqrt(x) ex_unary(ACLSIM_OP_vsqrt, x)
#define ex_rsqrt(x) ex_unary(ACLSIM_OP_vrsqrt, x)
#define ex_rec(x) ex_unary(ACLSIM_OP_vrec, x)
#define ex_not(x) ex_unary(ACLSIM_OP_vnot, x)
#define ex_add(x, y) ex_binary(ACLSIM_OP_vadd, EX(x), EX(y))
#define ex_sub(x, y) ex_binary(ACLSIM_OP_vsub, EX(x), EX(y))
#define ex_mul(x, y) ex_binary(ACLSIM_OP_vmul, EX(x), EX(y))
#define ex_div(x, y) ex_binary(ACLSIM_OP_vdiv, EX(x), EX(y))
#define ex_max(x, y) ex_binary(ACLSIM_OP_vmax, EX(x), EX(y))
#define ex_min(x, y) ex_binary(ACLSIM_OP_vmin, EX(x), EX(y))
#define ex_and(x, y) ex_binary(ACLSIM_OP_vand, EX(x), EX(y))
#define ex_or(x, y) ex_binary(ACLSIM_OP_vor, EX(x), EX(y))
#define ex_xor(x, y) ex_binary(ACLSIM_OP_vxor, EX(x), EX(y))
#define ex_clamp(x, low, high) ex_min(ex_max(x, low), high)
#define ex_is(x, cond, y) ex_compare(ACLSIM_COND_##cond, EX(x), EX(y))
#define ex_fma(x, y, z) ex_multiply_add(EX(x), EX(y), EX(z))
#define ex_select(pick, x, y) ex_choose(pick, EX(x), EX(y))

ex ex_library_unary(long double (*function)(long double), ex x);
ex ex_library_binary(long double (*function)(long double, long double), ex x, ex y);

/* ---- Along the reduced axes, of widened values. Results broadcast back where they are used. ----
 */

ex ex_reduce(aclsim_opcode opcode, ex x); /* vadd, vmul, vmax or vmin */
#define ex_sum(x) ex_reduce(ACLSIM_OP_vadd, x)
ex ex_mean(ex x);
ex ex_scan(ex x); /* refused unless the axis fits the unified buffer */

int64_t expr_reduced_count(const expr *e);

#endif
