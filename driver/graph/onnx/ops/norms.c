/* Normalisation. */
#include "driver/graph/onnx/convert.h"

enum { X, SCALE, BIAS, MEAN, VARIANCE };

static graph_value *running(conversion *c, size_t input, graph_value *current, float momentum)
{
    graph_value *before = cv_input(c, input);
    return OP("Add", cv_scale(c, before, momentum),
              cv_scale(c, cv_cast(c, current, before->type), 1 - momentum));
}

static void batch_norm(conversion *c)
{
    float momentum = cv_float(c, "momentum", 0.9F);
    bool trains = cv_int(c, "training_mode", c->opset < 14 && c->output_count > 1);
    cv_int(c, "is_test", 0); /* the count of outputs says the same */
    cv_int(c, "spatial", 1); /* and the parameters' shape this */
    forward_text(c, "data_format", "NCHW");
    if (!trains) {
        forward(c);
        return;
    }
    graph_value *results[3];
    forward_int(c, "is_training", 1);
    cv_emit(c,
            (graph_node){"BatchNorm", INPUTS(cv_input(c, X), cv_input(c, SCALE), cv_input(c, BIAS)),
                         .outputs = results, .output_count = 3, .attrs = c->forwarded,
                         .attr_count = c->forwarded_count});
    give(c, 0, results[0]);
    give(c, 1, running(c, MEAN, results[1], momentum));
    give(c, 2, running(c, VARIANCE, results[2], momentum));
}

/* The operators take parameters in the shape of the normalised axes, and ONNX broadcasts them. */
static bool fits_row(const graph_value *parameter, const tensor_shape *row)
{
    return !parameter || shape_equal(&parameter->shape, row);
}

static void row_norm(conversion *c)
{
    graph_value *x = cv_input(c, X), *scale = cv_input(c, SCALE), *bias = cv_optional(c, BIAS);
    int axis = cv_axis(c, cv_int(c, "axis", -1), x->shape.rank);
    tensor_shape row = {0};
    shape_make(&row, x->shape.rank - axis, x->shape.dims + axis, NULL);
    forward_int(c, "begin_norm_axis", axis);
    if (fits_row(scale, &row) && fits_row(bias, &row)) {
        forward(c);
        return;
    }
    FORWARD(x, cv_filled(c, cv_scalar(c, x->type, 1), &row));
    graph_value *y = OP("Mul", c->results[0].tensor, scale);
    give(c, 0, bias ? OP("Add", y, bias) : y);
}

static void mean_variance_norm(conversion *c)
{
    int_list axes = cv_ints(c, "axes");
    if (!axes.count)
        forward_ints(c, "axes", (const int64_t[]){0, 2, 3}, 3);
    else
        forward_ints(c, "axes", axes.items, axes.count);
    forward(c);
}

static void local_response_norm(conversion *c)
{
    int64_t size = cv_int(c, "size", 0);
    if (!require(c, size > 0, "size must be positive"))
        return;
    forward_int(c, "size", size);
    forward_float(c, "alpha", cv_float(c, "alpha", 1e-4F) / (float)size);
    forward(c);
}

#define EPSILON FLOAT_RULE("epsilon", "epsilon", 1e-5F)

const onnx_converter onnx_norms[] = {
    {"BatchNormalization", 5, 5, "BNInfer", batch_norm, .rules = {EPSILON}},
    {"InstanceNormalization", 3, 3, "InstanceNorm", .rules = {EPSILON}},
    {"GroupNormalization", 3, 3, "GroupNorm",
     .rules = {FLOAT_RULE("epsilon", "eps", 1e-5F), KEEP("num_groups")}},
    {"LayerNormalization", 2, 3, "LayerNormV3", row_norm, .rules = {EPSILON}},
    {"RMSNormalization", 2, 2, "RmsNorm", row_norm, .rules = {EPSILON}},
    {"LpNormalization", 1, 1, .rules = {KEEP("axis"), KEEP("p")}},
    {"MeanVarianceNormalization", 1, 1, "MVNV2", mean_variance_norm,
     .rules = {RENAME("epsilon", "eps")}},
    {"LRN", 1, 1, NULL, local_response_norm,
     .rules = {FLOAT_RULE("beta", "beta", 0.75F), KEEP("bias")}},
    {0},
};
