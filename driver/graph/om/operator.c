#include "driver/graph/om/operator.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "isa/base/dtype.h"
#include "isa/base/file.h"

om_operator *om_operators_add(om_operators *list)
{
    if (!RESERVE(list->items, list->capacity, list->count + 1))
        return NULL;
    list->items[list->count] = (om_operator){0};
    return &list->items[list->count++];
}

void om_operators_truncate(om_operators *list, size_t count)
{
    while (list->count > count) {
        om_operator *model = &list->items[--list->count];
        free(model->name);
        om_signature_free(&model->signature);
        isa_module_free(&model->module);
    }
    if (count == 0) {
        free(list->items);
        *list = (om_operators){0};
    }
}

static aclsim_status write_sections(const byte_buffer *signature, const byte_buffer *kernel,
                                    const char *chip, const char *path, aclsim_error *error)
{
    if (signature->failed || kernel->failed)
        return out_of_memory(error);
    file_draft draft;
    TRY(file_draft_open(&draft, path, error));
    om_writer *writer = om_writer_new(draft.stream, OM_KIND_OPERATOR, chip);
    if (!writer) {
        file_draft_discard(&draft);
        return out_of_memory(error);
    }
    om_writer_section(writer, OM_SECTION_SIGNATURE);
    om_writer_append(writer, signature->data, signature->size);
    if (kernel->size) {
        om_writer_section(writer, OM_SECTION_KERNEL);
        om_writer_append(writer, kernel->data, kernel->size);
    }
    om_writer_finish(writer);
    return file_draft_commit(&draft, error);
}

/* The kernel section is a u64 block count, then a kernel binary. */
aclsim_status om_operator_write(const om_operator *model, const char *chip, const char *path,
                                aclsim_error *error)
{
    byte_buffer signature = {0}, binary = {0}, kernel = {0};
    om_signature_encode(&model->signature, &signature);
    if (model->module.count) {
        isa_module_encode(&model->module, &binary);
        buffer_put_u64(&kernel, model->blocks);
        buffer_append(&kernel, binary.data, binary.size);
        kernel.failed |= binary.failed;
    }
    aclsim_status status = write_sections(&signature, &kernel, chip, path, error);
    buffer_free(&signature);
    buffer_free(&binary);
    buffer_free(&kernel);
    return status;
}

aclsim_status om_operator_read(const om_file *file, om_operator *model, aclsim_error *error)
{
    if (file->kind != OM_KIND_OPERATOR)
        return set_error(error, ACLSIM_MALFORMED, "not a single-operator model");
    byte_reader reader;
    TRY(om_read(file, OM_SECTION_SIGNATURE, &reader, error));
    TRY(om_signature_decode(&reader, &model->signature, error));
    if (!om_find(file, OM_SECTION_KERNEL))
        return ACLSIM_OK;
    TRY(om_read(file, OM_SECTION_KERNEL, &reader, error));
    uint64_t blocks = reader_u64(&reader);
    TRY(isa_module_decode(reader.data + reader.position, reader.size - reader.position,
                          &model->module, error));
    if (model->module.count != 1 || blocks == 0 || blocks > OM_MAX_BLOCKS)
        return set_error(error, ACLSIM_MALFORMED, "the kernel section is malformed");
    model->blocks = (uint32_t)blocks;
    return ACLSIM_OK;
}

/* A signature in the library's terms. It points into the signature. */
typedef struct lowered {
    op_call call;
    op_attr attrs[OM_MAX_ATTRS + 2];
    op_tensor tensors[];
} lowered;

/* Library operators read layouts from attributes; a tensor's format stands in for a missing one. */
static void imply_layout(lowered *out, const om_signature *signature, size_t tensor,
                         const char *name)
{
    if (tensor >= om_tensor_count(signature) || om_attrs_find(&signature->attrs, name))
        return;
    const char *layout = om_format_name(signature->tensors[tensor].format);
    if (strstr(layout, "HW") && (int)strlen(layout) == signature->tensors[tensor].shape.rank)
        out->attrs[out->call.attr_count++] =
            (op_attr){name, OP_ATTR_STRING, strlen(layout), .string = layout};
}

static void imply_layouts(lowered *out, const om_signature *signature)
{
    /* By what follows "Conv2D" or "Conv3D": where the image and the filter are among the tensors.
     */
    static const struct {
        const char *suffix;
        size_t image, filter;
    } convolutions[] = {
        {"", 0, 1}, {"Transpose", 1, 2}, {"BackpropInput", 2, 1}, {"BackpropFilter", 0, 3}};
    const char *type = signature->type;
    bool convolves = !strncmp(type, "Conv2D", 6) || !strncmp(type, "Conv3D", 6);
    size_t image = 0;
    for (size_t i = 0; convolves && i < COUNT_OF(convolutions); i++)
        if (!strcmp(type + 6, convolutions[i].suffix)) {
            image = convolutions[i].image;
            imply_layout(out, signature, convolutions[i].filter, "filter_format");
        }
    imply_layout(out, signature, image, "data_format");
}

static lowered *lower(const om_signature *signature)
{
    lowered *out = malloc(sizeof *out + om_tensor_count(signature) * sizeof(op_tensor));
    if (!out)
        return NULL;
    for (size_t i = 0; i < om_tensor_count(signature); i++) {
        const om_tensor *tensor = &signature->tensors[i];
        bool known = tensor->type != ACLSIM_NO_TYPE && !om_shape_is_dynamic(&tensor->shape);
        out->tensors[i] = known ? op_packed((aclsim_dtype)tensor->type, &tensor->shape)
                                : (op_tensor){.type = (aclsim_dtype)tensor->type};
        if (tensor->is_const && i < signature->input_count)
            out->tensors[i].constant = tensor->value.data;
    }
    for (size_t i = 0; i < signature->attrs.count; i++) {
        const om_attr *attr = &signature->attrs.items[i];
        size_t item_bytes = attr->kind == OP_ATTR_INTS     ? sizeof(int64_t)
                            : attr->kind == OP_ATTR_FLOATS ? sizeof(float)
                                                           : 1;
        out->attrs[i] = (op_attr){.name = attr->name,
                                  .kind = attr->kind,
                                  .count = attr->value.size / item_bytes,
                                  .string = attr->value.data};
    }
    out->call = (op_call){.type = signature->type,
                          .inputs = out->tensors,
                          .input_count = signature->input_count,
                          .outputs = out->tensors + signature->input_count,
                          .output_count = signature->output_count,
                          .attrs = out->attrs,
                          .attr_count = signature->attrs.count};
    imply_layouts(out, signature);
    return out;
}

static aclsim_status check_for_library(const om_signature *call, aclsim_error *error)
{
    if (!op_exists(call->type)) {
        for (size_t i = 0; op_type_at(i); i++)
            if (!strcasecmp(op_type_at(i), call->type))
                return set_error(error, ACLSIM_NOT_FOUND,
                                 "there is no operator %s; did you mean %s?", call->type,
                                 op_type_at(i));
        return set_error(error, ACLSIM_NOT_FOUND, "there is no operator %s", call->type);
    }
    for (size_t i = 0; i < om_tensor_count(call); i++) {
        const om_tensor *tensor = &call->tensors[i];
        if (tensor->type == ACLSIM_NO_TYPE)
            continue;
        if (!dtype_is_valid(tensor->type))
            return set_error(error, ACLSIM_UNSUPPORTED, "%s %zu: data type %d is not supported",
                             OM_PLACE(call, i), tensor->type);
        if (om_format_is_blocked(tensor->format))
            return set_error(error, ACLSIM_UNSUPPORTED,
                             "%s %zu is in %s; built-in operators take plain formats such as ND",
                             OM_PLACE(call, i), om_format_name(tensor->format));
    }
    return ACLSIM_OK;
}

bool om_awaits_value(const om_signature *call, size_t input)
{
    const om_tensor *tensor = &call->tensors[input];
    return tensor->type != ACLSIM_NO_TYPE && !tensor->is_const &&
           op_needs_constant(call->type, input);
}

static bool lacks_type(const om_tensor *tensor)
{
    return tensor->type == ACLSIM_NO_TYPE && tensor->format != OM_NO_FORMAT;
}

/* With `typed`, the operator sees the outputs' types, which some take as their own. */
static aclsim_status infer(om_signature *call, bool typed, aclsim_error *error)
{
    lowered *low = lower(call);
    op_tensor *outputs = calloc(call->output_count + 1, sizeof *outputs);
    if (low && !typed)
        low->call.outputs = NULL;
    aclsim_status status =
        low && outputs ? op_infer(&low->call, outputs, error) : out_of_memory(error);
    for (size_t i = 0; status == ACLSIM_OK && i < call->output_count; i++) {
        om_tensor *tensor = &call->tensors[call->input_count + i];
        tensor->shape = outputs[i].shape;
        if (lacks_type(tensor))
            tensor->type = outputs[i].type;
    }
    free(outputs);
    free(low);
    return status;
}

aclsim_status om_infer(om_signature *call, aclsim_error *error)
{
    TRY(check_for_library(call, error));
    bool typed = true;
    for (size_t i = call->input_count; i < om_tensor_count(call); i++)
        typed &= !lacks_type(&call->tensors[i]);
    return infer(call, typed, error);
}

aclsim_status om_plan(const om_signature *call, const om_operator *model, const dev_chip *chip,
                      op_plan **plan, aclsim_error *error)
{
    bool custom = model && model->module.count;
    if (!custom)
        TRY(check_for_library(call, error));
    lowered *low = lower(call);
    if (!low)
        return out_of_memory(error);
    aclsim_status status =
        custom ? op_plan_custom(&low->call, model->module.kernels[0], model->blocks, plan, error)
               : op_plan_get(chip, &low->call, plan, error);
    free(low);
    return status;
}

aclsim_status om_operator_check(const om_operator *model, const dev_chip *chip, aclsim_error *error)
{
    const om_signature *signature = &model->signature;
    bool open_ended = om_signature_is_dynamic(signature);
    if (model->module.count && open_ended)
        return set_error(
            error, ACLSIM_INVALID,
            "a custom operator needs static shapes: its kernel is given only pointers");
    for (size_t i = 0; !model->module.count && i < signature->input_count; i++)
        open_ended |= om_awaits_value(signature, i);
    if (open_ended)
        return check_for_library(signature, error);
    op_plan *plan;
    TRY(om_plan(signature, model, chip, &plan, error));
    op_plan_release(plan);
    return ACLSIM_OK;
}
