/* Making plans: runs an operator's generator and collects its steps. */
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/kernels/adapt.h"
#include "driver/kernels/steps.h"
#include "isa/base/dtype.h"

#define WORKSPACE_ALIGNMENT 512

struct planner {
    const dev_chip *chip;
    op_plan *plan;
    const char *name;
};

const dev_chip *plan_chip(const planner *p)
{
    return p->chip;
}

const char *plan_name(const planner *p)
{
    return p->name;
}

plan_tensor plan_temporary(planner *p, aclsim_dtype type, const tensor_shape *shape)
{
    plan_tensor tensor = {op_packed(type, shape), {PLAN_WORKSPACE, 0, p->plan->workspace_bytes}};
    p->plan->workspace_bytes +=
        round_up(shape_elements(shape) * (int64_t)dtype_bytes(type), WORKSPACE_ALIGNMENT);
    return tensor;
}

/* ---- Steps ---- */

/* The plan owns the step at once, and frees whatever is put in it. */
static plan_step *new_step(op_plan *plan, const char *name)
{
    if (!RESERVE(plan->steps, plan->step_capacity, plan->step_count + 1))
        return NULL;
    plan_step *step = &plan->steps[plan->step_count++];
    *step = (plan_step){0};
    snprintf(step->name, sizeof step->name, "%s", name);
    return step;
}

static void *duplicate(const void *data, size_t bytes)
{
    void *copy = malloc(bytes + 1);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

static aclsim_status add_kernel(op_plan *plan, aclsim_kernel *kernel, int64_t blocks,
                                const plan_ref *args, size_t arg_count, aclsim_error *error)
{
    if (arg_count > PLAN_MAX_ARGS)
        return set_error(error, ACLSIM_UNSUPPORTED, "a kernel takes at most %d tensors, not %zu",
                         PLAN_MAX_ARGS, arg_count);
    plan_step *step = new_step(plan, kernel->name);
    if (!step || !(step->args = duplicate(args, arg_count * sizeof *args)))
        return out_of_memory(error);
    step->kernel = isa_kernel_retain(kernel);
    step->blocks = (uint32_t)blocks;
    step->arg_count = arg_count;
    return ACLSIM_OK;
}

aclsim_status plan_kernel(planner *p, aclsim_builder *builder, int64_t blocks, const plan_ref *args,
                          size_t arg_count, aclsim_error *error)
{
    aclsim_error cause;
    aclsim_kernel *kernel = aclsim_builder_finish(builder, &cause);
    if (!kernel)
        return set_error(error, cause.status, "%s", cause.message);
    kernel->always_ends = true;
    aclsim_status status = add_kernel(p->plan, kernel, blocks, args, arg_count, error);
    aclsim_kernel_release(kernel);
    return status;
}

aclsim_status plan_cpu(planner *p, const plan_cpu_step *cpu, aclsim_error *error)
{
    size_t count = cpu->input_count + cpu->output_count;
    if (count > PLAN_MAX_CPU_TENSORS)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "an AI CPU task takes at most %d tensors, not %zu", PLAN_MAX_CPU_TENSORS,
                         count);
    plan_step *step = new_step(p->plan, p->name);
    plan_tensor *tensors = step ? calloc(count + 1, sizeof *tensors) : NULL;
    if (!tensors)
        return out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        tensors[i] = i < cpu->input_count ? cpu->inputs[i] : cpu->outputs[i - cpu->input_count];
        tensors[i].view.constant = NULL;
    }
    step->cpu = *cpu;
    step->cpu.inputs = tensors;
    step->cpu.outputs = tensors + cpu->input_count;
    step->cpu.params = duplicate(cpu->params, cpu->param_bytes);
    return step->cpu.params ? ACLSIM_OK : out_of_memory(error);
}

/* ---- Running a generator ---- */

/* Gives the view the wanted shape, if the two differ only by dimensions of 1. */
static bool adopt_shape(op_tensor *view, const tensor_shape *wanted)
{
    op_tensor result = op_packed(view->type, wanted);
    for (int have = 0, want = 0;; have++, want++) {
        while (have < view->shape.rank && view->shape.dims[have] == 1)
            have++;
        while (want < wanted->rank && wanted->dims[want] == 1)
            want++;
        if (have == view->shape.rank && want == wanted->rank)
            break;
        if (have == view->shape.rank || want == wanted->rank ||
            view->shape.dims[have] != wanted->dims[want])
            return false;
        result.strides[want] = view->strides[have];
    }
    *view = result;
    return true;
}

static aclsim_status check_output(op_tensor *view, const op_tensor *wanted, size_t index,
                                  aclsim_error *error)
{
    if (view->type != wanted->type || !adopt_shape(view, &wanted->shape))
        return set_error(error, ACLSIM_INVALID, "output %zu must be %s %s, not %s %s", index,
                         dtype_name(wanted->type), shape_format(&wanted->shape).text,
                         dtype_name(view->type), shape_format(&view->shape).text);
    for (int d = 0; d < view->shape.rank && shape_elements(&view->shape); d++)
        if (view->shape.dims[d] > 1 && view->strides[d] == 0)
            return set_error(error, ACLSIM_INVALID, "output %zu has a stride of 0", index);
    return ACLSIM_OK;
}

/*
 * `places` holds the inputs and then the outputs. `views` has room for them all, and for the
 * outputs once more.
 */
static aclsim_status generate(planner *p, op_call call, plan_tensor *places, op_tensor *views,
                              aclsim_error *error)
{
    size_t count = call.input_count + call.output_count;
    for (size_t i = 0; i < count; i++)
        views[i] = places[i].view;
    call.inputs = views;
    call.outputs = views + call.input_count;
    TRY(op_infer(&call, views + count, error));

    const op_def *def = op_find(call.type);
    aclsim_status status = op_check_outputs(def, &call, error);
    bool has_work = false;
    for (size_t i = 0; i < count && status == ACLSIM_OK; i++) {
        bool is_input = i < call.input_count;
        if (!is_input || !op_keeps_constant(def, &views[i], i))
            views[i].constant = NULL;
        if (views[i].type == ACLSIM_NO_TYPE) {
            places[i].ref = (plan_ref){.base = PLAN_ABSENT};
        } else if (!is_input) {
            status =
                check_output(&views[i], &views[i + call.output_count], i - call.input_count, error);
            has_work |= shape_elements(&views[i].shape) > 0;
        }
        places[i].view = views[i];
    }
    if (status == ACLSIM_OK && has_work) {
        const char *outer_name = p->name;
        p->name = def->type;
        status = def->plan(p, &(plan_call){def, &call, places, places + call.input_count}, error);
        p->name = outer_name;
    }
    if (status != ACLSIM_OK)
        error_prefix(error, "%s", call.type);
    return status;
}

aclsim_status plan_op(planner *p, const char *type, const plan_tensor *inputs, size_t input_count,
                      const plan_tensor *outputs, size_t output_count, const op_attr *attrs,
                      size_t attr_count, aclsim_error *error)
{
    size_t count = input_count + output_count;
    plan_tensor *places = calloc(count + 1, sizeof *places);
    op_tensor *views = calloc(count + output_count + 1, sizeof *views);
    for (size_t i = 0; places && i < count; i++)
        places[i] = i < input_count ? inputs[i] : outputs[i - input_count];
    op_call call = {type, NULL, input_count, NULL, output_count, attrs, attr_count};
    aclsim_status status =
        places && views ? generate(p, call, places, views, error) : out_of_memory(error);
    free(places);
    free(views);
    return status;
}

/* ---- Whole plans ---- */

static op_plan *new_plan(void)
{
    op_plan *plan = calloc(1, sizeof *plan);
    if (plan)
        atomic_init(&plan->references, 1);
    return plan;
}

static aclsim_status hand_over(op_plan *made, const op_call *call, aclsim_status status,
                               op_plan **plan, aclsim_error *error)
{
    if (status == ACLSIM_OK)
        status = plan_describe(made, call, error);
    if (status == ACLSIM_OK)
        *plan = made;
    else
        op_plan_release(made);
    return status;
}

static plan_tensor place(const op_call *call, size_t index)
{
    size_t output = index - call->input_count;
    plan_tensor tensor = index < call->input_count
                             ? (plan_tensor){call->inputs[index], {PLAN_INPUT, index, 0}}
                             : (plan_tensor){call->outputs[output], {PLAN_OUTPUT, output, 0}};
    if (tensor.view.type == ACLSIM_NO_TYPE)
        tensor.ref.base = PLAN_ABSENT;
    return tensor;
}

aclsim_status plan_generate(const dev_chip *chip, const op_call *call, op_plan **plan,
                            aclsim_error *error)
{
    size_t count = call->input_count + call->output_count;
    planner p = {chip, new_plan(), call->type};
    plan_tensor *places = calloc(count + 1, sizeof *places);
    for (size_t i = 0; places && i < count; i++)
        places[i] = place(call, i);
    fenv_t host; /* generators compute constants, which must not depend on it */
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    aclsim_status status =
        p.plan && places ? plan_adapted(&p, call, places, error) : out_of_memory(error);
    fesetenv(&host);
    free(places);
    return hand_over(p.plan, call, status, plan, error);
}

aclsim_status op_plan_custom(const op_call *call, aclsim_kernel *kernel, uint32_t blocks,
                             op_plan **plan, aclsim_error *error)
{
    size_t count = call->input_count + call->output_count;
    plan_ref args[PLAN_MAX_ARGS];
    for (size_t i = 0; i < count && i < PLAN_MAX_ARGS; i++)
        args[i] = place(call, i).ref;
    op_plan *made = new_plan();
    aclsim_status status =
        made ? add_kernel(made, kernel, blocks, args, count, error) : out_of_memory(error);
    return hand_over(made, call, status, plan, error);
}

op_plan *plan_retain(const op_plan *plan)
{
    op_plan *shared = (op_plan *)plan;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

void op_plan_release(op_plan *plan)
{
    if (!plan || atomic_fetch_sub(&plan->references, 1) != 1)
        return;
    for (size_t i = 0; i < plan->step_count; i++) {
        plan_step *step = &plan->steps[i];
        if (step->label)
            rt_label_release(step->label);
        if (step->kernel)
            aclsim_kernel_release(step->kernel);
        free(step->args);
        free((void *)step->cpu.params);
        free((void *)step->cpu.inputs);
    }
    plan_text_free(&plan->text);
    free(plan->operands);
    free(plan->steps);
    free(plan);
}

uint64_t op_plan_workspace_bytes(const op_plan *plan)
{
    return (uint64_t)plan->workspace_bytes;
}

size_t op_plan_steps(const op_plan *plan)
{
    return plan->step_count;
}

const aclsim_kernel *op_plan_kernel(const op_plan *plan, size_t step)
{
    return plan->steps[step].kernel;
}
