/*
 * Moves fp32 nodes to a narrower type, with casts at the borders. The graph's inputs and outputs
 * keep their types. Mixed modes go by four lists: `allow` always narrows, `infer` follows if any
 * input is narrow, `clear` if all are, and `deny` never does.
 */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "driver/graph/passes/pass.h"
#include "isa/base/dtype.h"

typedef enum reach {
    REACH_NONE,
    REACH_ALL,
    REACH_LISTS,
    REACH_CUBE_IF_NEEDED /* only the allow list, and only on a chip with no fp32 cube */
} reach;

static const struct precision_mode {
    const char *name;
    reach reach;
    aclsim_dtype type;
} modes[] = {
    {"must_keep_origin_dtype", REACH_NONE, ACLSIM_F32},
    {"origin", REACH_NONE, ACLSIM_F32},
    {"force_fp16", REACH_ALL, ACLSIM_F16},
    {"fp16", REACH_ALL, ACLSIM_F16},
    {"allow_mix_precision", REACH_LISTS, ACLSIM_F16},
    {"allow_mix_precision_fp16", REACH_LISTS, ACLSIM_F16},
    {"mixed_float16", REACH_LISTS, ACLSIM_F16},
    {"allow_mix_precision_bf16", REACH_LISTS, ACLSIM_BF16},
    {"mixed_bfloat16", REACH_LISTS, ACLSIM_BF16},
    {"allow_fp32_to_fp16", REACH_CUBE_IF_NEEDED, ACLSIM_F16},
    {"allow_fp32_to_bf16", REACH_CUBE_IF_NEEDED, ACLSIM_BF16},
    {"force_fp32", REACH_CUBE_IF_NEEDED, ACLSIM_F16},
    {"cube_fp16in_fp32out", REACH_CUBE_IF_NEEDED, ACLSIM_F16},
};

/* An operator in none of these counts as denied. */
static const char *const default_lists[PRECISION_LISTS] = {
    [PRECISION_ALLOW] = "MatMul,MatMulV2,BatchMatMul,BatchMatMulV2,GEMM,Einsum,Convolution,"
                        "ConvolutionTranspose,Conv2D,Conv3D,Conv2DTranspose,Conv2DBackpropInput,"
                        "Conv2DBackpropFilter,Conv3DBackpropInput,Conv3DBackpropFilter",
    [PRECISION_INFER] =
        "Add,AddN,BiasAdd,Sub,Mul,Muls,Adds,Tanh,Sigmoid,Gelu,GeluV2,Elu,LeakyRelu,PRelu,"
        "HardSigmoid,HardSwish,Swish,BNInfer,AveragePool,ConcatD,AvgPool,AvgPoolGrad,"
        "TanhGrad,SigmoidGrad,EluGrad,LeakyReluGrad",
    [PRECISION_CLEAR] = "Identity,Reshape,Squeeze,Unsqueeze,Flatten,Transpose,Slice,StridedSlice,"
                        "StridedSliceV2,Split,SplitD,SplitV,SplitVD,BroadcastTo,Expand,Gather,"
                        "Tile,GatherV2,PadV3,Select,SelectV2,Relu,Relu6,Abs,Neg,Maximum,Minimum,"
                        "ClipByValue,MaxPooling,ReduceMax,ReduceMin,MaxPool,MaxPoolGrad,ReluGrad,"
                        "Relu6Grad,ExpandDims,Pad,Pack,Unpack",
};

/* Their results are indices or grid points, which a narrow type would move. */
#define EXACT                                                                                      \
    "Range,QuantizeLinear,DequantizeLinear,DynamicQuantizeLinear,AscendQuant,GridSample,RoiAlign"

#define MAX_NAME 1024
#define F16_LIMIT 65504.0F
#define BF16_LIMIT 3.38953139e38F

aclsim_status precision_set_mode(aclsim_options *options, int which, const char *name,
                                 aclsim_error *error)
{
    (void)which;
    char names[512] = "";
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (!strcasecmp(name, modes[i].name)) {
            options->precision = &modes[i];
            return ACLSIM_OK;
        }
        strcat(strcat(names, i ? ", " : ""), modes[i].name);
    }
    return set_error(error, ACLSIM_INVALID, "'%s' is not one of %s", name, names);
}

/* What stands for an fp32 value in the narrow type. */
typedef struct twin {
    graph_value *value;
    bool native; /* computed narrow, not cast down */
} twin;

typedef struct narrowing {
    pass_context *c;
    aclsim_dtype type;
    twin *twins; /* by the id of the fp32 value */
} narrowing;

static precision_list list_of(const aclsim_options *options, const char *type)
{
    for (precision_list list = 0; list < PRECISION_LISTS; list++)
        if (pass_in_list(type, options->lists[list].data))
            return list;
    bool forced = options->precision->reach == REACH_ALL;
    char removal[128];
    snprintf(removal, sizeof removal, "-%s", type);
    for (precision_list list = 0; !forced && list < PRECISION_LISTS; list++)
        if (pass_in_list(type, default_lists[list]) &&
            !pass_in_list(removal, options->lists[list].data))
            return list;
    return forced && !pass_in_list(type, EXACT) ? PRECISION_ALLOW : PRECISION_DENY;
}

static bool is_wide_data(const graph_node *node, size_t input)
{
    return node->inputs[input] && node->inputs[input]->type == ACLSIM_F32 &&
           !op_needs_constant(node->type, input);
}

/* Takes the first name off a list, which may be NULL. */
static bool next_name(const char **list, char name[MAX_NAME])
{
    if (!*list || !**list)
        return false;
    size_t length = strcspn(*list, ",");
    *stpncpy(name, *list, min_i64(length, MAX_NAME - 1)) = '\0';
    *list += length + ((*list)[length] == ',');
    return true;
}

static bool is_kept(const aclsim_options *options, const graph_node *node)
{
    const char *kept = options->kept_nodes.data;
    char name[MAX_NAME];
    for (const char *at = node->layer; kept && next_name(&at, name);)
        if (pass_in_list(name, kept))
            return true;
    return node->keep_precision;
}

aclsim_status precision_check_kept(const aclsim_graph *graph, const aclsim_options *options,
                                   aclsim_error *error)
{
    char name[MAX_NAME];
    for (const char *at = options->kept_nodes.data; next_name(&at, name);) {
        const graph_node *node = graph->first;
        while (node && !pass_in_list(name, node->layer))
            node = node->next;
        if (!node)
            return set_error(error, ACLSIM_INVALID,
                             "keep-precision: no node that computes is named '%s'", name);
    }
    return ACLSIM_OK;
}

static bool should_narrow(const narrowing *n, const graph_node *node)
{
    const aclsim_options *options = n->c->options;
    size_t wide = 0, variable = 0, narrow = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        if (!is_wide_data(node, i))
            continue;
        wide++;
        variable += !node->inputs[i]->constant;
        narrow += n->twins[node->inputs[i]->id].native;
    }
    if (!wide || node->outputs[0]->constant || is_kept(options, node))
        return false;
    precision_list list =
        strcmp(node->type, "Cast") ? list_of(options, node->type) : PRECISION_CLEAR;
    if (options->precision->reach == REACH_CUBE_IF_NEEDED)
        return list == PRECISION_ALLOW;
    return list == PRECISION_ALLOW || (list == PRECISION_INFER && narrow) ||
           (list == PRECISION_CLEAR && narrow && narrow == variable);
}

/* Constants clamp: masks use the lowest fp32, and as an infinity it would turn 0 * mask into NaN.
 */
static graph_value *twin_of(narrowing *n, graph_node *before, graph_value *value)
{
    pass_context *c = n->c;
    twin *entry = &n->twins[value->id];
    if (entry->value)
        return entry->value;
    float limit = n->type == ACLSIM_F16 ? F16_LIMIT : BF16_LIMIT;
    if (value->constant)
        value = pass_emit(c, before,
                          (graph_node){"ClipByValue", WITH_INPUTS(value, pass_number(c, -limit),
                                                                  pass_number(c, limit))});
    return entry->value = pass_cast(c, before, value, n->type);
}

/* Gives the output a narrow twin, and leaves the fp32 value to a cast that dies if none reads it.
 */
static void narrow_output(narrowing *n, graph_node *node, size_t index, aclsim_dtype type)
{
    pass_context *c = n->c;
    graph_value *wide = node->outputs[index], *narrow;
    if (wide->type == type || !pass_check(c, graph_add_value(c->graph, wide->name, type,
                                                             &wide->shape, &narrow, c->error)))
        return;
    node->outputs[index] = narrow;
    narrow->producer = node;
    if (type == n->type)
        n->twins[wide->id] = (twin){narrow, true};
    graph_node cast = {
        "Cast",           node->name,        WITH_INPUTS(narrow),
        .outputs = &wide, .output_count = 1, WITH_ATTRS(INT_ATTR("dst_type", wide->type))};
    pass_check(c, graph_link_node(c->graph, &cast, node->next, NULL, c->error));
}

static void narrow_node(narrowing *n, graph_node *node)
{
    graph_node spec = *node;
    spec.inputs = pass_alloc(n->c, node->input_count, sizeof(graph_value *));
    op_tensor *results = pass_alloc(n->c, node->output_count, sizeof *results);
    if (!spec.inputs || !results)
        return;
    for (size_t i = 0; i < node->input_count; i++)
        spec.inputs[i] =
            is_wide_data(node, i) ? twin_of(n, node, node->inputs[i]) : node->inputs[i];
    if (!pass_infer(n->c, &spec, results))
        return;
    node->inputs = spec.inputs;
    for (size_t i = 0; i < node->output_count; i++)
        narrow_output(n, node, i, results[i].type);
}

void pass_precision(pass_context *c)
{
    const struct precision_mode *mode = c->options->precision;
    if (!mode || mode->reach == REACH_NONE ||
        (mode->reach == REACH_CUBE_IF_NEEDED && dtype_in_set(ACLSIM_F32, c->chip->cube_types)))
        return;
    if (mode->type == ACLSIM_BF16 && !c->chip->has_bf16) {
        pass_check(c, set_error(c->error, ACLSIM_UNSUPPORTED,
                                "%s has no bfloat16 for the precision mode %s", c->chip->name,
                                mode->name));
        return;
    }
    narrowing n = {c, mode->type, pass_alloc(c, c->graph->value_count, sizeof(twin))};
    for (graph_node *node = c->graph->first, *next; n.twins && node && !c->status; node = next) {
        next = node->next;
        if (should_narrow(&n, node))
            narrow_node(&n, node);
    }
}
