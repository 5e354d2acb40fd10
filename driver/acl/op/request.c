#include "driver/acl/op/request.h"

#include <string.h>

#include "driver/graph/om/operator.h"

/* The handle at an index that runs over the inputs, then the outputs. */
static const void *handle_at(handle_list inputs, handle_list outputs, size_t index)
{
    const void *handle;
    bool is_input = index < (size_t)inputs.count;
    const char *items = is_input ? inputs.items : outputs.items;
    size_t position = is_input ? index : index - (size_t)inputs.count;
    memcpy(&handle, items + position * sizeof handle, sizeof handle);
    return handle;
}

static aclsim_status check_lists(acl_call *call, handle_list inputs, handle_list outputs)
{
    if (inputs.count < 0 || outputs.count < 0 || inputs.count > OM_MAX_TENSORS - outputs.count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "%d inputs and %d outputs; an operator has 0 to %d tensors", inputs.count,
                        outputs.count, OM_MAX_TENSORS);
    if ((inputs.count && !inputs.items) || (outputs.count && !outputs.items))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a list of inputs or outputs is NULL");
    return ACLSIM_OK;
}

static aclsim_status bad_handle(acl_call *call, const op_request *request, size_t index)
{
    error_prefix(&call->error, "%s %zu", OM_PLACE(request, index));
    return ACLSIM_INVALID;
}

aclsim_status request_describe(acl_call *call, op_request *request, const char *type,
                               handle_list inputs, handle_list outputs, const aclopAttr *attr)
{
    static const om_attrs no_attrs;
    ACL_REQUIRE(call, type);
    if (strlen(type) > OM_MAX_NAME)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the type has over %d bytes", OM_MAX_NAME);
    TRY(check_lists(call, inputs, outputs));
    request->type = type;
    request->attrs = attr ? acl_object(call, &attrs_kind, attr) : &no_attrs;
    if (!request->attrs)
        return ACLSIM_INVALID;
    request->lookup = LOOKUP_MODEL;
    request->updates_outputs = false;
    request->input_count = (size_t)inputs.count;
    request->count = request->input_count + (size_t)outputs.count;
    for (size_t i = 0; i < request->count; i++) {
        tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle_at(inputs, outputs, i));
        if (!desc)
            return bad_handle(call, request, i);
        request->operands[i] =
            (op_operand){.tensor = &desc->stored, .on_host = desc->on_host, .desc = desc};
    }
    return ACLSIM_OK;
}

void request_from_signature(op_request *request, const om_signature *signature)
{
    request->type = signature->type;
    request->attrs = &signature->attrs;
    request->lookup = LOOKUP_MODEL;
    request->updates_outputs = false;
    request->input_count = signature->input_count;
    request->count = om_tensor_count(signature);
    for (size_t i = 0; i < request->count; i++)
        request->operands[i] = (op_operand){.tensor = &signature->tensors[i]};
}

aclsim_status request_add_buffers(acl_call *call, op_request *request, handle_list inputs,
                                  handle_list outputs)
{
    TRY(check_lists(call, inputs, outputs));
    if ((size_t)inputs.count != request->input_count ||
        (size_t)outputs.count != request->count - request->input_count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "%d input and %d output buffers, for %zu inputs and %zu outputs",
                        inputs.count, outputs.count, request->input_count,
                        request->count - request->input_count);
    for (size_t i = 0; i < request->count; i++) {
        const void *handle = handle_at(inputs, outputs, i);
        const om_tensor *tensor = request->operands[i].tensor;
        if (!handle && (tensor->is_const || tensor->type == ACLSIM_NO_TYPE))
            continue;
        const data_buffer *buffer = acl_object(call, &data_buffer_kind, handle);
        if (!buffer)
            return bad_handle(call, request, i);
        request->operands[i].buffer = *buffer;
    }
    return ACLSIM_OK;
}

void request_encode(const op_request *request, byte_buffer *out)
{
    om_encode_head(request->type, request->input_count, request->count - request->input_count, out);
    for (size_t i = 0; i < request->count; i++)
        om_encode_tensor(request->operands[i].tensor, out);
    om_encode_attrs(request->attrs, out);
}

aclsim_status request_signature(const op_request *request, om_signature *signature,
                                aclsim_error *error)
{
    byte_buffer encoded = {0};
    request_encode(request, &encoded);
    byte_reader reader = {.data = (const uint8_t *)encoded.data, .size = encoded.size};
    *signature = (om_signature){0};
    aclsim_status status =
        encoded.failed ? out_of_memory(error) : om_signature_decode(&reader, signature, error);
    buffer_free(&encoded);
    return status;
}

aclsim_status request_check_buffer(acl_call *call, const op_request *request, size_t index,
                                   uint64_t bytes)
{
    const data_buffer *buffer = &request->operands[index].buffer;
    if (bytes > 0 && !buffer->data)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%s %zu: the data's address is NULL",
                        OM_PLACE(request, index));
    if (bytes > buffer->size) {
        check_blame(CHECK_OUT_OF_BOUNDS, (uintptr_t)buffer->data);
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "%s %zu: the tensor has %zu bytes, and its buffer only %zu",
                        OM_PLACE(request, index), (size_t)bytes, buffer->size);
    }
    return ACLSIM_OK;
}

static aclsim_status read_value(acl_call *call, const op_request *request, size_t index,
                                rt_stream *stream, om_tensor *tensor)
{
    const op_operand *operand = &request->operands[index];
    const void *data = operand->buffer.data;
    size_t bytes = om_tensor_bytes(tensor);
    TRY(request_check_buffer(call, request, index, bytes));
    if (!RESERVE(tensor->value.data, tensor->value.capacity, bytes + 1))
        return out_of_memory(&call->error);
    tensor->value.size = bytes;
    tensor->is_const = true;
    if (bytes == 0)
        return ACLSIM_OK;
    if (!rt_is_device_address(data)) {
        memcpy(tensor->value.data, data, bytes);
        return ACLSIM_OK;
    }
    rt_device *device;
    TRY(acl_device(call, &device));
    if (stream)
        TRY(rt_synchronize(stream, &call->error));
    return rt_read(device, tensor->value.data, (uintptr_t)data, bytes, &call->error);
}

aclsim_status request_read_values(acl_call *call, op_request *request, rt_stream *stream,
                                  om_signature *constants)
{
    TRY(request_signature(request, constants, &call->error));
    for (size_t i = 0; i < request->input_count; i++)
        if (om_awaits_value(constants, i)) {
            TRY(read_value(call, request, i, stream, &constants->tensors[i]));
            request->operands[i].tensor = &constants->tensors[i];
        }
    return ACLSIM_OK;
}
