/* Loading and unloading, and the table of model ids. An id is never used twice. */
#include <stdlib.h>

#include "driver/acl/model/objects.h"
#include "driver/check/calls.h"
#include "driver/check/memory.h"
#include "driver/graph/om/chip_rule.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/stream.h"

typedef struct table_row {
    uint32_t id;
    void *handle;
} table_row;

static struct {
    pthread_mutex_t lock;
    table_row *rows;
    size_t count, capacity;
    uint32_t last_id;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void release_memory(rt_device *device, model_memory memory)
{
    if (!memory.owned)
        return;
    rt_lock(device);
    rt_heap_free(device, memory.address, RT_BLOCK_INTERNAL, NULL);
    rt_unlock(device);
}

static void destroy(void *object)
{
    loaded_model *loaded = object;
    rt_stream *stream = loaded->stream ? handle_pin(&rt_stream_kind, loaded->stream, NULL) : NULL;
    if (stream) {
        rt_stream_destroy(stream, false, NULL);
        handle_unpin(loaded->stream);
    }
    release_memory(loaded->device, loaded->work);
    release_memory(loaded->device, loaded->weights);
    program_free(loaded->program);
    aclsim_model_free(loaded->model);
    free(loaded);
}

static const handle_kind loaded_kind = {"model", destroy};

/* NULL if there is none. An id of 0 stands for any. */
static void *look_up(uint32_t id, bool remove)
{
    void *handle = NULL;
    pthread_mutex_lock(&table.lock);
    for (size_t i = 0; !handle && i < table.count; i++) {
        if (id && table.rows[i].id != id)
            continue;
        handle = table.rows[i].handle;
        if (remove)
            table.rows[i] = table.rows[--table.count];
    }
    pthread_mutex_unlock(&table.lock);
    return handle;
}

static aclsim_status no_such_model(acl_call *call, uint32_t id)
{
    if (id) /* clean-up code unloads the id 0 of a model that never loaded */
        check_blame(CHECK_STALE_HANDLE, 0);
    return acl_fail(call, ACL_ERROR_GE_EXEC_MODEL_ID_INVALID, "no loaded model has the id %u", id);
}

aclsim_status loaded_find(acl_call *call, uint32_t id, loaded_model **loaded)
{
    TRY(rt_check_not_forked(&call->error));
    *loaded = id ? acl_object(call, &loaded_kind, look_up(id, false)) : NULL;
    return *loaded ? ACLSIM_OK : no_such_model(call, id);
}

static void unload_all(void)
{
    for (void *handle; (handle = look_up(0, true));)
        handle_close(&loaded_kind, handle);
}

static aclsim_status give_id(acl_call *call, void *handle, uint32_t *id)
{
    acl_on_finalize(unload_all);
    pthread_mutex_lock(&table.lock);
    bool fits = RESERVE(table.rows, table.capacity, table.count + 1);
    if (fits) {
        *id = ++table.last_id;
        table.rows[table.count++] = (table_row){*id, handle};
    }
    pthread_mutex_unlock(&table.lock);
    return fits ? ACLSIM_OK : out_of_memory(&call->error);
}

aclsim_status source_open(acl_call *call, model_source source, aclsim_model **model)
{
    if (!source.path && (!source.data || !source.size || rt_is_device_address(source.data)))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the model must be a path, or bytes in host memory");
    aclsim_status status = source.path
                               ? aclsim_model_open(source.path, model, &call->error)
                               : model_from_memory(source.data, source.size, "the model in memory",
                                                   model, &call->error);
    if (status == ACLSIM_IO || status == ACLSIM_NOT_FOUND)
        call->code = ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID;
    if (status == ACLSIM_MALFORMED)
        call->code = ACL_ERROR_PARSE_MODEL;
    return status;
}

/* Never 0, since programs pass it to aclrtMalloc. */
static uint64_t asked_bytes(uint64_t bytes)
{
    return bytes ? bytes : 1;
}

typedef struct given_memory {
    void *pointer;
    size_t size;
} given_memory;

static aclsim_status take_memory(acl_call *call, rt_device *device, const char *what,
                                 given_memory given, uint64_t bytes, model_memory *memory)
{
    if (!given.pointer) {
        rt_lock(device);
        TRY(rt_unlock_with(device, rt_heap_alloc(device, RT_BLOCK_INTERNAL, asked_bytes(bytes), 32,
                                                 &memory->address, &call->error)));
        memory->owned = true;
        return ACLSIM_OK;
    }
    if (given.size < bytes)
        return acl_fail(call, ACL_ERROR_GE_PARAM_INVALID,
                        "the %s memory has %zu bytes and the model needs %zu; see aclmdlQuerySize",
                        what, given.size, (size_t)bytes);
    memory->address = (uintptr_t)given.pointer;
    aclsim_status status = rt_check_range(device, memory->address, bytes, &call->error);
    if (status != ACLSIM_OK)
        error_prefix(&call->error, "the %s memory", what);
    else if (check_on)
        check_memory_bounds(memory->address, bytes, "the model's memory");
    return status;
}

static aclsim_status prepare(acl_call *call, loaded_model *loaded, model_source source,
                             given_memory work, given_memory weights)
{
    TRY(acl_device(call, &loaded->device));
    rt_device *device = loaded->device;
    TRY(source_open(call, source, &loaded->model));
    TRY(model_check_chip(loaded->model, device, &call->error));
    TRY(program_new(loaded->model, rt_device_chip(device), &loaded->program, &call->error));
    TRY(take_memory(call, device, "work", work, program_work_bytes(loaded->program),
                    &loaded->work));
    TRY(take_memory(call, device, "weight", weights, program_weight_bytes(loaded->program),
                    &loaded->weights));
    return program_upload(loaded->program, device, loaded->weights.address, &call->error);
}

static aclsim_status load(acl_call *call, model_source source, uint32_t *modelId, given_memory work,
                          given_memory weights)
{
    ACL_REQUIRE(call, modelId);
    void *handle;
    loaded_model *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return out_of_memory(&call->error);
    *loaded =
        (loaded_model){.last_gear = NO_GEAR, .work_stream = -1, .turn = PTHREAD_MUTEX_INITIALIZER};
    TRY(open_object(call, &loaded_kind, loaded, &handle));
    aclsim_status status = prepare(call, loaded, source, work, weights);
    if (status == ACLSIM_OK)
        status = give_id(call, handle, modelId);
    if (status != ACLSIM_OK)
        handle_close(&loaded_kind, handle);
    return status;
}

static const given_memory none;

aclError aclmdlLoadFromFile(const char *modelPath, uint32_t *modelId)
{
    acl_call call;
    return ACL_RUN(&call, load(&call, (model_source){.path = modelPath}, modelId, none, none));
}

aclError aclmdlLoadFromMem(const void *model, size_t modelSize, uint32_t *modelId)
{
    acl_call call;
    return ACL_RUN(&call, load(&call, (model_source){NULL, model, modelSize}, modelId, none, none));
}

aclError aclmdlLoadFromFileWithMem(const char *modelPath, uint32_t *modelId, void *workPtr,
                                   size_t workSize, void *weightPtr, size_t weightSize)
{
    acl_call call;
    given_memory work = {workPtr, workSize}, weights = {weightPtr, weightSize};
    return ACL_RUN(&call, load(&call, (model_source){.path = modelPath}, modelId, work, weights));
}

aclError aclmdlLoadFromMemWithMem(const void *model, size_t modelSize, uint32_t *modelId,
                                  void *workPtr, size_t workSize, void *weightPtr,
                                  size_t weightSize)
{
    acl_call call;
    given_memory work = {workPtr, workSize}, weights = {weightPtr, weightSize};
    model_source source = {NULL, model, modelSize};
    return ACL_RUN(&call, load(&call, source, modelId, work, weights));
}

static aclsim_status unload(acl_call *call, uint32_t id)
{
    TRY(rt_check_not_forked(&call->error));
    void *handle = id ? look_up(id, true) : NULL;
    return handle ? acl_destroy(call, &loaded_kind, handle) : no_such_model(call, id);
}

aclError aclmdlUnload(uint32_t modelId)
{
    acl_call call;
    return ACL_RUN(&call, unload(&call, modelId));
}

static aclsim_status query_size(acl_call *call, model_source source, size_t *workSize,
                                size_t *weightSize)
{
    ACL_REQUIRE(call, workSize);
    ACL_REQUIRE(call, weightSize);
    const run_options *options;
    const dev_chip *chip;
    aclsim_model *model;
    graph_program *program = NULL;
    TRY(acl_platform(call, &options, &chip));
    TRY(source_open(call, source, &model));
    aclsim_status status = om_check_chip(&model->file, options, chip, &call->error);
    if (status == ACLSIM_OK)
        status = program_new(model, chip, &program, &call->error);
    if (status == ACLSIM_OK) {
        *workSize = asked_bytes(program_work_bytes(program));
        *weightSize = asked_bytes(program_weight_bytes(program));
    }
    program_free(program);
    aclsim_model_free(model);
    return status;
}

aclError aclmdlQuerySize(const char *fileName, size_t *workSize, size_t *weightSize)
{
    acl_call call;
    model_source source = {.path = fileName};
    return ACL_RUN(&call, query_size(&call, source, workSize, weightSize));
}

aclError aclmdlQuerySizeFromMem(const void *model, size_t modelSize, size_t *workSize,
                                size_t *weightSize)
{
    acl_call call;
    model_source source = {NULL, model, modelSize};
    return ACL_RUN(&call, query_size(&call, source, workSize, weightSize));
}
