#include "driver/predict/infer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "driver/kernels/plan.h"
#include "driver/predict/rules.h"
#include "isa/base/dtype.h"

static bool is_listed(const char *words, const char *word, size_t length)
{
    for (const char *blank = strchr(words, ' '); blank; blank = strchr(blank + 1, ' '))
        if (length && strncasecmp(blank + 1, word, length) == 0 && blank[length + 1] == ' ')
            return true;
    return false;
}

const char *row_setting(const kernel_row *row, const char *key)
{
    size_t length = strlen(key);
    for (const char *colon = strchr(row->settings, ':'); colon; colon = strchr(colon + 1, ':'))
        if (strncasecmp(colon + 1, key, length) == 0 && colon[length + 1] == '=')
            return colon + length + 2;
    return NULL;
}

aclsim_status row_setting_int(const kernel_row *row, const char *key, int64_t least, int64_t *value,
                              aclsim_error *error)
{
    const char *text = row_setting(row, key);
    if (!text)
        return ACLSIM_OK;
    char *end;
    *value = strtoll(text, &end, 10);
    if (end == text || (*end && *end != ':') || *value < least || *value > INT16_MAX)
        return set_error(error, ACLSIM_MALFORMED, "%s must be a whole number from %d to %d", key,
                         (int)least, INT16_MAX);
    return ACLSIM_OK;
}

static aclsim_status check_settings(const kernel_row *row, aclsim_error *error)
{
    static const char known[] = " trans to out perm axes axis k stride pad ";
    for (const char *colon = strchr(row->settings, ':'); colon; colon = strchr(colon + 1, ':')) {
        size_t length = strcspn(colon + 1, "=:");
        if (!is_listed(known, colon + 1, length) || colon[length + 1] != '=')
            return set_error(error, ACLSIM_MALFORMED, "'%.*s' is not KEY=VALUE with a key among:%s",
                             (int)strcspn(colon + 1, ":"), colon + 1, known);
    }
    return ACLSIM_OK;
}

tensor_shape row_logical_shape(const row_tensor *tensor)
{
    tensor_shape shape = tensor->shape;
    const int64_t *d = tensor->shape.dims;
    if (tensor->format == FORMAT_NZ && shape.rank >= 4) {
        int first = shape.rank - 4;
        shape.dims[first] = d[first + 1] * d[first + 2];
        shape.dims[first + 1] = d[first] * d[first + 3];
        shape.rank -= 2;
    } else if (tensor->format == FORMAT_NC1HWC0 && shape.rank == 5) {
        shape = (tensor_shape){4, {d[0], d[1] * d[4], d[2], d[3]}};
    } else if (tensor->format == FORMAT_NHWC && shape.rank == 4) {
        shape = (tensor_shape){4, {d[0], d[3], d[1], d[2]}};
    }
    return shape;
}

static const int64_t *keep_list(row_call *call, const int64_t *values, size_t count)
{
    return memcpy(call->lists[call->list_count++], values, count * sizeof *values);
}

void call_add_ints(row_call *call, const char *name, const int64_t *values, size_t count)
{
    call->attrs[call->call.attr_count++] =
        (op_attr){name, OP_ATTR_INTS, count, .ints = keep_list(call, values, count)};
}

void call_add_int(row_call *call, const char *name, int64_t value)
{
    call_add_ints(call, name, &value, 1);
}

void call_add_list(row_call *call, size_t input, const char *name, const int64_t *values,
                   size_t count)
{
    if (!op_needs_constant(call->call.type, input)) {
        call->call.input_count = input;
        call_add_ints(call, name, values, count);
        return;
    }
    call->inputs[input] = op_packed(ACLSIM_I64, &(tensor_shape){1, {(int64_t)count}});
    call->inputs[input].constant = keep_list(call, values, count);
    call->call.input_count = input + 1;
}

static const char *library_type(const char *name)
{
    for (size_t i = 0; op_type_at(i); i++)
        if (strcasecmp(op_type_at(i), name) == 0)
            return op_type_at(i);
    return NULL;
}

/* The row's own word first, then its settings, then the type of its first input. */
static aclsim_status set_output_types(const kernel_row *row, const op_def *def, row_call *call,
                                      aclsim_error *error)
{
    size_t count = row->output_count;
    while (count > 0 && row->outputs[count - 1].type == ACLSIM_NO_TYPE &&
           row->outputs[count - 1].shape.rank == 0)
        count--;
    count = (size_t)max_i64(min_i64((int64_t)count, def->max_outputs), def->min_outputs);
    for (size_t i = 0; i < count; i++)
        call->outputs[i] =
            (op_tensor){.type = i < row->output_count ? row->outputs[i].type : ACLSIM_NO_TYPE};
    call->call.output_count = count;

    const char *text = row_setting(row, row_setting(row, "to") ? "to" : "out");
    if (text && call->outputs[0].type == ACLSIM_NO_TYPE) {
        char name[32];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(text, ":"), text);
        call->outputs[0].type = dtype_from_name(name);
        if (call->outputs[0].type == ACLSIM_NO_TYPE)
            return set_error(error, ACLSIM_UNSUPPORTED, "data type '%s' is not supported", name);
    }
    return ACLSIM_OK;
}

/* The inferred call has to give what the row says that it gave. */
static aclsim_status infer_outputs(const kernel_row *row, row_call *call, aclsim_error *error)
{
    op_tensor inferred[ROW_MAX_TENSORS];
    op_call probe = call->call;
    if (call->outputs[0].type == ACLSIM_NO_TYPE)
        probe.outputs = NULL;
    TRY(op_infer(&probe, inferred, error));
    memcpy(call->outputs, inferred, probe.output_count * sizeof *inferred);
    const tensor_shape *shape = &inferred[0].shape, *stated = &row->outputs[0].shape;
    if (row->output_count && stated->rank && shape_elements(shape) != shape_elements(stated))
        return set_error(error, ACLSIM_INVALID, "%s of these inputs gives %s, not %s", row->op,
                         shape_format(shape).text, shape_format(stated).text);
    for (size_t i = 0; i < probe.output_count && call->channels_last; i++)
        call->outputs[i] = channels_last_view(inferred[i].type, &inferred[i].shape);
    return ACLSIM_OK;
}

op_tensor channels_last_view(aclsim_dtype type, const tensor_shape *shape)
{
    const int64_t *d = shape->dims;
    return (op_tensor){type, *shape, .strides = {d[1] * d[2] * d[3], 1, d[1] * d[3], d[1]}};
}

static const row_rule *find_rule(const kernel_row *row)
{
    const row_rule *rule = row_rules;
    while (rule->names && !is_listed(rule->names, row->op, strlen(row->op)))
        rule++;
    return rule;
}

op_family row_family(const kernel_row *row)
{
    op_family family = find_rule(row)->family;
    return family == FAMILY_PRODUCT && row->rotate ? FAMILY_PRODUCT_LOOP : family;
}

aclsim_status infer_call(const kernel_row *row, row_call *call, aclsim_error *error)
{
    const row_rule *rule = find_rule(row);
    const op_def *def = op_find(rule->type ? rule->type : library_type(row->op));
    if (!def)
        return set_error(error, ACLSIM_UNSUPPORTED, "the operator library has no %s", row->op);
    TRY(check_settings(row, error));
    if (row->input_count == 0 || row->inputs[0].type == ACLSIM_NO_TYPE)
        return set_error(error, ACLSIM_INVALID,
                         "the row gives no shape and type for its first input");

    *call = (row_call){
        .call = {def->type, call->inputs, row->input_count, call->outputs, 0, call->attrs, 0}};
    for (size_t i = 0; i < row->input_count; i++)
        call->inputs[i] = op_packed(row->inputs[i].type, &row->inputs[i].shape);
    while (call->inputs[call->call.input_count - 1].type == ACLSIM_NO_TYPE)
        call->call.input_count--;
    TRY(set_output_types(row, def, call, error));
    if (rule->complete)
        TRY(rule->complete(row, call, error));
    return infer_outputs(row, call, error);
}
