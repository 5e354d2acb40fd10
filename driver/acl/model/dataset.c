/* aclmdlDataset: a list of data buffers, each perhaps with a descriptor. */
#include <stdlib.h>

#include "driver/acl/model/objects.h"

static void destroy(void *object)
{
    model_dataset *dataset = object;
    for (size_t i = 0; i < dataset->count; i++)
        if (dataset->slots[i].desc)
            handle_close(&tensor_desc_kind, dataset->slots[i].desc);
    free(dataset->slots);
    free(dataset);
}

const handle_kind dataset_kind = {"dataset", destroy};

aclmdlDataset *aclmdlCreateDataset(void)
{
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call, open_object(&call, &dataset_kind, calloc(1, sizeof(model_dataset)), &handle));
    return handle;
}

aclError aclmdlDestroyDataset(const aclmdlDataset *dataset)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &dataset_kind, dataset));
}

/* A NULL buffer is taken, and refused only by execution. */
static aclsim_status add_buffer(acl_call *call, const aclmdlDataset *handle, aclDataBuffer *buffer)
{
    model_dataset *dataset = acl_object(call, &dataset_kind, handle);
    if (!dataset || (buffer && !acl_object(call, &data_buffer_kind, buffer)))
        return ACLSIM_INVALID;
    if (!RESERVE(dataset->slots, dataset->capacity, dataset->count + 1))
        return out_of_memory(&call->error);
    dataset->slots[dataset->count++] = (dataset_slot){.buffer = buffer};
    return ACLSIM_OK;
}

aclError aclmdlAddDatasetBuffer(aclmdlDataset *dataset, aclDataBuffer *dataBuffer)
{
    acl_call call;
    return ACL_RUN(&call, add_buffer(&call, dataset, dataBuffer));
}

size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset *dataset)
{
    acl_call call;
    acl_enter(&call, __func__);
    const model_dataset *found = acl_object(&call, &dataset_kind, dataset);
    size_t count = found ? found->count : 0;
    acl_leave(&call, found ? ACLSIM_OK : ACLSIM_INVALID);
    return count;
}

static aclsim_status find_slot(acl_call *call, const aclmdlDataset *handle, size_t index,
                               dataset_slot **slot)
{
    const model_dataset *dataset = acl_object(call, &dataset_kind, handle);
    if (!dataset)
        return ACLSIM_INVALID;
    if (index >= dataset->count)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "index %zu is past the dataset's %zu buffers", index, dataset->count);
    *slot = &dataset->slots[index];
    return ACLSIM_OK;
}

/* All zeros after a failure. */
static dataset_slot inspect(const char *function, const aclmdlDataset *handle, size_t index)
{
    acl_call call;
    dataset_slot *slot;
    acl_enter(&call, function);
    aclsim_status status = find_slot(&call, handle, index, &slot);
    dataset_slot copy = status == ACLSIM_OK ? *slot : (dataset_slot){0};
    acl_leave(&call, status);
    return copy;
}

aclDataBuffer *aclmdlGetDatasetBuffer(const aclmdlDataset *dataset, size_t index)
{
    return inspect(__func__, dataset, index).buffer;
}

aclTensorDesc *aclmdlGetDatasetTensorDesc(const aclmdlDataset *dataset, size_t index)
{
    return inspect(__func__, dataset, index).desc;
}

aclsim_status dataset_describe(acl_call *call, dataset_slot *slot, const om_tensor *tensor)
{
    /* Some programs destroy the descriptor that they got, so a stale one is replaced. */
    if (!slot->desc || !handle_pin(&tensor_desc_kind, slot->desc, NULL))
        TRY(open_object(call, &tensor_desc_kind, calloc(1, sizeof(tensor_desc)), &slot->desc));
    else
        handle_unpin(slot->desc);
    tensor_desc *desc = acl_object(call, &tensor_desc_kind, slot->desc);
    if (!desc)
        return ACLSIM_INVALID;
    tensor_desc_update(desc, tensor);
    desc->origin_format = desc->stored.format = tensor->format;
    return ACLSIM_OK;
}

static aclsim_status set_desc(acl_call *call, const aclmdlDataset *dataset,
                              const aclTensorDesc *handle, size_t index)
{
    dataset_slot *slot;
    TRY(find_slot(call, dataset, index, &slot));
    const tensor_desc *desc = acl_object(call, &tensor_desc_kind, handle);
    return desc ? dataset_describe(call, slot, &desc->stored) : ACLSIM_INVALID;
}

aclError aclmdlSetDatasetTensorDesc(aclmdlDataset *dataset, aclTensorDesc *tensorDesc, size_t index)
{
    acl_call call;
    return ACL_RUN(&call, set_desc(&call, dataset, tensorDesc, index));
}
