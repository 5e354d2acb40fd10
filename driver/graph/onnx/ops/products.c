/* Matrix products and convolutions. */
#include <string.h>

#include "driver/graph/onnx/convert.h"

#define MAX_STEP (1 << 20) /* of a stride, dilation or pad; sums of sizes then cannot overflow */

static void gemm(conversion *c)
{
    graph_value *a = cv_input(c, 0), *b = cv_input(c, 1);
    float alpha = cv_float(c, "alpha", 1), beta = cv_float(c, "beta", 1);
    graph_value *bias = beta != 0 ? cv_optional(c, 2) : NULL;
    bool plain = alpha == 1 && (beta == 1 || !bias);
    cv_int(c, "broadcast", 0); /* the bias always may */
    require(c, b->shape.rank == 2, "its second factor must be a matrix");
    forward_int(c, plain ? "transpose_x1" : "transpose_a",
                cv_int(c, "transA", 0) && a->shape.rank > 1);
    forward_int(c, plain ? "transpose_x2" : "transpose_b", cv_int(c, "transB", 0) != 0);
    c->target = plain ? "MatMulV2" : "GEMM";
    FORWARD(a, b, bias, plain ? NULL : cv_scalar(c, a->type, alpha),
            plain ? NULL : cv_scalar(c, a->type, bias ? beta : 0));
}

/* ---- Convolutions ---- */

typedef struct window {
    int axes;
    int64_t strides[SHAPE_MAX_RANK], dilations[SHAPE_MAX_RANK], spans[SHAPE_MAX_RANK];
    int64_t pads[2 * SHAPE_MAX_RANK]; /* before and after each axis in turn */
    bool same, lower;
} window;

static void read_steps(conversion *c, const char *name, int count, int64_t least, int64_t *steps)
{
    int_list list = cv_ints(c, name);
    require(c, !list.count || list.count == (size_t)count, "%s must have %d values", name, count);
    for (int i = 0; i < count; i++) {
        int64_t step = list.count && !failed(c) ? list.items[i] : max_i64(least, 0);
        steps[i] =
            require(c, step >= least && step <= MAX_STEP, "%s is out of range", name) ? step : 1;
    }
}

static window read_window(conversion *c, const graph_value *x, const graph_value *filter)
{
    const char *mode = cv_text(c, "auto_pad", "NOTSET");
    window w = {.same = !strncmp(mode, "SAME", 4), .lower = !strcmp(mode, "SAME_LOWER")};
    require(c, pass_in_list(mode, "NOTSET,VALID,SAME_UPPER,SAME_LOWER"), "auto_pad is '%s'", mode);
    if (require(c, x->shape.rank > 2 && filter->shape.rank == x->shape.rank,
                "the image %s and the filter %s must share a rank above 2",
                shape_format(&x->shape).text, shape_format(&filter->shape).text))
        w.axes = x->shape.rank - 2;
    int64_t pads[2 * SHAPE_MAX_RANK] = {0};
    cv_ints(c, "kernel_shape"); /* the filter has it too */
    read_steps(c, "strides", w.axes, 1, w.strides);
    read_steps(c, "dilations", w.axes, 1, w.dilations);
    read_steps(c, "pads", 2 * w.axes, -MAX_STEP, pads);
    for (size_t i = 0; i < (size_t)w.axes; i++) {
        w.spans[i] = (filter->shape.dims[i + 2] - 1) * w.dilations[i] + 1;
        w.pads[2 * i] = pads[i];
        w.pads[2 * i + 1] = pads[w.axes + i];
    }
    return w;
}

static void share_padding(window *w, size_t axis, int64_t total, bool more_before)
{
    w->pads[2 * axis] = more_before ? total - total / 2 : total / 2;
    w->pads[2 * axis + 1] = total - w->pads[2 * axis];
}

static void forward_window(conversion *c, const window *w)
{
    forward_ints(c, "strides", w->strides, w->axes);
    forward_ints(c, "dilations", w->dilations, w->axes);
    forward_ints(c, "pads", w->pads, 2 * (size_t)w->axes);
    forward_int(c, "groups", cv_int(c, "group", 1));
}

static void prepare_convolution(conversion *c, const graph_value *x, const graph_value *filter)
{
    window w = read_window(c, x, filter);
    for (int i = 0; w.same && i < w.axes; i++) {
        int64_t size = x->shape.dims[i + 2];
        int64_t covered = (ceil_div(size, w.strides[i]) - 1) * w.strides[i] + w.spans[i];
        share_padding(&w, i, max_i64(covered - size, 0), w.lower);
    }
    forward_window(c, &w);
}

static void convolution(conversion *c)
{
    prepare_convolution(c, cv_input(c, 0), cv_input(c, 1));
    forward(c);
}

static void convolution_transpose(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    window w = read_window(c, x, cv_input(c, 1));
    int64_t extra[SHAPE_MAX_RANK] = {0};
    read_steps(c, "output_padding", w.axes, 0, extra);
    int_list sizes = cv_ints(c, "output_shape");
    require(c, !sizes.count || sizes.count >= (size_t)w.axes, "output_shape is too short");
    for (int i = 0; (w.same || sizes.count) && i < w.axes && !failed(c); i++) {
        int64_t size = x->shape.dims[i + 2];
        int64_t wanted = sizes.count ? sizes.items[sizes.count - w.axes + i] : size * w.strides[i];
        if (!require(c, wanted >= 0 && wanted <= SHAPE_MAX_ELEMENTS,
                     "its result's shape overflows"))
            return;
        int64_t total = (size - 1) * w.strides[i] + extra[i] + w.spans[i] - wanted;
        extra[i] -= min_i64(total, 0);
        share_padding(&w, i, max_i64(total, 0), w.lower || !w.same);
    }
    forward_window(c, &w);
    forward_ints(c, "output_padding", extra, w.axes);
    forward(c);
}

/* ---- Quantised products ---- */

enum { A, A_SCALE, A_ZERO, B, B_SCALE, B_ZERO, Y_SCALE, Y_ZERO, BIAS };

static void requantise(conversion *c, graph_value *sums, graph_value *a_scale, graph_value *b_scale)
{
    graph_value *scale =
        OP("Mul", cv_cast(c, a_scale, ACLSIM_F32), cv_cast(c, b_scale, ACLSIM_F32));
    graph_value *real = OP("Mul", cv_cast(c, sums, ACLSIM_F32), scale);
    graph_value *y_scale = cv_reshape(c, cv_input(c, Y_SCALE), &(tensor_shape){0});
    graph_value *y_zero = cv_reshape(c, cv_input(c, Y_ZERO), &(tensor_shape){0});
    give(c, 0, OP("QuantizeLinear", real, cv_cast(c, y_scale, ACLSIM_F32), y_zero));
}

static void qlinear_matmul(conversion *c)
{
    FORWARD(cv_input(c, A), cv_input(c, B), cv_input(c, A_ZERO), cv_input(c, B_ZERO));
    graph_value *sums = c->results[0].tensor;
    int rank = sums->shape.rank;
    requantise(c, sums, cv_along(c, cv_input(c, A_SCALE), rank > 1 ? rank - 2 : 0, rank),
               cv_input(c, B_SCALE));
}

static void qlinear_convolution(conversion *c)
{
    prepare_convolution(c, cv_input(c, A), cv_input(c, B));
    FORWARD(cv_input(c, A), cv_input(c, B), cv_input(c, A_ZERO), cv_input(c, B_ZERO));
    graph_value *sums = c->results[0].tensor;
    int rank = sums->shape.rank;
    if (cv_optional(c, BIAS))
        sums = OP("Add", sums, cv_along(c, cv_input(c, BIAS), 1, rank));
    requantise(c, sums, cv_input(c, A_SCALE), cv_along(c, cv_input(c, B_SCALE), 1, rank));
}

const onnx_converter onnx_products[] = {
    {"MatMul", 2, 2, .target = "BatchMatMulV2"},
    {"Gemm", 2, 3, .function = gemm},
    {"Einsum", 1, ANY, .rules = {KEEP("equation")}},
    {"MatMulInteger", 2, 4, .target = NULL},
    {"QLinearMatMul", 8, 8, "MatMulInteger", .function = qlinear_matmul},
    {"Conv", 2, 3, "Convolution", .function = convolution},
    {"ConvInteger", 2, 4, .function = convolution},
    {"ConvTranspose", 2, 3, "ConvolutionTranspose", .function = convolution_transpose},
    {"QLinearConv", 8, 9, "ConvInteger", .function = qlinear_convolution},
    {0},
};
