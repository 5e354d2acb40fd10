#include "driver/predict/recorded.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/dtype.h"
#include "isa/numbers/formats.h"

/* Numbers with commas between them, or else a string. */
static aclsim_status read_values(recorded_call *call, const char *text, op_attr *attr,
                                 aclsim_error *error)
{
    size_t first = call->value_count, count = 0;
    bool whole = true;
    for (const char *at = text; *at; count++) {
        if (first + count == RECORDED_MAX_VALUES)
            return set_error(error, ACLSIM_UNSUPPORTED, "Attributes has more than %d numbers",
                             RECORDED_MAX_VALUES);
        char *end, *whole_end;
        call->floats[first + count] = strtof(at, &end);
        call->ints[first + count] = strtoll(at, &whole_end, 10);
        if (end == at || (*end && *end != ',')) {
            *attr = (op_attr){attr->name, OP_ATTR_STRING, 1, .string = text};
            return ACLSIM_OK;
        }
        whole = whole && whole_end == end;
        at = end + (*end != '\0');
    }
    call->value_count += count;
    *attr = whole ? (op_attr){attr->name, OP_ATTR_INTS, count, .ints = call->ints + first}
                  : (op_attr){attr->name, OP_ATTR_FLOATS, count, .floats = call->floats + first};
    return ACLSIM_OK;
}

/* Packs the values over their whole-number form, which has room for any type. */
static void make_constant(recorded_call *call, const op_attr *attr, op_tensor *tensor)
{
    int64_t *ints = call->ints + call->value_count - attr->count;
    size_t size = dtype_bytes(tensor->type);
    for (size_t i = 0; i < attr->count; i++) {
        uint64_t bits = (uint64_t)ints[i];
        if (dtype_is_float(tensor->type))
            bits = num_from_double(
                tensor->type, attr->kind == OP_ATTR_INTS ? (double)ints[i] : attr->floats[i], NULL);
        memcpy((char *)ints + i * size, &bits, size);
    }
    tensor->constant = ints;
}

/* The number that follows `prefix` in a name such as input2.strides; -1 if there is none. */
static long tensor_number(const char *name, const char *prefix, char **rest)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 && isdigit((unsigned char)name[length])
               ? strtol(name + length, rest, 10)
               : -1;
}

static aclsim_status apply(recorded_call *call, const op_attr *attr, aclsim_error *error)
{
    char *rest = NULL;
    long input = tensor_number(attr->name, "input", &rest),
         output = tensor_number(attr->name, "output", &rest);
    if (input < 0 && output < 0) {
        if (call->call.attr_count == COUNT_OF(call->attrs))
            return set_error(error, ACLSIM_UNSUPPORTED, "more than %zu attributes",
                             COUNT_OF(call->attrs));
        call->attrs[call->call.attr_count++] = *attr;
        return ACLSIM_OK;
    }
    op_tensor *tensor = (size_t)input < call->call.input_count     ? &call->inputs[input]
                        : (size_t)output < call->call.output_count ? &call->outputs[output]
                                                                   : NULL;
    if (tensor && strcmp(rest, ".strides") == 0 && attr->kind == OP_ATTR_INTS &&
        attr->count == (size_t)tensor->shape.rank)
        memcpy(tensor->strides, attr->ints, attr->count * sizeof *attr->ints);
    else if (tensor && input >= 0 && !*rest && attr->kind != OP_ATTR_STRING &&
             attr->count == (size_t)shape_elements(&tensor->shape))
        make_constant(call, attr, tensor);
    else
        return set_error(error, ACLSIM_MALFORMED, "'%.40s' in Attributes does not fit the shapes",
                         attr->name);
    return ACLSIM_OK;
}

static aclsim_status read_kernel(recorded_call *call, const char *text, aclsim_error *error)
{
    char *end;
    call->kernel = strtoll(text, &end, 10);
    call->kernels = *end == '/' ? strtoll(end + 1, &end, 10) : 0;
    if (*end || call->kernel < 1 || call->kernel > call->kernels)
        return set_error(error, ACLSIM_MALFORMED, "kernel in Attributes must be such as 1/2");
    return ACLSIM_OK;
}

aclsim_status recorded_read(const kernel_row *row, const char *attributes, recorded_call *call,
                            aclsim_error *error)
{
    *call = (recorded_call){.call = {row->op, call->inputs, row->input_count, call->outputs,
                                     row->output_count, call->attrs, 0},
                            .kernel = 1,
                            .kernels = 1};
    for (size_t i = 0; i < row->input_count; i++)
        call->inputs[i] = op_packed(row->inputs[i].type, &row->inputs[i].shape);
    for (size_t i = 0; i < row->output_count; i++)
        call->outputs[i] = op_packed(row->outputs[i].type, &row->outputs[i].shape);
    if (snprintf(call->text, sizeof call->text, "%s", attributes) >= RECORDED_MAX_TEXT)
        return set_error(error, ACLSIM_UNSUPPORTED, "Attributes is longer than %d bytes",
                         RECORDED_MAX_TEXT - 1);

    /* A name may have a colon in it, and a value may not. */
    for (char *rest = call->text; rest && *rest;) {
        op_attr attr = {.name = strsep(&rest, "=")};
        if (!rest)
            return set_error(error, ACLSIM_MALFORMED, "'%.40s' in Attributes is not KEY=VALUE",
                             attr.name);
        const char *value = strsep(&rest, ":");
        if (strcmp(attr.name, "kernel") == 0) {
            TRY(read_kernel(call, value, error));
            continue;
        }
        TRY(read_values(call, value, &attr, error));
        TRY(apply(call, &attr, error));
    }
    return ACLSIM_OK;
}
