/* Elementwise operators and reductions. */
#include <string.h>
#include <strings.h>

#include "driver/graph/onnx/convert.h"

/* Before opset 7, `axis` says where the second operand's dimensions lie in the first's. */
static void binary(conversion *c)
{
    graph_value *a = cv_input(c, 0), *b = cv_input(c, 1);
    bool broadcasts = cv_int(c, "broadcast", 0);
    if (cv_attribute(c, "axis") && broadcasts && b->shape.rank) {
        tensor_shape shape = b->shape;
        int axis = cv_axis(c, cv_int(c, "axis", 0), a->shape.rank);
        while (shape.rank < a->shape.rank - axis)
            shape.dims[shape.rank++] = 1;
        b = cv_reshape(c, b, &shape);
    }
    FORWARD(a, b);
}

static void divide(conversion *c)
{
    c->target = dtype_is_float(cv_input(c, 0)->type) ? "RealDiv" : "Div";
    binary(c);
}

static void modulo(conversion *c)
{
    c->target = cv_int(c, "fmod", 0) ? "Mod" : "FloorMod";
    forward(c);
}

static void shift(conversion *c)
{
    const char *direction = cv_text(c, "direction", "");
    c->target = strcmp(direction, "LEFT") ? "RightShift" : "LeftShift";
    require(c, pass_in_list(direction, "LEFT,RIGHT"), "direction must be LEFT or RIGHT");
    forward(c);
}

static graph_value *fold_inputs(conversion *c)
{
    graph_value *result = cv_input(c, 0);
    for (size_t i = 1; i < c->input_count; i++)
        result = OP(c->target, result, cv_input(c, i));
    return result;
}

static void variadic(conversion *c)
{
    give(c, 0, fold_inputs(c));
}

static void mean(conversion *c)
{
    graph_value *sum = fold_inputs(c);
    give(c, 0, OP("RealDiv", sum, cv_scalar(c, sum->type, (double)c->input_count)));
}

static graph_value *clip_limit(conversion *c, size_t index, const char *name)
{
    return cv_attribute(c, name) ? cv_scalar(c, cv_input(c, 0)->type, cv_float(c, name, 0))
                                 : cv_optional(c, index);
}

static void clip(conversion *c)
{
    graph_value *low = clip_limit(c, 1, "min"), *high = clip_limit(c, 2, "max");
    FORWARD(cv_input(c, 0), low, high);
}

static void prelu(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    int rank = x->shape.rank;
    FORWARD(x, cv_along(c, cv_input(c, 1), c->opset < 7 && rank > 1 ? 1 : rank - 1, rank));
}

static void gated(conversion *c)
{
    graph_value *gate = cv_input(c, 1);
    FORWARD(cv_input(c, 0));
    give(c, 0, OP("Mul", c->results[0].tensor, gate));
}

/* Opset 1 names the type. */
static void cast(conversion *c)
{
    const pb_attribute *to = cv_attribute(c, "to");
    aclsim_dtype type = !to || !to->text                 ? cv_type(c, "to", ACLSIM_NO_TYPE)
                        : !strcasecmp(to->text, "float") ? ACLSIM_F32
                                                         : dtype_from_name(to->text);
    if (require(c, type != ACLSIM_NO_TYPE, "`to` must be a type of number"))
        give(c, 0, cv_cast(c, cv_input(c, 0), type));
}

static void cast_like(conversion *c)
{
    give(c, 0, cv_cast(c, cv_input(c, 0), cv_input(c, 1)->type));
}

/* ---- Quantisation ---- */

/* Repeats a parameter over its blocks. One of a single element applies to all, whatever the axis.
 */
static graph_value *spread(conversion *c, graph_value *parameter)
{
    graph_value *x = cv_input(c, 0);
    int64_t block = cv_int(c, "block_size", 0);
    if (!parameter || shape_elements(&parameter->shape) == 1)
        return cv_reshape(c, parameter, &(tensor_shape){0});
    if (block <= 0)
        return parameter;
    int axis = cv_axis(c, cv_int(c, "axis", 1), x->shape.rank);
    graph_value *places =
        OP("Range", cv_scalar(c, ACLSIM_I32, 0),
           cv_scalar(c, ACLSIM_I32, (double)x->shape.dims[axis]), cv_scalar(c, ACLSIM_I32, 1));
    return OP("GatherV2", parameter, OP("Div", places, cv_scalar(c, ACLSIM_I32, (double)block)),
              LIST(axis));
}

static void quantize(conversion *c)
{
    graph_value *scale = spread(c, cv_input(c, 1)), *zero = spread(c, cv_optional(c, 2));
    forward_int(c, "dst_type", cv_type(c, "output_dtype", zero ? zero->type : ACLSIM_U8));
    FORWARD(cv_input(c, 0), scale, zero);
}

static void dequantize(conversion *c)
{
    graph_value *scale = spread(c, cv_input(c, 1)), *zero = spread(c, cv_optional(c, 2));
    FORWARD(cv_input(c, 0), cv_cast(c, scale, cv_type(c, "output_dtype", scale->type)), zero);
}

/* ---- Reductions ---- */

static void reduce(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    int_list axes = cv_known_ints(c, cv_operand(c, 1, "axes"));
    if (axes.count)
        forward_ints(c, "axes", axes.items, axes.count);
    if (x->type == ACLSIM_BOOL && pass_in_list(c->target, "ReduceMax,ReduceMin"))
        c->target = strcmp(c->target, "ReduceMax") ? "ReduceAll" : "ReduceAny";
    FORWARD(x);
}

static void arg_reduce(conversion *c)
{
    forward_int(c, "dtype", ACLSIM_I64);
    forward(c);
}

/* Before opset 13, the axis and all after it count as one. */
static void softmax(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    int axis = cv_axis(c, cv_int(c, "axis", c->opset < 13 ? 1 : -1), x->shape.rank);
    tensor_shape merged = x->shape;
    for (; c->opset < 13 && merged.rank > axis + 1; merged.rank--)
        merged.dims[axis] *= merged.dims[merged.rank - 1];
    forward_int(c, "axes", axis);
    FORWARD(cv_reshape(c, x, &merged));
    give(c, 0, cv_reshape(c, c->results[0].tensor, &x->shape));
}

static void top_k(conversion *c)
{
    cv_int(c, "sorted", 1); /* the result always is */
    graph_value *k = cv_operand(c, 1, "k"), *results[2];
    cv_emit(c,
            (graph_node){"TopKV2", INPUTS(cv_input(c, 0), k), .outputs = results, .output_count = 2,
                         .attrs = c->forwarded, .attr_count = c->forwarded_count});
    give(c, 0, results[0]);
    give(c, 1, cv_cast(c, results[1], ACLSIM_I64));
}

/* clang-format off */
#define UNARY(onnx) {onnx, 1, 1, .target = NULL}
#define RENAMED(onnx, inputs, ours) {onnx, inputs, inputs, .target = (ours)}
#define BINARY(onnx, ours) {onnx, 2, 2, ours, .function = binary}
#define REDUCE(onnx) {onnx, 1, 2, NULL, reduce, .rules = {INT_RULE("keepdims", "keep_dims", 1), \
    INT_RULE("noop_with_empty_axes", "noop_with_empty_axes", 0)}}
#define ARG_REDUCE(onnx, ours) {onnx, 1, 1, ours, arg_reduce, .rules = {KEEP("select_last_index"), \
    INT_RULE("axis", "dimension", 0), INT_RULE("keepdims", "keep_dims", 1)}}

const onnx_converter onnx_math[] = {
    UNARY("Abs"), UNARY("Acos"), UNARY("Acosh"), UNARY("Asin"), UNARY("Asinh"), UNARY("Atan"),
    UNARY("Atanh"), UNARY("Ceil"), UNARY("Cos"), UNARY("Cosh"), UNARY("Det"), UNARY("Erf"),
    UNARY("Exp"), UNARY("Expm1"), UNARY("Floor"), UNARY("HardSwish"), UNARY("Log"), UNARY("Log1p"),
    UNARY("Mish"), UNARY("Neg"), UNARY("Reciprocal"), UNARY("Relu"), UNARY("Round"),
    UNARY("Sigmoid"), UNARY("Sign"), UNARY("Sin"), UNARY("Sinh"), UNARY("Softplus"),
    UNARY("Softsign"), UNARY("Sqrt"), UNARY("Tan"), UNARY("Tanh"), UNARY("DynamicQuantizeLinear"),
    RENAMED("IsNaN", 1, "IsNan"), RENAMED("Not", 1, "LogicalNot"),
    RENAMED("BitwiseNot", 1, "Invert"), RENAMED("Where", 3, "SelectV2"),

    BINARY("Add", NULL), BINARY("Sub", NULL), BINARY("Mul", NULL), BINARY("Pow", NULL),
    BINARY("Equal", NULL), BINARY("Greater", NULL), BINARY("Less", NULL),
    BINARY("GreaterOrEqual", "GreaterEqual"), BINARY("LessOrEqual", "LessEqual"),
    BINARY("And", "LogicalAnd"), BINARY("Or", "LogicalOr"), BINARY("Xor", "LogicalXor"),
    BINARY("BitwiseAnd", NULL), BINARY("BitwiseOr", NULL), BINARY("BitwiseXor", NULL),
    {"Div", 2, 2, .function = divide},
    {"Mod", 2, 2, .function = modulo},
    {"BitShift", 2, 2, .function = shift},
    {"Sum", 1, ANY, "Add", .function = variadic},
    {"Max", 1, ANY, "Maximum", .function = variadic},
    {"Min", 1, ANY, "Minimum", .function = variadic},
    {"Mean", 1, ANY, "Add", .function = mean},

    {"Celu", 1, 1, "CeluV2", .rules = {KEEP("alpha")}},
    {"Clip", 1, 3, "ClipByValue", .function = clip},
    {"Elu", 1, 1, .rules = {KEEP("alpha")}},
    {"GeGLU", 2, 2, "GeluV2", gated, .rules = {KEEP("approximate")}},
    {"Gelu", 1, 1, "GeluV2", .rules = {KEEP("approximate")}},
    {"HardSigmoid", 1, 1, .rules = {FLOAT_RULE("alpha", "alpha", 0.2F), KEEP("beta")}},
    {"IsInf", 1, 1, .rules = {KEEP("detect_positive"), KEEP("detect_negative")}},
    {"LeakyRelu", 1, 1, .rules = {FLOAT_RULE("alpha", "negative_slope", 0.01F)}},
    {"PRelu", 2, 2, .function = prelu},
    {"Selu", 1, 1, .rules = {KEEP("alpha"), KEEP("gamma")}},
    {"Shrink", 1, 1, .rules = {KEEP("lambd"), KEEP("bias")}},
    {"SwiGLU", 2, 2, "Swish", gated, .rules = {RENAME("alpha", "scale")}},
    {"Swish", 1, 1, .rules = {RENAME("alpha", "scale")}},
    {"ThresholdedRelu", 1, 1, .rules = {KEEP("alpha")}},

    {"Cast", 1, 1, .function = cast},
    {"CastLike", 2, 2, .function = cast_like},
    {"QuantizeLinear", 2, 3, NULL, quantize, .rules = {KEEP("axis")}},
    {"DequantizeLinear", 2, 3, NULL, dequantize, .rules = {KEEP("axis")}},

    REDUCE("ReduceL1"), REDUCE("ReduceL2"), REDUCE("ReduceLogSum"), REDUCE("ReduceLogSumExp"),
    REDUCE("ReduceMax"), REDUCE("ReduceMean"), REDUCE("ReduceMin"), REDUCE("ReduceProd"),
    REDUCE("ReduceSum"), REDUCE("ReduceSumSquare"),
    ARG_REDUCE("ArgMax", "ArgMaxD"), ARG_REDUCE("ArgMin", "ArgMinD"),
    {"Softmax", 1, 1, "SoftmaxV2", .function = softmax},
    {"LogSoftmax", 1, 1, "LogSoftmaxV2", .function = softmax},
    {"Hardmax", 1, 1, .function = softmax},
    {"CumSum", 2, 2, "Cumsum", .rules = {KEEP("exclusive"), KEEP("reverse")}},
    {"TopK", 1, 2, NULL, top_k, .rules = {RENAME("axis", "dim"), KEEP("largest")}},
    {"NegativeLogLikelihoodLoss", 2, 3, "NLLLoss",
     .rules = {KEEP("reduction"), KEEP("ignore_index")}},
    {"SoftmaxCrossEntropyLoss", 2, 3, .rules = {KEEP("reduction"), KEEP("ignore_index")}},
    {0},
};
/* clang-format on */
