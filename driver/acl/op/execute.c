/* The entry points that take descriptors: execute, compile, cast and infer. */
#include <acl/acl_op_compiler.h>
#include <string.h>

#include "driver/acl/op/registry.h"

/* The arguments that the four execute functions share. */
typedef struct arguments {
    const char *type;
    int input_count;
    const void *input_descs, *inputs;
    int output_count;
    const void *output_descs, *outputs;
    const aclopAttr *attr;
} arguments;

static aclsim_status describe(acl_call *call, const arguments *a, op_request *request)
{
    return request_describe(call, request, a->type, (handle_list){a->input_count, a->input_descs},
                            (handle_list){a->output_count, a->output_descs}, a->attr);
}

static aclsim_status execute(acl_call *call, const arguments *a, op_lookup lookup,
                             bool updates_outputs, aclrtStream stream)
{
    op_request request;
    TRY(describe(call, a, &request));
    TRY(request_add_buffers(call, &request, (handle_list){a->input_count, a->inputs},
                            (handle_list){a->output_count, a->outputs}));
    request.lookup = lookup;
    request.updates_outputs = updates_outputs;
    return request_execute(call, &request, stream);
}

aclError aclopExecute(const char *opType, int numInputs, const aclTensorDesc *const inputDesc[],
                      const aclDataBuffer *const inputs[], int numOutputs,
                      const aclTensorDesc *const outputDesc[], aclDataBuffer *const outputs[],
                      const aclopAttr *attr, aclrtStream stream)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, inputs, numOutputs, outputDesc, outputs, attr};
    return ACL_RUN(&call, execute(&call, &a, LOOKUP_MODEL, false, stream));
}

aclError aclopExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                        aclDataBuffer *inputs[], int numOutputs, aclTensorDesc *outputDesc[],
                        aclDataBuffer *outputs[], aclopAttr *attr, aclrtStream stream)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, inputs, numOutputs, outputDesc, outputs, attr};
    return ACL_RUN(&call, execute(&call, &a, LOOKUP_MODEL, true, stream));
}

/* Each Cast model takes its types from its tensors, so `truncate` selects nothing. */
aclError aclopCast(const aclTensorDesc *srcDesc, const aclDataBuffer *srcBuffer,
                   const aclTensorDesc *dstDesc, aclDataBuffer *dstBuffer, uint8_t truncate,
                   aclrtStream stream)
{
    (void)truncate;
    acl_call call;
    arguments a = {"Cast", 1, &srcDesc, &srcBuffer, 1, &dstDesc, &dstBuffer, NULL};
    return ACL_RUN(&call, execute(&call, &a, LOOKUP_ANY_ATTRS, false, stream));
}

/* ---- Compiling as the program runs ---- */

/* The engine is a hint: the library picks the unit that suits the operator. */
static aclsim_status check_compile_flags(acl_call *call, aclopEngineType engine,
                                         aclopCompileType flag, const char *source_path)
{
    if ((unsigned)engine > ACL_ENGINE_VECTOR || (unsigned)flag > ACL_COMPILE_UNREGISTERED)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "engine %d or compile flag %d is unknown",
                        engine, flag);
    if (flag == ACL_COMPILE_UNREGISTERED)
        return acl_fail(call, ACL_ERROR_API_NOT_SUPPORT,
                        "operator source (%s) does not compile; pack a kernel with atc --singleop",
                        source_path ? source_path : "no path");
    return ACLSIM_OK;
}

static aclsim_status compile(acl_call *call, const arguments *a, om_operators *models)
{
    op_request request;
    const dev_chip *chip;
    TRY(describe(call, a, &request));
    TRY(acl_platform(call, NULL, &chip));
    om_operator *model = om_operators_add(models);
    if (model)
        model->name = strdup("one from aclopCompile");
    if (!model || !model->name)
        return out_of_memory(&call->error);
    TRY(request_signature(&request, &model->signature, &call->error));
    if (!om_signature_is_dynamic(&model->signature) && registry_match(call, &request) == ACLSIM_OK)
        return ACLSIM_OK;
    call->code = op_exists(a->type) ? 0 : ACL_ERROR_OP_NOT_FOUND;
    TRY(om_operator_check(model, chip, &call->error));
    return registry_add(call, models, false);
}

aclError aclopCompile(const char *opType, int numInputs, const aclTensorDesc *const inputDesc[],
                      int numOutputs, const aclTensorDesc *const outputDesc[],
                      const aclopAttr *attr, aclopEngineType engineType,
                      aclopCompileType compileFlag, const char *opPath)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, NULL, numOutputs, outputDesc, NULL, attr};
    om_operators models = {0};
    aclError code = ACL_RUN(&call, check_compile_flags(&call, engineType, compileFlag, opPath)
                                       ? ACLSIM_INVALID
                                       : compile(&call, &a, &models));
    om_operators_truncate(&models, 0);
    return code;
}

aclError aclopCompileAndExecute(const char *opType, int numInputs,
                                const aclTensorDesc *const inputDesc[],
                                const aclDataBuffer *const inputs[], int numOutputs,
                                const aclTensorDesc *const outputDesc[],
                                aclDataBuffer *const outputs[], const aclopAttr *attr,
                                aclopEngineType engineType, aclopCompileType compileFlag,
                                const char *opPath, aclrtStream stream)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, inputs, numOutputs, outputDesc, outputs, attr};
    return ACL_RUN(&call, check_compile_flags(&call, engineType, compileFlag, opPath)
                              ? ACLSIM_INVALID
                              : execute(&call, &a, LOOKUP_OR_COMPILE, false, stream));
}

aclError aclopCompileAndExecuteV2(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                                  aclDataBuffer *inputs[], int numOutputs,
                                  aclTensorDesc *outputDesc[], aclDataBuffer *outputs[],
                                  aclopAttr *attr, aclopEngineType engineType,
                                  aclopCompileType compileFlag, const char *opPath,
                                  aclrtStream stream)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, inputs, numOutputs, outputDesc, outputs, attr};
    return ACL_RUN(&call, check_compile_flags(&call, engineType, compileFlag, opPath)
                              ? ACLSIM_INVALID
                              : execute(&call, &a, LOOKUP_OR_COMPILE, true, stream));
}

/* ---- Shapes ---- */

static aclsim_status infer(acl_call *call, const arguments *a, om_signature *signature)
{
    op_request request;
    TRY(describe(call, a, &request));
    if (!op_exists(a->type))
        return acl_fail(call, ACL_ERROR_OP_NOT_FOUND, "there is no operator %s", a->type);
    aclDataBuffer *const *buffers = a->inputs;
    for (size_t i = 0; i < request.input_count; i++) {
        if (om_shape_is_dynamic(&request.operands[i].tensor->shape))
            return acl_fail(call, ACL_ERROR_FEATURE_UNSUPPORTED,
                            "input %zu needs its real shape: ranges are not inferred", i);
        if (!buffers || !buffers[i])
            continue;
        const data_buffer *buffer = acl_object(call, &data_buffer_kind, buffers[i]);
        if (!buffer)
            return ACLSIM_INVALID;
        request.operands[i].buffer = *buffer;
    }
    TRY(request_read_values(call, &request, NULL, signature));
    TRY(om_infer(signature, &call->error));
    for (size_t i = request.input_count; i < request.count; i++)
        tensor_desc_update(request.operands[i].desc, &signature->tensors[i]);
    return ACLSIM_OK;
}

aclError aclopInferShape(const char *opType, int numInputs, aclTensorDesc *inputDesc[],
                         aclDataBuffer *inputs[], int numOutputs, aclTensorDesc *outputDesc[],
                         aclopAttr *attr)
{
    acl_call call;
    arguments a = {opType, numInputs, inputDesc, inputs, numOutputs, outputDesc, NULL, attr};
    om_signature signature = {0};
    aclError code = ACL_RUN(&call, infer(&call, &a, &signature));
    om_signature_free(&signature);
    return code;
}
