/* What elementwise operators share: broadcasting, type rules and planning. */
#include "driver/kernels/math/elementwise.h"

#include <stdlib.h>
#include <string.h>

aclsim_status check_type(const op_tensor *tensor, size_t input, uint32_t types, aclsim_error *error)
{
    if (dtype_in_set(tensor->type, types))
        return ACLSIM_OK;
    return set_error(error, ACLSIM_UNSUPPORTED, "input %zu cannot be %s", input,
                     dtype_name(tensor->type));
}

int64_t channel_axis_of(const op_call *call, const char *default_format)
{
    return strncmp(op_attr_string(call, "data_format", default_format), "NC", 2) == 0 ? 1 : -1;
}

bool elementwise_align(const elementwise *row, const op_call *call, size_t input, op_tensor *view)
{
    int rank = call->inputs[0].shape.rank, axis;
    if (!row->channel_axis || input == 0 || view->shape.rank != 1 || view->shape.dims[0] == 1 ||
        op_axis(row->channel_axis(call), rank, &axis, NULL) != ACLSIM_OK)
        return true;
    while (view->shape.rank < rank - axis)
        view->shape.dims[view->shape.rank++] = 1;
    return axis == rank - 1;
}

/* Floats of different types meet in one that holds both. */
static aclsim_status unite_types(aclsim_dtype *type, aclsim_dtype other, aclsim_error *error)
{
    if (*type == other)
        return ACLSIM_OK;
    if (!dtype_is_float(*type) || !dtype_is_float(other))
        return set_error(error, ACLSIM_INVALID, "the inputs' types differ: %s and %s",
                         dtype_name(*type), dtype_name(other));
    *type = *type == ACLSIM_F64 || other == ACLSIM_F64 ? ACLSIM_F64 : ACLSIM_F32;
    return ACLSIM_OK;
}

static size_t first_value(const elementwise *row)
{
    return row->flags & PICKS ? 1 : 0;
}

aclsim_status elementwise_infer(const op_def *def, const op_call *call, op_tensor *outputs,
                                aclsim_error *error)
{
    const elementwise *row = def->data;
    op_tensor result = {.type = call->inputs[first_value(row)].type};
    for (size_t i = 0; i < call->input_count; i++) {
        if (!op_input(call, i)) {
            if (def->max_inputs == ANY_INPUTS)
                return set_error(error, ACLSIM_INVALID, "input %zu is missing", i);
            continue;
        }
        op_tensor view = call->inputs[i];
        elementwise_align(row, call, i, &view);
        TRY(shape_broadcast(&result.shape, &view.shape, &result.shape, error));
        if (i < first_value(row))
            continue;
        TRY(check_type(&view, i, row->types, error));
        if (!(row->flags & MIXED))
            TRY(unite_types(&result.type, view.type, error));
    }
    if (row->flags & PREDICATE)
        result.type = ACLSIM_BOOL;
    if (row->check)
        TRY(row->check(call, &result.type, error));
    outputs[0] = result;
    return ACLSIM_OK;
}

static bool needs_widening(unsigned flags, aclsim_dtype type, bool precise)
{
    if ((flags & RAW) == RAW)
        return false;
    if (!(flags & NATIVE) || (type != ACLSIM_F16 && type != ACLSIM_I16))
        return true;
    return precise && type == ACLSIM_F16 && (flags & EXACT) != EXACT;
}

ex elementwise_build(operands *o, bool precise)
{
    unsigned flags = o->row->flags;
    size_t first = first_value(o->row), count = o->call->input_count;
    aclsim_dtype type = ex_type(o->all[first]);
    for (size_t i = first; i < count && !(flags & MIXED); i++)
        if (o->all[i].owner)
            unite_types(&type, ex_type(o->all[i]), NULL);
    for (size_t i = first; i < count; i++) {
        ex *operand = &o->all[i];
        if (operand->owner && !(flags & MIXED))
            *operand = ex_cast(type, *operand);
        if (operand->owner && needs_widening(flags, ex_type(*operand), precise || count > 2))
            *operand = ex_widen(*operand);
    }
    return o->row->build(o);
}

/* With more inputs than an expression takes, the first of them make one. */
static aclsim_status plan_in_groups(planner *p, const plan_call *c, aclsim_error *error)
{
    size_t count = c->call->input_count;
    const op_tensor *result = &c->outputs[0].view;
    plan_tensor group[EXPR_MAX_INPUTS] = {plan_temporary(p, result->type, &result->shape)};
    plan_tensor spare = plan_temporary(p, result->type, &result->shape);
    TRY(plan_copy(p, &group[0], &c->inputs[0], error));
    for (size_t done = 1, taken; done < count; done += taken) {
        taken = (size_t)min_i64((int64_t)(count - done), EXPR_MAX_INPUTS - 1);
        memcpy(group + 1, c->inputs + done, taken * sizeof *group);
        plan_tensor sum = done + taken == count ? c->outputs[0] : spare;
        TRY(plan_op(p, c->def->type, group, taken + 1, &sum, 1, NULL, 0, error));
        spare = group[0];
        group[0] = sum;
    }
    return ACLSIM_OK;
}

aclsim_status elementwise_plan(planner *p, const plan_call *call, aclsim_error *error)
{
    if (call->call->input_count > EXPR_MAX_INPUTS)
        return plan_in_groups(p, call, error);
    expr e;
    expr_init(&e, &call->outputs[0].view.shape, 0);
    operands o = {
        .call = call->call, .row = call->def->data, .result_type = call->outputs[0].view.type};
    for (size_t i = 0; i < o.call->input_count; i++) {
        plan_tensor input = call->inputs[i];
        if (input.view.type == ACLSIM_NO_TYPE)
            continue;
        elementwise_align(o.row, o.call, i, &input.view);
        o.all[i] = ex_input(&e, &input);
    }
    expr_output(&call->outputs[0], elementwise_build(&o, false));
    return expr_plan(p, &e, error);
}

ex elementwise_function(const operands *o)
{
    return o->row->function(o->x);
}

ex elementwise_instruction(const operands *o)
{
    if (isa_table[o->row->variant].format == ISA_FORMAT_vunary)
        return ex_unary(o->row->variant, o->x);
    ex result = o->x;
    for (size_t i = 1; i < o->call->input_count; i++)
        result = ex_binary(o->row->variant, result, o->all[i]);
    return result;
}
