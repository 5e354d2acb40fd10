/* How TensorFlow's operators become nodes of our graphs: one row for each, in a few families. */
#ifndef DRIVER_TENSORFLOW_RULES_RULES_H
#define DRIVER_TENSORFLOW_RULES_RULES_H

#include <aclsim/graph.h>

#include "driver/tensorflow/nodes.h"

/* A row leaves out the fields that it does not use. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* One node's translation. The first failure stays in `status`, and later calls then do nothing. */
typedef struct translation {
    aclsim_graph *graph;
    arena *memory;
    const Pb__Node *node;
    const struct rule *rule;
    const aclsim_tensor *in;
    aclsim_tensor *out;
    size_t in_count, out_count;
    aclsim_status status;
    aclsim_error *error;
} translation;

enum {
    BUILT_IN = 1,       /* TensorFlow has a kernel for every device; the rule serves clusters */
    VIEW = 2,           /* only moves its input, so alone it is no reason for a cluster */
    READS_SHAPE = 4,    /* gives facts about shapes, which are known when a cluster compiles */
    READS_VARIABLE = 8, /* a variable's handle arrives as its value */
    UPDATES = 16 | 8,   /* and the outputs are the variables' new values */
    IN_PLACE = 32 | 24, /* which one elementwise kernel may write over the old */
    DRAWS_RANDOM = 64,  /* gets one more input, the generator's key and counter: uint64[3] */
    PRODUCT = 128       /* runs on the cube */
};

/* TensorFlow keeps int32 tensors on the host, so only clusters compute those on the device. */
#define TYPE(name) (1U << ACLSIM_##name)
#define CUBE_FLOATS (TYPE(F16) | TYPE(BF16) | TYPE(F32))
#define FLOATS (CUBE_FLOATS | TYPE(F64))
#define INTEGERS (TYPE(I8) | TYPE(U8) | TYPE(I16) | TYPE(U16) | TYPE(U32) | TYPE(I64) | TYPE(U64))
#define NUMBERS (FLOATS | INTEGERS)
#define ANY_TYPE (NUMBERS | TYPE(BOOL))

#define ARG(index) (1U << (index))

typedef struct rule {
    const char *op;
    uint32_t types;                    /* of the operator's main type attribute, if it has one */
    void (*translate)(translation *t); /* NULL for `direct` */
    const char *type;                  /* our operator, if it has another name */
    const char *attrs;                 /* to pass on: "keep_dims transpose_a:transpose_x1" */
    uint32_t constants;                /* the arguments whose values decide a shape */
    unsigned flags;
} rule;

/* Each ends with a NULL `op`. */
extern const rule math_rules[], array_rules[], shape_rules[], network_rules[], variable_rules[];

const rule *rule_at(size_t index); /* NULL past the last */
const rule *rule_find(const char *op);
const char *rule_type_attr(const rule *row); /* the one that `types` constrains, or NULL */

/* ---- For translators ---- */

void direct(translation *t); /* the same inputs and outputs, under the row's `type` and `attrs` */
void pass_through(translation *t); /* the outputs are the inputs */
void refuse(translation *t, aclsim_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Designated initialisers for an aclsim_node. */
#define INPUTS(...)                                                                                \
    .inputs = (aclsim_tensor[]){__VA_ARGS__},                                                      \
    .input_count = COUNT_OF(((aclsim_tensor[]){__VA_ARGS__}))
#define ATTRS(...)                                                                                 \
    .attrs = (aclsim_attr[]){__VA_ARGS__}, .attr_count = COUNT_OF(((aclsim_attr[]){__VA_ARGS__}))
#define INT_ATTR(name, value) ((aclsim_attr){name, 1, .ints = &(int64_t){value}})
#define FLOAT_ATTR(name, value) ((aclsim_attr){name, 1, .floats = &(float){value}})

/* Adds a node under the translated one's name, with the attributes that `passed` lists too. */
void emit_many(translation *t, aclsim_node node, const char *passed, aclsim_tensor *outputs,
               size_t output_count);
aclsim_tensor emit(translation *t, aclsim_node node);
#define OP(t, name, ...) emit(t, (aclsim_node){name, INPUTS(__VA_ARGS__)})

aclsim_tensor_info info_of(translation *t, aclsim_tensor tensor);
int64_t element_count(const aclsim_tensor_info *info);

/* The elements of an int32 or int64 tensor that depends on no input. None after a failure. */
typedef struct integers {
    int64_t *items;
    size_t count;
} integers;
integers integers_of(translation *t, aclsim_tensor tensor);

aclsim_tensor constant(translation *t, aclsim_tensor_info info, const void *data);
aclsim_tensor integer_list(translation *t, aclsim_dtype type, const int64_t *items, size_t count);
aclsim_tensor number_like(translation *t, aclsim_tensor like, double value);
aclsim_tensor cast(translation *t, aclsim_tensor tensor, aclsim_dtype type);
aclsim_tensor reshape(translation *t, aclsim_tensor tensor, const int64_t *dims, size_t rank);
aclsim_dtype type_attr(const translation *t, const char *name);

#endif
