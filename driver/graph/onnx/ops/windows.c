/* Pooling and resampling. */
#include <math.h>
#include <string.h>

#include "driver/graph/onnx/convert.h"

/* ONNX lists the pads before all axes, and then those after them. */
static void pool(conversion *c)
{
    int_list pads = cv_ints(c, "pads");
    int64_t pairs[2 * SHAPE_MAX_RANK];
    if (!require(c, pads.count % 2 == 0 && pads.count <= COUNT_OF(pairs),
                 "pads must have two values for each axis"))
        return;
    for (size_t i = 0; i < pads.count; i++)
        pairs[i] = pads.items[i / 2 + i % 2 * (pads.count / 2)];
    if (pads.count)
        forward_ints(c, "pads", pairs, pads.count);
    forward(c);
}

static void global_pool(conversion *c)
{
    static const int64_t axes[SHAPE_MAX_RANK] = {2, 3, 4, 5, 6, 7};
    forward_ints(c, "axes", axes, max_i64(cv_input(c, 0)->shape.rank - 2, 0));
    forward_int(c, "keep_dims", 1);
    forward_int(c, "noop_with_empty_axes", 1);
    forward(c);
}

static void global_lp_pool(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    float p = cv_float(c, "p", 2);
    c->items[0].tensor = OP("Pow", OP("Abs", x), cv_scalar(c, x->type, p));
    global_pool(c);
    give(c, 0, OP("Pow", c->results[0].tensor, cv_scalar(c, x->type, 1 / p)));
}

/* ---- Resizing ---- */

static graph_value *resize_by(conversion *c, graph_value *x, const float *scales, const char *mode,
                              const char *rounding)
{
    bool changes = false;
    for (int i = 0; i < x->shape.rank; i++)
        changes |= scales[i] != 1;
    if (!changes)
        return x;
    return OP_WITH("Resize",
                   INPUTS(x, NULL, cv_literal(c, ACLSIM_F32, SHAPE(x->shape.rank), scales)),
                   {"mode", OP_ATTR_STRING, 1, .string = mode},
                   {"nearest_mode", OP_ATTR_STRING, 1, .string = rounding},
                   {"coordinate_transformation_mode", OP_ATTR_STRING, 1, .string = "asymmetric"});
}

/* Before opset 11, the nearest pixel is the one before when growing, and after when shrinking. */
static void upsample(conversion *c)
{
    graph_value *x = cv_input(c, 0), *given = cv_optional(c, 1);
    const pb_attribute *listed = cv_attribute(c, "scales");
    const char *mode = cv_text(c, "mode", "nearest");
    float scales[SHAPE_MAX_RANK] = {1, 1, cv_float(c, "height_scale", 1),
                                    cv_float(c, "width_scale", 1)};
    if (listed)
        given = cv_literal(c, ACLSIM_F32, SHAPE(listed->n_reals), listed->reals);
    require(c, (given ? shape_elements(&given->shape) : 4) == x->shape.rank,
            "it needs a scale for each axis");
    float up[SHAPE_MAX_RANK] = {0}, down[SHAPE_MAX_RANK] = {0};
    for (int i = 0; i < x->shape.rank; i++) {
        scales[i] = given ? (float)cv_known_number(c, given, i) : scales[i];
        up[i] = fmaxf(scales[i], 1);
        down[i] = fminf(scales[i], 1);
    }
    if (!strcmp(mode, "nearest"))
        give(c, 0, resize_by(c, resize_by(c, x, down, mode, "ceil"), up, mode, "floor"));
    else
        give(c, 0, resize_by(c, x, scales, strcmp(mode, "bilinear") ? mode : "linear", "floor"));
}

/* Opset 11 marks an absent input by leaving it empty. */
static void resize(conversion *c)
{
    if (c->opset < 11) {
        upsample(c);
        return;
    }
    for (size_t i = 1; i < c->input_count; i++)
        if (c->items[i].tensor && !shape_elements(&c->items[i].tensor->shape))
            c->items[i].tensor = NULL;
    forward(c);
}

/* Opset 20 renamed the modes. */
static void grid_sample(conversion *c)
{
    const char *mode = cv_text(c, "mode", "linear");
    forward_text(c, "mode",
                 !strcmp(mode, "linear")  ? "bilinear"
                 : !strcmp(mode, "cubic") ? "bicubic"
                                          : mode);
    forward(c);
}

static void roi_align(conversion *c)
{
    const char *name = "coordinate_transformation_mode";
    forward_text(c, name, cv_text(c, name, c->opset < 16 ? "output_half_pixel" : "half_pixel"));
    forward(c);
}

#define STEPS RENAME("kernel_shape", "ksize"), KEEP("strides")
#define WINDOW STEPS, KEEP("dilations"), KEEP("auto_pad"), KEEP("ceil_mode")

const onnx_converter onnx_windows[] = {
    {"MaxPool", 1, 1, "MaxPooling", pool, .rules = {WINDOW, KEEP("storage_order")}},
    {"AveragePool", 1, 1, NULL, pool, .rules = {WINDOW, KEEP("count_include_pad")}},
    {"LpPool", 1, 1, NULL, pool, .rules = {WINDOW, KEEP("p")}},
    {"MaxUnpool", 2, 3, NULL, pool, .rules = {STEPS}},
    {"GlobalMaxPool", 1, 1, "ReduceMax", .function = global_pool},
    {"GlobalAveragePool", 1, 1, "ReduceMean", .function = global_pool},
    {"GlobalLpPool", 1, 1, "ReduceSum", .function = global_lp_pool},
    {"Upsample", 1, 2, .function = upsample},
    {"Resize", 1, 4, NULL, resize,
     .rules = {KEEP("mode"), KEEP("coordinate_transformation_mode"), KEEP("nearest_mode"),
               KEEP("cubic_coeff_a"), KEEP("exclude_outside"), KEEP("extrapolation_value"),
               KEEP("antialias"), KEEP("axes"), KEEP("keep_aspect_ratio_policy")}},
    {"GridSample", 2, 2, NULL, grid_sample, .rules = {KEEP("padding_mode"), KEEP("align_corners")}},
    {"RoiAlign", 3, 3, NULL, roi_align,
     .rules = {KEEP("mode"), KEEP("output_height"), KEEP("output_width"), KEEP("sampling_ratio"),
               KEEP("spatial_scale")}},
    {0},
};
