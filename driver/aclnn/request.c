#include "driver/aclnn/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/kernels/adapt.h"
#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

/* ---- Arguments ---- */

static const handle_kind *const handle_kinds[] = {
    [NN_IN] = &nn_tensor_kind,    [NN_OUT] = &nn_tensor_kind,    [NN_INOUT] = &nn_tensor_kind,
    [NN_LIST] = &nn_tensors_kind, [NN_SCALAR] = &nn_scalar_kind, [NN_INTS] = &nn_ints_kind,
};

aclsim_status nn_read_arguments(nn_request *r, const nn_operator *op, const nn_value *values,
                                nn_argument *arguments)
{
    for (size_t i = 0; i < op->parameter_count; i++) {
        const nn_parameter *parameter = &op->parameters[i];
        nn_argument *argument = &arguments[i];
        *argument = (nn_argument){.parameter = parameter, .value = values[i]};
        if (parameter->kind >= NN_INT || (parameter->optional && !values[i].handle))
            continue;
        if (!values[i].handle)
            return nn_null(r->call, parameter->name);
        argument->object = parameter->kind == NN_TEXT
                               ? values[i].handle
                               : nn_object(r->call, handle_kinds[parameter->kind], values[i].handle,
                                           parameter->name);
        if (!argument->object)
            return ACLSIM_INVALID;
    }
    return ACLSIM_OK;
}

double nn_scalar_value(const nn_scalar *scalar)
{
    return num_to_double(scalar->type, scalar->bits);
}

/* ---- Operands ---- */

static nn_operand *add_operand(nn_operand *operands, size_t *count, const nn_argument *argument)
{
    nn_operand *operand = &operands[(*count)++];
    *operand =
        (nn_operand){.view.type = ACLSIM_NO_TYPE, .as_type = ACLSIM_NO_TYPE, .argument = argument};
    return operand;
}

static aclsim_status set_tensor(nn_request *r, nn_operand *operand, const nn_tensor *tensor)
{
    const char *name = nn_name(operand->argument);
    op_tensor *view = &operand->view;
    operand->tensor = tensor;
    *view = tensor->view;
    if (!dtype_is_valid(view->type) && view->type != (aclsim_dtype)ACL_INT4)
        return nn_refuse(r, "%s has data type %d, which is not supported", name, view->type);
    if (tensor->offset < 0 || tensor->offset > SHAPE_MAX_ELEMENTS)
        return nn_refuse(r, "%s has an offset of %lld", name, (long long)tensor->offset);
    op_tensor packed = op_packed(view->type, &view->shape);
    for (int d = 0; d < view->shape.rank; d++) {
        int64_t steps = view->shape.dims[d] - 1;
        if (steps < 1) /* never used, so it should not make plans differ */
            view->strides[d] = packed.strides[d];
        else if (view->strides[d] < 0 || view->strides[d] > SHAPE_MAX_ELEMENTS / steps)
            return nn_refuse(r, "%s has a stride of %lld", name, (long long)view->strides[d]);
    }
    return ACLSIM_OK;
}

static aclsim_status input_list(nn_request *r, const nn_argument *list)
{
    size_t count = list->array->count;
    if (count < 1 || count > NN_MAX_LIST || r->input_count + count + 3 > NN_MAX_INPUTS)
        return nn_refuse(r, "%s holds %zu tensors; a call takes 1 to %d", nn_name(list), count,
                         NN_MAX_LIST);
    for (size_t i = 0; i < count; i++) {
        const nn_tensor *tensor =
            nn_object(r->call, &nn_tensor_kind, nn_member(list->array, i), "a member");
        if (!tensor) {
            error_prefix(r->error, "%s[%zu]", nn_name(list), i);
            return ACLSIM_INVALID;
        }
        nn_operand *operand = add_operand(r->inputs, &r->input_count, list);
        operand->member = i;
        TRY(set_tensor(r, operand, tensor));
    }
    return ACLSIM_OK;
}

void nn_input_scalar(nn_request *r, const nn_argument *argument, nn_scalar value)
{
    nn_operand *operand = add_operand(r->inputs, &r->input_count, argument);
    operand->is_scalar = true;
    operand->scalar = value;
    operand->view.type = value.type;
}

aclsim_status nn_input(nn_request *r, const nn_argument *argument)
{
    nn_kind kind = argument ? argument->parameter->kind : NN_IN;
    if (kind == NN_LIST)
        return input_list(r, argument);
    if (kind == NN_SCALAR && argument->scalar) {
        nn_input_scalar(r, argument, *argument->scalar);
        return ACLSIM_OK;
    }
    nn_operand *operand = add_operand(r->inputs, &r->input_count, argument);
    if (kind == NN_INT || kind == NN_INTS) {
        int64_t count = kind == NN_INT ? 1 : (int64_t)argument->array->count;
        operand->view = op_packed(ACLSIM_I64, &(tensor_shape){1, {count}});
        operand->view.constant = kind == NN_INT ? &argument->value.integer : argument->array->items;
        return ACLSIM_OK;
    }
    return argument && argument->tensor ? set_tensor(r, operand, argument->tensor) : ACLSIM_OK;
}

aclsim_status nn_output(nn_request *r, const nn_argument *argument)
{
    nn_operand *operand = add_operand(r->outputs, &r->output_count, argument);
    return argument && argument->tensor ? set_tensor(r, operand, argument->tensor) : ACLSIM_OK;
}

nn_operand *nn_operand_of(nn_request *r, const nn_argument *argument)
{
    nn_operand *operand = r->inputs;
    while (operand->argument != argument)
        operand++;
    return operand;
}

/* ---- Attributes ---- */

int64_t *nn_attr_ints(nn_request *r, const char *name, size_t count)
{
    int64_t *values = r->ints[r->attr_count];
    r->attrs[r->attr_count++] = (op_attr){name, OP_ATTR_INTS, count, .ints = values};
    return values;
}

aclsim_status nn_attr_int(nn_request *r, const char *name, int64_t value)
{
    *nn_attr_ints(r, name, 1) = value;
    return ACLSIM_OK;
}

aclsim_status nn_attr_string(nn_request *r, const char *name, const char *value)
{
    r->attrs[r->attr_count++] = (op_attr){name, OP_ATTR_STRING, 1, .string = value};
    return ACLSIM_OK;
}

aclsim_status nn_attr(nn_request *r, const char *name, const nn_argument *argument)
{
    nn_kind kind = argument->parameter->kind;
    if (kind == NN_INT)
        return nn_attr_int(r, name, argument->value.integer);
    float *real = &r->floats[r->attr_count];
    op_attr *attr = &r->attrs[r->attr_count++];
    if (kind == NN_INTS) {
        *attr =
            (op_attr){name, OP_ATTR_INTS, argument->array->count, .ints = argument->array->items};
    } else {
        *real =
            (float)(kind == NN_SCALAR ? nn_scalar_value(argument->scalar) : argument->value.real);
        *attr = (op_attr){name, OP_ATTR_FLOATS, 1, .floats = real};
    }
    return ACLSIM_OK;
}

/* ---- Messages in the caller's terms ---- */

static void append(aclsim_error *error, const char *text, size_t length)
{
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "%.*s", (int)length, text);
}

static void append_name(aclsim_error *error, const nn_operand *operand)
{
    char name[64];
    if (operand->argument->parameter->kind == NN_LIST)
        snprintf(name, sizeof name, "%s[%zu]", nn_name(operand->argument), operand->member);
    else
        snprintf(name, sizeof name, "%s", nn_name(operand->argument));
    append(error, name, strlen(name));
}

/* If the text starts with "input 1" or the like, gives that operand and moves past it. */
static const nn_operand *mentioned(const nn_request *r, const char **text)
{
    bool is_input = strncmp(*text, "input ", 6) == 0;
    if (!is_input && strncmp(*text, "output ", 7) != 0)
        return NULL;
    const char *digits = *text + (is_input ? 6 : 7);
    char *end;
    size_t index = strtoul(digits, &end, 10);
    if (end == digits || index >= (is_input ? r->input_count : r->output_count))
        return NULL;
    const nn_operand *operand = is_input ? &r->inputs[index] : &r->outputs[index];
    if (!operand->argument)
        return NULL;
    *text = end;
    return operand;
}

/* Puts the arguments' names for the library's numbers, and ends with what each tensor is. */
static void reword(const nn_request *r)
{
    aclsim_error cause = *r->error, *error = r->error;
    error->message[0] = '\0';
    for (const char *text = cause.message; *text;) {
        const nn_operand *operand = mentioned(r, &text);
        if (operand)
            append_name(error, operand);
        else
            append(error, text++, 1);
    }
    const char *separator = " (";
    for (size_t i = 0; i < r->input_count + r->output_count; i++) {
        bool is_input = i < r->input_count;
        const nn_operand *operand = is_input ? &r->inputs[i] : &r->outputs[i - r->input_count];
        if (!operand->tensor)
            continue;
        const op_tensor *view = &operand->tensor->view;
        char text[sizeof(shape_text) + 32];
        snprintf(text, sizeof text, " is %s %s",
                 dtype_is_valid(view->type) ? dtype_name(view->type) : "int4",
                 shape_format(&view->shape).text);
        append(error, separator, 2);
        append_name(error, operand);
        append(error, text, strlen(text));
        separator = ", ";
    }
    append(error, ")", 1);
}

/* ---- The plan ---- */

/* Integers keep their low bits, which a double could lose. */
static void store_scalar(const nn_scalar *scalar, aclsim_dtype type, void *element)
{
    double value = nn_scalar_value(scalar);
    uint64_t bits = scalar->bits;
    if (type == ACLSIM_BOOL)
        bits = value != 0;
    else if (dtype_is_float(type) || dtype_is_float(scalar->type))
        bits = num_from_double(type, value, NULL);
    else if (dtype_bytes(scalar->type) < sizeof bits)
        bits = (uint64_t)(int64_t)value;
    num_store(type, element, bits);
}

/* The library lets dimensions of 1 come and go, as hardware does only for statistics. */
static aclsim_status check_result(nn_request *r, size_t index, const op_tensor *result)
{
    const op_tensor *given = &r->outputs[index].view;
    bool is_number = result->shape.rank == 0 && shape_elements(&given->shape) == 1;
    if ((index > 0 && r->outputs[0].tensor) || is_number ||
        shape_equal(&given->shape, &result->shape))
        return ACLSIM_OK;
    return nn_refuse(r, "output %zu must have the shape %s", index,
                     shape_format(&result->shape).text);
}

static aclsim_status make_plan(nn_request *r, const int64_t *staged, op_plan **plan)
{
    op_tensor inputs[NN_MAX_INPUTS], outputs[NN_MAX_OUTPUTS], results[NN_MAX_OUTPUTS];
    int64_t types[NN_MAX_INPUTS], constants[NN_MAX_INPUTS];
    bool adapts = !r->outputs[0].tensor, stages = false;
    for (size_t i = 0; i < r->input_count; i++) {
        nn_operand *input = &r->inputs[i];
        aclsim_dtype usual = input->is_scalar ? r->outputs[0].view.type : input->view.type;
        types[i] = input->as_type == ACLSIM_NO_TYPE ? usual : input->as_type;
        if (input->is_scalar && dtype_is_valid(types[i])) {
            store_scalar(&input->scalar, (aclsim_dtype)types[i], &constants[i]);
            input->view = (op_tensor){.type = (aclsim_dtype)types[i], .constant = &constants[i]};
        }
        inputs[i] = input->view;
        inputs[i].type = (aclsim_dtype)types[i];
        adapts |= types[i] != input->view.type;
        stages |= staged[i] != 0;
    }
    for (size_t i = 0; i < r->output_count; i++)
        outputs[i] = r->outputs[i].view;
    op_call call = {r->type,         inputs,   r->input_count, outputs,
                    r->output_count, r->attrs, r->attr_count};
    TRY(op_infer(&call, results, r->error));
    for (size_t i = 0; i < r->output_count; i++) {
        if (!r->outputs[i].tensor)
            continue;
        TRY(check_result(r, i, &results[i]));
        if (results[i].type != outputs[i].type && !r->converts)
            return nn_refuse(r, "output %zu must be %s", i, dtype_name(results[i].type));
        adapts |= results[i].type != outputs[i].type;
    }
    for (size_t i = 0; i < r->input_count; i++)
        inputs[i].type = r->inputs[i].view.type;
    if (adapts || stages)
        r->attrs[call.attr_count++] =
            (op_attr){OP_AS_TYPES, OP_ATTR_INTS, r->input_count, .ints = types};
    if (stages)
        r->attrs[call.attr_count++] =
            (op_attr){OP_STAGED, OP_ATTR_INTS, r->input_count, .ints = staged};
    return op_plan_get(r->chip, &call, plan, r->error);
}

aclsim_status nn_plan(nn_request *r, const int64_t *staged, op_plan **plan)
{
    aclsim_status status = make_plan(r, staged, plan);
    if (status != ACLSIM_OK)
        reword(r);
    return status;
}
