/* AI CPU steps whose inputs travel in the task: constants have no place in device memory. */
#include <stdlib.h>

#include "driver/kernels/cpu/element.h"

/* The step's own parameters follow, then each input's elements. */
typedef struct carried {
    plan_cpu_step step;
    op_tensor inputs[CPU_MAX_CONSTANTS];
    max_align_t rest[];
} carried;

static size_t input_bytes(const op_tensor *input)
{
    return (size_t)shape_elements(&input->shape) * dtype_bytes(input->type);
}

static aclsim_status run_carried(const void *params, const cpu_tensor *outputs, dev_cpu_work *work,
                                 aclsim_error *error)
{
    const carried *c = params;
    cpu_tensor tensors[CPU_MAX_CONSTANTS + PLAN_MAX_CPU_TENSORS];
    char *data = (char *)c->rest + c->step.param_bytes;
    for (size_t i = 0; i < c->step.input_count; data += input_bytes(&c->inputs[i++])) {
        tensors[i] = (cpu_tensor){c->inputs[i], data};
        work->bytes_read += (int64_t)input_bytes(&c->inputs[i]);
    }
    memcpy(tensors + c->step.input_count, outputs, c->step.output_count * sizeof *outputs);
    return c->step.run(c->rest, tensors, work, error);
}

aclsim_status plan_cpu_on_constants(planner *p, const plan_cpu_step *step, aclsim_error *error)
{
    size_t bytes = sizeof(carried) + step->param_bytes;
    for (size_t i = 0; i < step->input_count; i++)
        bytes += input_bytes(&step->inputs[i].view);
    carried *c = calloc(1, bytes);
    if (!c)
        return out_of_memory(error);
    c->step = *step;
    char *data = (char *)c->rest + step->param_bytes;
    if (step->params)
        memcpy(c->rest, step->params, step->param_bytes);
    for (size_t i = 0; i < step->input_count; data += input_bytes(&c->inputs[i++])) {
        c->inputs[i] = step->inputs[i].view;
        if (c->inputs[i].constant)
            memcpy(data, c->inputs[i].constant, input_bytes(&c->inputs[i]));
    }
    aclsim_status status = plan_cpu(p,
                                    &(plan_cpu_step){run_carried, c, bytes, NULL, step->outputs, 0,
                                                     step->output_count, step->operations},
                                    error);
    free(c);
    return status;
}
