#include "driver/kernels/adapt.h"

#include <stdlib.h>
#include <string.h>

#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/move/views.h"
#include "driver/kernels/steps.h"

#define MAX_OUTPUTS 4

bool op_works_in_place(const char *type)
{
    static const char *const others[] = {
        "IndexCopy",    "IndexFill",  "LayerNormV3",
        "LogSoftmaxV2", "RmsNorm",    "RotaryPositionEmbedding",
        "SoftmaxV2",    "TensorMove", "Tril",
        "Triu",
    };
    const op_def *def = op_find(type);
    for (size_t i = 0; def && i < COUNT_OF(others); i++)
        if (strcmp(type, others[i]) == 0)
            return true;
    return def && def->plan == elementwise_plan;
}

static bool is_present(const plan_tensor *tensor)
{
    return tensor->view.type != ACLSIM_NO_TYPE;
}

/* `call` has the types that the inputs are converted to. */
static aclsim_status as_one_kernel(planner *p, const op_def *def, const op_call *call,
                                   const plan_tensor *places, aclsim_dtype result,
                                   aclsim_error *error)
{
    const plan_tensor *output = &places[call->input_count];
    expr e;
    expr_init(&e, &output->view.shape, 0);
    operands o = {.call = call, .row = def->data, .result_type = result};
    for (size_t i = 0; i < call->input_count; i++) {
        plan_tensor input = places[i];
        if (!is_present(&input))
            continue;
        elementwise_align(o.row, call, i, &input.view);
        o.all[i] = ex_cast(call->inputs[i].type, ex_input(&e, &input));
    }
    expr_output(output, elementwise_build(&o, false));
    return expr_plan(p, &e, error);
}

static bool fits_one_kernel(const op_def *def, const op_call *call, const op_tensor *result)
{
    const op_tensor *output = call->outputs;
    for (int d = 0; d < output->shape.rank; d++)
        if (output->shape.dims[d] > 1 && output->strides[d] == 0)
            return false;
    return def->plan == elementwise_plan && call->input_count <= EXPR_MAX_INPUTS &&
           shape_equal(&output->shape, &result->shape) && shape_elements(&output->shape) > 0;
}

static aclsim_status copy_in(planner *p, plan_tensor *input, aclsim_dtype type, aclsim_error *error)
{
    plan_tensor copy = plan_temporary_like(p, type, &input->view.shape, &input->view);
    if (shape_elements(&copy.view.shape))
        TRY(plan_op(p, "Cast", input, 1, &copy, 1,
                    &(op_attr){"dst_type", OP_ATTR_INTS, 1, .ints = &(int64_t){type}}, 1, error));
    *input = copy;
    return ACLSIM_OK;
}

/* `call` has the types that the inputs are converted to. */
static aclsim_status adapt(planner *p, const op_call *call, plan_tensor *places,
                           const op_attr *staged, aclsim_error *error)
{
    op_tensor results[MAX_OUTPUTS];
    TRY(op_infer(call, results, error));
    const op_def *def = op_find(call->type);
    bool one_kernel = fits_one_kernel(def, call, results);
    for (size_t i = 0; i < call->input_count; i++)
        if ((staged && staged->ints[i]) ||
            (!one_kernel && places[i].view.type != call->inputs[i].type))
            TRY(copy_in(p, &places[i], call->inputs[i].type, error));
    if (one_kernel) {
        TRY(op_check_outputs(def, call, error));
        return as_one_kernel(p, def, call, places, results[0].type, error);
    }

    const plan_tensor *given = places + call->input_count;
    plan_tensor made[MAX_OUTPUTS];
    for (size_t i = 0; i < call->output_count; i++) {
        bool is_needed = is_present(&given[i]) || i < def->min_outputs;
        made[i] = is_needed && given[i].view.type != results[i].type
                      ? plan_temporary(p, results[i].type, &results[i].shape)
                      : given[i];
    }
    TRY(plan_op(p, call->type, places, call->input_count, made, call->output_count, call->attrs,
                call->attr_count, error));
    for (size_t i = 0; i < call->output_count; i++)
        if (is_present(&given[i]) && given[i].view.type != results[i].type)
            TRY(plan_op(
                p, "Cast", &made[i], 1, &given[i], 1,
                &(op_attr){"dst_type", OP_ATTR_INTS, 1, .ints = &(int64_t){given[i].view.type}}, 1,
                error));
    return ACLSIM_OK;
}

static bool lists_inputs(const op_attr *attr, const op_call *call)
{
    return attr->kind == OP_ATTR_INTS && attr->count == call->input_count;
}

aclsim_status plan_adapted(planner *p, const op_call *call, plan_tensor *places,
                           aclsim_error *error)
{
    const op_attr *types = op_attr_find(call, OP_AS_TYPES), *staged = op_attr_find(call, OP_STAGED);
    if (!types)
        return plan_op(p, call->type, places, call->input_count, places + call->input_count,
                       call->output_count, call->attrs, call->attr_count, error);
    if (!lists_inputs(types, call) || (staged && !lists_inputs(staged, call)) ||
        call->output_count > MAX_OUTPUTS)
        return set_error(error, ACLSIM_INVALID,
                         "%s and %s need a value for each input, and at most %d outputs",
                         OP_AS_TYPES, OP_STAGED, MAX_OUTPUTS);
    op_tensor *inputs = calloc(call->input_count + 1, sizeof *inputs);
    if (!inputs)
        return out_of_memory(error);
    for (size_t i = 0; i < call->input_count; i++) {
        inputs[i] = call->inputs[i];
        if (dtype_is_valid(inputs[i].type) && types->ints[i] != inputs[i].type) {
            inputs[i].type = (aclsim_dtype)types->ints[i];
            inputs[i].constant = NULL;
        }
    }
    op_call converted = *call;
    converted.inputs = inputs;
    aclsim_status status = adapt(p, &converted, places, staged, error);
    free(inputs);
    return status;
}
