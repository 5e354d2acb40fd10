/*
 * Builds, compiles and runs graphs of operators. docs/compiler.md has an example.
 *
 * A graph has static shapes. Its nodes are the operators of docs/operators.md, and each is checked
 * as it is added. A call that fails changes nothing. One thread at a time may use an object.
 * Each object keeps alive what it needs of the others, so they may be freed in any order.
 */
#ifndef ACLSIM_GRAPH_H
#define ACLSIM_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <aclsim/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ACLSIM_MAX_RANK 8

/* ---- Options ---- */

typedef struct aclsim_options aclsim_options;

/* Starts from the ACLSIM_* variables. Wherever options are taken, NULL stands for these. */
aclsim_status aclsim_options_new(aclsim_options **options, aclsim_error *error);

/* `name` is a flag of `aclsim infer` without its dashes: "soc", "mode", "precision-mode", ... */
aclsim_status aclsim_options_set(aclsim_options *options, const char *name, const char *value,
                                 aclsim_error *error);
void aclsim_options_free(aclsim_options *options);

/* ---- Graphs ---- */

typedef struct aclsim_graph aclsim_graph;
typedef int32_t aclsim_tensor; /* a value in one graph */
#define ACLSIM_NO_TENSOR (-1)  /* an optional input that is absent */

/* Tensors are exchanged packed, in row-major order. */
typedef struct aclsim_tensor_info {
    const char *name; /* may be NULL when given; lasts as long as its owner when returned */
    aclsim_dtype type;
    int rank;
    int64_t dims[ACLSIM_MAX_RANK];
} aclsim_tensor_info;

/* Set one of `ints` (also for bools and types), `floats` and `string`. */
typedef struct aclsim_attr {
    const char *name;
    size_t count; /* of ints or floats */
    const int64_t *ints;
    const float *floats;
    const char *string;
} aclsim_attr;

typedef struct aclsim_node {
    const char *type;
    const char *name; /* shown in traces; may be NULL */
    const aclsim_tensor *inputs;
    size_t input_count;
    const aclsim_attr *attrs;
    size_t attr_count;
    bool keep_precision; /* opts out of the precision mode */
} aclsim_node;

aclsim_status aclsim_graph_new(const char *name, aclsim_graph **graph, aclsim_error *error);
void aclsim_graph_free(aclsim_graph *graph);

/* These copy what they are given. */
aclsim_status aclsim_graph_input(aclsim_graph *graph, const aclsim_tensor_info *info,
                                 aclsim_tensor *tensor, aclsim_error *error);
aclsim_status aclsim_graph_constant(aclsim_graph *graph, const aclsim_tensor_info *info,
                                    const void *data, aclsim_tensor *tensor, aclsim_error *error);
aclsim_status aclsim_graph_node(aclsim_graph *graph, const aclsim_node *node,
                                aclsim_tensor *outputs, size_t output_count, aclsim_error *error);
aclsim_status aclsim_graph_output(aclsim_graph *graph, const char *name, aclsim_tensor tensor,
                                  aclsim_error *error);

aclsim_status aclsim_graph_describe(const aclsim_graph *graph, aclsim_tensor tensor,
                                    aclsim_tensor_info *info, aclsim_error *error);

/* Both are false past the last one. */
bool aclsim_graph_describe_input(const aclsim_graph *graph, size_t index, aclsim_tensor_info *info);
bool aclsim_graph_describe_output(const aclsim_graph *graph, size_t index,
                                  aclsim_tensor_info *info);

/* Computes the elements of a tensor that depends on no input, such as a shape. */
aclsim_status aclsim_graph_evaluate(aclsim_graph *graph, aclsim_tensor tensor, void *data,
                                    aclsim_error *error);

/*
 * Builds a graph from an .onnx file. `shapes` gives the name, rank and dimensions of each input
 * that the model leaves open; their types are not read.
 */
aclsim_status aclsim_graph_import_onnx(const char *path, const aclsim_tensor_info *shapes,
                                       size_t shape_count, aclsim_graph **graph,
                                       aclsim_error *error);

/* ---- Models: compiled graphs ---- */

typedef struct aclsim_model aclsim_model;

/* The graph stays as it is. */
aclsim_status aclsim_graph_compile(const aclsim_graph *graph, const aclsim_options *options,
                                   aclsim_model **model, aclsim_error *error);
aclsim_status aclsim_model_save(const aclsim_model *model, const char *path, aclsim_error *error);
aclsim_status aclsim_model_open(const char *path, aclsim_model **model, aclsim_error *error);
void aclsim_model_free(aclsim_model *model);

/* False past the last one. A model with several sets of shapes gives, and runs, its first. */
bool aclsim_model_input(const aclsim_model *model, size_t index, aclsim_tensor_info *info);
bool aclsim_model_output(const aclsim_model *model, size_t index, aclsim_tensor_info *info);

/* ---- Running ---- */

typedef struct aclsim_device aclsim_device; /* a chip of its own, apart from those of ACL */
typedef struct aclsim_runner aclsim_runner; /* a model with its weights on a device */

aclsim_status aclsim_device_open(const aclsim_options *options, aclsim_device **device,
                                 aclsim_error *error);
void aclsim_device_close(aclsim_device *device);

/* Threads may use different runners of one device; their runs take turns. */
aclsim_status aclsim_runner_new(aclsim_device *device, const aclsim_model *model,
                                aclsim_runner **runner, aclsim_error *error);
void aclsim_runner_free(aclsim_runner *runner);

/*
 * Copies the inputs in, runs the model and copies the outputs back; a NULL output is skipped.
 * `latency_ns`, unless NULL, gets the simulated time without those copies: 0 in `values` mode.
 */
aclsim_status aclsim_runner_run(aclsim_runner *runner, const void *const *inputs,
                                void *const *outputs, int64_t *latency_ns, aclsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
