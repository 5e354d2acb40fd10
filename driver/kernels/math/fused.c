/* FusedElementwise: builds one expression from the rows of several elementwise operators. */
#include <stdio.h>
#include <string.h>

#include "driver/kernels/fusion.h"
#include "driver/kernels/math/elementwise.h"
#include "driver/kernels/vector/vector.h"

#define MAX_STEP_ATTRS 8
#define MAX_VALUES (FUSION_MAX_INPUTS + FUSION_MAX_STEPS)

/* One step, as a call of its own operator. */
typedef struct chain_step {
    const elementwise *row;
    const int64_t *operands;
    op_call call;
    op_tensor inputs[FUSION_MAX_INPUTS], output;
    op_attr attrs[MAX_STEP_ATTRS];
} chain_step;

static const elementwise *fusable_row(const char *type)
{
    const op_def *def = op_find(type);
    const elementwise *row = def && def->plan == elementwise_plan ? def->data : NULL;
    return row && !(row->flags & LONG) ? row : NULL;
}

static const op_attr *step_attr(const op_call *call, int64_t step, const char *field,
                                op_attr_kind kind)
{
    char name[40];
    snprintf(name, sizeof name, "%d.%s", (int)step, field);
    const op_attr *attr = op_attr_find(call, name);
    return attr && attr->kind == kind && (kind == OP_ATTR_STRING || attr->count) ? attr : NULL;
}

/* `values` has the views of all that comes before the step. */
static aclsim_status read_step(const op_call *call, int64_t index, const op_tensor *values,
                               chain_step *step, aclsim_error *error)
{
    const op_attr *type = step_attr(call, index, "type", OP_ATTR_STRING);
    const op_attr *taken = step_attr(call, index, "operands", OP_ATTR_INTS);
    const op_attr *result = step_attr(call, index, "result", OP_ATTR_INTS);
    if (!type || !taken || !result || taken->count > FUSION_MAX_INPUTS ||
        !dtype_is_valid(result->ints[0]) || !(step->row = fusable_row(type->string)))
        return set_error(error, ACLSIM_INVALID, "step %d is no elementwise operator", (int)index);
    step->operands = taken->ints;
    step->output = (op_tensor){.type = (aclsim_dtype)result->ints[0]};
    step->call =
        (op_call){type->string, step->inputs, taken->count, &step->output, 1, step->attrs, 0};
    for (size_t i = 0; i < taken->count; i++) {
        if (taken->ints[i] >= (int64_t)call->input_count + index)
            return set_error(error, ACLSIM_INVALID, "step %d takes a later value", (int)index);
        step->inputs[i] =
            taken->ints[i] < 0 ? (op_tensor){.type = ACLSIM_NO_TYPE} : values[taken->ints[i]];
    }
    char prefix[16];
    size_t length = (size_t)snprintf(prefix, sizeof prefix, "%d:", (int)index);
    for (size_t i = 0; i < call->attr_count; i++) {
        if (strncmp(call->attrs[i].name, prefix, length) != 0)
            continue;
        if (step->call.attr_count == MAX_STEP_ATTRS)
            return set_error(error, ACLSIM_INVALID, "step %d has too many attributes", (int)index);
        step->attrs[step->call.attr_count] = call->attrs[i];
        step->attrs[step->call.attr_count++].name += length;
    }
    op_tensor inferred;
    TRY(op_infer(&step->call, &inferred, error));
    step->output = op_packed(step->output.type, &inferred.shape);
    return ACLSIM_OK;
}

/* Checks every step, and gives each value's view and the last step that rounds. */
static aclsim_status read_chain(const op_call *call, op_tensor *values, int64_t *last_rounding,
                                aclsim_error *error)
{
    int64_t steps = op_attr_int(call, "steps", 0), inputs = (int64_t)call->input_count;
    if (steps < 1 || steps > FUSION_MAX_STEPS)
        return set_error(error, ACLSIM_INVALID, "attribute steps must be from 1 to %d",
                         FUSION_MAX_STEPS);
    memcpy(values, call->inputs, call->input_count * sizeof *values);
    *last_rounding = 0;
    for (int64_t s = 0; s < steps; s++) {
        chain_step step;
        TRY(read_step(call, s, values, &step, error));
        values[inputs + s] = step.output;
        for (size_t i = 0; i < step.call.input_count; i++)
            if (step.operands[i] >= inputs &&
                !elementwise_align(step.row, &step.call, i, &step.inputs[i]))
                return set_error(error, ACLSIM_UNSUPPORTED,
                                 "step %d takes a per-channel operand from another step", (int)s);
        if ((step.row->flags & EXACT) != EXACT)
            *last_rounding = s;
    }
    return ACLSIM_OK;
}

static size_t last_value(const op_call *call)
{
    return call->input_count + (size_t)op_attr_int(call, "steps", 0) - 1;
}

/* `places` are the inputs' own, or any distinct ones. */
static aclsim_status build_chain(const op_call *call, const plan_ref *places,
                                 const plan_ref *output, expr *e, aclsim_error *error)
{
    op_tensor values[MAX_VALUES];
    ex results[MAX_VALUES];
    int64_t last_rounding;
    TRY(read_chain(call, values, &last_rounding, error));
    size_t last = last_value(call);
    expr_init(e, &values[last].shape, 0);
    for (size_t v = call->input_count; v <= last; v++) {
        int64_t index = (int64_t)(v - call->input_count);
        chain_step step;
        TRY(read_step(call, index, values, &step, error));
        operands o = {.call = &step.call, .row = step.row, .result_type = step.output.type};
        for (size_t i = 0; i < step.call.input_count; i++) {
            int64_t value = step.operands[i];
            if (step.inputs[i].type == ACLSIM_NO_TYPE)
                continue;
            if (value >= (int64_t)call->input_count) {
                o.all[i] = results[value];
                continue;
            }
            plan_tensor input = {step.inputs[i], places[value]};
            elementwise_align(step.row, &step.call, i, &input.view);
            o.all[i] = ex_input(e, &input);
        }
        results[v] = elementwise_build(&o, index < last_rounding);
        if (!dtype_is_float(o.result_type) || ex_type(results[v]) != ACLSIM_F32 ||
            o.result_type == ACLSIM_F64)
            results[v] = ex_cast(o.result_type, results[v]);
        if (v == last)
            expr_output(&(plan_tensor){call->outputs ? call->outputs[0] : values[v], *output},
                        results[v]);
    }
    return ACLSIM_OK;
}

static aclsim_status fused_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                 aclsim_error *error)
{
    (void)def;
    op_tensor values[MAX_VALUES];
    int64_t last_rounding;
    TRY(read_chain(call, values, &last_rounding, error));
    outputs[0] = values[last_value(call)];
    return ACLSIM_OK;
}

static aclsim_status fused_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    plan_ref places[FUSION_MAX_INPUTS];
    for (size_t i = 0; i < call->call->input_count; i++)
        places[i] = call->inputs[i].ref;
    expr e;
    TRY(build_chain(call->call, places, &call->outputs[0].ref, &e, error));
    return expr_plan(p, &e, error);
}

const op_def op_fused_defs[] = {
    {FUSION_TYPE, 1, FUSION_MAX_INPUTS, 1, 1, 0, fused_infer, fused_plan, NULL},
    {0},
};

/* ---- Describing a chain ---- */

static bool add_attr(fusion_attrs *list, size_t step, char separator, op_attr attr)
{
    if (list->count == FUSION_MAX_ATTRS)
        return false;
    char *name = list->names[list->count];
    size_t length =
        (size_t)snprintf(name, sizeof list->names[0], "%zu%c%s", step, separator, attr.name);
    attr.name = name;
    list->attrs[list->count++] = attr;
    return length < sizeof list->names[0];
}

/* Whether the chain builds, and the vector unit has all that it needs. */
static bool runs_as_kernel(const op_call *call)
{
    plan_ref places[FUSION_MAX_INPUTS];
    for (uint32_t i = 0; i < FUSION_MAX_INPUTS; i++)
        places[i] = (plan_ref){PLAN_INPUT, i, 0};
    expr e;
    if (build_chain(call, places, &(plan_ref){PLAN_OUTPUT, 0, 0}, &e, NULL) != ACLSIM_OK ||
        e.mistake)
        return false;
    expr narrowed;
    expr_prune(&e);
    return expr_narrow(&e, &narrowed);
}

bool fusion_describe(const op_tensor *inputs, size_t input_count, const fusion_step *steps,
                     size_t step_count, fusion_attrs *result)
{
    if (input_count < 1 || input_count > FUSION_MAX_INPUTS || step_count > FUSION_MAX_STEPS)
        return false;
    result->numbers[0] = (int64_t)step_count;
    result->attrs[0] = (op_attr){"steps", OP_ATTR_INTS, 1, .ints = result->numbers};
    result->count = 1;
    bool fits = true;
    for (size_t s = 0; s < step_count; s++) {
        const fusion_step *step = &steps[s];
        result->numbers[s + 1] = step->result;
        fits &=
            add_attr(result, s, '.', (op_attr){"type", OP_ATTR_STRING, 1, .string = step->type});
        fits &= add_attr(
            result, s, '.',
            (op_attr){"operands", OP_ATTR_INTS, step->operand_count, .ints = step->operands});
        fits &= add_attr(result, s, '.',
                         (op_attr){"result", OP_ATTR_INTS, 1, .ints = &result->numbers[s + 1]});
        for (size_t i = 0; i < step->attr_count; i++)
            fits &= add_attr(result, s, ':', step->attrs[i]);
    }
    return fits && runs_as_kernel(&(op_call){FUSION_TYPE, inputs, input_count, NULL, 1,
                                             result->attrs, result->count});
}

bool fusion_accepts(const op_call *call)
{
    op_tensor output;
    if (!fusable_row(call->type) || call->input_count > FUSION_MAX_INPUTS ||
        op_infer(call, &output, NULL) != ACLSIM_OK)
        return false;
    int64_t taken[FUSION_MAX_INPUTS];
    for (size_t i = 0; i < call->input_count; i++)
        taken[i] = (int64_t)i;
    fusion_attrs attrs;
    fusion_step step = {call->type, call->attrs,       call->attr_count,
                        taken,      call->input_count, output.type};
    return fusion_describe(call->inputs, call->input_count, &step, 1, &attrs);
}
