#include "driver/graph/onnx/scope.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/buffer.h"

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const scope_name *)a)->name, ((const scope_name *)b)->name);
}

static aclsim_status declare(onnx_scope *scope, scope_name name, aclsim_error *error)
{
    if (!*name.name)
        return ACLSIM_OK;
    name.scope = scope;
    scope_name *made = malloc(sizeof *made);
    if (made)
        *made = name;
    scope_name **known = made ? tsearch(made, &scope->names, compare_names) : NULL;
    if (known && *known == made)
        return ACLSIM_OK;
    free(made);
    if (!known)
        return out_of_memory(error);
    if (!name.producer && (*known)->initializer)
        return ACLSIM_OK; /* old models also list their weights as inputs */
    return set_error(error, ACLSIM_MALFORMED, "tensor %s is defined twice", name.name);
}

static aclsim_status declare_results(onnx_scope *scope, pb_node *const *nodes, size_t count,
                                     aclsim_error *error)
{
    scope->nodes = nodes;
    scope->node_count = count;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < nodes[i]->n_outputs; j++)
            TRY(declare(scope, (scope_name){nodes[i]->outputs[j], .producer = i + 1}, error));
    return ACLSIM_OK;
}

aclsim_status scope_open_graph(onnx_scope *scope, const pb_graph *graph, aclsim_error *error)
{
    if (graph->n_sparse_initializers)
        return set_error(error, ACLSIM_UNSUPPORTED, "sparse initializers are not supported");
    for (size_t i = 0; i < graph->n_initializers; i++) {
        const pb_tensor *tensor = graph->initializers[i];
        TRY(declare(scope, (scope_name){tensor->name, .initializer = tensor}, error));
    }
    for (size_t i = 0; i < graph->n_inputs; i++)
        TRY(declare(scope, (scope_name){.name = graph->inputs[i]->name}, error));
    return declare_results(scope, graph->nodes, graph->n_nodes, error);
}

aclsim_status scope_open_function(onnx_scope *scope, const pb_function *function,
                                  aclsim_error *error)
{
    for (size_t i = 0; i < function->n_inputs; i++)
        TRY(declare(scope, (scope_name){.name = function->inputs[i]}, error));
    return declare_results(scope, function->nodes, function->n_nodes, error);
}

void scope_close(onnx_scope *scope)
{
    tdestroy(scope->names, free);
}

scope_name *scope_find(const onnx_scope *scope, const char *name)
{
    for (; scope; scope = scope->outer) {
        scope_name **found = tfind(&(scope_name){.name = name}, &scope->names, compare_names);
        if (found)
            return *found;
    }
    return NULL;
}

/* ---- Ordering: depth first, with a stack of its own, since a chain may be of any length ---- */

typedef enum visit { UNSEEN, UNDER_WAY, DONE } visit;

typedef struct walk {
    const onnx_scope *scope;
    uint8_t *visits;
    node_order stack;
    aclsim_error *error;
} walk;

static aclsim_status push(node_order *list, size_t node, aclsim_error *error)
{
    if (!RESERVE(list->items, list->capacity, list->count + 1))
        return out_of_memory(error);
    list->items[list->count++] = node;
    return ACLSIM_OK;
}

/* `from` is the walk's scope, or that of a subgraph inside it. */
static aclsim_status require(walk *w, const onnx_scope *from, const char *name)
{
    const scope_name *found = scope_find(from, name);
    if (!found)
        return set_error(w->error, ACLSIM_MALFORMED, "there is no tensor named '%s'", name);
    if (found->scope != w->scope || !found->producer || w->visits[found->producer - 1] == DONE)
        return ACLSIM_OK;
    if (w->visits[found->producer - 1] == UNDER_WAY)
        return set_error(w->error, ACLSIM_MALFORMED,
                         "the graph has a cycle: tensor %s depends on itself", name);
    return push(&w->stack, found->producer - 1, w->error);
}

static aclsim_status require_operands(walk *w, const onnx_scope *from, const pb_node *node);

static aclsim_status require_captured(walk *w, const onnx_scope *from, const pb_graph *graph)
{
    onnx_scope inner = {.outer = from};
    aclsim_status status = scope_open_graph(&inner, graph, w->error);
    for (size_t i = 0; status == ACLSIM_OK && i < graph->n_nodes; i++)
        status = require_operands(w, &inner, graph->nodes[i]);
    for (size_t i = 0; status == ACLSIM_OK && i < graph->n_outputs; i++)
        status = require(w, &inner, graph->outputs[i]->name);
    scope_close(&inner);
    return status;
}

static aclsim_status require_operands(walk *w, const onnx_scope *from, const pb_node *node)
{
    for (size_t i = 0; i < node->n_inputs; i++)
        if (*node->inputs[i])
            TRY(require(w, from, node->inputs[i]));
    for (size_t i = 0; i < node->n_attributes; i++)
        if (node->attributes[i]->graph)
            TRY(require_captured(w, from, node->attributes[i]->graph));
    return ACLSIM_OK;
}

/* Empties the stack. `order` may be NULL. */
static aclsim_status descend(walk *w, node_order *order)
{
    while (w->stack.count) {
        size_t node = w->stack.items[w->stack.count - 1];
        if (w->visits[node] == UNSEEN) {
            w->visits[node] = UNDER_WAY;
            aclsim_status status = require_operands(w, w->scope, w->scope->nodes[node]);
            if (status == ACLSIM_OK)
                continue;
            error_prefix(w->error, "node %s", w->scope->nodes[node]->name);
            return status;
        }
        if (w->visits[node] == UNDER_WAY && order)
            TRY(push(order, node, w->error));
        w->visits[node] = DONE;
        w->stack.count--;
    }
    return ACLSIM_OK;
}

/* One walk finds the nodes that are needed, and a second visits those in the model's order. */
static aclsim_status walk_twice(walk *w, const char *const *results, size_t result_count,
                                node_order *order)
{
    for (size_t i = 0; i < result_count; i++)
        TRY(require(w, w->scope, results[i]));
    TRY(descend(w, NULL));
    for (size_t node = w->scope->node_count; node-- > 0;) {
        if (w->visits[node] == DONE)
            TRY(push(&w->stack, node, w->error));
        w->visits[node] = UNSEEN;
    }
    return descend(w, order);
}

aclsim_status scope_order(const onnx_scope *scope, const char *const *results, size_t result_count,
                          node_order *order, aclsim_error *error)
{
    walk w = {.scope = scope, .visits = calloc(scope->node_count + 1, 1), .error = error};
    aclsim_status status =
        w.visits ? walk_twice(&w, results, result_count, order) : out_of_memory(error);
    free(w.visits);
    free(w.stack.items);
    return status;
}
