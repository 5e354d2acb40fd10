/* Operators on shapes. In a cluster all shapes are known, so their results are constants. */
#include "driver/tensorflow/rules/rules.h"

static void shapes(translation *t)
{
    for (size_t i = 0; i < t->in_count; i++) {
        aclsim_tensor_info x = info_of(t, t->in[i]);
        t->out[i] = integer_list(t, type_attr(t, "out_type"), x.dims, x.rank);
    }
}

static void size(translation *t)
{
    aclsim_tensor_info x = info_of(t, t->in[0]);
    aclsim_tensor count =
        constant(t, (aclsim_tensor_info){.type = ACLSIM_I64}, &(int64_t){element_count(&x)});
    t->out[0] = cast(t, count, type_attr(t, "out_type"));
}

static void rank(translation *t)
{
    t->out[0] = constant(t, (aclsim_tensor_info){.type = ACLSIM_I32},
                         &(int32_t){info_of(t, t->in[0]).rank});
}

/* A shape's length on one of `count` axes that end with its own. */
static int64_t aligned(integers shape, size_t count, size_t axis)
{
    return axis + shape.count < count ? 1 : shape.items[axis + shape.count - count];
}

/* The axes over which each operand's gradient is summed. */
static void gradient_axes(translation *t)
{
    integers shape[] = {integers_of(t, t->in[0]), integers_of(t, t->in[1])};
    size_t count = shape[shape[1].count > shape[0].count].count;
    bool same = shape[0].count == shape[1].count;
    for (size_t axis = 0; axis < count; axis++)
        same &= aligned(shape[0], count, axis) == aligned(shape[1], count, axis);
    for (int i = 0; i < 2; i++) {
        integers axes = {ARENA_NEW(t->memory, int64_t, count), 0};
        for (size_t axis = 0; axes.items && !same && axis < count; axis++)
            if (aligned(shape[i], count, axis) == 1)
                axes.items[axes.count++] = (int64_t)axis;
        t->out[i] = integer_list(t, type_attr(t, "T"), axes.items, axes.count);
    }
}

static void broadcast_shapes(translation *t)
{
    integers a = integers_of(t, t->in[0]), b = integers_of(t, t->in[1]);
    size_t count = a.count > b.count ? a.count : b.count;
    int64_t *dims = ARENA_NEW(t->memory, int64_t, count);
    for (size_t axis = 0; dims && axis < count; axis++) {
        int64_t x = aligned(a, count, axis), y = aligned(b, count, axis);
        if (x != y && x != 1 && y != 1)
            refuse(t, ACLSIM_INVALID, "the shapes do not broadcast");
        dims[axis] = x == 1 ? y : x;
    }
    t->out[0] = integer_list(t, type_attr(t, "T"), dims, count);
}

static void concat_offsets(translation *t)
{
    integers axis = integers_of(t, t->in[0]);
    int64_t offset = 0;
    for (size_t i = 0; axis.count && i < t->out_count; i++) {
        integers shape = integers_of(t, t->in[i + 1]);
        int64_t count = (int64_t)shape.count, at = *axis.items + (*axis.items < 0 ? count : 0);
        if (at < 0 || at >= count) {
            refuse(t, ACLSIM_INVALID, "the axis is out of range");
            return;
        }
        int64_t length = shape.items[at];
        for (int64_t k = 0; k < count; k++)
            shape.items[k] = k == at ? offset : 0;
        t->out[i] = integer_list(t, info_of(t, t->in[i + 1]).type, shape.items, shape.count);
        offset += length;
    }
}

static void invert_permutation(translation *t)
{
    integers order = integers_of(t, t->in[0]);
    int64_t *inverse = ARENA_NEW(t->memory, int64_t, order.count);
    for (size_t i = 0; inverse && i < order.count; i++) {
        if ((uint64_t)order.items[i] < order.count)
            inverse[order.items[i]] = (int64_t)i;
        else
            refuse(t, ACLSIM_INVALID, "the input is not a permutation");
    }
    t->out[0] = integer_list(t, type_attr(t, "T"), inverse, order.count);
}

/* The gradients of reductions use it to put ones in a shape. */
static void stitch(translation *t)
{
    size_t pairs = t->in_count / 2;
    int64_t rows = 0;
    for (size_t i = 0; i < pairs; i++) {
        integers indices = integers_of(t, t->in[i]);
        for (size_t k = 0; k < indices.count; k++)
            rows = indices.items[k] >= rows ? indices.items[k] + 1 : rows;
    }
    aclsim_tensor result = ACLSIM_NO_TENSOR;
    for (size_t i = 0; i < pairs; i++) {
        aclsim_tensor data = t->in[pairs + i];
        aclsim_tensor places =
            emit(t, (aclsim_node){"ExpandDims", INPUTS(t->in[i]), ATTRS(INT_ATTR("axis", -1))});
        aclsim_tensor_info whole = info_of(t, data);
        int64_t dims[ACLSIM_MAX_RANK + 1] = {rows};
        size_t count = 1;
        for (int axis = info_of(t, t->in[i]).rank; axis < whole.rank; axis++)
            dims[count++] = whole.dims[axis];
        result = i ? OP(t, "TensorScatterUpdate", result, places, data)
                   : OP(t, "ScatterNd", places, data, integer_list(t, ACLSIM_I64, dims, count));
    }
    t->out[0] = result;
}

#define READER (BUILT_IN | READS_SHAPE)

/* clang-format off */
const rule shape_rules[] = {
    {"Shape", ANY_TYPE, shapes, .flags = READER},
    {"ShapeN", ANY_TYPE, shapes, .flags = READER},
    {"Size", ANY_TYPE, size, .flags = READER},
    {"Rank", ANY_TYPE, rank, .flags = READER},
    {"BroadcastGradientArgs", TYPE(I64), gradient_axes, .constants = ARG(0) | ARG(1), .flags = BUILT_IN},
    {"BroadcastArgs", TYPE(I64), broadcast_shapes, .constants = ARG(0) | ARG(1), .flags = BUILT_IN},
    {"ConcatOffset", 0, concat_offsets, .constants = ARG(0) | ARG(1), .flags = BUILT_IN},
    {"InvertPermutation", TYPE(I64), invert_permutation, .constants = ARG(0), .flags = BUILT_IN},
    {"DynamicStitch", 0, stitch, .constants = ARG(0), .flags = BUILT_IN},
    {0},
};
/* clang-format on */
