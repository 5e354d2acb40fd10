/* A ReLU after a product or a convolution happens as the accumulators leave the cube. */
#include <string.h>

#include "driver/graph/passes/pass.h"

static void fuse(pass_context *c, graph_node *relu)
{
    graph_node *product = pass_sole_producer(
        relu->inputs[0], "MatMul,MatMulV2,BatchMatMul,BatchMatMulV2,Convolution,Conv2D,Conv3D");
    op_attr *attrs = product ? pass_alloc(c, product->attr_count + 1, sizeof *attrs) : NULL;
    if (!attrs)
        return;
    graph_node spec = *product;
    spec.attrs = attrs;
    spec.attr_count = 0;
    for (size_t i = 0; i < product->attr_count; i++)
        if (strcmp(product->attrs[i].name, "relu") != 0)
            attrs[spec.attr_count++] = product->attrs[i];
    attrs[spec.attr_count++] = (op_attr)INT_ATTR("relu", 1);
    pass_replace(c, (graph_node *[]){product, relu}, 2, spec);
}

void pass_fuse_activation(pass_context *c)
{
    for (graph_node *node = c->graph->first; node; node = node->next)
        if (!strcmp(node->type, "Relu"))
            fuse(c, node);
}
