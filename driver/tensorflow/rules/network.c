/* The layers of neural networks, and their gradients. */
#include <string.h>

#include "driver/tensorflow/rules/rules.h"

static int channel_axis(const translation *t, int rank)
{
    const Pb__Value *format = node_attr(t->node, "data_format");
    bool second = format && format->string.len > 1 && format->string.data[1] == 'C';
    return second ? 1 : rank > 0 ? rank - 1 : 0;
}

/* As a plain Add, which the compiler can move into the product before it. */
static void add_bias(translation *t)
{
    aclsim_tensor_info x = info_of(t, t->in[0]), bias = info_of(t, t->in[1]);
    int axis = channel_axis(t, x.rank);
    if (x.rank < 2 || bias.rank != 1 || bias.dims[0] != x.dims[axis])
        refuse(t, ACLSIM_INVALID, "the bias must have one value for each channel");
    for (int i = axis + 1; i < x.rank; i++)
        bias.dims[i - axis] = 1;
    aclsim_tensor aligned =
        axis + 1 < x.rank ? reshape(t, t->in[1], bias.dims, x.rank - axis) : t->in[1];
    t->out[0] = OP(t, "Add", t->in[0], aligned);
}

static void bias_gradient(translation *t)
{
    int rank = info_of(t, t->in[0]).rank;
    int64_t axes[ACLSIM_MAX_RANK];
    size_t count = 0;
    for (int axis = 0; axis < rank; axis++)
        if (axis != channel_axis(t, rank))
            axes[count++] = axis;
    t->out[0] = OP(t, "ReduceSum", t->in[0], integer_list(t, ACLSIM_I64, axes, count));
}

/* ---- Convolutions ---- */

/* The shape of a tensor, or the one that it holds if the operator takes that argument as a size. */
static aclsim_tensor_info shape_in(translation *t, size_t input)
{
    if (!(t->rule->constants & ARG(input)))
        return info_of(t, t->in[input]);
    integers dims = integers_of(t, t->in[input]);
    aclsim_tensor_info info = {.rank = dims.count <= ACLSIM_MAX_RANK ? (int)dims.count : 0};
    for (int i = 0; i < info.rank; i++)
        info.dims[i] = dims.items[i];
    return info;
}

/* All of them take the image, then the filter; a gradient has a size in place of its result. */
static void convolve(translation *t)
{
    aclsim_tensor_info image = shape_in(t, 0), filter = shape_in(t, 1), grouped = filter;
    int rank = filter.rank, channels = channel_axis(t, rank);
    if (rank < 4 || image.rank != rank || filter.dims[rank - 2] < 1) {
        refuse(t, ACLSIM_INVALID, "the image and the filter need the same rank, and channels");
        return;
    }
    aclsim_tensor inputs[3];
    memcpy(inputs, t->in, t->in_count * sizeof *inputs);
    bool depthwise = t->rule->op[0] == 'D', makes_filter = t->rule->constants & ARG(1);
    if (depthwise) {
        grouped.dims[rank - 1] *= filter.dims[rank - 2];
        grouped.dims[rank - 2] = 1;
        inputs[1] = makes_filter ? integer_list(t, ACLSIM_I64, grouped.dims, rank)
                                 : reshape(t, inputs[1], grouped.dims, rank);
    }
    int64_t pads[2 * ACLSIM_MAX_RANK] = {0};
    size_t pad_count = 0;
    const Pb__Value *given = node_attr(t->node, "explicit_paddings");
    for (size_t i = 2; given && given->list && i < given->list->n_ints && i < 2U * rank; i++)
        if ((int)i / 2 != channels)
            pads[pad_count++] = given->list->ints[i];
    aclsim_attr padding = node_text_is(t->node, "padding", "SAME")
                              ? (aclsim_attr){"padding", .string = "SAME"}
                              : (aclsim_attr){"pads", 2 * (size_t)(rank - 2), pads};
    aclsim_node node = {t->rule->type ? t->rule->type : t->rule->op, .inputs = inputs,
                        .input_count = t->in_count,
                        ATTRS(padding, {"filter_format", .string = "HWCN"},
                              INT_ATTR("groups", image.dims[channels] / grouped.dims[rank - 2]))};
    emit_many(t, node, "strides dilations data_format", t->out, 1);
    if (depthwise && makes_filter)
        t->out[0] = reshape(t, t->out[0], filter.dims, rank);
}

/* ---- Batch normalisation. Its reserve outputs carry the statistics to the gradient. ---- */

static aclsim_tensor moving_average(translation *t, aclsim_tensor old, aclsim_tensor batch)
{
    float factor = node_float(t->node, "exponential_avg_factor");
    return factor == 1 ? batch : OP(t, "Lerp", old, batch, number_like(t, batch, factor));
}

static void batch_norm(translation *t)
{
    aclsim_tensor_info x = info_of(t, t->in[0]);
    aclsim_tensor results[] = {0, t->in[3], t->in[4]}, *mean = &results[1], *variance = &results[2];
    bool training = node_int(t->node, "is_training");
    aclsim_node node = {training ? "BatchNorm" : "BNInfer", .inputs = t->in,
                        .input_count = training ? 3 : 5};
    emit_many(t, node, "epsilon data_format", results, training ? 3 : 1);
    int64_t channels = x.dims[channel_axis(t, x.rank)];
    int64_t count = channels ? element_count(&x) / channels : 0;
    double unbias = count > 1 ? (double)count / (double)(count - 1) : 1;
    t->out[0] = cast(t, results[0], x.type);
    t->out[1] = training ? moving_average(t, t->in[3], *mean) : *mean;
    t->out[2] = training
                    ? moving_average(t, t->in[4],
                                     OP(t, "Mul", *variance, number_like(t, *variance, unbias)))
                    : *variance;
    t->out[3] = *mean;
    t->out[4] = *variance;
    t->out[5] = integer_list(t, ACLSIM_F32, NULL, 0);
}

static void batch_norm_gradient(translation *t)
{
    emit_many(t, (aclsim_node){"BatchNormGrad", .inputs = t->in, .input_count = 5},
              "epsilon data_format is_training", t->out, 3);
    t->out[3] = t->out[4] = integer_list(t, ACLSIM_F32, NULL, 0);
}

/* ---- Resizing, which always gives float32 unless it only picks ---- */

static void resize(translation *t)
{
    bool picks = strstr(t->rule->op, "Nearest");
    aclsim_node node = {t->rule->type,
                        INPUTS(picks ? t->in[0] : cast(t, t->in[0], ACLSIM_F32), t->in[1]),
                        ATTRS({"data_format", .string = "NHWC"})};
    emit_many(t, node, "align_corners half_pixel_centers", t->out, 1);
}

#define WINDOW "ksize strides padding data_format"
#define CONVOLUTION(op, ours, sizes)                                                               \
    {                                                                                              \
        op, FLOATS, convolve, ours, NULL, sizes, PRODUCT                                           \
    }

/* clang-format off */
const rule network_rules[] = {
    {"Relu", NUMBERS}, {"ReluGrad", FLOATS}, {"Relu6", NUMBERS}, {"Relu6Grad", FLOATS},
    {"Elu", FLOATS}, {"EluGrad", FLOATS}, {"Selu", FLOATS}, {"SeluGrad", FLOATS},
    {"Softplus", FLOATS}, {"SoftplusGrad", FLOATS}, {"Softsign", FLOATS}, {"SoftsignGrad", FLOATS},
    {"LeakyRelu", FLOATS, .attrs = "alpha:negative_slope"},
    {"LeakyReluGrad", FLOATS, .attrs = "alpha:negative_slope"},
    {"Softmax", FLOATS, .type = "SoftmaxV2"}, {"LogSoftmax", FLOATS, .type = "LogSoftmaxV2"},
    {"SoftmaxCrossEntropyWithLogits", FLOATS}, {"SparseSoftmaxCrossEntropyWithLogits", FLOATS},
    {"BiasAdd", NUMBERS, add_bias}, {"BiasAddGrad", NUMBERS, bias_gradient},

    CONVOLUTION("Conv2D", NULL, 0),
    CONVOLUTION("Conv2DBackpropInput", NULL, ARG(0)),
    CONVOLUTION("Conv2DBackpropFilter", NULL, ARG(1)),
    CONVOLUTION("Conv3D", NULL, 0),
    CONVOLUTION("Conv3DBackpropInputV2", "Conv3DBackpropInput", ARG(0)),
    CONVOLUTION("Conv3DBackpropFilterV2", "Conv3DBackpropFilter", ARG(1)),
    CONVOLUTION("DepthwiseConv2dNative", "Conv2D", 0),
    CONVOLUTION("DepthwiseConv2dNativeBackpropInput", "Conv2DBackpropInput", ARG(0)),
    CONVOLUTION("DepthwiseConv2dNativeBackpropFilter", "Conv2DBackpropFilter", ARG(1)),

    {"MaxPool", FLOATS, .attrs = WINDOW}, {"MaxPoolGrad", FLOATS, .attrs = WINDOW},
    {"AvgPool", FLOATS, .attrs = WINDOW}, {"AvgPoolGrad", FLOATS, .attrs = WINDOW, .constants = ARG(0)},
    {"MaxPool3D", FLOATS, .attrs = WINDOW},
    {"FusedBatchNormV3", CUBE_FLOATS, batch_norm},
    {"FusedBatchNormGradV3", CUBE_FLOATS, batch_norm_gradient},
    {"ResizeNearestNeighbor", FLOATS, resize, "ResizeNearestNeighborV2", .constants = ARG(1)},
    {"ResizeBilinear", CUBE_FLOATS, resize, "ResizeBilinearV2", .constants = ARG(1)},
    {0},
};
/* clang-format on */
