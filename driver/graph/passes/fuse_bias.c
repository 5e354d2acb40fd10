/* product + bias becomes the product's own bias, where that has one value for each channel. */
#include <string.h>

#include "driver/graph/passes/pass.h"

#define PRODUCTS "MatMul,MatMulV2,BatchMatMul,BatchMatMulV2"
#define CONVOLUTIONS "Convolution,ConvolutionTranspose,Conv2D,Conv3D"

/* Whether `bias`, broadcast to `result`, varies along that dimension alone. */
static bool runs_along(const graph_value *bias, const graph_value *result, int dimension)
{
    int at = dimension - (result->shape.rank - bias->shape.rank);
    return dimension >= 0 && at >= 0 && bias->shape.dims[at] == result->shape.dims[dimension] &&
           shape_elements(&bias->shape) == bias->shape.dims[at];
}

static bool fuse(pass_context *c, graph_node *add, graph_value *result, graph_value *bias)
{
    graph_node *product = pass_sole_producer(result, PRODUCTS "," CONVOLUTIONS);
    if (!product || pass_input(product, 2) || pass_int(product, "relu", 0) ||
        bias->type != result->type)
        return false;
    bool channels_first = pass_in_list(product->type, CONVOLUTIONS) && pass_channels_first(product);
    if (!runs_along(bias, result, channels_first ? 1 : result->shape.rank - 1) ||
        product->inputs[1]->shape.rank < 2)
        return false;
    graph_node spec = *product;
    spec.inputs = (graph_value *[]){
        product->inputs[0], product->inputs[1],
        pass_reshape(c, add, bias, &(tensor_shape){1, {shape_elements(&bias->shape)}})};
    spec.input_count = 3;
    return pass_replace(c, (graph_node *[]){product, add}, 2, spec);
}

void pass_fuse_bias(pass_context *c)
{
    for (graph_node *node = c->graph->first; node; node = node->next)
        if (!strcmp(node->type, "Add") && !fuse(c, node, node->inputs[0], node->inputs[1]))
            fuse(c, node, node->inputs[1], node->inputs[0]);
}
