/* From a request to tasks on a stream. */
#include "driver/acl/op/registry.h"
#include "driver/dump/dump.h"

/* Where an input's data comes from. */
typedef enum source { IN_PLACE, FROM_HOST, FOLDED_INTO_PLAN } source;

static source source_of(const op_request *request, const op_binding *binding, size_t index)
{
    const op_operand *operand = &request->operands[index];
    if (index >= request->input_count || !(operand->on_host || operand->tensor->is_const))
        return IN_PLACE;
    if (!binding->custom && op_needs_constant(request->type, index))
        return FOLDED_INTO_PLAN;
    bool on_device = !operand->tensor->is_const && rt_is_device_address(operand->buffer.data);
    return on_device || om_tensor_bytes(operand->tensor) == 0 ? IN_PLACE : FROM_HOST;
}

static aclsim_status upload(acl_call *call, rt_stream *stream, const op_operand *operand,
                            uint64_t *address)
{
    const om_tensor *tensor = operand->tensor;
    uint64_t bytes = om_tensor_bytes(tensor);
    TRY(rt_internal_alloc(stream, bytes, address, &call->error));
    return rt_write(rt_stream_device(stream), *address,
                    tensor->is_const ? tensor->value.data : operand->buffer.data, bytes,
                    &call->error);
}

static aclsim_status launch(acl_call *call, const op_request *request, const op_binding *binding,
                            rt_stream *stream)
{
    const om_tensor *tensors = binding->call.tensors;
    for (size_t i = 0; i < request->count; i++)
        if (i >= request->input_count || !tensors[i].is_const)
            TRY(request_check_buffer(call, request, i, om_tensor_bytes(&tensors[i])));

    uint64_t addresses[OM_MAX_TENSORS], uploads[OM_MAX_TENSORS];
    size_t upload_count = 0;
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; status == ACLSIM_OK && i < request->count; i++) {
        source from = source_of(request, binding, i);
        addresses[i] = from == IN_PLACE ? (uintptr_t)request->operands[i].buffer.data : 0;
        if (from == FROM_HOST)
            status = upload(call, stream, &request->operands[i], &addresses[i]);
        if (from == FROM_HOST && addresses[i])
            uploads[upload_count++] = addresses[i];
    }
    op_buffers buffers = {.inputs = addresses, .outputs = addresses + request->input_count};
    if (status == ACLSIM_OK)
        status = dump_launch_operator(stream, binding->plan, &buffers, &call->error);
    while (upload_count > 0)
        rt_internal_free(stream, uploads[--upload_count]);

    if (status == ACLSIM_OK && binding->inferred && request->updates_outputs)
        for (size_t i = request->input_count; i < request->count; i++)
            tensor_desc_update(request->operands[i].desc, &tensors[i]);
    return status;
}

/* Sets `*awaits_values`, and queues nothing, if the plan depends on inputs that are not constant.
 */
static aclsim_status bind_and_launch(acl_call *call, const op_request *request, rt_stream *stream,
                                     bool *awaits_values)
{
    op_binding *binding;
    TRY(registry_bind(call, request, &binding));
    *awaits_values = !binding->plan;
    aclsim_status status = binding->plan ? launch(call, request, binding, stream) : ACLSIM_OK;
    binding_release(binding);
    return status;
}

static bool outputs_are_empty(const op_request *request)
{
    for (size_t i = request->input_count; i < request->count; i++) {
        const op_operand *output = &request->operands[i];
        const tensor_shape *shape = &output->tensor->shape;
        /* A shape that an earlier call inferred says nothing about this one. */
        if (om_shape_is_dynamic(shape) || shape_elements(shape) > 0 ||
            (output->desc && output->desc->inferred))
            return false;
    }
    return request->count > request->input_count;
}

/* An input on the host may stand for a model's constant, so its value is read before matching. */
static bool has_host_value(const op_request *request)
{
    for (size_t i = 0; i < request->input_count; i++)
        if (request->operands[i].on_host && op_needs_constant(request->type, i))
            return true;
    return false;
}

aclsim_status request_execute(acl_call *call, op_request *request, aclrtStream handle)
{
    rt_stream *stream;
    TRY(acl_stream(call, handle, &stream));
    if (outputs_are_empty(request))
        return ACLSIM_OK;
    bool awaits_values = has_host_value(request);
    if (!awaits_values)
        TRY(bind_and_launch(call, request, stream, &awaits_values));
    if (!awaits_values)
        return ACLSIM_OK;
    om_signature constants;
    aclsim_status status = request_read_values(call, request, stream, &constants);
    if (status == ACLSIM_OK)
        status = bind_and_launch(call, request, stream, &awaits_values);
    om_signature_free(&constants);
    return status;
}
