/*
 * Chooses the order of each value's dimensions in memory. The cube wants channels last, so that
 * layout starts at convolutions and spreads through the operators that treat all layouts alike.
 */
#include <string.h>

#include "driver/graph/passes/pass.h"

#define CONVOLUTIONS "Convolution,ConvolutionTranspose,ConvInteger,Conv2D,Conv3D"
#define FOLLOWERS "FusedElementwise,BNInfer,MaxPooling,AveragePool,ConcatD,PadV3,Resize"

static void put_channels_last(graph_value *value)
{
    for (int i = 1; i < value->shape.rank; i++)
        value->order[i] = i + 1 < value->shape.rank ? i + 1 : 1;
}

static void lay_out_filter(pass_context *c, graph_node *node)
{
    graph_value *filter = node->inputs[1];
    if (!filter->constant || !pass_in_list(node->type, "Convolution,ConvInteger"))
        return;
    /* A weight that a pass has just made can be written in the new layout at once. */
    if (!filter->producer || filter->uses != 1)
        filter = pass_emit(c, node, (graph_node){"Identity", WITH_INPUTS(filter)});
    if (!filter)
        return;
    node->inputs[1] = filter;
    put_channels_last(filter);
    int rank = filter->shape.rank;
    if (filter->shape.dims[1] == 1 && pass_int(node, "groups", 1) > 1) {
        for (int i = 0; i < rank; i++) /* depthwise: the window, then the channels */
            filter->order[i] = (i + 2) % rank;
    }
}

static void follow_inputs(const graph_node *node)
{
    graph_value *result = node->outputs[0];
    for (size_t i = 0; i < node->input_count && !result->is_output && !result->constant; i++) {
        const graph_value *input = node->inputs[i];
        if (input && !input->constant && input->shape.rank == result->shape.rank &&
            !graph_is_row_major(input)) {
            memcpy(result->order, input->order, sizeof result->order);
            return;
        }
    }
}

void pass_layout(pass_context *c)
{
    for (graph_node *node = c->graph->first; node; node = node->next) {
        if (pass_in_list(node->type, CONVOLUTIONS) && pass_channels_first(node) &&
            !node->outputs[0]->constant) {
            lay_out_filter(c, node);
            if (!node->outputs[0]->is_output)
                put_channels_last(node->outputs[0]);
        } else if (pass_in_list(node->type, FOLLOWERS) || pass_is_elementwise(c, node)) {
            follow_inputs(node);
        }
    }
}
