#include "driver/collectives/program.h"

#include <stdio.h>
#include <stdlib.h>

#include "driver/kernels/op.h"
#include "driver/runtime/device.h"
#include "driver/runtime/task.h"
#include "driver/runtime/wait.h"

#define MAX_KERNEL_INPUTS 8

/* What the tasks of one operation share. */
typedef struct coll_operation {
    coll_comm *comm;
    unsigned references;
    bool failed;
    trace_task row;
    trace_collective record;
    trace_link_use *uses; /* by peer; NULL with no trace */
} coll_operation;

static void release(coll_operation *operation)
{
    if (--operation->references)
        return;
    operation->comm->finished++;
    operation->comm->node->finished++;
    free(operation->uses);
    free(operation);
}

static void note_outcome(coll_operation *operation, const dev_result *result, bool abandoned)
{
    coll_comm *comm = operation->comm;
    operation->failed |= abandoned || result->outcome != DEV_DONE;
    if (result->outcome != DEV_DONE)
        coll_fail(comm, COLL_PEER_LOST,
                  "rank %d has dropped an operation, as its stream was destroyed or has stopped",
                  comm->rank);
}

static void finish_exchange(rt_task *task, const dev_result *result)
{
    coll_exchange *exchange = task->data;
    coll_operation *operation = exchange->operation;
    coll_exchange_close(exchange);
    note_outcome(operation, result, task->work.exchange.abandoned);
    if (!task->is_inner)
        operation->row.start_ns = result->start_ns;
    for (size_t i = 0; operation->uses && i < task->work.exchange.send_count; i++) {
        trace_link_use *use = &operation->uses[exchange->addresses[i].peer];
        use->bytes += (int64_t)exchange->messages[i].bytes;
        use->busy_ns += exchange->messages[i].busy_ns;
    }
    free(exchange);
    release(operation);
}

static void record_links(const coll_operation *operation, trace_writer *trace)
{
    const coll_comm *comm = operation->comm;
    for (int peer = 0; operation->uses && peer < comm->size; peer++) {
        trace_link_use use = operation->uses[peer];
        use.link = coll_link_to(comm, peer) == DEV_NETWORK ? "roce" : "hccs";
        use.device = comm->device->id;
        use.peer = comm->peers[peer].job_rank;
        if (use.bytes)
            trace_add_link_use(trace, operation->row.id, &use);
    }
}

static void finish_operation(rt_task *task, const dev_result *result)
{
    coll_operation *operation = task->data;
    const coll_comm *comm = operation->comm;
    trace_writer *trace = rt_trace_of(comm->device);
    if (result->outcome == DEV_DONE) {
        operation->row.end_ns = result->end_ns;
        operation->row.failure = operation->failed ? comm->cause.message : NULL;
        trace_add_collective(trace, &operation->row, &operation->record);
        record_links(operation, trace);
        if (operation->failed)
            rt_task_fail(task, (int)comm->failure, comm->cause.message);
    }
    release(operation);
}

static void place_messages(const coll_program *program, coll_exchange *exchange, bool sends,
                           size_t *at)
{
    for (size_t i = 0; i < program->posting_count; i++) {
        const coll_posting *posting = &program->postings[i];
        if (posting->sends != sends)
            continue;
        exchange->messages[*at] =
            (dev_message){.address = posting->address,
                          .bytes = posting->bytes,
                          .link = coll_link_to(program->comm, posting->peer.peer)};
        exchange->addresses[(*at)++] = posting->peer;
    }
}

/* Under the device's lock. */
static aclsim_status queue_exchange(coll_program *program, int64_t setup_ns)
{
    TRY(rt_task_prepare(program->stream, 1, program->error));
    size_t count = program->posting_count, sends = 0;
    coll_exchange *exchange =
        calloc(1, sizeof *exchange + count * (sizeof(dev_message) + sizeof(coll_address)));
    if (!exchange)
        return out_of_memory(program->error);
    exchange->operation = program->operation;
    exchange->operation->references++;
    exchange->comm = program->comm;
    exchange->messages = (dev_message *)(exchange + 1);
    exchange->addresses = (coll_address *)(exchange->messages + count);
    place_messages(program, exchange, true, &sends);
    size_t all = sends;
    place_messages(program, exchange, false, &all);
    exchange->missing = count - sends;

    rt_task *task = rt_task_new(program->stream, DEV_TASK_EXCHANGE, finish_exchange, exchange);
    exchange->work = &task->work.exchange;
    *exchange->work = (dev_exchange){.sends = exchange->messages,
                                     .receives = exchange->messages + sends,
                                     .send_count = sends,
                                     .receive_count = count - sends,
                                     .setup_ns = setup_ns,
                                     .started = coll_exchange_started};
    for (size_t i = 0; i < count; i++) {
        if (exchange->messages[i].bytes)
            rt_task_uses(task, exchange->messages[i].address, exchange->messages[i].bytes,
                         i >= sends);
    }
    rt_task_submit(task);
    return ACLSIM_OK;
}

void program_exchange(coll_program *program)
{
    rt_device *device = program->comm->device;
    if (program->status == ACLSIM_OK && program->posting_count) {
        rt_lock(device);
        program->status = rt_unlock_with(device, queue_exchange(program, 0));
    }
    program->posting_count = 0;
}

/* The first task has no messages: it takes the launch and the operation's start-up. */
static aclsim_status begin(coll_program *program)
{
    coll_comm *comm = program->comm;
    trace_writer *trace = rt_trace_of(comm->device);
    TRY(coll_check_works(comm, program->error));
    coll_operation *operation = program->operation = calloc(1, sizeof *operation);
    if (!operation ||
        (trace && !(operation->uses = calloc((size_t)comm->size, sizeof *operation->uses)))) {
        free(operation);
        return out_of_memory(program->error);
    }
    operation->comm = comm;
    operation->references = 1;
    aclsim_status status = queue_exchange(program, comm->device->chip->collective_start_ns);
    if (status != ACLSIM_OK) {
        free(operation->uses);
        free(operation);
        return status;
    }
    rt_thread *self = rt_self();
    operation->row.id = trace_next_task_id(trace);
    operation->row.api_call_id = self->call_id;
    operation->row.submit_ns = self->now_ns;
    operation->row.device = comm->device->id;
    operation->row.stream = program->stream->id;
    self->queues_inner_tasks = true;
    comm->site = check_on ? check_here() : NULL;
    if (program->signature.sequence)
        coll_send(comm, 0, (coll_frame){.kind = FRAME_CALL, .signature = program->signature}, NULL);
    return ACLSIM_OK;
}

aclsim_status program_begin(coll_program *program)
{
    rt_lock(program->comm->device);
    return rt_unlock_with(program->comm->device, begin(program));
}

aclsim_status program_end(coll_program *program, const trace_collective *record)
{
    coll_comm *comm = program->comm;
    coll_operation *operation = program->operation;
    rt_lock(comm->device);
    operation->record = *record;
    if (program->status == ACLSIM_OK)
        program->status = rt_task_prepare(program->stream, 1, program->error);
    if (program->status == ACLSIM_OK) {
        operation->references++;
        rt_task_submit(rt_task_new(program->stream, DEV_TASK_MARK, finish_operation, operation));
    } else {
        coll_fail(comm, COLL_PEER_LOST, "rank %d could not queue Hccl%s: %s", comm->rank,
                  record->op, program->error ? program->error->message : "");
    }
    coll_note_queued(comm);
    release(operation);
    rt_self()->queues_inner_tasks = false;
    rt_unlock(comm->device);
    free(program->postings);
    return program->status;
}

void program_copy_rows(coll_program *program, dev_copy copy)
{
    copy.kind = DEV_COPY_DEVICE_TO_DEVICE;
    if (program->status == ACLSIM_OK)
        program->status = rt_copy_async(program->stream, &copy, program->error);
}

void program_copy(coll_program *program, uint64_t dst, uint64_t src, uint64_t bytes)
{
    if (dst != src)
        program_copy_rows(program, (dev_copy){.dst = dst,
                                              .src = src,
                                              .bytes = bytes,
                                              .rows = 1,
                                              .dst_pitch = bytes,
                                              .src_pitch = bytes});
}

void program_post(coll_program *program, coll_posting posting)
{
    if (program->status != ACLSIM_OK)
        return;
    if (!RESERVE(program->postings, program->posting_capacity, program->posting_count + 1)) {
        program->status = out_of_memory(program->error);
        return;
    }
    coll_peer *peer = &program->comm->peers[posting.peer.peer];
    posting.peer.number = (posting.sends ? peer->next_out : peer->next_in)[posting.peer.channel]++;
    program->postings[program->posting_count++] = posting;
}

void program_send(coll_program *program, int peer, uint64_t address, uint64_t bytes)
{
    program_post(
        program,
        (coll_posting){true, address, bytes, {peer, CHANNEL_COLLECTIVE, 0, program->signature}});
}

void program_receive(coll_program *program, int peer, uint64_t address, uint64_t bytes)
{
    program_post(
        program,
        (coll_posting){false, address, bytes, {peer, CHANNEL_COLLECTIVE, 0, program->signature}});
}

static aclsim_status launch_reduction(const coll_program *program, uint64_t dst,
                                      const uint64_t *inputs, size_t input_count, uint64_t count)
{
    static const char *const operators[] = {"AddN", "Mul", "MaxN", "MinN"};
    const coll_signature *signature = &program->signature;
    op_tensor tensors[MAX_KERNEL_INPUTS];
    tensors[0] = op_packed((aclsim_dtype)signature->type, &(tensor_shape){1, {(int64_t)count}});
    for (size_t i = 1; i < input_count; i++)
        tensors[i] = tensors[0];
    op_call call = {operators[signature->reduction], tensors, input_count, tensors, 1, NULL, 0};
    op_plan *plan = NULL;
    TRY(op_plan_get(program->comm->device->chip, &call, &plan, program->error));

    char name[64];
    snprintf(name, sizeof name, "Hccl%s/%s", coll_op_name((coll_op)signature->op), call.type);
    rt_label *label = op_plan_steps(plan) == 1 ? op_plan_label(plan, 0, name, NULL) : NULL;
    op_buffers buffers = {.inputs = inputs, .outputs = &dst, .labels = label ? &label : NULL};
    /* The stream's workspace is the collective's own, so a kernel that needs one cannot have it. */
    uint64_t workspace_bytes = op_plan_workspace_bytes(plan);
    aclsim_status status = workspace_bytes ? rt_internal_alloc(program->stream, workspace_bytes,
                                                               &buffers.workspace, program->error)
                                           : ACLSIM_OK;
    if (status == ACLSIM_OK)
        status = op_launch(program->stream, plan, &buffers, program->error);
    if (buffers.workspace)
        rt_internal_free(program->stream, buffers.workspace);
    rt_label_release(label);
    op_plan_release(plan);
    return status;
}

void program_reduce(coll_program *program, uint64_t dst, const uint64_t *inputs, size_t input_count,
                    size_t spare, uint64_t count)
{
    size_t most = program->signature.reduction == COLL_PROD ? 2 : MAX_KERNEL_INPUTS;
    uint64_t batch[MAX_KERNEL_INPUTS] = {inputs[0]};
    if (input_count == 1)
        program_copy(program, dst, inputs[0], count * program->element_bytes);
    for (size_t next = 1; count && next < input_count && program->status == ACLSIM_OK;) {
        size_t taken = 1;
        while (taken < most && next < input_count)
            batch[taken++] = inputs[next++];
        uint64_t result = next == input_count ? dst : inputs[spare];
        program->status = launch_reduction(program, result, batch, taken, count);
        batch[0] = result;
    }
}
