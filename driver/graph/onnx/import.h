/* Converts the nodes of a graph, a subgraph or a local function, one by one. */
#ifndef DRIVER_GRAPH_ONNX_IMPORT_H
#define DRIVER_GRAPH_ONNX_IMPORT_H

#include "driver/graph/onnx/scope.h"

/* What lasts for a whole import. */
typedef struct importer {
    tensor_reader reader;
    graph_value *placeholder; /* a scalar that stands for whatever could not be made */
    size_t converted;
    aclsim_status status; /* the first failure, after which nothing more is added */
    aclsim_error *error;
} importer;

/* What lasts for one body. */
typedef struct import_frame {
    importer *importer;
    onnx_scope scope;
    int64_t opset;
    int depth;
    const char *prefix;                /* of its nodes' names */
    const struct import_frame *caller; /* these three are set inside a local function */
    const pb_node *call;
    const pb_function *function;
} import_frame;

/* The version of ONNX's own operators in a list of opsets. */
int64_t import_opset(OnnxPb__Opset *const *opsets, size_t count, int64_t fallback);

const struct onnx_converter *import_find_converter(const pb_node *node);             /* or NULL */
const pb_function *import_find_function(const onnx_file *file, const pb_node *node); /* or NULL */

/* One message names every operator of these nodes, and of all inside them, with no converter. */
aclsim_status import_check_support(const onnx_file *file, const onnx_scope *scope,
                                   const node_order *order, aclsim_error *error);

aclsim_status import_nodes(import_frame *frame, const node_order *order);

/* What a name stands for, once its producer is converted. */
aclsim_status import_item(const import_frame *frame, const char *name, onnx_item *item);

/* Converts a subgraph of a node of `outer`, with an item for each of its inputs and outputs. */
aclsim_status import_subgraph(const import_frame *outer, const char *node, const pb_graph *graph,
                              const onnx_item *inputs, onnx_item *outputs);

#endif
