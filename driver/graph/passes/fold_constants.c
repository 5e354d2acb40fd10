/* Constant nodes leave the run: what the others read of them becomes weights. */
#include "driver/graph/passes/pass.h"

void pass_fold_constants(pass_context *c)
{
    for (graph_node *node = c->graph->first; node; node = node->next) {
        if (node->outputs[0]->constant) {
            graph_unlink_node(c->graph, node);
            continue;
        }
        /* Kernels take single numbers as immediate operands, so those are computed now. */
        double number;
        for (size_t i = 0; i < node->input_count; i++)
            pass_scalar(c, node->inputs[i], &number);
    }
}
