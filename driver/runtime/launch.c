/* Kernels and AI CPU functions as tasks. */
#include "driver/runtime/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/task.h"

#define MAX_BLOCKS 65535

static void check_duration(rt_task *task, const dev_result *result, const aclsim_kernel *kernel)
{
    const dev_chip *chip = task->stream->device->chip;
    int64_t limit_s = rt_kernel_limit_s ? rt_kernel_limit_s : chip->op_timeout_s;
    if (result->outcome != DEV_DONE || result->end_ns - result->start_ns <= limit_s * 1000000000)
        return;
    char message[400];
    snprintf(message, sizeof message, "%.255s ran for more than the limit of %lld s",
             rt_label_fields(task->label)->name, (long long)limit_s);
    bool on_vector_core = kernel && chip->split && kernel->engine == ACLSIM_ENGINE_VECTOR;
    int code = on_vector_core ? ACL_ERROR_RT_VECTOR_CORE_TIMEOUT : ACL_ERROR_RT_AICORE_TIMEOUT;
    rt_task_fail(task, kernel ? code : ACL_ERROR_RT_AICPU_TIMEOUT, message);
}

/* `kernel` is NULL for an AI CPU task. */
static void report(rt_task *task, const dev_result *result, const aclsim_kernel *kernel)
{
    rt_device *device = task->stream->device;
    trace_writer *trace = rt_trace_of(device);
    if (result->outcome == DEV_CANCELLED)
        return;
    if (task->watches_overflow && result->stats && result->stats->overflowed)
        device->overflowed = true;
    if (trace) {
        trace_task row = rt_task_row(task, result);
        trace_add_kernel(trace, &row, rt_label_trace_id(task->label),
                         kernel ? rt_program_trace_id(&device->programs, kernel) : 0,
                         kernel ? kernel->engine : ACLSIM_ENGINE_AI_CPU, result->stats);
        if (device->options.vector_unit != DEV_VECTOR_FAST)
            rt_trace_rtl_totals(trace, device->options.vector_unit);
    }
    if (device->hook)
        device->hook(device->hook_context, rt_label_fields(task->label), result);
    check_duration(task, result, kernel);
}

static void finish_kernel(rt_task *task, const dev_result *result)
{
    report(task, result, task->work.kernel.kernel);
    rt_label_release(task->label);
    aclsim_kernel_release((aclsim_kernel *)task->work.kernel.kernel);
    free(task->data);
}

static aclsim_status queue_kernel(rt_stream *stream, const rt_kernel_launch *launch, bool saturate,
                                  aclsim_error *error)
{
    rt_device *device = stream->device;
    TRY(rt_task_prepare(stream, 1, error));
    if (launch->args_address)
        TRY(rt_heap_check(device, launch->args_address, launch->arg_bytes, error));
    size_t copied = launch->args_address ? 0 : launch->arg_bytes;
    void *long_args = NULL;
    if (copied > sizeof((rt_task *)0)->args && !(long_args = malloc(copied)))
        return out_of_memory(error);

    rt_task *task = rt_task_new(stream, DEV_TASK_KERNEL, finish_kernel, long_args);
    void *args = long_args ? long_args : task->args;
    if (copied)
        memcpy(args, launch->args, copied);
    task->label = rt_label_retain(launch->label);
    bool traced = rt_trace_of(device) && rt_traces_instructions(&device->options, launch->label);
    bool recorded = rt_records_waveform(&device->options, launch->label);
    task->work.kernel = (dev_kernel_task){.kernel = isa_kernel_retain(launch->kernel),
                                          .blocks = launch->blocks,
                                          .args = args,
                                          .arg_bytes = launch->arg_bytes,
                                          .args_address = launch->args_address,
                                          .saturate = saturate,
                                          .waveform = recorded,
                                          .audit = check_on,
                                          .trace_instructions = traced};
    rt_task_submit(task);
    return ACLSIM_OK;
}

typedef struct kernel_step {
    rt_kernel_launch launch;
    bool saturate; /* as the captured stream did */
    uint64_t args[];
} kernel_step;

static aclsim_status replay_kernel(rt_stream *stream, void *data, aclsim_error *error)
{
    const kernel_step *step = data;
    return queue_kernel(stream, &step->launch, step->saturate, error);
}

static void release_kernel_step(void *data)
{
    kernel_step *step = data;
    rt_label_release(step->launch.label);
    aclsim_kernel_release(step->launch.kernel);
    free(step);
}

static const char *describe_kernel(const void *data)
{
    return rt_label_fields(((const kernel_step *)data)->launch.label)->name;
}

static aclsim_status capture_kernel(rt_stream *stream, const rt_kernel_launch *launch,
                                    aclsim_error *error)
{
    static const rt_step_kind kind = {"kernel", replay_kernel, release_kernel_step,
                                      describe_kernel};
    size_t copied = launch->args_address ? 0 : launch->arg_bytes;
    kernel_step *step =
        rt_step_data(&(kernel_step){*launch, stream->saturates}, sizeof *step, copied);
    if (step) {
        step->launch.args = copied ? memcpy(step->args, launch->args, copied) : NULL;
        rt_label_retain(launch->label);
        isa_kernel_retain(launch->kernel);
    }
    return rt_capture_add(stream, &kind, step, error);
}

aclsim_status rt_launch_kernel(rt_stream *stream, const rt_kernel_launch *launch,
                               aclsim_error *error)
{
    if (launch->blocks == 0 || launch->blocks > MAX_BLOCKS)
        return rt_invalid(error, "a kernel runs on 1 to %d blocks, not %u", MAX_BLOCKS,
                          launch->blocks);
    rt_lock(stream->device);
    return rt_unlock_with(stream->device,
                          stream->capture ? capture_kernel(stream, launch, error)
                                          : queue_kernel(stream, launch, stream->saturates, error));
}

static void finish_cpu(rt_task *task, const dev_result *result)
{
    report(task, result, NULL);
    rt_label_release(task->label);
    if (task->release)
        task->release(task->work.cpu.context);
}

static aclsim_status queue_cpu(rt_stream *stream, const rt_cpu_launch *launch, aclsim_error *error)
{
    TRY(rt_task_prepare(stream, 1, error));
    for (size_t i = 0; i < launch->access_count; i++) {
        const rt_access *access = &launch->accesses[i];
        TRY(rt_heap_check(stream->device, access->address, access->bytes, error));
    }
    rt_task *task = rt_task_new(stream, DEV_TASK_AI_CPU, finish_cpu, NULL);
    task->label = rt_label_retain(launch->label);
    task->release = launch->release;
    task->work.cpu = launch->task;
    for (size_t i = 0; task->check && i < launch->access_count; i++) {
        const rt_access *access = &launch->accesses[i];
        if (!access->has_gaps)
            rt_task_uses(task, access->address, access->bytes, access->writes);
        else if (access->writes)
            check_task_uses(task->check, access->address, access->bytes, CHECK_WRITES_SOME);
    }
    rt_task_submit(task);
    return ACLSIM_OK;
}

/* A captured task's context, which the capture and its queued replays share under the lock. */
typedef struct shared_cpu {
    rt_cpu_launch launch;
    size_t references;
    rt_access accesses[];
} shared_cpu;

static aclsim_status run_shared(void *context, dev_device *device, dev_cpu_work *work,
                                aclsim_error *error)
{
    const dev_cpu_task *task = &((shared_cpu *)context)->launch.task;
    return task->run(task->context, device, work, error);
}

static void release_shared(void *context)
{
    shared_cpu *shared = context;
    if (--shared->references > 0)
        return;
    if (shared->launch.release)
        shared->launch.release(shared->launch.task.context);
    rt_label_release(shared->launch.label);
    free(shared);
}

static aclsim_status replay_cpu(rt_stream *stream, void *data, aclsim_error *error)
{
    shared_cpu *shared = data;
    rt_cpu_launch launch = {{run_shared, shared},
                            release_shared,
                            shared->launch.label,
                            shared->accesses,
                            shared->launch.access_count};
    shared->references++;
    aclsim_status status = queue_cpu(stream, &launch, error);
    if (status != ACLSIM_OK)
        shared->references--;
    return status;
}

static const char *describe_cpu(const void *data)
{
    return rt_label_fields(((const shared_cpu *)data)->launch.label)->name;
}

static aclsim_status capture_cpu(rt_stream *stream, const rt_cpu_launch *launch,
                                 aclsim_error *error)
{
    static const rt_step_kind kind = {"CPU task", replay_cpu, release_shared, describe_cpu};
    size_t bytes = launch->access_count * sizeof *launch->accesses;
    shared_cpu *shared = rt_step_data(&(shared_cpu){*launch, 1}, sizeof *shared, bytes);
    if (shared && bytes)
        memcpy(shared->accesses, launch->accesses, bytes);
    if (shared)
        rt_label_retain(launch->label);
    else if (launch->release)
        launch->release(launch->task.context);
    return rt_capture_add(stream, &kind, shared, error);
}

aclsim_status rt_launch_cpu(rt_stream *stream, const rt_cpu_launch *launch, aclsim_error *error)
{
    rt_lock(stream->device);
    if (stream->capture)
        return rt_unlock_with(stream->device, capture_cpu(stream, launch, error));
    aclsim_status status = rt_unlock_with(stream->device, queue_cpu(stream, launch, error));
    if (status != ACLSIM_OK && launch->release)
        launch->release(launch->task.context);
    return status;
}
