/*
 * A batch norm with fixed statistics moves into the weights before it. With s = scale /
 * sqrt(variance
 * + epsilon), the weights become weights * s and the bias (bias - mean) * s + offset, in fp32.
 */
#include <string.h>

#include "driver/graph/passes/pass.h"
#include "driver/kernels/plan.h"
#include "isa/base/dtype.h"

enum { X, SCALE, OFFSET, MEAN, VARIANCE, INPUTS };

/* The dimension of the weights that gives the output's channel, or -1. */
static int channel_dimension(const graph_node *product)
{
    if (!strcmp(product->type, "Convolution"))
        return 0;
    if (product->inputs[0]->shape.rank != 2 || product->inputs[1]->shape.rank != 2)
        return -1;
    return pass_int(product, product->type[0] == 'B' ? "adj_x2" : "transpose_x2", 0) ? 0 : 1;
}

static graph_value *apply(pass_context *c, graph_node *before, const char *type, graph_value *a,
                          graph_value *b)
{
    return pass_emit(
        c, before, (graph_node){type, .inputs = (graph_value *[]){a, b}, .input_count = b ? 2 : 1});
}

static void fuse(pass_context *c, graph_node *norm)
{
    graph_node *product = pass_sole_producer(
        norm->inputs[X], "Convolution,MatMul,MatMulV2,BatchMatMul,BatchMatMulV2");
    if (!product || pass_int(product, "relu", 0) || channel_dimension(product) < 0)
        return;
    graph_value *weights = product->inputs[1], *bias = pass_input(product, 2), *in[INPUTS];
    if (!weights->constant || (bias && (!bias->constant || bias->shape.rank != 1)) ||
        dtype_bytes(weights->type) > 4)
        return;
    for (int i = SCALE; i < INPUTS; i++) {
        if (!pass_input(norm, i) || !norm->inputs[i]->constant || norm->inputs[i]->shape.rank != 1)
            return;
        in[i] = pass_cast(c, norm, norm->inputs[i], ACLSIM_F32);
    }
    op_call call = {.attrs = norm->attrs, .attr_count = norm->attr_count};
    graph_value *epsilon = pass_number(c, op_attr_float(&call, "epsilon", 1e-4F));
    graph_value *deviation =
        apply(c, norm, "Sqrt", apply(c, norm, "Add", in[VARIANCE], epsilon), NULL);
    graph_value *factor = apply(c, norm, "RealDiv", in[SCALE], deviation);

    bias = apply(c, norm, "Sub", bias ? pass_cast(c, norm, bias, ACLSIM_F32) : pass_number(c, 0),
                 in[MEAN]);
    bias = apply(c, norm, "Add", apply(c, norm, "Mul", bias, factor), in[OFFSET]);

    tensor_shape along = weights->shape;
    for (int i = 0; i < along.rank; i++)
        along.dims[i] = i == channel_dimension(product) ? along.dims[i] : 1;
    graph_value *scaled = apply(c, norm, "Mul", pass_cast(c, norm, weights, ACLSIM_F32),
                                pass_reshape(c, norm, factor, &along));

    graph_node spec = *product;
    spec.inputs = (graph_value *[]){product->inputs[0], pass_cast(c, norm, scaled, weights->type),
                                    pass_cast(c, norm, bias, weights->type)};
    spec.input_count = 3;
    pass_replace(c, (graph_node *[]){product, norm}, 2, spec);
}

void pass_fuse_batch_norm(pass_context *c)
{
    for (graph_node *node = c->graph->first; node; node = node->next)
        if (!strcmp(node->type, "BNInfer"))
            fuse(c, node);
}
