/* Operators that move and index data. */
#include <inttypes.h>

#include "driver/graph/onnx/convert.h"

static void reshape(conversion *c)
{
    FORWARD(cv_input(c, 0), cv_operand(c, 1, "shape"));
}

static void with_axes(conversion *c)
{
    FORWARD(cv_input(c, 0), cv_operand(c, 1, "axes"));
}

static void transpose(conversion *c)
{
    FORWARD(cv_input(c, 0), cv_operand(c, 1, "perm"));
}

static void slice(conversion *c)
{
    FORWARD(cv_input(c, 0), cv_operand(c, 1, "starts"), cv_operand(c, 2, "ends"),
            cv_operand(c, 3, "axes"), cv_optional(c, 4));
}

static void split(conversion *c)
{
    graph_value *sizes = cv_operand(c, 1, "split"), *axis = LIST(cv_int(c, "axis", 0));
    c->output_count = c->node->n_outputs;
    require(c, cv_int(c, "num_outputs", c->output_count) == (int64_t)c->output_count,
            "num_outputs must be the count of its outputs");
    c->target = sizes ? "SplitV" : "Split";
    if (sizes)
        FORWARD(cv_input(c, 0), sizes, axis);
    else
        FORWARD(axis, cv_input(c, 0));
}

/* Opset 1 repeats along one axis. */
static void tile(conversion *c)
{
    graph_value *x = cv_input(c, 0), *repeats = cv_input(c, 1);
    if (cv_optional(c, 2)) {
        int64_t each[SHAPE_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
        each[cv_axis(c, cv_known_int(c, cv_input(c, 2)), x->shape.rank)] = cv_known_int(c, repeats);
        repeats = cv_list(c, each, x->shape.rank);
    }
    FORWARD(x, repeats);
}

static void pad(conversion *c)
{
    graph_value *x = cv_input(c, 0), *value = cv_optional(c, 2);
    int_list pads = cv_known_ints(c, cv_operand(c, 1, c->opset < 2 ? "paddings" : "pads"));
    int_list axes = cv_known_ints(c, cv_optional(c, 3));
    size_t count = axes.items ? axes.count : (size_t)x->shape.rank;
    int64_t pairs[SHAPE_MAX_RANK][2] = {0};
    require(c, pads.count == 2 * count, "pads must have %zu values", 2 * count);
    for (size_t i = 0; i < count && !failed(c); i++) {
        int axis = axes.items ? cv_axis(c, axes.items[i], x->shape.rank) : (int)i;
        pairs[axis][0] = pads.items[i];
        pairs[axis][1] = pads.items[count + i];
    }
    if (cv_attribute(c, "value"))
        value = cv_scalar(c, x->type, cv_float(c, "value", 0));
    FORWARD(x, cv_literal(c, ACLSIM_I64, SHAPE(2 * (int64_t)x->shape.rank), pairs), value);
}

/* An odd difference leaves the extra element at the end. */
static void center_crop_pad(conversion *c)
{
    graph_value *x = cv_input(c, 0);
    int_list sizes = cv_known_ints(c, cv_input(c, 1)), axes = cv_ints(c, "axes");
    int64_t pairs[SHAPE_MAX_RANK][2] = {0};
    require(c, sizes.count == (axes.items ? axes.count : (size_t)x->shape.rank),
            "its shape must have one size for each axis");
    for (size_t i = 0; i < sizes.count && !failed(c); i++) {
        int axis = axes.items ? cv_axis(c, axes.items[i], x->shape.rank) : (int)i;
        if (!require(c, sizes.items[i] >= 0, "a size is negative"))
            return;
        int64_t growth = sizes.items[i] - x->shape.dims[axis];
        pairs[axis][0] = growth / 2;
        pairs[axis][1] = growth - growth / 2;
    }
    FORWARD(x, cv_literal(c, ACLSIM_I64, SHAPE(2 * (int64_t)x->shape.rank), pairs));
}

static void channels_first(conversion *c)
{
    forward_text(c, "data_format", "NCHW");
    forward(c);
}

/* One constant index is a view. */
static void gather(conversion *c)
{
    graph_value *x = cv_input(c, 0), *indices = cv_input(c, 1);
    int axis = cv_axis(c, cv_int(c, "axis", 0), x->shape.rank);
    if (!indices->constant || indices->shape.rank || failed(c)) {
        FORWARD(x, indices, LIST(axis));
        return;
    }
    int64_t index = cv_known_int(c, indices), size = x->shape.dims[axis];
    if (require(c, index >= -size && index < size,
                "index %" PRId64 " is outside an axis of size %" PRId64, index, size))
        give(c, 0, cv_pick(c, x, axis, index < 0 ? index + size : index));
}

static void one_hot(conversion *c)
{
    graph_value *indices = cv_input(c, 0), *values = cv_reshape(c, cv_input(c, 2), SHAPE(2));
    forward_int(c, "wrap_negative", 1);
    FORWARD(indices->type == ACLSIM_I64 ? indices : cv_cast(c, indices, ACLSIM_I32),
            LIST(cv_known_int(c, cv_input(c, 1))), cv_pick(c, values, 0, 1),
            cv_pick(c, values, 0, 0));
}

static void dropout(conversion *c)
{
    graph_value *x = cv_input(c, 0), *training = cv_optional(c, 2);
    cv_float(c, "ratio", 0); /* before opset 12, it is for the runtime to say that it trains */
    cv_int(c, "is_test", 0);
    if (training && cv_known_int(c, training)) {
        forward(c);
        return;
    }
    give(c, 0, x);
    if (cv_wants(c, 1))
        give(c, 1, cv_filled(c, cv_scalar(c, c->opset < 10 ? x->type : ACLSIM_BOOL, 1), &x->shape));
}

/* clang-format off */
#define BLOCKS(onnx) \
    {onnx, 1, 1, NULL, channels_first, .rules = {RENAME("blocksize", "block_size"), KEEP("mode")}}
/* clang-format on */

const onnx_converter onnx_movement[] = {
    {"Reshape", 1, 2, NULL, reshape, .rules = {KEEP("allowzero")}},
    {"Flatten", 1, 1, .rules = {KEEP("axis")}},
    {"Squeeze", 1, 2, .function = with_axes},
    {"Unsqueeze", 1, 2, .function = with_axes},
    {"Transpose", 1, 1, .function = transpose},
    {"Expand", 2, 2, .target = NULL},
    {"Slice", 1, 5, "StridedSliceV2", .function = slice},
    {"Split", 1, 2, .function = split},
    {"Concat", 1, ANY, "ConcatD", .rules = {INT_RULE("axis", "concat_dim", 1)}},
    {"Tile", 2, 3, .function = tile},
    {"Pad", 1, 4, "PadV3", pad, .rules = {KEEP("mode")}},
    {"CenterCropPad", 2, 2, "PadV3", .function = center_crop_pad},
    BLOCKS("DepthToSpace"),
    BLOCKS("SpaceToDepth"),
    {"Trilu", 1, 2, .rules = {KEEP("upper")}},
    {"OneHot", 3, 3, NULL, one_hot, .rules = {KEEP("axis")}},
    {"Dropout", 1, 3, NULL, dropout, .rules = {KEEP("seed")}},
    {"Gather", 2, 2, "GatherV2", .function = gather},
    {"GatherElements", 2, 2, .rules = {RENAME("axis", "dim")}},
    {"GatherND", 2, 2, "GatherNd", .rules = {KEEP("batch_dims")}},
    {"Scatter", 3, 3, "ScatterElements", .rules = {KEEP("axis")}},
    {"ScatterElements", 3, 3, .rules = {KEEP("axis"), KEEP("reduction")}},
    {"ScatterND", 3, 3, "TensorScatterUpdate", .rules = {KEEP("reduction")}},
    {"ReverseSequence", 2, 2,
     .rules = {INT_RULE("time_axis", "seq_dim", 0), INT_RULE("batch_axis", "batch_dim", 1)}},
    {"Compress", 2, 2, .rules = {KEEP("axis")}},
    {"NonZero", 1, 1, .target = NULL},
    {"Unique", 1, 1, .rules = {KEEP("axis"), KEEP("sorted")}},
    {"NonMaxSuppression", 2, 5, .rules = {KEEP("center_point_box")}},
    {0},
};
