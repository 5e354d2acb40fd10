/* A compiled model, and the options that it is compiled and run with. */
#ifndef DRIVER_GRAPH_MODEL_H
#define DRIVER_GRAPH_MODEL_H

#include "driver/graph/ir.h"
#include "driver/graph/om/container.h"
#include "driver/runtime/runtime.h"

typedef enum precision_list {
    PRECISION_ALLOW,
    PRECISION_INFER,
    PRECISION_CLEAR,
    PRECISION_DENY,
    PRECISION_LISTS
} precision_list;

/* Lists are separated by commas. */
struct aclsim_options {
    run_options run;
    const struct precision_mode *precision; /* NULL keeps the graph's own types */
    uint32_t disabled_passes;               /* bit N for row N of the pass table */
    byte_buffer lists[PRECISION_LISTS];     /* operator types that the user moved to each */
    byte_buffer kept_nodes;
};

/* The options that aclsim_options_set takes besides those of option_table. Ends with a NULL name.
 */
typedef struct compile_option {
    const char *name, *value_name, *help;
    aclsim_status (*set)(aclsim_options *options, int which, const char *value,
                         aclsim_error *error);
    int which;
} compile_option;
extern const compile_option compile_options[];

#define MODEL_MAX_GEARS 100

/* How a program chooses among the gears: the atc flag that made them. */
typedef enum model_dynamism {
    MODEL_STATIC,
    MODEL_DYNAMIC_BATCH,
    MODEL_DYNAMIC_IMAGE,
    MODEL_DYNAMIC_DIMS,
    MODEL_DYNAMIC_RANGES /* one gear for each shape that --input_shape allows */
} model_dynamism;

/* The graph for one set of input shapes. Every gear has the same inputs and outputs by name. */
typedef struct model_gear {
    aclsim_graph *graph;
    const int64_t *key; /* what selects it: the batch size, height and width, or the open dims */
    size_t key_count;
} model_gear;

/* Immutable once its gears are added, and shared by reference count. */
struct aclsim_model {
    om_file file;    /* that it came from; of any other model, only `chip` is set */
    void *file_copy; /* the bytes of one that came from memory */
    model_dynamism dynamism;
    model_gear gears[MODEL_MAX_GEARS];
    size_t gear_count;
    const uint8_t *open_dims; /* for each input, bit N if the user left dimension N open; or NULL */
    int32_t input_format;     /* an aclFormat, only reported back */
    uint32_t disabled_passes; /* some act when the model loads */
    uint32_t references;
};

aclsim_model *model_new(void); /* static, with no gears; NULL if the host is out of memory */
aclsim_model *model_retain(const aclsim_model *model); /* undone by aclsim_model_free */

/* Compiles the graph, and checks that the chip can run every node. It copies the key. */
aclsim_status model_add_gear(aclsim_model *model, const aclsim_graph *graph, const int64_t *key,
                             size_t key_count, const aclsim_options *options, aclsim_error *error);

/* As aclsim_model_open, from a copy of the bytes. `name` is for messages. */
aclsim_status model_from_memory(const void *data, size_t size, const char *name,
                                aclsim_model **model, aclsim_error *error);

/* Applies om_check_chip's rule for a model of another chip. */
aclsim_status model_check_chip(const aclsim_model *model, const rt_device *device,
                               aclsim_error *error);

/* Reads a file's weights to verify their checksum, which opening it leaves out. */
aclsim_status model_verify_weights(const aclsim_model *model, aclsim_error *error);

#endif
