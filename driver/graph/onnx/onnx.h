/* Reads ONNX models, and builds graphs from them. docs/onnx.md says what is supported. */
#ifndef DRIVER_GRAPH_ONNX_ONNX_H
#define DRIVER_GRAPH_ONNX_ONNX_H

#include "driver/graph/ir.h"

/* A parsed model. Graphs built from it keep what they need, so it may be closed first. */
typedef struct onnx_file onnx_file;

/* Messages start with the path. */
aclsim_status onnx_open(const char *path, onnx_file **file, aclsim_error *error);

/* From a copy of the bytes. Such a model has no folder, so it may have no external data. */
aclsim_status onnx_from_memory(const void *data, size_t size, onnx_file **file,
                               aclsim_error *error);
void onnx_close(onnx_file *file);

/* An input as the model declares it. */
typedef struct onnx_input {
    const char *name;
    aclsim_dtype type;
    tensor_shape shape;                  /* -1 for an open dimension, or as the rank if unknown */
    const char *symbols[SHAPE_MAX_RANK]; /* the names of open dimensions, or NULL */
} onnx_input;

/* Those that have no initializer, in the model's order, which is also the graph's. */
const onnx_input *onnx_inputs(const onnx_file *file, size_t *count);
const char *onnx_output_name(const onnx_file *file, size_t index); /* NULL past the last */

/* The name of a node's output tensor, or NULL if the model has no such node or output. */
const char *onnx_node_output(const onnx_file *file, const char *node, size_t index);

typedef struct onnx_binding {
    const char *name;
    tensor_shape shape; /* must agree with the fixed dimensions, unless `resizes` is set */
    const void *values; /* or NULL; see graph_assume. They must outlive the graph's use */
} onnx_binding;

/*
 * What to build; all zeros asks for the model as it is. An open dimension that no binding gives
 * takes its size from another of the same name, or else from `open_size`.
 */
typedef struct onnx_request {
    const onnx_binding *bindings;
    size_t binding_count;
    bool resizes;               /* a binding may change a dimension that the model fixes */
    int64_t open_size;          /* 0 refuses a dimension that stays open */
    const char *const *outputs; /* names of tensors, in place of the model's outputs */
    size_t output_count;
} onnx_request;

/* Converts the nodes that the outputs need. Inputs and outputs keep their names. */
aclsim_status onnx_build(const onnx_file *file, const onnx_request *request, aclsim_graph **graph,
                         aclsim_error *error);

#endif
