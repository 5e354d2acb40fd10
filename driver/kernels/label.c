/* Describes a plan's steps for traces, in the vendor profiler's words. */
#include <stdio.h>

#include "driver/kernels/steps.h"
#include "isa/base/dtype.h"

#define MAX_SHOWN_VALUES 64

static const char *const type_names[DTYPE_LIMIT] = {
    [ACLSIM_F32] = "FLOAT",    [ACLSIM_F16] = "FLOAT16", [ACLSIM_I8] = "INT8",
    [ACLSIM_I32] = "INT32",    [ACLSIM_U8] = "UINT8",    [ACLSIM_I16] = "INT16",
    [ACLSIM_U16] = "UINT16",   [ACLSIM_U32] = "UINT32",  [ACLSIM_I64] = "INT64",
    [ACLSIM_U64] = "UINT64",   [ACLSIM_F64] = "DOUBLE",  [ACLSIM_BOOL] = "BOOL",
    [ACLSIM_BF16] = "DT_BF16",
};

static void describe_tensors(plan_text *text, int side, const op_tensor *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *separator = i ? ";" : "";
        bool present = dtype_is_valid(tensors[i].type);
        buffer_printf(&text->shapes[side], "%s", separator);
        for (int d = 0; present && d < tensors[i].shape.rank; d++)
            buffer_printf(&text->shapes[side], "%s%lld", d ? "," : "",
                          (long long)tensors[i].shape.dims[d]);
        buffer_printf(&text->types[side], "%s%s", separator,
                      present ? type_names[tensors[i].type] : "DT_UNDEFINED");
        buffer_printf(&text->formats[side], "%s%s", separator, present ? "ND" : "NULL");
    }
}

static void describe_attribute(byte_buffer *out, const op_attr *attr)
{
    buffer_printf(out, "%s%s=", out->size ? ":" : "", attr->name);
    if (attr->kind == OP_ATTR_STRING) {
        buffer_printf(out, "%s", attr->string);
        return;
    }
    for (size_t i = 0; i < attr->count; i++) {
        if (attr->kind == OP_ATTR_INTS)
            buffer_printf(out, "%s%lld", i ? "," : "", (long long)attr->ints[i]);
        else
            buffer_printf(out, "%s%g", i ? "," : "", attr->floats[i]);
    }
}

/* What else the plan depends on, so that `aclsim predict` can make it again from an export. */
static void describe_views(byte_buffer *out, const op_call *call, bool inputs)
{
    for (size_t i = 0; i < (inputs ? call->input_count : call->output_count); i++) {
        const op_tensor *tensor = inputs ? &call->inputs[i] : &call->outputs[i];
        if (!dtype_is_valid(tensor->type))
            continue;
        char name[48];
        snprintf(name, sizeof name, "%s%zu.strides", inputs ? "input" : "output", i);
        if (!op_is_packed(tensor))
            describe_attribute(out, &(op_attr){name, OP_ATTR_INTS, (size_t)tensor->shape.rank,
                                               .ints = tensor->strides});
        int64_t count = shape_elements(&tensor->shape);
        if (!inputs || count > MAX_SHOWN_VALUES ||
            !op_keeps_constant(op_find(call->type), tensor, i))
            continue;
        buffer_printf(out, "%sinput%zu=", out->size ? ":" : "", i);
        for (int64_t at = 0; at < count; at++) {
            if (dtype_is_float(tensor->type))
                buffer_printf(out, "%s%.9g", at ? "," : "", op_constant_float(tensor, at));
            else
                buffer_printf(out, "%s%lld", at ? "," : "", (long long)op_constant_int(tensor, at));
        }
    }
}

aclsim_status plan_describe(op_plan *plan, const op_call *call, aclsim_error *error)
{
    plan_text *text = &plan->text;
    buffer_printf(&text->op_type, "%s", call->type);
    describe_tensors(text, 0, call->inputs, call->input_count);
    describe_tensors(text, 1, call->outputs, call->output_count);
    for (size_t i = 0; i < call->attr_count; i++)
        describe_attribute(&text->attributes, &call->attrs[i]);
    if (op_exists(call->type)) {
        describe_views(&text->attributes, call, true);
        describe_views(&text->attributes, call, false);
    }
    for (size_t i = 0; i < plan->step_count; i++)
        if (text->op_type.failed || !(plan->steps[i].label = op_plan_label(plan, i, NULL, NULL)))
            return out_of_memory(error);
    return plan_keep_operands(plan, call, error);
}

rt_label *op_plan_label(const op_plan *plan, size_t step, const char *name, const char *layer)
{
    const plan_text *text = &plan->text;
    byte_buffer attributes = {0};
    if (plan->step_count > 1)
        buffer_printf(&attributes, "kernel=%zu/%zu%s%s", step + 1, plan->step_count,
                      text->attributes.size ? ":" : "",
                      text->attributes.size ? text->attributes.data : "");
    rt_label *label = rt_label_new(&(rt_label_text){
        .name = name ? name : plan->steps[step].name,
        .op_type = text->op_type.data,
        .layer = layer,
        .input_shapes = text->shapes[0].data,
        .input_types = text->types[0].data,
        .input_formats = text->formats[0].data,
        .output_shapes = text->shapes[1].data,
        .output_types = text->types[1].data,
        .output_formats = text->formats[1].data,
        .attributes = attributes.size ? attributes.data : text->attributes.data,
    });
    buffer_free(&attributes);
    return label;
}

void plan_text_free(plan_text *text)
{
    buffer_free(&text->op_type);
    buffer_free(&text->attributes);
    for (int side = 0; side < 2; side++) {
        buffer_free(&text->shapes[side]);
        buffer_free(&text->types[side]);
        buffer_free(&text->formats[side]);
    }
}
