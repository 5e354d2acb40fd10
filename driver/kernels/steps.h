/* The inside of a plan, shared by the files that make, cache, label and launch one. */
#ifndef DRIVER_KERNELS_STEPS_H
#define DRIVER_KERNELS_STEPS_H

#include <stdatomic.h>

#include "driver/kernels/plan.h"

typedef struct plan_step {
    char name[64];
    rt_label *label;
    aclsim_kernel *kernel; /* NULL on the AI CPU */
    uint32_t blocks;
    plan_ref *args;
    size_t arg_count;
    plan_cpu_step cpu; /* owns `params` and `inputs`, which the outputs follow */
} plan_step;

/* The call as a trace shows it. */
typedef struct plan_text {
    byte_buffer op_type, attributes;
    byte_buffer shapes[2], types[2], formats[2]; /* of the inputs and of the outputs */
} plan_text;

struct op_plan {
    atomic_uint references;
    plan_step *steps;
    size_t step_count, step_capacity;
    int64_t workspace_bytes;
    plan_text text;
    op_tensor *operands; /* the inputs, then the outputs */
    size_t input_count, output_count;
};

/* Whether a generator sees this input's values, which are then part of the plan's signature. */
bool op_keeps_constant(const op_def *def, const op_tensor *input, size_t index);

/* op_infer takes the outputs as hints; a plan needs them to be views. */
aclsim_status op_check_outputs(const op_def *def, const op_call *call, aclsim_error *error);

aclsim_status plan_generate(const dev_chip *chip, const op_call *call, op_plan **plan,
                            aclsim_error *error);
op_plan *plan_retain(const op_plan *plan);

/* Gives every step its label. */
aclsim_status plan_describe(op_plan *plan, const op_call *call, aclsim_error *error);
void plan_text_free(plan_text *text);

aclsim_status plan_keep_operands(op_plan *plan, const op_call *call, aclsim_error *error);

/* For the checker. */
void plan_check_operands(const op_plan *plan, const op_buffers *buffers);
void op_check_chip(const dev_chip *chip, const op_call *call);

#endif
