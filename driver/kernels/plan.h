/* What an operator's generator sees: its table row, the call's attributes and the plan under way.
 */
#ifndef DRIVER_KERNELS_PLAN_H
#define DRIVER_KERNELS_PLAN_H

#include "driver/kernels/op.h"

typedef struct planner planner;

/* Device memory, known only at launch: one of the call's tensors or the workspace, plus bytes. */
typedef enum plan_base { PLAN_INPUT, PLAN_OUTPUT, PLAN_WORKSPACE, PLAN_ABSENT } plan_base;
typedef struct plan_ref {
    plan_base base;
    uint32_t index;
    int64_t offset;
} plan_ref;

/* A view with its place. */
typedef struct plan_tensor {
    op_tensor view;
    plan_ref ref;
} plan_tensor;

/* A call whose tensors have places. */
typedef struct plan_call {
    const struct op_def *def;
    const op_call *call;
    const plan_tensor *inputs, *outputs;
} plan_call;

typedef struct op_def {
    const char *type;
    uint8_t min_inputs, max_inputs; /* 255 for any number */
    uint8_t min_outputs, max_outputs;
    uint32_t constant_inputs; /* bit N: input N must have `constant` */

    /* Checks inputs and attributes, and gives each output's type and shape. */
    aclsim_status (*infer)(const struct op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error);

    /* Adds the steps. The outputs agree with `infer`, and at least one is not empty. */
    aclsim_status (*plan)(planner *p, const plan_call *call, aclsim_error *error);
    const void *data; /* for functions that serve many rows */
} op_def;

/* Each family's rows, ending with one whose type is NULL. */
extern const op_def op_product_defs[];

/* A missing attribute gives the fallback, or NULL. A number converts to the kind asked for. */
const op_attr *op_attr_find(const op_call *call, const char *name);
int64_t op_attr_int(const op_call *call, const char *name, int64_t fallback);
float op_attr_float(const op_call *call, const char *name, float fallback);
const char *op_attr_string(const op_call *call, const char *name, const char *fallback);

const dev_chip *plan_chip(const planner *p);

/* A packed tensor in the workspace, aligned to 512 bytes. */
plan_tensor plan_temporary(planner *p, aclsim_dtype type, const tensor_shape *shape);

/* Finishes the builder and adds its kernel as a step. `arg N` in it reads the pointer args[N]. */
aclsim_status plan_kernel(planner *p, aclsim_builder *builder, int64_t blocks, const plan_ref *args,
                          size_t arg_count, aclsim_error *error);

/* Adds the steps of another operator: the way to compose them. */
aclsim_status plan_op(planner *p, const char *type, const plan_tensor *inputs, size_t input_count,
                      const plan_tensor *outputs, size_t output_count, const op_attr *attrs,
                      size_t attr_count, aclsim_error *error);

/* Adds a step that copies any view to any other of that shape, converting the type. */
aclsim_status plan_copy(planner *p, const plan_tensor *dst, const plan_tensor *src,
                        aclsim_error *error);

#endif
