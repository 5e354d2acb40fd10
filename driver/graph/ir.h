/*
 * The graph: values, and a list of nodes in an order in which they can run.
 *
 * A value that depends on no input is constant, and is computed only when someone needs its
 * elements (evaluate.h). Passes thus rewrite weights by adding nodes, and `timing` mode never reads
 * them.
 */
#ifndef DRIVER_GRAPH_IR_H
#define DRIVER_GRAPH_IR_H

#include <aclsim/graph.h>

#include "driver/kernels/op.h"

#define GRAPH_MAX_VALUES (1 << 22)
#define GRAPH_MAX_OPERANDS (1 << 16)

/* Memory that graphs share: an arena, and the files and other stores that it keeps alive. */
typedef struct graph_store graph_store;

typedef struct graph_value {
    aclsim_tensor id;
    const char *name;
    aclsim_dtype type;
    tensor_shape shape;
    uint8_t order[SHAPE_MAX_RANK]; /* the layout: dimensions from the outermost in memory */
    struct graph_node *producer;   /* NULL for an input or a literal */
    const void *data;              /* a literal's elements, in `order` */
    const void *assumed;           /* see graph_assume; also what follows from such inputs */
    bool constant;
    bool known; /* constant, or computed from constants and assumed inputs */
    bool bound; /* not constant, yet the compiler has used its values; it is still computed */

    /* Set by graph_count_uses. Being an output counts as a use, as does being bound. */
    size_t uses;
    bool is_output;
} graph_value;

typedef struct graph_node {
    const char *type, *name;
    const char *layer;    /* the names of the source nodes that it stands for, with commas */
    graph_value **inputs; /* NULL for an absent one */
    graph_value **outputs;
    size_t input_count, output_count;
    op_attr *attrs;
    size_t attr_count;
    bool keep_precision;
    struct graph_node *previous, *next;
} graph_node;

typedef struct graph_port {
    const char *name;
    graph_value *value;
} graph_port;

typedef struct graph_ports {
    graph_port *items;
    size_t count, capacity;
} graph_ports;

struct aclsim_graph {
    const char *name;
    graph_store *store;
    graph_value **values; /* by id */
    size_t value_count, value_capacity;
    graph_node *first, *last;
    graph_ports inputs, outputs;
};

/* ---- Memory that lasts as long as the graph and all that is compiled from it ---- */

void *graph_alloc(aclsim_graph *graph, size_t count, size_t item_bytes); /* zeroed, or NULL */
const char *graph_text(aclsim_graph *graph, const char *format, ...) PRINTF_LIKE(2, 3);

/* Calls release(object) once the graph's memory goes, or at once if this fails. */
aclsim_status graph_adopt(aclsim_graph *graph, void *object, void (*release)(void *object),
                          aclsim_error *error);

graph_store *graph_store_new(void);
void graph_store_release(void *store);
graph_store *graph_store_retain(graph_store *store);

/* ---- Building ---- */

/* A value with no producer, in row-major order. */
aclsim_status graph_add_value(aclsim_graph *graph, const char *name, aclsim_dtype type,
                              const tensor_shape *shape, graph_value **value, aclsim_error *error);

/* As aclsim_graph_constant, but `data` is not copied: it must be the graph's own memory. */
aclsim_status graph_add_literal(aclsim_graph *graph, const char *name, aclsim_dtype type,
                                const tensor_shape *shape, const void *data, graph_value **value,
                                aclsim_error *error);
aclsim_status graph_add_port(aclsim_graph *graph, graph_ports *ports, const char *name,
                             graph_value *value, aclsim_error *error);

/* Copies `spec` without checking it, and puts it before `before`, or last if that is NULL. */
aclsim_status graph_link_node(aclsim_graph *graph, const graph_node *spec, graph_node *before,
                              graph_node **node, aclsim_error *error);
void graph_unlink_node(aclsim_graph *graph, graph_node *node);

/*
 * The same after checking it; fills `spec->outputs` with new values. An input that decides a shape
 * must be `known`, and the node gets a literal in its place.
 */
aclsim_status graph_add_node(aclsim_graph *graph, const graph_node *spec, graph_node *before,
                             aclsim_error *error);

/*
 * Gives an input the values to use if a shape or an axis turns out to depend on it. It is then
 * `bound`: the model is right for these values alone. `data` must be the graph's own memory.
 */
void graph_assume(graph_value *input, const void *data);

/* A copy that shares the original's literals. */
aclsim_status graph_clone(const aclsim_graph *graph, aclsim_graph **clone, aclsim_error *error);

/* ---- Reading ---- */

uint64_t graph_bytes(const graph_value *value);
op_tensor graph_view(const graph_value *value); /* absent for NULL */
bool graph_is_row_major(const graph_value *value);
void graph_describe(const char *name, const graph_value *value, aclsim_tensor_info *info);

/* The node as a call, with views of its inputs and then its outputs. Free `*views`. */
aclsim_status graph_call(const graph_node *node, op_call *call, op_tensor **views,
                         aclsim_error *error);

/* Removes the nodes that no output needs, and sets every value's `uses` and `is_output`. */
void graph_count_uses(aclsim_graph *graph);

#endif
