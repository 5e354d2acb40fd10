/* Shows an operator's tensors to the checker and to dumps. */
#include "driver/kernels/operands.h"

#include <stdlib.h>
#include <string.h>

#include "driver/check/operators.h"
#include "driver/kernels/steps.h"

aclsim_status plan_keep_operands(op_plan *plan, const op_call *call, aclsim_error *error)
{
    plan->operands = calloc(call->input_count + call->output_count + 1, sizeof *plan->operands);
    if (!plan->operands)
        return out_of_memory(error);
    plan->input_count = call->input_count;
    plan->output_count = call->output_count;
    for (size_t i = 0; i < call->input_count + call->output_count; i++) {
        plan->operands[i] =
            i < call->input_count ? call->inputs[i] : call->outputs[i - call->input_count];
        plan->operands[i].constant = NULL;
    }
    return ACLSIM_OK;
}

op_call op_plan_call(const op_plan *plan)
{
    return (op_call){.type = plan->text.op_type.data,
                     .inputs = plan->operands,
                     .input_count = plan->input_count,
                     .outputs = plan->operands + plan->input_count,
                     .output_count = plan->output_count};
}

static bool is_used(const op_plan *plan, bool is_output, size_t index)
{
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        size_t count =
            step->kernel ? step->arg_count : step->cpu.input_count + step->cpu.output_count;
        for (size_t i = 0; i < count; i++) {
            const plan_ref *ref = step->kernel ? &step->args[i] : &step->cpu.inputs[i].ref;
            if (ref->base == (is_output ? PLAN_OUTPUT : PLAN_INPUT) && (size_t)ref->index == index)
                return true;
        }
    }
    return false;
}

void plan_check_operands(const op_plan *plan, const op_buffers *buffers)
{
    for (size_t i = 0; i < plan->input_count + plan->output_count; i++) {
        const op_tensor *view = &plan->operands[i];
        bool is_output = i >= plan->input_count;
        size_t index = is_output ? i - plan->input_count : i;
        int64_t first = 0, bytes = view->type == ACLSIM_NO_TYPE ? 0 : op_span_bytes(view, &first);
        if (!bytes || !is_used(plan, is_output, index))
            continue;
        uint64_t address = (is_output ? buffers->outputs : buffers->inputs)[index];
        check_tensor tensor = {is_output, index,   view->type,      view->shape,
                               {0},       address, address + first, (uint64_t)bytes};
        memcpy(tensor.strides, view->strides, sizeof tensor.strides);
        check_operand(plan->text.op_type.data, &tensor);
    }
}

void op_check_chip(const dev_chip *chip, const op_call *call)
{
    bool has_bf16 = false;
    for (size_t i = 0; i < call->input_count; i++)
        has_bf16 |= call->inputs[i].type == ACLSIM_BF16;
    for (size_t i = 0; call->outputs && i < call->output_count; i++)
        has_bf16 |= call->outputs[i].type == ACLSIM_BF16;
    if (has_bf16 && !chip->has_bf16)
        check_report(
            &(check_finding){.kind = CHECK_NOT_ON_HARDWARE,
                             .fix = "use float16 or float32, or choose a chip with bfloat16"},
            "%s takes bfloat16, which %s lacks", call->type, chip->name);
}
