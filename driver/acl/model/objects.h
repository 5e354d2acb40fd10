/* What lies behind model ids, and the handles of model descriptions and datasets. */
#ifndef DRIVER_ACL_MODEL_OBJECTS_H
#define DRIVER_ACL_MODEL_OBJECTS_H

#include <acl/acl_mdl.h>
#include <pthread.h>

#include "driver/acl/op/objects.h"
#include "driver/graph/program.h"

#define NO_GEAR SIZE_MAX

typedef struct model_memory {
    uint64_t address;
    bool owned; /* else the caller gave it */
} model_memory;

typedef struct loaded_model {
    aclsim_model *model;
    graph_program *program;
    rt_device *device;
    model_memory work, weights;
    _Atomic size_t last_gear;    /* that a call chose, or NO_GEAR */
    _Atomic int32_t work_stream; /* the id of the first stream to use `work`, or -1 */
    pthread_mutex_t turn;        /* held by aclmdlExecute; guards `stream` */
    void *stream;                /* the handle of aclmdlExecute's stream; NULL before its use */
} loaded_model;

/* The model stays alive until the call leaves. */
aclsim_status loaded_find(acl_call *call, uint32_t id, loaded_model **loaded);

/* A file, or with no path, bytes. */
typedef struct model_source {
    const char *path;
    const void *data;
    size_t size;
} model_source;
aclsim_status source_open(acl_call *call, model_source source, aclsim_model **model);

typedef struct model_desc {
    aclsim_model *model;
    uint32_t id; /* 0 if it describes no loaded model */
} model_desc;

/* Refuses a description that was never filled. */
aclsim_status desc_find(acl_call *call, const aclmdlDesc *handle, const model_desc **desc);

typedef struct dataset_slot {
    aclDataBuffer *buffer;
    void *desc; /* a handle of the dataset's own, or NULL */
} dataset_slot;

typedef struct model_dataset {
    dataset_slot *slots;
    size_t count, capacity;
    uint32_t gear_model; /* the id of the model that `gear` was chosen for, or 0 */
    size_t gear;
} model_dataset;

extern const handle_kind dataset_kind;

/* Creates or updates the slot's descriptor. */
aclsim_status dataset_describe(acl_call *call, dataset_slot *slot, const om_tensor *tensor);

/* Whether it takes the extra input ACL_DYNAMIC_TENSOR_NAME, after its own. */
static inline bool has_gear_input(const aclsim_model *model)
{
    return model->dynamism != MODEL_STATIC && model->dynamism != MODEL_DYNAMIC_RANGES;
}

/* The gear that a run on these inputs uses. The dataset has a buffer for each input. */
aclsim_status gear_for_inputs(acl_call *call, const aclsim_model *model, uint32_t id,
                              const model_dataset *inputs, size_t *gear);

#endif
