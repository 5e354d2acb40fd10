/* aclmdlDesc: a model's inputs and outputs, as programs see them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/model/objects.h"

static void destroy(void *object)
{
    model_desc *desc = object;
    aclsim_model_free(desc->model);
    free(desc);
}

static const handle_kind desc_kind = {"model description", destroy};

aclmdlDesc *aclmdlCreateDesc(void)
{
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call, open_object(&call, &desc_kind, calloc(1, sizeof(model_desc)), &handle));
    return handle;
}

aclError aclmdlDestroyDesc(aclmdlDesc *modelDesc)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &desc_kind, modelDesc));
}

aclsim_status desc_find(acl_call *call, const aclmdlDesc *handle, const model_desc **desc)
{
    if (!(*desc = acl_object(call, &desc_kind, handle)))
        return ACLSIM_INVALID;
    if (!(*desc)->model)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the description is empty; fill it with aclmdlGetDesc");
    return ACLSIM_OK;
}

/* From `source`, or if that is NULL, from the loaded model `id`. */
static aclsim_status fill(acl_call *call, const aclmdlDesc *handle, uint32_t id,
                          const model_source *source)
{
    model_desc *desc = acl_object(call, &desc_kind, handle);
    aclsim_model *model;
    loaded_model *loaded;
    if (!desc)
        return ACLSIM_INVALID;
    if (source) {
        TRY(source_open(call, *source, &model));
    } else {
        TRY(loaded_find(call, id, &loaded));
        model = model_retain(loaded->model);
    }
    aclsim_model_free(desc->model);
    *desc = (model_desc){model, id};
    return ACLSIM_OK;
}

aclError aclmdlGetDesc(aclmdlDesc *modelDesc, uint32_t modelId)
{
    acl_call call;
    return ACL_RUN(&call, fill(&call, modelDesc, modelId, NULL));
}

aclError aclmdlGetDescFromFile(aclmdlDesc *modelDesc, const char *modelPath)
{
    acl_call call;
    return ACL_RUN(&call, fill(&call, modelDesc, 0, &(model_source){.path = modelPath}));
}

aclError aclmdlGetDescFromMem(aclmdlDesc *modelDesc, const void *model, size_t modelSize)
{
    acl_call call;
    return ACL_RUN(&call, fill(&call, modelDesc, 0, &(model_source){NULL, model, modelSize}));
}

/* ---- Ports ---- */

typedef enum port_side { INPUT, OUTPUT } port_side;
static const char *const side_names[] = {"input", "output"};

typedef struct port_facts {
    const char *name;
    aclDataType type;
    aclFormat format;
    tensor_shape shape;
    size_t bytes; /* in the gear that needs most */
} port_facts;

static const graph_ports *ports_of(const aclsim_model *model, size_t gear, port_side side)
{
    const aclsim_graph *graph = model->gears[gear].graph;
    return side == INPUT ? &graph->inputs : &graph->outputs;
}

static size_t port_count(const aclsim_model *model, port_side side)
{
    return ports_of(model, 0, side)->count + (side == INPUT && has_gear_input(model));
}

static port_facts facts_of(const aclsim_model *model, port_side side, size_t index)
{
    if (index == ports_of(model, 0, side)->count) {
        size_t count = model->gears[0].key_count;
        return (port_facts){ACL_DYNAMIC_TENSOR_NAME,
                            ACL_INT64,
                            ACL_FORMAT_ND,
                            {1, {(int64_t)count}},
                            count * sizeof(int64_t)};
    }
    port_facts facts = {0};
    for (size_t gear = 0; gear < model->gear_count; gear++) {
        const graph_port *port = &ports_of(model, gear, side)->items[index];
        if (!gear || graph_bytes(port->value) > facts.bytes)
            facts = (port_facts){port->name, (aclDataType)port->value->type, ACL_FORMAT_ND,
                                 port->value->shape, graph_bytes(port->value)};
    }
    if (side == OUTPUT)
        return facts;
    facts.format = (aclFormat)model->input_format;
    for (int i = 0; model->open_dims && i < facts.shape.rank; i++)
        if (model->open_dims[index] >> i & 1)
            facts.shape.dims[i] = -1;
    return facts;
}

static aclsim_status find_port(acl_call *call, const aclmdlDesc *handle, port_side side,
                               size_t index, port_facts *facts)
{
    const model_desc *desc;
    TRY(desc_find(call, handle, &desc));
    size_t count = port_count(desc->model, side);
    if (index >= count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "there is no %s %zu; the model has %zu",
                        side_names[side], index, count);
    *facts = facts_of(desc->model, side, index);
    return ACLSIM_OK;
}

static port_facts inspect(const char *function, const aclmdlDesc *handle, port_side side,
                          size_t index)
{
    acl_call call;
    port_facts facts = {.name = "", .type = ACL_DT_UNDEFINED, .format = ACL_FORMAT_UNDEFINED};
    acl_enter(&call, function);
    acl_leave(&call, find_port(&call, handle, side, index, &facts));
    return facts;
}

static size_t count_ports(const char *function, const aclmdlDesc *handle, port_side side)
{
    acl_call call;
    const model_desc *desc;
    acl_enter(&call, function);
    aclsim_status status = desc_find(&call, handle, &desc);
    size_t count = status == ACLSIM_OK ? port_count(desc->model, side) : 0;
    acl_leave(&call, status);
    return count;
}

size_t aclmdlGetNumInputs(aclmdlDesc *modelDesc)
{
    return count_ports(__func__, modelDesc, INPUT);
}

size_t aclmdlGetNumOutputs(aclmdlDesc *modelDesc)
{
    return count_ports(__func__, modelDesc, OUTPUT);
}

size_t aclmdlGetInputSizeByIndex(aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, INPUT, index).bytes;
}

size_t aclmdlGetOutputSizeByIndex(aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, OUTPUT, index).bytes;
}

const char *aclmdlGetInputNameByIndex(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, INPUT, index).name;
}

const char *aclmdlGetOutputNameByIndex(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, OUTPUT, index).name;
}

aclFormat aclmdlGetInputFormat(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, INPUT, index).format;
}

aclFormat aclmdlGetOutputFormat(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, OUTPUT, index).format;
}

aclDataType aclmdlGetInputDataType(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, INPUT, index).type;
}

aclDataType aclmdlGetOutputDataType(const aclmdlDesc *modelDesc, size_t index)
{
    return inspect(__func__, modelDesc, OUTPUT, index).type;
}

static aclsim_status find_name(acl_call *call, const aclmdlDesc *handle, port_side side,
                               const char *name, size_t *index)
{
    const model_desc *desc;
    ACL_REQUIRE(call, name);
    ACL_REQUIRE(call, index);
    TRY(desc_find(call, handle, &desc));
    for (size_t i = 0; i < port_count(desc->model, side); i++)
        if (!strcmp(facts_of(desc->model, side, i).name, name)) {
            *index = i;
            return ACLSIM_OK;
        }
    return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the model has no %s %s", side_names[side],
                    name);
}

aclError aclmdlGetInputIndexByName(const aclmdlDesc *modelDesc, const char *name, size_t *index)
{
    acl_call call;
    return ACL_RUN(&call, find_name(&call, modelDesc, INPUT, name, index));
}

aclError aclmdlGetOutputIndexByName(const aclmdlDesc *modelDesc, const char *name, size_t *index)
{
    acl_call call;
    return ACL_RUN(&call, find_name(&call, modelDesc, OUTPUT, name, index));
}

static aclsim_status current_shape(acl_call *call, const aclmdlDesc *handle, size_t index,
                                   tensor_shape *shape)
{
    const model_desc *desc;
    loaded_model *loaded;
    TRY(desc_find(call, handle, &desc));
    if (desc->model->dynamism == MODEL_STATIC)
        return ACLSIM_OK;
    TRY(loaded_find(call, desc->id, &loaded));
    size_t gear = loaded->last_gear;
    if (gear == NO_GEAR)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "no input shapes have been chosen yet");
    *shape = ports_of(desc->model, gear, OUTPUT)->items[index].value->shape;
    return ACLSIM_OK;
}

static aclsim_status get_dims(acl_call *call, const aclmdlDesc *handle, port_side side,
                              size_t index, bool current, aclmdlIODims *dims)
{
    port_facts facts;
    ACL_REQUIRE(call, dims);
    TRY(find_port(call, handle, side, index, &facts));
    if (current)
        TRY(current_shape(call, handle, index, &facts.shape));
    *dims = (aclmdlIODims){.dimCount = facts.shape.rank};
    snprintf(dims->name, sizeof dims->name, "%s", facts.name);
    memcpy(dims->dims, facts.shape.dims, dims->dimCount * sizeof *dims->dims);
    return ACLSIM_OK;
}

aclError aclmdlGetInputDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims)
{
    acl_call call;
    return ACL_RUN(&call, get_dims(&call, modelDesc, INPUT, index, false, dims));
}

aclError aclmdlGetInputDimsV2(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims)
{
    acl_call call;
    return ACL_RUN(&call, get_dims(&call, modelDesc, INPUT, index, false, dims));
}

aclError aclmdlGetOutputDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims)
{
    acl_call call;
    return ACL_RUN(&call, get_dims(&call, modelDesc, OUTPUT, index, false, dims));
}

aclError aclmdlGetCurOutputDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims)
{
    acl_call call;
    return ACL_RUN(&call, get_dims(&call, modelDesc, OUTPUT, index, true, dims));
}
