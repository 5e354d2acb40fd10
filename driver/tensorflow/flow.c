#include "driver/tensorflow/flow.h"

#include <string.h>

#define FRAME_SIDE (-2)

bool flow_is(const flow_node *node, const char *op)
{
    return node->def->op && strcmp(node->def->op, op) == 0;
}

static bool closes_loop(const flow *f, edge from)
{
    return flow_is(&f->nodes[from.node], "NextIteration");
}

/* ---- Regions ---- */

static int depth_of(const region *r)
{
    return r ? r->depth : 0;
}

static const region *child(flow *f, const region *parent, const char *key, int side)
{
    for (const region *r = f->regions; key && r; r = r->next)
        if (r->parent == parent && r->side == side && r->key && strcmp(r->key, key) == 0)
            return r;
    region *made = ARENA_NEW(f->memory, region, 1);
    if (!made)
        return NULL;
    *made = (region){parent, depth_of(parent) + 1, key, side, f->regions};
    if (key)
        f->regions = made;
    return made;
}

/* Where a node runs that needs inputs from both. */
static const region *join(flow *f, const region *a, const region *b)
{
    const region *inner = depth_of(a) > depth_of(b) ? a : b, *outer = inner == a ? b : a,
                 *r = inner;
    while (r && r->depth > depth_of(outer))
        r = r->parent;
    return r == outer ? inner : child(f, inner, NULL, 0);
}

static const region *region_of_edge(flow *f, edge from)
{
    const flow_node *node = &f->nodes[from.node];
    if (from.port == CONTROL_PORT)
        return node->region;
    if (flow_is(node, "Switch") || flow_is(node, "RefSwitch"))
        return child(f, node->region, node->data_count > 1 ? node->def->inputs[1] : NULL,
                     from.port);
    return flow_is(node, "_SwitchN") ? child(f, node->region, NULL, 0) : node->region;
}

/* A loop's Merge runs in its frame, and that of both sides of a branch runs outside it. */
static const region *merge(flow *f, const flow_node *node)
{
    const region *sides[2] = {NULL, NULL};
    size_t count = 0;
    for (size_t i = 0; i < node->data_count; i++)
        if (!closes_loop(f, node->inputs[i]))
            sides[count++ % 2] = region_of_edge(f, node->inputs[i]);
    const region *a = sides[0], *b = sides[1];
    if (count == 1)
        return a;
    bool complete = count == 2 && a && b && a->parent == b->parent && a->key && b->key &&
                    strcmp(a->key, b->key) == 0 && a->side + b->side == 1;
    return complete ? a->parent : child(f, a ? a->parent : NULL, NULL, 0);
}

static const region *region_of_node(flow *f, const flow_node *node)
{
    if (flow_is(node, "Merge") || flow_is(node, "RefMerge"))
        return merge(f, node);
    const region *r = NULL;
    for (size_t i = 0; i < node->def->n_inputs; i++)
        r = join(f, r, region_of_edge(f, node->inputs[i]));
    const Pb__Value *frame = node_attr(node->def, "frame_name");
    if (frame)
        return child(f, r,
                     arena_text(f->memory, "%.*s", (int)frame->string.len, frame->string.data),
                     FRAME_SIDE);
    if (!flow_is(node, "Exit") && !flow_is(node, "RefExit"))
        return r;
    while (r && r->side != FRAME_SIDE)
        r = r->parent;
    return r ? r->parent : child(f, NULL, NULL, 0);
}

/* ---- Order ---- */

/* Depth first, with a stack of its own, since a graph may be of any depth. */
static bool sort(flow *f)
{
    enum { NEW, OPEN, DONE };
    int *stack = ARENA_NEW(f->memory, int, f->count);
    size_t *next_input = ARENA_NEW(f->memory, size_t, f->count), sorted = 0;
    char *state = ARENA_NEW(f->memory, char, f->count);
    if (!stack || !next_input || !state)
        return false;
    for (size_t root = 0; root < f->count; root++) {
        size_t depth = 0;
        if (state[root] == NEW)
            stack[depth++] = (int)root;
        while (depth) {
            int at = stack[depth - 1];
            flow_node *node = &f->nodes[at];
            state[at] = OPEN;
            if (next_input[at] == node->def->n_inputs) {
                state[at] = DONE;
                node->region = region_of_node(f, node);
                f->order[sorted++] = stack[--depth];
                continue;
            }
            edge from = node->inputs[next_input[at]++];
            if (closes_loop(f, from) || state[from.node] == DONE)
                continue;
            if (state[from.node] == OPEN)
                return false;
            stack[depth++] = from.node;
        }
    }
    return true;
}

bool flow_build(arena *memory, const Pb__Graph *graph, flow *made)
{
    size_t count = graph->n_nodes;
    *made = (flow){memory, ARENA_NEW(memory, flow_node, count), count,
                   .order = ARENA_NEW(memory, int, count)};
    if (!made->nodes || !made->order || !index_build(memory, graph->nodes, count, &made->index))
        return false;
    for (size_t i = 0; i < count; i++) {
        Pb__Node *def = graph->nodes[i];
        flow_node *node = &made->nodes[i];
        *node = (flow_node){def, .inputs = ARENA_NEW(memory, edge, def->n_inputs)};
        for (size_t k = 0; k < def->n_inputs; k++) {
            edge from = index_resolve(&made->index, def->inputs[k]);
            if (from.node < 0 || !node->inputs)
                return false;
            node->inputs[k] = from;
            node->data_count += from.port != CONTROL_PORT;
        }
    }
    return sort(made) && !memory->failed;
}

const char *flow_frame_left(const flow *f, const flow_node *node)
{
    if (!node->data_count || (!flow_is(node, "Exit") && !flow_is(node, "RefExit")))
        return NULL;
    const region *r = f->nodes[node->inputs[0].node].region;
    while (r && r->side != FRAME_SIDE)
        r = r->parent;
    return r ? r->key : NULL;
}
