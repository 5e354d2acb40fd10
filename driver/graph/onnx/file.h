/* A parsed model, and the tensors that it holds. */
#ifndef DRIVER_GRAPH_ONNX_FILE_H
#define DRIVER_GRAPH_ONNX_FILE_H

#include "driver/graph/onnx/onnx.h"
#include "driver/graph/onnx/schema.pb-c.h"

#define ONNX_MAX_NESTING 32 /* of subgraphs, and of calls of local functions */

typedef OnnxPb__Attribute pb_attribute;
typedef OnnxPb__Function pb_function;
typedef OnnxPb__Graph pb_graph;
typedef OnnxPb__Node pb_node;
typedef OnnxPb__Tensor pb_tensor;

struct onnx_file {
    aclsim_graph *memory; /* an empty graph, whose store holds all the rest */
    const char *path;     /* NULL for a model from memory */
    const OnnxPb__Model *model;
    onnx_input *inputs; /* ACLSIM_NO_TYPE for one that is not a tensor of numbers */
    size_t input_count;
};

typedef struct file_mapping {
    const uint8_t *data;
    size_t size;
} file_mapping;

/* Maps a regular file. Refuses a Git LFS pointer. Messages do not name the file. */
aclsim_status onnx_map(const char *path, file_mapping *mapping, aclsim_error *error);
void onnx_unmap(const file_mapping *mapping);

/* From ONNX's number for an element type. */
aclsim_status onnx_type(int64_t number, aclsim_dtype *type, aclsim_error *error);

/* Turns tensors into literals of one graph, which keeps their files mapped. */
typedef struct tensor_reader {
    const onnx_file *file;
    aclsim_graph *graph;
    struct data_file *mapped; /* a list; starts as NULL */
} tensor_reader;

aclsim_status onnx_read_tensor(tensor_reader *reader, const pb_tensor *tensor, const char *name,
                               graph_value **value, aclsim_error *error);

#endif
