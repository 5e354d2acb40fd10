/* Elementwise arithmetic, reductions and matrix products. */
#include "driver/tensorflow/rules/rules.h"

static void convert(translation *t)
{
    if (node_int(t->node, "Truncate"))
        refuse(t, ACLSIM_UNSUPPORTED, "the device only rounds; truncate under tf.device('/CPU:0')");
    t->out[0] = cast(t, t->in[0], type_attr(t, "DstT"));
}

/* The first Select also takes a vector of conditions, one for each row. */
static void select_rows(translation *t)
{
    aclsim_tensor_info condition = info_of(t, t->in[0]), x = info_of(t, t->in[1]);
    for (int i = 1; i < x.rank; i++)
        x.dims[i] = 1;
    aclsim_tensor picks =
        condition.rank == 1 && x.rank > 1 ? reshape(t, t->in[0], x.dims, x.rank) : t->in[0];
    t->out[0] = OP(t, "SelectV2", picks, t->in[1], t->in[2]);
}

/* With incompatible_shape_error off, tensors that do not broadcast are simply unequal. */
static void compare(translation *t)
{
    aclsim_tensor_info x = info_of(t, t->in[0]), y = info_of(t, t->in[1]);
    bool clash = false;
    for (int i = x.rank - 1, k = y.rank - 1; i >= 0 && k >= 0; i--, k--)
        clash |= x.dims[i] != y.dims[k] && x.dims[i] != 1 && y.dims[k] != 1;
    if (clash && !node_int(t->node, "incompatible_shape_error"))
        t->out[0] = constant(t, (aclsim_tensor_info){.type = ACLSIM_BOOL},
                             &(uint8_t){t->rule->op[0] == 'N'});
    else
        direct(t);
}

static void l2_loss(translation *t)
{
    t->out[0] = OP(t, "Mul", OP(t, "ReduceSumSquare", t->in[0]), number_like(t, t->in[0], 0.5));
}

/* Ours takes vectors and batches too, which TensorFlow's callers expect to be refused. */
static void matrix_product(translation *t)
{
    if (info_of(t, t->in[0]).rank != 2 || info_of(t, t->in[1]).rank != 2)
        refuse(t, ACLSIM_INVALID, "both inputs must be matrices");
    direct(t);
}

#define REDUCTION(op, types, ours)                                                                 \
    {                                                                                              \
        op, types, NULL, ours, "keep_dims", ARG(1)                                                 \
    }

/* clang-format off */
const rule math_rules[] = {
    {"Add", NUMBERS}, {"AddV2", NUMBERS, .type = "Add"}, {"AddN", NUMBERS}, {"Sub", NUMBERS},
    {"Mul", NUMBERS}, {"MulNoNan", FLOATS}, {"RealDiv", FLOATS}, {"Div", NUMBERS},
    {"DivNoNan", FLOATS}, {"FloorDiv", NUMBERS}, {"TruncateDiv", INTEGERS}, {"FloorMod", NUMBERS},
    {"Mod", NUMBERS}, {"TruncateMod", NUMBERS}, {"Pow", NUMBERS}, {"Maximum", NUMBERS},
    {"Minimum", NUMBERS}, {"SquaredDifference", NUMBERS}, {"Atan2", FLOATS}, {"Xdivy", FLOATS},
    {"Xlogy", FLOATS}, {"ClipByValue", NUMBERS},

    {"Abs", NUMBERS}, {"Neg", NUMBERS}, {"Sign", NUMBERS}, {"Square", NUMBERS}, {"Sqrt", FLOATS},
    {"Rsqrt", FLOATS}, {"Reciprocal", FLOATS}, {"Inv", FLOATS}, {"Floor", FLOATS}, {"Ceil", FLOATS},
    {"Round", FLOATS}, {"Rint", FLOATS}, {"Exp", FLOATS}, {"Expm1", FLOATS}, {"Log", FLOATS},
    {"Log1p", FLOATS}, {"Erf", FLOATS}, {"Erfc", FLOATS}, {"Sin", FLOATS}, {"Cos", FLOATS},
    {"Tan", FLOATS}, {"Asin", FLOATS}, {"Acos", FLOATS}, {"Atan", FLOATS}, {"Sinh", FLOATS},
    {"Cosh", FLOATS}, {"Tanh", FLOATS}, {"Asinh", FLOATS}, {"Acosh", FLOATS}, {"Atanh", FLOATS},
    {"Sigmoid", FLOATS},

    {"SqrtGrad", FLOATS}, {"RsqrtGrad", FLOATS}, {"ReciprocalGrad", FLOATS}, {"TanhGrad", FLOATS},
    {"SigmoidGrad", FLOATS},

    {"Equal", ANY_TYPE, compare}, {"NotEqual", ANY_TYPE, compare}, {"Less", NUMBERS},
    {"LessEqual", NUMBERS}, {"Greater", NUMBERS}, {"GreaterEqual", NUMBERS}, {"IsNan", FLOATS},
    {"IsInf", FLOATS}, {"IsFinite", FLOATS}, {"LogicalAnd"}, {"LogicalOr"}, {"LogicalNot"},
    {"BitwiseAnd", INTEGERS}, {"BitwiseOr", INTEGERS}, {"BitwiseXor", INTEGERS},
    {"Invert", INTEGERS}, {"LeftShift", INTEGERS}, {"RightShift", INTEGERS},
    {"Select", ANY_TYPE, select_rows}, {"SelectV2", ANY_TYPE},
    {"Cast", ANY_TYPE | TYPE(I32), convert},

    REDUCTION("Sum", NUMBERS, "ReduceSum"), REDUCTION("Mean", NUMBERS, "ReduceMean"),
    REDUCTION("Prod", NUMBERS, "ReduceProd"), REDUCTION("Max", NUMBERS, "ReduceMax"),
    REDUCTION("Min", NUMBERS, "ReduceMin"), REDUCTION("All", 0, "ReduceAll"),
    REDUCTION("Any", 0, "ReduceAny"),
    {"ArgMax", NUMBERS, NULL, "ArgMaxV2", "output_type:dtype", ARG(1)},
    {"ArgMin", NUMBERS, NULL, NULL, "output_type:dtype", ARG(1)},
    {"Cumsum", NUMBERS, NULL, NULL, "exclusive reverse", ARG(1)},
    {"L2Loss", FLOATS, l2_loss},

    {"MatMul", FLOATS, matrix_product, NULL, "transpose_a:transpose_x1 transpose_b:transpose_x2", 0, PRODUCT},
    {"BatchMatMul", FLOATS, NULL, NULL, "adj_x:adj_x1 adj_y:adj_x2", 0, PRODUCT},
    {"BatchMatMulV2", FLOATS, NULL, NULL, "adj_x:adj_x1 adj_y:adj_x2", 0, PRODUCT},
    {"Einsum", FLOATS, NULL, NULL, "equation", 0, PRODUCT},
    {0},
};
/* clang-format on */
