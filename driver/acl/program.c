/* The ABI that runs compiled graphs in the caller's memory. */
#include "driver/graph/program.h"

#include <aclsim/program.h>
#include <stdlib.h>

#include "driver/acl/call.h"
#include "driver/runtime/record.h"

typedef struct held_program {
    graph_program *program;
    size_t input_count;
} held_program;

static void release(void *object)
{
    held_program *held = object;
    program_free(held->program);
    free(held);
}

static const handle_kind program_kind = {"program", release};

static aclsim_status create(acl_call *call, const aclsim_model *model, aclsim_program **program,
                            size_t *weight_bytes, size_t *work_bytes)
{
    rt_device *device;
    const dev_chip *chip;
    ACL_REQUIRE(call, model);
    ACL_REQUIRE(call, program);
    ACL_REQUIRE(call, weight_bytes);
    ACL_REQUIRE(call, work_bytes);
    TRY(acl_device(call, &device));
    TRY(acl_platform(call, NULL, &chip));
    TRY(model_check_chip(model, device, &call->error));
    held_program *held = calloc(1, sizeof *held);
    if (!held)
        return out_of_memory(&call->error);
    held->input_count = model->gears[0].graph->inputs.count;
    aclsim_status status = program_new(model, chip, &held->program, &call->error);
    if (status != ACLSIM_OK) {
        release(held);
        return status;
    }
    *weight_bytes = program_weight_bytes(held->program);
    *work_bytes = program_work_bytes(held->program);
    *program = handle_open(&program_kind, held);
    if (*program)
        return ACLSIM_OK;
    release(held);
    return out_of_memory(&call->error);
}

aclError aclsim_program_new(const aclsim_model *model, aclsim_program **program,
                            size_t *weight_bytes, size_t *work_bytes)
{
    acl_call call;
    return ACL_RUN(&call, create(&call, model, program, weight_bytes, work_bytes));
}

aclError aclsim_program_free(aclsim_program *program)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &program_kind, program));
}

static aclsim_status upload(acl_call *call, const aclsim_program *program, void *weights)
{
    rt_device *device;
    TRY(acl_device(call, &device));
    const held_program *held = acl_object(call, &program_kind, program);
    return held ? program_upload(held->program, device, (uintptr_t)weights, &call->error)
                : ACLSIM_INVALID;
}

aclError aclsim_program_upload(const aclsim_program *program, void *weights)
{
    acl_call call;
    return ACL_RUN(&call, upload(&call, program, weights));
}

static aclsim_status launch(acl_call *call, const aclsim_program *program,
                            const program_memory *memory, aclrtStream handle)
{
    rt_stream *stream;
    TRY(acl_stream(call, handle, &stream));
    const held_program *held = acl_object(call, &program_kind, program);
    if (!held)
        return ACLSIM_INVALID;
    if (held->input_count)
        ACL_REQUIRE(call, memory->inputs);
    ACL_REQUIRE(call, memory->outputs);
    return program_launch(held->program, 0, stream, memory, &call->error);
}

aclError aclsim_program_launch(const aclsim_program *program, const void *const *inputs,
                               void *const *outputs, const void *weights, void *work,
                               aclrtStream stream)
{
    _Static_assert(sizeof(void *) == sizeof(uint64_t), "a device pointer is its address");
    acl_call call;
    program_memory memory = {(const uint64_t *)inputs, (const uint64_t *)outputs,
                             (uintptr_t)weights, (uintptr_t)work};
    return ACL_RUN(&call, launch(&call, program, &memory, stream));
}

static aclsim_status record(acl_call *call, const char *name, const char *type, const char *reason)
{
    ACL_REQUIRE(call, name);
    ACL_REQUIRE(call, type);
    ACL_REQUIRE(call, reason);
    if (rt_trace())
        trace_add_host_op(rt_trace(), name, type, reason, 1);
    return ACLSIM_OK;
}

aclError aclsim_record_host_operator(const char *name, const char *type, const char *reason)
{
    acl_call call;
    return ACL_RUN(&call, record(&call, name, type, reason));
}
