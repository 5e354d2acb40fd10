/* Drops an expression's dead nodes, and gives it the fewest axes, in the order of memory. */
#include <stdlib.h>

#include "driver/kernels/vector/vector.h"

void expr_prune(expr *e)
{
    bool live[EXPR_MAX_NODES] = {false};
    for (int i = 0; i < e->output_count; i++)
        live[e->results[i]] = true;
    for (int n = e->node_count - 1; n >= 0; n--)
        for (int a = 0; live[n] && a < 3; a++)
            if (e->nodes[n].args[a] >= 0)
                live[e->nodes[n].args[a]] = true;

    plan_tensor inputs[EXPR_MAX_INPUTS];
    int16_t renamed[EXPR_MAX_NODES];
    int count = 0, input_count = 0;
    for (int n = 0; n < e->node_count; n++) {
        expr_node node = e->nodes[n];
        if (!live[n])
            continue;
        for (int a = 0; a < 3 && node.args[a] >= 0; a++)
            node.args[a] = renamed[node.args[a]];
        if (node.kind == EXPR_INPUT) {
            inputs[input_count] = e->inputs[node.mode];
            node.mode = (uint8_t)input_count++;
        }
        renamed[n] = (int16_t)count;
        e->nodes[count++] = node;
    }
    for (int i = 0; i < e->output_count; i++)
        e->results[i] = renamed[e->results[i]];
    memcpy(e->inputs, inputs, input_count * sizeof *inputs);
    e->node_count = count;
    e->input_count = input_count;
}

/* The outputs, then the inputs. */
static op_tensor *view_at(expr *e, int index)
{
    if (index < e->output_count)
        return &e->outputs[index].view;
    index -= e->output_count;
    return index < e->input_count ? &e->inputs[index].view : NULL;
}

/* Lists `axes` by the falling strides of the first tensor that varies along them all. */
static int order_axes(expr *e, unsigned axes, int *order)
{
    const op_tensor *lead;
    for (int i = 0; (lead = view_at(e, i)) && (varying_axes(lead) & axes) != axes;)
        i++;
    int count = 0;
    for (int d = 0; d < e->shape.rank; d++) {
        if (!has_axis(axes, d))
            continue;
        int at = count++;
        for (; lead && at && llabs(lead->strides[order[at - 1]]) < llabs(lead->strides[d]); at--)
            order[at] = order[at - 1];
        order[at] = d;
    }
    return count;
}

static bool can_merge(expr *e, int outer, int inner)
{
    const op_tensor *view;
    for (int i = 0; (view = view_at(e, i)); i++)
        if (view->strides[outer] != view->strides[inner] * e->shape.dims[inner])
            return false;
    return has_axis(e->reduced, outer) == has_axis(e->reduced, inner);
}

void expr_simplify(expr *e)
{
    expr_prune(e);
    unsigned axes = 0, indexed = 0, reduced = 0;
    for (int n = 0; n < e->node_count; n++) {
        indexed |= e->nodes[n].kind == EXPR_INDEX ? 1U << e->nodes[n].mode : 0;
        reduced |= crosses_lanes(&e->nodes[n]) ? e->reduced : 0;
    }
    e->reduced = reduced;
    for (int i = 0; i < e->output_count; i++)
        axes |= varying_axes(&e->outputs[i].view) | reduced;
    for (int d = 0; d < e->shape.rank; d++)
        axes &= ~((unsigned)(e->shape.dims[d] == 1) << d);

    int order[SHAPE_MAX_RANK], becomes[SHAPE_MAX_RANK] = {0};
    int count = order_axes(e, axes, order);
    tensor_shape shape = {0};
    reduced = 0;
    for (int i = 0; i < count; i++) {
        int d = order[i];
        if (!i || has_axis(indexed, d) || has_axis(indexed, order[i - 1]) ||
            !can_merge(e, order[i - 1], d))
            shape.dims[shape.rank++] = 1;
        becomes[d] = shape.rank - 1;
        shape.dims[becomes[d]] *= e->shape.dims[d];
        reduced |= (unsigned)has_axis(e->reduced, d) << becomes[d];
    }

    op_tensor *view;
    for (int i = 0; (view = view_at(e, i)); i++) {
        op_tensor merged = {.type = view->type, .shape = shape};
        for (int k = 0; k < count; k++)
            merged.strides[becomes[order[k]]] = view->strides[order[k]];
        *view = merged;
    }
    for (int n = 0; n < e->node_count; n++)
        if (e->nodes[n].kind == EXPR_INDEX)
            e->nodes[n].mode = (uint8_t)becomes[e->nodes[n].mode];
    e->shape = shape;
    e->reduced = reduced;
}
