/* What passes share. A pass starts with current use counts, and may leave dead nodes behind. */
#ifndef DRIVER_GRAPH_PASSES_PASS_H
#define DRIVER_GRAPH_PASSES_PASS_H

#include "driver/graph/model.h"

#define PASS(id, number, name, function) PASS_##id = (number),
typedef enum pass_id {
#include "driver/graph/passes/passes.def"
} pass_id;
#undef PASS

static inline bool pass_is_on(uint32_t disabled, pass_id id)
{
    return !(disabled >> id & 1U);
}

/* The first failure stays in `status`; the functions below then do nothing and give NULL or false.
 */
typedef struct pass_context {
    aclsim_graph *graph;
    const aclsim_options *options;
    const dev_chip *chip;
    aclsim_status status;
    aclsim_error *error;
} pass_context;

typedef void pass_function(pass_context *c);
pass_function pass_fuse_patterns, pass_fuse_bias, pass_fuse_batch_norm, pass_fuse_activation,
    pass_precision, pass_fuse_elementwise, pass_layout, pass_fold_constants;

/* Refuses a node to keep that the graph lacks: a misspelt name would narrow it unnoticed. */
aclsim_status precision_check_kept(const aclsim_graph *graph, const aclsim_options *options,
                                   aclsim_error *error);

/* For the option table: `which` is a precision_list. */
aclsim_status precision_set_mode(aclsim_options *options, int which, const char *name,
                                 aclsim_error *error);

/* Designated initialisers for a graph_node's lists. */
#define WITH_INPUTS(...)                                                                           \
    .inputs = (graph_value *[]){__VA_ARGS__},                                                      \
    .input_count = COUNT_OF(((graph_value *[]){__VA_ARGS__}))
#define WITH_ATTRS(...)                                                                            \
    .attrs = (op_attr[]){__VA_ARGS__}, .attr_count = COUNT_OF(((op_attr[]){__VA_ARGS__}))
#define INT_ATTR(name, value)                                                                      \
    {                                                                                              \
        name, OP_ATTR_INTS, 1, .ints = &(int64_t)                                                  \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }
#define FLOAT_ATTR(name, value)                                                                    \
    {                                                                                              \
        name, OP_ATTR_FLOATS, 1, .floats = &(float)                                                \
        {                                                                                          \
            value                                                                                  \
        }                                                                                          \
    }

bool pass_check(pass_context *c, aclsim_status status); /* records a failure; true if none so far */
void *pass_alloc(pass_context *c, size_t count, size_t item_bytes);

bool pass_in_list(const char *word, const char *list); /* separated by commas; `list` may be NULL */
graph_value *pass_input(const graph_node *node, size_t index); /* NULL if it is absent */
int64_t pass_int(const graph_node *node, const char *attribute, int64_t fallback);
bool pass_channels_first(const graph_node *convolution); /* by its `data_format` */

/* The node that makes `value`, if its type is in the list and nothing else uses the value. */
graph_node *pass_sole_producer(const graph_value *value, const char *types);

bool pass_is_elementwise(pass_context *c, const graph_node *node); /* and may be fused */

/* True if the value is a constant of one element. */
bool pass_scalar(pass_context *c, graph_value *value, double *number);

/* Adds a node with one output before `before`, under that node's name unless `spec` has one. */
graph_value *pass_emit(pass_context *c, graph_node *before, graph_node spec);
graph_value *pass_number(pass_context *c, float number); /* an fp32 scalar */
graph_value *pass_cast(pass_context *c, graph_node *before, graph_value *value, aclsim_dtype type);
graph_value *pass_reshape(pass_context *c, graph_node *before, graph_value *value,
                          const tensor_shape *shape);

/* Gives each output's view, or false if the operator refuses the node. */
bool pass_infer(pass_context *c, const graph_node *spec, op_tensor *outputs);

/*
 * Lets `spec` compute the one output of the last of `sources`, in its place and under the names of
 * them all. Does nothing if the operator refuses `spec`, or gives another type or shape.
 */
bool pass_replace(pass_context *c, graph_node *const *sources, size_t count, graph_node spec);

#endif
