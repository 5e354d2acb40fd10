/* Listing a model's gears, and choosing one. The choice stays with the input dataset. */
#include <inttypes.h>
#include <string.h>

#include "driver/acl/model/objects.h"

static const struct {
    const char *flag, *setter;
} kinds[] = {
    [MODEL_DYNAMIC_BATCH] = {"--dynamic_batch_size", "aclmdlSetDynamicBatchSize"},
    [MODEL_DYNAMIC_IMAGE] = {"--dynamic_image_size", "aclmdlSetDynamicHWSize"},
    [MODEL_DYNAMIC_DIMS] = {"--dynamic_dims", "aclmdlSetInputDynamicDims"},
};

/* The numbers by which programs name a gear: its key, or all dimensions of its inputs. */
static aclsim_status gear_numbers(acl_call *call, const aclsim_model *model, size_t gear,
                                  aclmdlIODims *numbers)
{
    const model_gear *each = &model->gears[gear];
    *numbers = (aclmdlIODims){0};
    if (model->dynamism != MODEL_DYNAMIC_DIMS) {
        numbers->dimCount = min_i64(each->key_count, ACL_MAX_DIM_CNT);
        memcpy(numbers->dims, each->key, numbers->dimCount * sizeof *each->key);
        return ACLSIM_OK;
    }
    for (size_t i = 0; i < each->graph->inputs.count; i++) {
        const tensor_shape *shape = &each->graph->inputs.items[i].value->shape;
        if (numbers->dimCount + shape->rank > ACL_MAX_DIM_CNT)
            return acl_fail(call, ACL_ERROR_STORAGE_OVER_LIMIT,
                            "the inputs have more than %d dimensions in all", ACL_MAX_DIM_CNT);
        for (int at = 0; at < shape->rank; at++)
            numbers->dims[numbers->dimCount++] = shape->dims[at];
    }
    return ACLSIM_OK;
}

/* ---- Listing ---- */

static aclsim_status count_gears(acl_call *call, const aclmdlDesc *handle, model_dynamism kind,
                                 const aclsim_model **model, size_t *gearCount)
{
    const model_desc *desc;
    ACL_REQUIRE(call, gearCount);
    TRY(desc_find(call, handle, &desc));
    *model = desc->model;
    *gearCount = desc->model->dynamism == kind ? desc->model->gear_count : 0;
    return ACLSIM_OK;
}

static aclsim_status list_batches(acl_call *call, const aclmdlDesc *handle, aclmdlBatch *batch)
{
    const aclsim_model *model;
    aclmdlIODims numbers;
    ACL_REQUIRE(call, batch);
    TRY(count_gears(call, handle, MODEL_DYNAMIC_BATCH, &model, &batch->batchCount));
    for (size_t gear = 0; gear < batch->batchCount; gear++) {
        TRY(gear_numbers(call, model, gear, &numbers));
        batch->batch[gear] = numbers.dims[0];
    }
    return ACLSIM_OK;
}

aclError aclmdlGetDynamicBatch(const aclmdlDesc *modelDesc, aclmdlBatch *batch)
{
    acl_call call;
    return ACL_RUN(&call, list_batches(&call, modelDesc, batch));
}

static aclsim_status list_sizes(acl_call *call, const aclmdlDesc *handle, aclmdlHW *hw)
{
    const aclsim_model *model;
    aclmdlIODims numbers;
    ACL_REQUIRE(call, hw);
    TRY(count_gears(call, handle, MODEL_DYNAMIC_IMAGE, &model, &hw->hwCount));
    for (size_t gear = 0; gear < hw->hwCount; gear++) {
        TRY(gear_numbers(call, model, gear, &numbers));
        memcpy(hw->hw[gear], numbers.dims, sizeof hw->hw[gear]);
    }
    return ACLSIM_OK;
}

aclError aclmdlGetDynamicHW(const aclmdlDesc *modelDesc, size_t index, aclmdlHW *hw)
{
    (void)index;
    acl_call call;
    return ACL_RUN(&call, list_sizes(&call, modelDesc, hw));
}

aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc *modelDesc, size_t index,
                                        size_t *gearCount)
{
    (void)index;
    acl_call call;
    const aclsim_model *model;
    return ACL_RUN(&call, count_gears(&call, modelDesc, MODEL_DYNAMIC_DIMS, &model, gearCount));
}

static aclsim_status list_dims(acl_call *call, const aclmdlDesc *handle, aclmdlIODims *dims,
                               size_t room)
{
    const aclsim_model *model;
    size_t count;
    ACL_REQUIRE(call, dims);
    TRY(count_gears(call, handle, MODEL_DYNAMIC_DIMS, &model, &count));
    if (room < count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "gearCount is %zu, and the model has %zu",
                        room, count);
    for (size_t gear = 0; gear < count; gear++)
        TRY(gear_numbers(call, model, gear, &dims[gear]));
    return ACLSIM_OK;
}

aclError aclmdlGetInputDynamicDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims,
                                   size_t gearCount)
{
    (void)index;
    acl_call call;
    return ACL_RUN(&call, list_dims(&call, modelDesc, dims, gearCount));
}

/* ---- Choosing ---- */

static void print_numbers(byte_buffer *text, const char *before, const aclmdlIODims *numbers)
{
    buffer_printf(text, "%s", before);
    for (size_t i = 0; i < numbers->dimCount && i < ACL_MAX_DIM_CNT; i++)
        buffer_printf(text, "%s%" PRId64, i ? "," : "", numbers->dims[i]);
}

static aclsim_status no_such_gear(acl_call *call, const aclsim_model *model,
                                  const aclmdlIODims *wanted)
{
    byte_buffer text = {0};
    aclmdlIODims numbers;
    print_numbers(&text, "the model has no gear ", wanted);
    for (size_t gear = 0; gear < model->gear_count; gear++)
        if (gear_numbers(call, model, gear, &numbers) == ACLSIM_OK)
            print_numbers(&text, gear ? "; " : "; it has ", &numbers);
    aclsim_status status = text.failed ? out_of_memory(&call->error)
                                       : acl_fail(call, ACL_ERROR_INVALID_PARAM, "%s", text.data);
    buffer_free(&text);
    return status;
}

static aclsim_status choose(acl_call *call, uint32_t id, const aclmdlDataset *handle, size_t index,
                            model_dynamism kind, const aclmdlIODims *dims)
{
    loaded_model *loaded;
    ACL_REQUIRE(call, dims);
    TRY(loaded_find(call, id, &loaded));
    const aclsim_model *model = loaded->model;
    model_dataset *dataset = acl_object(call, &dataset_kind, handle);
    if (!dataset)
        return ACLSIM_INVALID;
    if (model->dynamism != kind)
        return acl_fail(call, ACL_ERROR_MODEL_NOT_DYNAMIC, "the model was not compiled with %s",
                        kinds[kind].flag);
    size_t expected = model->gears[0].graph->inputs.count;
    if (index != expected || index >= dataset->count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the index must be %zu, that of the input " ACL_DYNAMIC_TENSOR_NAME
                        ", and the dataset must have a buffer there",
                        expected);
    for (size_t gear = 0; gear < model->gear_count; gear++) {
        aclmdlIODims numbers;
        TRY(gear_numbers(call, model, gear, &numbers));
        if (numbers.dimCount == dims->dimCount &&
            !memcmp(numbers.dims, dims->dims, numbers.dimCount * sizeof *numbers.dims)) {
            dataset->gear_model = id;
            loaded->last_gear = dataset->gear = gear;
            return ACLSIM_OK;
        }
    }
    return no_such_gear(call, model, dims);
}

aclError aclmdlSetDynamicBatchSize(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                   uint64_t batchSize)
{
    acl_call call;
    aclmdlIODims dims = {.dimCount = 1, .dims = {(int64_t)batchSize}};
    return ACL_RUN(&call, choose(&call, modelId, dataset, index, MODEL_DYNAMIC_BATCH, &dims));
}

aclError aclmdlSetDynamicHWSize(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                uint64_t height, uint64_t width)
{
    acl_call call;
    aclmdlIODims dims = {.dimCount = 2, .dims = {(int64_t)height, (int64_t)width}};
    return ACL_RUN(&call, choose(&call, modelId, dataset, index, MODEL_DYNAMIC_IMAGE, &dims));
}

aclError aclmdlSetInputDynamicDims(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                   const aclmdlIODims *dims)
{
    acl_call call;
    return ACL_RUN(&call, choose(&call, modelId, dataset, index, MODEL_DYNAMIC_DIMS, dims));
}

/* The descriptors of the inputs with ranges rule the gears out, one input after another. */
static aclsim_status gear_for_shapes(acl_call *call, const aclsim_model *model,
                                     const model_dataset *inputs, size_t *gear)
{
    bool ruled_out[MODEL_MAX_GEARS] = {false};
    const graph_ports *ports = &model->gears[0].graph->inputs;
    for (size_t i = 0; model->open_dims && i < ports->count; i++) {
        if (!model->open_dims[i])
            continue;
        const tensor_desc *desc = acl_object(call, &tensor_desc_kind, inputs->slots[i].desc);
        if (!desc)
            return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                            "give the shape of input %s with aclmdlSetDatasetTensorDesc",
                            ports->items[i].name);
        *gear = NO_GEAR;
        for (size_t g = 0; g < model->gear_count; g++) {
            const graph_value *value = model->gears[g].graph->inputs.items[i].value;
            ruled_out[g] |= !shape_equal(&value->shape, &desc->origin_shape);
            *gear = ruled_out[g] ? *gear : g;
        }
        if (*gear == NO_GEAR)
            return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                            "the shape %s of input %s is outside the model's ranges, or does not "
                            "go with the inputs before it",
                            shape_format(&desc->origin_shape).text, ports->items[i].name);
    }
    return ACLSIM_OK;
}

aclsim_status gear_for_inputs(acl_call *call, const aclsim_model *model, uint32_t id,
                              const model_dataset *inputs, size_t *gear)
{
    *gear = 0;
    if (!has_gear_input(model))
        return gear_for_shapes(call, model, inputs, gear);
    if (inputs->gear_model != id)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the model has gears; choose one for this dataset with %s",
                        kinds[model->dynamism].setter);
    *gear = inputs->gear;
    return ACLSIM_OK;
}
