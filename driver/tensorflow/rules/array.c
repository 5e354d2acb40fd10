/* Constants, views, copies, indexing and random numbers. */
#include <string.h>

#include "driver/tensorflow/rules/rules.h"
#include "isa/base/dtype.h"

/* The list that holds a tensor's elements when it has no `content`. Each is little-endian. */
static const void *listed_elements(const Pb__Tensor *tensor, size_t *count, size_t *bytes)
{
#define LIST(field)                                                                                \
    if (tensor->n_##field)                                                                         \
    return *count = tensor->n_##field, *bytes = sizeof *tensor->field, tensor->field
    LIST(floats);
    LIST(doubles);
    LIST(ints);
    LIST(longs);
    LIST(bools);
    LIST(halves);
    LIST(unsigned_ints);
    LIST(unsigned_longs);
#undef LIST
    return NULL;
}

static void literal(translation *t)
{
    const Pb__Value *value = node_attr(t->node, "value");
    const Pb__Tensor *tensor = value ? value->tensor : NULL;
    size_t rank = tensor && tensor->shape ? tensor->shape->n_dims : 0;
    if (!tensor || rank > ACLSIM_MAX_RANK) {
        refuse(t, ACLSIM_UNSUPPORTED, "a tensor has at most %d dimensions", ACLSIM_MAX_RANK);
        return;
    }
    aclsim_tensor_info info = {.type = type_from_tf(tensor->type), .rank = (int)rank};
    for (size_t i = 0; i < rank; i++)
        info.dims[i] = tensor->shape->dims[i]->size;
    size_t count = element_count(&info), bytes = dtype_bytes(info.type), listed = 0, stride = 0;
    if (tensor->content.len == count * bytes) {
        t->out[0] = constant(t, info, tensor->content.data);
        return;
    }
    const char *list = listed_elements(tensor, &listed, &stride);
    char *data = arena_alloc(t->memory, count, bytes);
    for (size_t i = 0; data && list && stride >= bytes && i < count; i++) /* the last one repeats */
        memcpy(data + i * bytes, list + (i < listed ? i : listed - 1) * stride, bytes);
    t->out[0] = constant(t, info, data);
}

static void reshape_to(translation *t)
{
    integers dims = integers_of(t, t->in[1]);
    t->out[0] = reshape(t, t->in[0], dims.items, dims.count);
}

static void concatenate(translation *t)
{
    integers axis = integers_of(t, t->in[t->in_count - 1]);
    t->out[0] = emit(t, (aclsim_node){"ConcatD", .inputs = t->in, .input_count = t->in_count - 1,
                                      ATTRS(INT_ATTR("concat_dim", axis.count ? *axis.items : 0))});
}

static void mirror_pad(translation *t)
{
    const char *mode = node_text_is(t->node, "mode", "REFLECT") ? "reflect" : "symmetric";
    t->out[0] = emit(
        t, (aclsim_node){"MirrorPad", INPUTS(t->in[0], t->in[1]), ATTRS({"mode", .string = mode})});
}

static void band_part(translation *t)
{
    aclsim_tensor x = t->in[0];
    for (int upper = 0; upper < 2; upper++) {
        integers width = integers_of(t, t->in[1 + upper]);
        if (width.count && *width.items >= 0)
            x = emit(t, (aclsim_node){
                            upper ? "Tril" : "Triu", INPUTS(x),
                            ATTRS(INT_ATTR("diagonal", upper ? *width.items : -*width.items))});
    }
    t->out[0] = x;
}

static void top_k(translation *t)
{
    direct(t);
    if (node_attr(t->node, "index_type"))
        t->out[1] = cast(t, t->out[1], type_attr(t, "index_type"));
}

static void draw_stateless(translation *t)
{
    enum { PHILOX = 1, AUTO_SELECT = 3 };
    integers algorithm = integers_of(t, t->in[3]);
    if (algorithm.count && *algorithm.items != PHILOX && *algorithm.items != AUTO_SELECT)
        refuse(t, ACLSIM_UNSUPPORTED, "the device's only random algorithm is Philox");
    emit_many(t, (aclsim_node){t->rule->op, INPUTS(t->in[0], t->in[1], t->in[2])}, "dtype", t->out,
              1);
}

static void draw(translation *t)
{
    aclsim_tensor parts[2];
    emit_many(t,
              (aclsim_node){"SplitVD", INPUTS(t->in[1]),
                            ATTRS({"size_splits", 2, (int64_t[]){1, 2}}, INT_ATTR("split_dim", 0))},
              NULL, parts, 2);
    emit_many(t, (aclsim_node){t->rule->type, INPUTS(t->in[0], parts[0], parts[1])}, "dtype",
              t->out, 1);
}

#define MASKS "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"
#define FREE (BUILT_IN | VIEW)

/* clang-format off */
const rule array_rules[] = {
    {"Const", ANY_TYPE, literal, .flags = BUILT_IN},
    {"Identity", ANY_TYPE, pass_through, .flags = FREE},
    {"StopGradient", ANY_TYPE, pass_through, .flags = FREE},
    {"PreventGradient", ANY_TYPE, pass_through, .flags = FREE},
    {"Snapshot", ANY_TYPE, pass_through, .flags = VIEW},
    {"Reshape", ANY_TYPE, reshape_to, NULL, NULL, ARG(1), FREE},
    {"ExpandDims", ANY_TYPE, NULL, NULL, NULL, ARG(1), FREE},
    {"Squeeze", ANY_TYPE, NULL, NULL, "squeeze_dims:axes", 0, FREE},

    {"Transpose", ANY_TYPE, .constants = ARG(1)},
    {"Slice", ANY_TYPE, .constants = ARG(1) | ARG(2)},
    {"StridedSlice", ANY_TYPE, .attrs = MASKS, .constants = ARG(1) | ARG(2) | ARG(3)},
    {"StridedSliceGrad", NUMBERS, .attrs = MASKS, .constants = ARG(0) | ARG(1) | ARG(2) | ARG(3)},
    {"TensorStridedSliceUpdate", ANY_TYPE, NULL, "StridedSliceAssign", MASKS, ARG(1) | ARG(2) | ARG(3)},
    {"Split", ANY_TYPE, .constants = ARG(0)},
    {"SplitV", ANY_TYPE, .constants = ARG(1) | ARG(2)},
    {"Unpack", ANY_TYPE, .attrs = "axis"},
    {"BroadcastTo", ANY_TYPE, .constants = ARG(1)},
    {"ReverseV2", ANY_TYPE, .constants = ARG(1)},

    {"Tile", ANY_TYPE, .constants = ARG(1)},
    {"ConcatV2", ANY_TYPE, concatenate, .constants = ARG(1)},
    {"Pack", ANY_TYPE, .attrs = "axis"},
    {"Pad", ANY_TYPE, .constants = ARG(1)},
    {"PadV2", ANY_TYPE, .constants = ARG(1)},
    {"MirrorPad", ANY_TYPE, mirror_pad, .constants = ARG(1)},
    {"DepthToSpace", ANY_TYPE, .attrs = "block_size data_format"},
    {"SpaceToDepth", ANY_TYPE, .attrs = "block_size data_format"},
    {"Fill", ANY_TYPE, .constants = ARG(0)},
    {"ZerosLike", ANY_TYPE}, {"OnesLike", ANY_TYPE},
    {"Range", CUBE_FLOATS | TYPE(I64), .constants = ARG(0) | ARG(1) | ARG(2)},
    {"MatrixBandPart", ANY_TYPE, band_part, .constants = ARG(1) | ARG(2)},
    {"OneHot", ANY_TYPE, .attrs = "axis", .constants = ARG(1)},

    {"GatherV2", ANY_TYPE, .attrs = "batch_dims", .constants = ARG(2)},
    {"GatherNd", ANY_TYPE},
    {"ScatterNd", NUMBERS, .constants = ARG(2)},
    {"TensorScatterUpdate", ANY_TYPE}, {"TensorScatterAdd", NUMBERS},
    {"UnsortedSegmentSum", NUMBERS, .constants = ARG(2)},
    {"ReverseSequence", ANY_TYPE, .attrs = "seq_dim batch_dim"},
    {"TopKV2", NUMBERS, top_k, .constants = ARG(1)},

    {"StatelessRandomGetKeyCounter", TYPE(I32) | TYPE(I64)},
    {"StatelessRandomUniformV2", CUBE_FLOATS, draw_stateless, .constants = ARG(0) | ARG(3)},
    {"StatelessRandomNormalV2", CUBE_FLOATS, draw_stateless, .constants = ARG(0) | ARG(3)},
    {"StatelessTruncatedNormalV2", CUBE_FLOATS, draw_stateless, .constants = ARG(0) | ARG(3)},
    {"RandomUniform", CUBE_FLOATS, draw, "StatelessRandomUniformV2", NULL, ARG(0), DRAWS_RANDOM},
    {"RandomStandardNormal", CUBE_FLOATS, draw, "StatelessRandomNormalV2", NULL, ARG(0), DRAWS_RANDOM},
    {"TruncatedNormal", CUBE_FLOATS, draw, "StatelessTruncatedNormalV2", NULL, ARG(0), DRAWS_RANDOM},
    {0},
};
/* clang-format on */
