/* What an operator's generator sees: its table row, the call and the plan under way. */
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

    /*
     * Checks inputs and attributes, and gives each output's type and shape. An operator whose
     * result can have several types may take the type from `call->outputs`, unless that is NULL.
     */
    aclsim_status (*infer)(const struct op_def *def, const op_call *call, op_tensor *outputs,
                           aclsim_error *error);

    /*
     * Adds the steps. The outputs agree with `infer`, and at least one is not empty. Of the inputs,
     * only those in `constant_inputs` and those of one element keep their `constant`.
     */
    aclsim_status (*plan)(planner *p, const plan_call *call, aclsim_error *error);
    const void *data; /* for functions that serve many rows */
} op_def;

/* As op_view, for a call that `infer` has accepted. `view` arrives as the packed output. */
typedef bool op_view_function(const op_def *def, const op_call *call, size_t output,
                              op_tensor *view, int64_t *offset_bytes);

/* The `data` of a row whose `plan` is plan_view starts with this. */
typedef struct op_view_data {
    op_view_function *view;
} op_view_data;

/*
 * A `plan` that copies each output from its view of input 0. Where the function gives no view for
 * a strided input, it is asked again for a packed copy.
 */
aclsim_status plan_view(planner *p, const plan_call *call, aclsim_error *error);

/* Each family's rows, ending with one whose type is NULL. */
#define OP_FAMILY(name) extern const op_def op_##name##_defs[];
#include "driver/kernels/families.def"
#undef OP_FAMILY

const op_def *op_find(const char *type); /* NULL if there is none */

/* A missing attribute gives the fallback, or NULL. A number converts to the kind asked for. */
const op_attr *op_attr_find(const op_call *call, const char *name);
int64_t op_attr_int(const op_call *call, const char *name, int64_t fallback);
float op_attr_float(const op_call *call, const char *name, float fallback);
const char *op_attr_string(const op_call *call, const char *name, const char *fallback);

/* An input that the call has and that is not absent; else NULL. */
const op_tensor *op_input(const op_call *call, size_t index);

/* Reads one element of a tensor that has `constant`, whatever its type. */
int64_t op_constant_int(const op_tensor *tensor, int64_t index);
double op_constant_float(const op_tensor *tensor, int64_t index);

/* Counts a negative axis from the end, and refuses one that a tensor of this rank lacks. */
aclsim_status op_axis(int64_t axis, int rank, int *result, aclsim_error *error);

const dev_chip *plan_chip(const planner *p);
const char *plan_name(const planner *p); /* the operator being planned: a name for its kernels */

/* A packed tensor in the workspace, aligned to 512 bytes. */
plan_tensor plan_temporary(planner *p, aclsim_dtype type, const tensor_shape *shape);

#define PLAN_MAX_ARGS 128

/* Finishes the builder and adds its kernel as a step. `arg N` in it reads the pointer args[N]. */
aclsim_status plan_kernel(planner *p, aclsim_builder *builder, int64_t blocks, const plan_ref *args,
                          size_t arg_count, aclsim_error *error);

/* A view as the AI CPU sees it. `data` is its first element; NULL if it is empty or absent. */
typedef struct cpu_tensor {
    op_tensor view;
    void *data;
} cpu_tensor;

#define PLAN_MAX_CPU_TENSORS 24

/* Irregular work. The plan copies all of this. */
typedef struct plan_cpu_step {
    /*
     * `tensors` are the inputs, then the outputs. `work` already counts their bytes and
     * `operations`. In `timing` mode it is not called unless every tensor's data is kept.
     */
    aclsim_status (*run)(const void *params, const cpu_tensor *tensors, dev_cpu_work *work,
                         aclsim_error *error);
    const void *params;
    size_t param_bytes;
    const plan_tensor *inputs, *outputs;
    size_t input_count, output_count;
    int64_t operations;
} plan_cpu_step;

aclsim_status plan_cpu(planner *p, const plan_cpu_step *step, aclsim_error *error);

/* Adds the steps of another operator: the way to compose them. */
aclsim_status plan_op(planner *p, const char *type, const plan_tensor *inputs, size_t input_count,
                      const plan_tensor *outputs, size_t output_count, const op_attr *attrs,
                      size_t attr_count, aclsim_error *error);

/* Adds a step that copies any view to any other, broadcasting it and converting the type. */
aclsim_status plan_copy(planner *p, const plan_tensor *dst, const plan_tensor *src,
                        aclsim_error *error);

/* Adds a step that sets every element of a view. */
aclsim_status plan_fill(planner *p, const plan_tensor *dst, double value, aclsim_error *error);

/* Part of a view: `count` positions of one dimension, `step` apart, from `first`. */
plan_tensor plan_slice(const plan_tensor *tensor, int dim, int64_t first, int64_t count,
                       int64_t step);

/* Sees a dimension as [length / inner, inner]; `inner` must divide it. Refused at the top rank. */
aclsim_status plan_split_axis(plan_tensor *tensor, int dim, int64_t inner, aclsim_error *error);

#endif
