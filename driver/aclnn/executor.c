/* aclOpExecutor: a plan of the library, and the addresses to run it on. */
#include "driver/aclnn/executor.h"

#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"
#include "driver/check/memory.h"
#include "driver/dump/dump.h"
#include "driver/kernels/adapt.h"
#include "isa/base/dtype.h"

/* Where one of the plan's tensors lies. A constant or absent one has no `handle`. */
typedef struct binding {
    const nn_parameter *parameter;
    const void *handle;
    size_t member;
    uint64_t data, offset, bytes;
    uint64_t layout; /* equal for views of one type, shape and strides */
    bool staged;
} binding;

typedef struct nn_executor {
    const nn_operator *op;
    op_plan *plan; /* NULL if there is nothing to run */
    bool repeatable, works_in_place;
    size_t input_count, count;
    binding bindings[]; /* the inputs, then the outputs */
} nn_executor;

static void free_executor(void *object)
{
    nn_executor *e = object;
    op_plan_release(e->plan);
    free(e);
}

static const handle_kind executor_kind = {"executor", free_executor};

/* ---- Memory ---- */

static uint64_t start_of(const binding *b)
{
    return b->data + b->offset;
}

static binding bind(const nn_operand *operand)
{
    const nn_argument *argument = operand->argument;
    const nn_tensor *tensor = operand->tensor;
    const op_tensor *view = &operand->view;
    if (!tensor || !dtype_is_valid(view->type))
        return (binding){0};
    int64_t first, offset = tensor->view.type == (aclsim_dtype)ACL_INT4
                                ? tensor->offset / 2
                                : tensor->offset * (int64_t)dtype_bytes(view->type);
    uint64_t layout = dtype_bytes(view->type);
    for (int d = 0; d < view->shape.rank; d++)
        if (view->shape.dims[d] > 1)
            layout =
                hash_bytes((int64_t[]){view->shape.rank - d, view->shape.dims[d], view->strides[d]},
                           3 * sizeof(int64_t), layout);
    bool is_member = argument->parameter->kind == NN_LIST;
    return (binding){argument->parameter,
                     is_member ? nn_member(argument->array, operand->member)
                               : argument->value.handle,
                     operand->member,
                     (uintptr_t)tensor->data,
                     (uint64_t)offset,
                     (uint64_t)op_span_bytes(view, &first),
                     layout,
                     false};
}

/* Whether an output could overwrite some of an input before it is read. */
static bool is_overwritten(const nn_executor *e, const binding *input)
{
    for (const binding *output = e->bindings + e->input_count; output < e->bindings + e->count;
         output++) {
        if (!input->data || !input->bytes || !output->bytes ||
            start_of(input) >= start_of(output) + output->bytes ||
            start_of(output) >= start_of(input) + input->bytes)
            continue;
        if (!e->works_in_place || start_of(input) != start_of(output) ||
            input->layout != output->layout)
            return true;
    }
    return false;
}

static aclsim_status check_memory(acl_call *call, rt_device *device, const char *name,
                                  uint64_t address, uint64_t bytes)
{
    aclsim_status status = rt_check_range(device, address, bytes, &call->error);
    if (status != ACLSIM_OK)
        error_prefix(&call->error, "%s", name);
    return status;
}

/* ---- Phase 1 ---- */

/* A tensor may still have no address: a repeatable executor can be given one later. */
static aclsim_status build(nn_request *r, rt_device *device, nn_executor *e)
{
    int64_t staged[NN_MAX_INPUTS];
    for (size_t i = 0; i < e->count; i++) {
        binding *b = &e->bindings[i];
        *b = bind(i < r->input_count ? &r->inputs[i] : &r->outputs[i - r->input_count]);
        if (b->data && b->bytes)
            TRY(check_memory(r->call, device, b->parameter->name, start_of(b), b->bytes));
    }
    for (size_t i = 0; i < r->input_count; i++)
        staged[i] = e->bindings[i].staged = is_overwritten(e, &e->bindings[i]);
    return r->type ? nn_plan(r, staged, &e->plan) : ACLSIM_OK;
}

static aclsim_status prepare(acl_call *call, const nn_operator *op, const nn_value *values,
                             uint64_t *workspaceSize, aclOpExecutor **executor)
{
    NN_REQUIRE(call, workspaceSize);
    NN_REQUIRE(call, executor);
    *workspaceSize = 0;
    *executor = NULL;

    nn_request r; /* too large to clear */
    r.call = call;
    r.error = &call->error;
    r.type = NULL;
    r.converts = false;
    r.input_count = r.output_count = r.attr_count = 0;
    nn_argument arguments[NN_MAX_PARAMETERS];
    rt_device *device;
    TRY(nn_read_arguments(&r, op, values, arguments));
    TRY(nn_runtime(call, acl_device(call, &device)));
    r.chip = rt_device_chip(device);
    TRY(op->lower(&r, arguments));

    size_t count = r.input_count + r.output_count;
    nn_executor *e = calloc(1, sizeof *e + count * sizeof *e->bindings);
    if (!e)
        return out_of_memory(&call->error);
    e->op = op;
    e->works_in_place = op_works_in_place(r.type);
    e->input_count = r.input_count;
    e->count = count;
    aclsim_status status = build(&r, device, e);
    if (status != ACLSIM_OK) {
        free_executor(e);
        return status;
    }
    *workspaceSize = e->plan ? op_plan_workspace_bytes(e->plan) : 0;
    return open_object(call, &executor_kind, e, (void **)executor);
}

aclnnStatus nn_prepare(const char *function, const nn_operator *op, const nn_value *values,
                       uint64_t *workspaceSize, aclOpExecutor **executor)
{
    acl_call call;
    acl_enter(&call, function);
    return nn_leave(&call, ACL_WORK(&call, prepare(&call, op, values, workspaceSize, executor)));
}

/* ---- Phase 2 ---- */

/* Takes each address from its tensor, unless that has been destroyed. */
static aclsim_status refresh(acl_call *call, nn_executor *e)
{
    for (binding *b = e->bindings; b < e->bindings + e->count; b++) {
        const nn_tensor *tensor =
            b->handle ? handle_pin(&nn_tensor_kind, b->handle, &call->error) : NULL;
        if (tensor) {
            b->data = (uintptr_t)tensor->data;
            handle_unpin(b->handle);
        }
    }
    for (const binding *b = e->bindings; b < e->bindings + e->input_count; b++)
        if (!b->staged && is_overwritten(e, b))
            return set_error(&call->error, ACLSIM_INVALID,
                             "%s overlaps an output, which it did not when the executor was made",
                             b->parameter->name);
    return ACLSIM_OK;
}

static aclsim_status check_workspace(acl_call *call, rt_device *device, uint64_t needed,
                                     const void *workspace, uint64_t size)
{
    if (size < needed)
        return set_error(&call->error, ACLSIM_INVALID,
                         "workspaceSize is %llu, but the executor needs %llu bytes",
                         (unsigned long long)size, (unsigned long long)needed);
    if (!needed)
        return ACLSIM_OK;
    NN_REQUIRE(call, workspace);
    TRY(check_memory(call, device, "workspace", (uintptr_t)workspace, needed));
    if (check_on)
        check_memory_bounds((uintptr_t)workspace, needed, "the workspace");
    return ACLSIM_OK;
}

static aclsim_status execute(acl_call *call, void *workspace, uint64_t workspaceSize,
                             const aclOpExecutor *handle, aclrtStream stream_handle)
{
    nn_executor *e = nn_object(call, &executor_kind, handle, "executor");
    if (!e && handle)
        error_prefix(&call->error, "an executor runs once, unless it is repeatable");
    if (!e)
        return ACLSIM_INVALID;
    rt_stream *stream;
    TRY(nn_runtime(call, acl_stream(call, stream_handle, &stream)));
    rt_device *device = rt_stream_device(stream);
    TRY(check_workspace(call, device, e->plan ? op_plan_workspace_bytes(e->plan) : 0, workspace,
                        workspaceSize));
    if (e->repeatable)
        TRY(refresh(call, e));

    uint64_t addresses[NN_MAX_INPUTS + NN_MAX_OUTPUTS];
    for (size_t i = 0; i < e->count; i++) {
        const binding *b = &e->bindings[i];
        addresses[i] = start_of(b);
        if (b->bytes && !b->data)
            return acl_fail(call, ACLNN_ERR_PARAM_NULLPTR, "the data of %s is NULL",
                            b->parameter->name);
        if (b->bytes)
            TRY(check_memory(call, device, b->parameter->name, addresses[i], b->bytes));
    }
    if (!e->repeatable && !handle_close(&executor_kind, handle))
        return set_error(&call->error, ACLSIM_INVALID, "another thread used the executor");
    op_buffers buffers = {addresses, addresses + e->input_count, (uintptr_t)workspace, NULL};
    return e->plan ? nn_runtime(call, dump_launch_operator(stream, e->plan, &buffers, &call->error))
                   : ACLSIM_OK;
}

/* A launch that fails takes its executor with it, as one that succeeds does. */
static aclsim_status use_up(acl_call *call, const aclOpExecutor *handle)
{
    const nn_executor *e = acl_object(call, &executor_kind, handle);
    if (e && !e->repeatable)
        handle_close(&executor_kind, handle);
    return e ? ACLSIM_OK : ACLSIM_INVALID;
}

aclnnStatus nn_execute(const char *function, void *workspace, uint64_t workspaceSize,
                       aclOpExecutor *executor, aclrtStream stream)
{
    acl_call call;
    acl_enter(&call, function);
    return nn_leave(&call, acl_inject(&call)
                               ? use_up(&call, executor)
                               : execute(&call, workspace, workspaceSize, executor, stream));
}

/* ---- Repeatable executors ---- */

static aclsim_status keep(acl_call *call, const aclOpExecutor *handle)
{
    nn_executor *e = nn_object(call, &executor_kind, handle, "executor");
    if (!e)
        return ACLSIM_INVALID;
    e->repeatable = true;
    return ACLSIM_OK;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor)
{
    acl_call call;
    return NN_RUN(&call, keep(&call, executor));
}

static aclsim_status destroy(acl_call *call, const aclOpExecutor *executor)
{
    NN_REQUIRE(call, executor);
    return acl_destroy(call, &executor_kind, executor);
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor)
{
    acl_call call;
    return NN_RUN(&call, destroy(&call, executor));
}

#define INPUTS (1U << NN_IN | 1U << NN_INOUT | 1U << NN_LIST)
#define OUTPUTS (1U << NN_OUT | 1U << NN_INOUT)

/* Finds a tensor among the parameters of some kinds. A list counts as one, or as its members. */
static const nn_parameter *find(const nn_executor *e, unsigned kinds, bool by_members,
                                size_t *index)
{
    for (const nn_parameter *p = e->op->parameters; p < e->op->parameters + e->op->parameter_count;
         p++) {
        size_t count = kinds >> p->kind & 1;
        for (const binding *b = e->bindings; count && by_members && b < e->bindings + e->count; b++)
            if (b->parameter == p)
                count = b->member + 1;
        if (*index < count)
            return p;
        *index -= count;
    }
    return NULL;
}

/* With a list, `object` is that list. */
static aclsim_status rebind(acl_call *call, const aclOpExecutor *handle, unsigned kinds,
                            size_t index, const size_t *member, const void *object, void *addr)
{
    nn_executor *e = nn_object(call, &executor_kind, handle, "executor");
    if (!e)
        return ACLSIM_INVALID;
    if (member) {
        const nn_array *list = nn_object(call, &nn_tensors_kind, object, "tensors");
        if (!list)
            return ACLSIM_INVALID;
        if (*member >= list->count)
            return set_error(&call->error, ACLSIM_INVALID, "relativeIndex is %zu, of %zu tensors",
                             *member, list->count);
        object = nn_member(list, *member);
    }
    nn_tensor *tensor = nn_object(call, &nn_tensor_kind, object, "tensor");
    if (!tensor)
        return ACLSIM_INVALID;
    NN_REQUIRE(call, addr);
    size_t within = index;
    const nn_parameter *parameter = find(e, kinds, !member, &within);
    bool found = false;
    for (binding *b = e->bindings; parameter && b < e->bindings + e->count; b++)
        if (b->parameter == parameter && b->member == (member ? *member : within)) {
            b->handle = object;
            b->data = (uintptr_t)addr;
            found = true;
        }
    if (!found)
        return set_error(&call->error, ACLSIM_INVALID, "the executor has no tensor at index %zu",
                         index);
    tensor->data = addr;
    return ACLSIM_OK;
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                  void *addr)
{
    acl_call call;
    return NN_RUN(&call, rebind(&call, executor, INPUTS, index, NULL, tensor, addr));
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                   void *addr)
{
    acl_call call;
    return NN_RUN(&call, rebind(&call, executor, OUTPUTS, index, NULL, tensor, addr));
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr)
{
    acl_call call;
    return NN_RUN(&call, rebind(&call, executor, INPUTS | OUTPUTS, index, NULL, tensor, addr));
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor *executor, size_t irIndex,
                                         size_t relativeIndex, aclTensorList *tensors, void *addr)
{
    acl_call call;
    return NN_RUN(&call, rebind(&call, executor, INPUTS, irIndex, &relativeIndex, tensors, addr));
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor *executor, size_t irIndex, size_t relativeIndex,
                                    aclTensorList *tensors, void *addr)
{
    acl_call call;
    return NN_RUN(
        &call, rebind(&call, executor, INPUTS | OUTPUTS, irIndex, &relativeIndex, tensors, addr));
}
