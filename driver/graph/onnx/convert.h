/*
 * What a converter works with. After a failure every function here does nothing and returns
 * something harmless (a scalar, 0, an empty list), so a converter checks only in its loops.
 */
#ifndef DRIVER_GRAPH_ONNX_CONVERT_H
#define DRIVER_GRAPH_ONNX_CONVERT_H

#include "driver/graph/onnx/import.h"
#include "driver/graph/passes/pass.h"
#include "isa/base/dtype.h"

#define MAX_RULES 10
#define MAX_FORWARDED 16 /* attributes */
#define MAX_ATTRIBUTES 64
#define ANY GRAPH_MAX_OPERANDS

typedef struct conversion conversion;

/* Passes an attribute on to the operator that forward() adds. */
typedef struct attr_rule {
    const char *from, *to;
    enum { NO_DEFAULT, INT_DEFAULT, FLOAT_DEFAULT, TEXT_DEFAULT } kind;
    int64_t integer;
    float real;
    const char *text;
} attr_rule;

/* clang-format off */
#define KEEP(name) {name, name, .kind = NO_DEFAULT}
#define RENAME(from, to) {from, to, .kind = NO_DEFAULT}
#define INT_RULE(from, to, fallback) {from, to, INT_DEFAULT, .integer = (fallback)}
#define FLOAT_RULE(from, to, fallback) {from, to, FLOAT_DEFAULT, .real = (fallback)}
#define TEXT_RULE(from, to, fallback) {from, to, TEXT_DEFAULT, .text = (fallback)}
/* clang-format on */

/* One ONNX operator. With no function, the node becomes one `target` with the same operands. */
typedef struct onnx_converter {
    const char *name;
    size_t min_inputs, max_inputs;
    const char *target; /* NULL for an operator of the same name */
    void (*function)(conversion *c);
    attr_rule rules[MAX_RULES];
    bool takes_sequences;
} onnx_converter;

/* Each ends with a NULL name. */
extern const onnx_converter onnx_math[], onnx_products[], onnx_norms[], onnx_movement[],
    onnx_constants[], onnx_windows[], onnx_control[], onnx_recurrent[], onnx_attention[];

struct conversion {
    importer *importer;
    const import_frame *frame;
    const pb_node *node;
    const char *name;
    int64_t opset;
    onnx_item *items; /* its inputs */

    /* Set by convert(). */
    const char *target;
    onnx_item *results;
    size_t input_count, output_count; /* without the absent ones at the end */
    uint64_t attributes_read;         /* one that nobody reads is refused, never ignored */
    op_attr forwarded[MAX_FORWARDED];
    size_t forwarded_count;
};

aclsim_status convert(conversion *c, const onnx_converter *converter, onnx_item *results);

/* ---- Failing ---- */

static inline bool failed(const conversion *c)
{
    return c->importer->status != ACLSIM_OK;
}

bool succeeds(conversion *c, aclsim_status status); /* of a call made before any failure */
void refuse(conversion *c, const char *format, ...) PRINTF_LIKE(2, 3);
void *cv_alloc(conversion *c, size_t count, size_t item_bytes); /* NULL after a failure */

/* Refuses the node with a message unless the condition holds. False after any failure. */
#define require(c, condition, ...) holds(c, (condition) || (refuse(c, __VA_ARGS__), false))

static inline bool holds(const conversion *c, bool condition)
{
    return condition && !failed(c);
}

/* ---- Reading the node ---- */

typedef struct int_list {
    const int64_t *items; /* NULL if it was not given */
    size_t count;
} int_list;

const pb_attribute *cv_attribute(conversion *c, const char *name); /* or NULL */
int64_t cv_int(conversion *c, const char *name, int64_t fallback);
float cv_float(conversion *c, const char *name, float fallback);
const char *cv_text(conversion *c, const char *name, const char *fallback);
int_list cv_ints(conversion *c, const char *name);
aclsim_dtype cv_type(conversion *c, const char *name, aclsim_dtype fallback);
int cv_axis(conversion *c, int64_t axis, int rank); /* checked, and counted from the front */

graph_value *cv_input(conversion *c, size_t index);    /* a failure if it is absent */
graph_value *cv_optional(conversion *c, size_t index); /* NULL if it is absent */
bool cv_wants(const conversion *c, size_t output);

/* Integers that later opsets take as an input and earlier ones as an attribute; or NULL. */
graph_value *cv_operand(conversion *c, size_t index, const char *attribute);

/* Computes a value now, which binds the model's inputs that it depends on. NULL is not given. */
int_list cv_known_ints(conversion *c, graph_value *value);
double cv_known_number(conversion *c, graph_value *value, size_t index);
int64_t cv_known_int(conversion *c, graph_value *value); /* its first element */

/* ---- Adding values ---- */

graph_value *cv_literal(conversion *c, aclsim_dtype type, const tensor_shape *shape,
                        const void *data); /* copied */
graph_value *cv_scalar(conversion *c, aclsim_dtype type, double number);
graph_value *cv_list(conversion *c, const int64_t *items, size_t count);
graph_value *cv_filled(conversion *c, graph_value *scalar, const tensor_shape *shape);

/* Adds a node with `spec.output_count` outputs, or one, and gives the first. */
graph_value *cv_emit(conversion *c, graph_node spec);

#define INPUTS(...) WITH_INPUTS(__VA_ARGS__)
#define OP(type, ...) cv_emit(c, (graph_node){type, WITH_INPUTS(__VA_ARGS__)})
#define OP_WITH(type, inputs, ...) cv_emit(c, (graph_node){type, inputs, WITH_ATTRS(__VA_ARGS__)})
#define LIST(...) cv_list(c, (const int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))
#define SHAPE(...) (&(tensor_shape){COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* These add nothing if there is nothing to change. The first two pass NULL through. */
graph_value *cv_cast(conversion *c, graph_value *x, aclsim_dtype type);
graph_value *cv_reshape(conversion *c, graph_value *x, const tensor_shape *shape);
graph_value *cv_scale(conversion *c, graph_value *x, double factor);
graph_value *cv_slice(conversion *c, graph_value *x, int axis, int64_t start, int64_t end);
graph_value *cv_concat(conversion *c, graph_value **parts, size_t count, int64_t axis);

graph_value *cv_pick(conversion *c, graph_value *x, int axis, int64_t index); /* drops the axis */
graph_value *cv_stack(conversion *c, graph_value **parts, size_t count, int64_t axis);

/* A vector reshaped so that it broadcasts along one axis of a tensor; anything else as it is. */
graph_value *cv_along(conversion *c, graph_value *vector, int axis, int rank);

/* ---- Results ---- */

void give(conversion *c, size_t output, graph_value *value); /* if the node has that output */

/* Adds the target, with the attributes of the rules and those added here, as the node's results. */
void forward(conversion *c);
void forward_inputs(conversion *c, graph_value **inputs, size_t count);
void forward_int(conversion *c, const char *name, int64_t value);
void forward_ints(conversion *c, const char *name, const int64_t *items, size_t count);
void forward_float(conversion *c, const char *name, float value);
void forward_text(conversion *c, const char *name, const char *text);

#define FORWARD(...)                                                                               \
    forward_inputs(c, (graph_value *[]){__VA_ARGS__}, COUNT_OF(((graph_value *[]){__VA_ARGS__})))

#endif
