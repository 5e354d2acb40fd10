/*
 * Elementwise nodes become one kernel. A group grows backwards from its last node, by producers of
 * its shape whose results nothing outside it reads, for as long as one kernel can hold it.
 */
#include <string.h>

#include "driver/graph/passes/pass.h"
#include "driver/kernels/fusion.h"

typedef struct group {
    graph_node *nodes[FUSION_MAX_STEPS]; /* in running order */
    size_t count;

    /* Set by describe. */
    graph_value *inputs[FUSION_MAX_INPUTS];
    size_t input_count;
    int64_t operands[FUSION_MAX_STEPS][FUSION_MAX_INPUTS];
    fusion_attrs attrs;
} group;

/* The number of a value in the fused operator, or -1. */
static int64_t number_of(const group *g, const graph_value *value)
{
    for (size_t i = 0; i < g->input_count; i++)
        if (g->inputs[i] == value)
            return (int64_t)i;
    for (size_t i = 0; i < g->count; i++)
        if (g->nodes[i]->outputs[0] == value)
            return (int64_t)(g->input_count + i);
    return -1;
}

static bool describe(group *g)
{
    op_tensor views[FUSION_MAX_INPUTS];
    fusion_step steps[FUSION_MAX_STEPS];
    g->input_count = 0;
    for (size_t s = 0; s < g->count; s++) {
        for (size_t i = 0; i < g->nodes[s]->input_count; i++) {
            graph_value *input = g->nodes[s]->inputs[i];
            if (!input || number_of(g, input) >= 0)
                continue;
            if (g->input_count == FUSION_MAX_INPUTS)
                return false;
            views[g->input_count] = graph_view(input);
            g->inputs[g->input_count++] = input;
        }
    }
    for (size_t s = 0; s < g->count; s++) {
        const graph_node *node = g->nodes[s];
        for (size_t i = 0; i < node->input_count; i++)
            g->operands[s][i] = number_of(g, node->inputs[i]);
        steps[s] = (fusion_step){node->type,     node->attrs,       node->attr_count,
                                 g->operands[s], node->input_count, node->outputs[0]->type};
    }
    return fusion_describe(views, g->input_count, steps, g->count, &g->attrs);
}

static bool may_join(pass_context *c, const group *g, const graph_value *value)
{
    if (!value || value->constant || !value->producer ||
        !shape_equal(&value->shape, &g->nodes[g->count - 1]->outputs[0]->shape))
        return false;
    size_t uses = 0;
    for (size_t s = 0; s < g->count; s++) {
        if (g->nodes[s] == value->producer)
            return false;
        for (size_t i = 0; i < g->nodes[s]->input_count; i++)
            uses += g->nodes[s]->inputs[i] == value;
    }
    return uses == value->uses && pass_is_elementwise(c, value->producer);
}

/* A newcomer goes first, which is in order since all its readers are already members. */
static bool grow(pass_context *c, group *g)
{
    for (size_t s = g->count; g->count < FUSION_MAX_STEPS && s-- > 0;) {
        for (size_t i = 0; i < g->nodes[s]->input_count; i++) {
            const graph_value *input = g->nodes[s]->inputs[i];
            if (!may_join(c, g, input))
                continue;
            memmove(g->nodes + 1, g->nodes, g->count++ * sizeof(graph_node *));
            g->nodes[0] = input->producer;
            if (describe(g))
                return true;
            memmove(g->nodes, g->nodes + 1, --g->count * sizeof(graph_node *));
        }
    }
    return false;
}

/* Keeps the use counts true: the fused node reads each input once. */
static void retire_members(pass_context *c, const group *g)
{
    for (size_t s = 0; s < g->count; s++) {
        for (size_t i = 0; i < g->nodes[s]->input_count; i++)
            if (g->nodes[s]->inputs[i])
                g->nodes[s]->inputs[i]->uses--;
        if (s + 1 < g->count)
            graph_unlink_node(c->graph, g->nodes[s]);
    }
    for (size_t i = 0; i < g->input_count; i++)
        g->inputs[i]->uses++;
}

void pass_fuse_elementwise(pass_context *c)
{
    group *g = pass_alloc(c, 1, sizeof *g);
    for (graph_node *node = c->graph->last; g && node;
         node = node->outputs[0]->producer->previous) {
        if (node->outputs[0]->constant || !pass_is_elementwise(c, node))
            continue;
        g->nodes[0] = node;
        g->count = 1;
        while (grow(c, g))
            continue;
        if (g->count > 1 && describe(g) &&
            pass_replace(c, g->nodes, g->count,
                         (graph_node){FUSION_TYPE, .inputs = g->inputs,
                                      .input_count = g->input_count, .attrs = g->attrs.attrs,
                                      .attr_count = g->attrs.count}))
            retire_members(c, g);
    }
}
