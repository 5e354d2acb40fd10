/* The names of one graph or function body, and the order in which its nodes can be converted. */
#ifndef DRIVER_GRAPH_ONNX_SCOPE_H
#define DRIVER_GRAPH_ONNX_SCOPE_H

#include "driver/graph/onnx/file.h"

/* What a name stands for. Sequences exist only while importing, as lists of tensors. */
typedef struct onnx_item {
    graph_value *tensor; /* NULL for a sequence, and for an absent operand */
    graph_value **sequence;
    size_t length;
} onnx_item;

typedef struct scope_name {
    const char *name;
    const struct onnx_scope *scope;
    size_t producer; /* one more than the node's index; 0 if no node gives it */
    const pb_tensor *initializer;
    bool unusable; /* an input of the model that is not a tensor of numbers */
    onnx_item item;
} scope_name;

typedef struct onnx_scope {
    const struct onnx_scope *outer; /* whose names it sees */
    pb_node *const *nodes;
    size_t node_count;
    void *names; /* a tree */
} onnx_scope;

/* Both start from a scope in which only `outer` is set. Close it even if they fail. */
aclsim_status scope_open_graph(onnx_scope *scope, const pb_graph *graph, aclsim_error *error);
aclsim_status scope_open_function(onnx_scope *scope, const pb_function *function,
                                  aclsim_error *error);
void scope_close(onnx_scope *scope);

scope_name *scope_find(const onnx_scope *scope, const char *name); /* or NULL */

/* Indices of nodes. Starts as all zeros; free `items`. */
typedef struct node_order {
    size_t *items;
    size_t count, capacity;
} node_order;

/* The nodes that the results need, producers first and otherwise as written. Refuses a cycle. */
aclsim_status scope_order(const onnx_scope *scope, const char *const *results, size_t result_count,
                          node_order *order, aclsim_error *error);

#endif
