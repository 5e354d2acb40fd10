/* Attention and rotary embeddings, as products and elementwise operators. */
#include <math.h>

#include "driver/graph/onnx/convert.h"

enum { BATCH, HEADS, LENGTH, WIDTH };
enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_KEYS };

static graph_value *swap_heads_and_length(conversion *c, graph_value *x)
{
    return OP("Transpose", x, LIST(BATCH, LENGTH, HEADS, WIDTH));
}

/* From [batch, length, heads * width], if that is its form, to [batch, heads, length, width]. */
static graph_value *split_heads(conversion *c, graph_value *x, const char *attribute)
{
    const int64_t *dims = x->shape.dims;
    int64_t heads = cv_int(c, attribute, 0);
    if (x->shape.rank == 4)
        return x;
    if (!require(c, x->shape.rank == 3 && heads > 0, "an input needs rank 4, or rank 3 and %s",
                 attribute))
        return c->importer->placeholder;
    return swap_heads_and_length(c,
                                 cv_reshape(c, x, SHAPE(dims[0], dims[1], heads, dims[2] / heads)));
}

/* Back to the form of input 0. */
static graph_value *join_heads(conversion *c, graph_value *x)
{
    const int64_t *dims = x->shape.dims;
    if (cv_input(c, 0)->shape.rank == 4)
        return x;
    return cv_reshape(c, swap_heads_and_length(c, x),
                      SHAPE(dims[BATCH], dims[LENGTH], dims[HEADS] * dims[WIDTH]));
}

static graph_value *after_past(conversion *c, graph_value *past, graph_value *x)
{
    return past ? cv_concat(c, (graph_value *[]){past, x}, 2, LENGTH) : x;
}

/* Several heads of `x` may share each head of `shared`; their rows then form one matrix. */
static graph_value *grouped_product(conversion *c, graph_value *x, graph_value *shared,
                                    bool transposed)
{
    const int64_t *dims = x->shape.dims;
    int64_t groups = shared->shape.dims[HEADS];
    if (!require(c, groups && dims[HEADS] % groups == 0, "the key's heads must divide the query's"))
        return x;
    graph_value *rows = cv_reshape(
        c, x, SHAPE(dims[BATCH], groups, dims[HEADS] / groups * dims[LENGTH], dims[WIDTH]));
    graph_value *y = OP_WITH("BatchMatMulV2", INPUTS(rows, shared), INT_ATTR("adj_x2", transposed));
    return cv_reshape(c, y, SHAPE(dims[BATCH], dims[HEADS], dims[LENGTH], y->shape.dims[WIDTH]));
}

static graph_value *position(conversion *c, int64_t number)
{
    return cv_scalar(c, ACLSIM_I32, (double)number);
}

static graph_value *positions(conversion *c, const graph_value *scores, int axis)
{
    graph_value *count = position(c, scores->shape.dims[axis]);
    return cv_along(c, OP("Range", position(c, 0), count, position(c, 1)), axis, 4);
}

/* Hides the keys for which a < b. */
static graph_value *hide(conversion *c, graph_value *bias, aclsim_dtype type, graph_value *a,
                         graph_value *b)
{
    return OP("SelectV2", OP("Less", a, b), cv_scalar(c, type, -INFINITY),
              bias ? bias : cv_scalar(c, type, 0));
}

/* The mask as numbers to add, or NULL. One that is too short hides the remaining keys. */
static graph_value *mask_bias(conversion *c, const graph_value *scores)
{
    graph_value *bias = cv_optional(c, MASK), *never = cv_scalar(c, scores->type, -INFINITY);
    int64_t keys = scores->shape.dims[WIDTH], pads[SHAPE_MAX_RANK][2] = {0};
    if (bias && bias->type == ACLSIM_BOOL)
        bias = OP("SelectV2", bias, cv_scalar(c, scores->type, 0), never);
    bias = cv_cast(c, bias, scores->type);
    int last = bias ? bias->shape.rank - 1 : -1;
    if (last < 0 || bias->shape.dims[last] >= keys)
        return bias;
    pads[last][1] = keys - bias->shape.dims[last];
    return OP("PadV3", bias, cv_literal(c, ACLSIM_I64, SHAPE(2 * (last + 1L)), pads), never);
}

/* Adds padding, causality and the window to that. The queries follow `past` keys. */
static graph_value *attention_bias(conversion *c, const graph_value *scores, int64_t past)
{
    graph_value *bias = mask_bias(c, scores), *key = positions(c, scores, WIDTH);
    graph_value *valid = cv_along(c, cv_cast(c, cv_optional(c, VALID_KEYS), ACLSIM_I32), BATCH, 4);
    graph_value *first =
        valid ? OP("Sub", valid, position(c, scores->shape.dims[LENGTH])) : position(c, past);
    graph_value *ahead = OP("Sub", key, OP("Add", positions(c, scores, LENGTH), first));
    int64_t left = cv_int(c, "left_window_size", -1), right = cv_int(c, "right_window_size", -1);
    right = cv_int(c, "is_causal", 0) ? 0 : right;
    if (valid)
        bias = hide(c, bias, scores->type, OP("Sub", valid, position(c, 1)), key);
    if (left >= 0)
        bias = hide(c, bias, scores->type, ahead, position(c, -left));
    return right >= 0 ? hide(c, bias, scores->type, position(c, right), ahead) : bias;
}

static void attention(conversion *c)
{
    graph_value *q = split_heads(c, cv_input(c, QUERY), "q_num_heads");
    graph_value *new_keys = split_heads(c, cv_input(c, KEY), "kv_num_heads");
    graph_value *k = after_past(c, cv_optional(c, PAST_KEY), new_keys);
    graph_value *v = after_past(c, cv_optional(c, PAST_VALUE),
                                split_heads(c, cv_input(c, VALUE), "kv_num_heads"));
    float scale = cv_float(c, "scale", 1 / sqrtf((float)q->shape.dims[WIDTH]));
    float cap = cv_float(c, "softcap", 0);
    int64_t shown = cv_int(c, "qk_matmul_output_mode", 0);
    if (!require(c, shown >= 0 && shown < 4, "qk_matmul_output_mode is out of range"))
        return;

    graph_value *stages[4] = {grouped_product(c, cv_scale(c, q, scale), k, true)};
    graph_value *bias =
        attention_bias(c, stages[0], k->shape.dims[LENGTH] - new_keys->shape.dims[LENGTH]);
    stages[1] = cap > 0 ? cv_scale(c, OP("Tanh", cv_scale(c, stages[0], 1 / cap)), cap) : stages[0];
    stages[2] = bias ? OP("Add", stages[1], bias) : stages[1];
    stages[3] = OP("SoftmaxV2", stages[2]);
    if (bias && (cv_optional(c, MASK) || cv_optional(c, VALID_KEYS) ||
                 cv_int(c, "left_window_size", -1) >= 0)) { /* a row that sees no key gives zeros */
        graph_value *blind = OP("Equal", bias, cv_scalar(c, bias->type, -INFINITY));
        blind = OP_WITH("ReduceAll", INPUTS(blind), INT_ATTR("axes", -1), INT_ATTR("keep_dims", 1));
        stages[3] = OP("SelectV2", blind, cv_scalar(c, bias->type, 0), stages[3]);
    }
    give(c, 0, join_heads(c, grouped_product(c, stages[3], v, false)));
    give(c, 1, k);
    give(c, 2, v);
    give(c, 3, stages[shown]);
}

/* As [batch, 1, length, pairs]. */
static graph_value *angle_table(conversion *c, size_t input, int64_t pairs)
{
    graph_value *table = cv_input(c, input), *places = cv_optional(c, 3);
    if (places)
        table = OP("GatherV2", table, places, LIST(0));
    return OP("Unsqueeze", cv_slice(c, table, 2, 0, pairs), LIST(HEADS));
}

static void rotary_embedding(conversion *c)
{
    graph_value *x = split_heads(c, cv_input(c, 0), "num_heads");
    const int64_t *dims = x->shape.dims;
    int64_t turned = cv_int(c, "rotary_embedding_dim", 0);
    turned = turned ? turned : dims[WIDTH];
    if (!require(c, turned > 0 && turned <= dims[WIDTH] && turned % 2 == 0,
                 "it must rotate an even count of each head's values"))
        return;
    int64_t pairs = turned / 2;
    bool interleaved = cv_int(c, "interleaved", 0);
    int axis = interleaved ? WIDTH + 1 : WIDTH;
    graph_value *paired = cv_reshape(c, cv_slice(c, x, WIDTH, 0, turned),
                                     SHAPE(dims[BATCH], dims[HEADS], dims[LENGTH],
                                           interleaved ? pairs : 2, interleaved ? 2 : pairs));
    graph_value *a = cv_pick(c, paired, axis, 0), *b = cv_pick(c, paired, axis, 1);
    graph_value *cosines = angle_table(c, 1, pairs), *sines = angle_table(c, 2, pairs);
    graph_value *parts[] = {OP("Sub", OP("Mul", a, cosines), OP("Mul", b, sines)),
                            OP("Add", OP("Mul", a, sines), OP("Mul", b, cosines))};
    parts[0] = cv_reshape(c, cv_stack(c, parts, 2, axis),
                          SHAPE(dims[BATCH], dims[HEADS], dims[LENGTH], turned));
    parts[1] = cv_slice(c, x, WIDTH, turned, dims[WIDTH]);
    give(c, 0, join_heads(c, cv_concat(c, parts, turned < dims[WIDTH] ? 2 : 1, WIDTH)));
}

const onnx_converter onnx_attention[] = {
    {"Attention", 3, 7, .function = attention},
    {"RotaryEmbedding", 3, 4, .function = rotary_embedding},
    {0},
};
