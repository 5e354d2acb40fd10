/* Queues a plan's steps on a stream. */
#include <fenv.h>
#include <stdlib.h>

#include "driver/check/operators.h"
#include "driver/kernels/steps.h"
#include "isa/base/dtype.h"

/* An AI CPU step on its way: it keeps the plan, and so the step, alive. */
typedef struct cpu_job {
    op_plan *plan;
    const plan_cpu_step *step;
    uint64_t addresses[PLAN_MAX_CPU_TENSORS];
} cpu_job;

static uint64_t resolve(const plan_ref *ref, const op_buffers *buffers)
{
    switch (ref->base) {
    case PLAN_INPUT:
        return buffers->inputs[ref->index] + (uint64_t)ref->offset;
    case PLAN_OUTPUT:
        return buffers->outputs[ref->index] + (uint64_t)ref->offset;
    case PLAN_WORKSPACE:
        return buffers->workspace + (uint64_t)ref->offset;
    default:
        return 0;
    }
}

static aclsim_status run_cpu_job(void *context, dev_device *device, dev_cpu_work *work,
                                 aclsim_error *error)
{
    const cpu_job *job = context;
    const plan_cpu_step *step = job->step;
    cpu_tensor tensors[PLAN_MAX_CPU_TENSORS];
    bool has_data = true;
    work->operations = step->operations;
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        const op_tensor *view = &step->inputs[i].view;
        int64_t first, span = op_span_bytes(view, &first);
        tensors[i] = (cpu_tensor){*view, NULL};
        if (!span)
            continue;
        uint64_t start = job->addresses[i] + (uint64_t)first;
        char *data = dev_data(device, start, (uint64_t)span), probe;
        if (data)
            tensors[i].data = data - first;
        else if (dev_read(device, start, &probe, 1) &&
                 dev_read(device, start + span - 1, &probe, 1))
            has_data = false;
        else
            return set_error(error, ACLSIM_DEVICE_FAULT,
                             "tensor %zu, %lld bytes at 0x%llx, is not in allocated device memory",
                             i, (long long)span, (unsigned long long)start);
        int64_t bytes = shape_elements(&view->shape) * (int64_t)dtype_bytes(view->type);
        *(i < step->input_count ? &work->bytes_read : &work->bytes_written) += min_i64(bytes, span);
    }
    if (!has_data)
        return ACLSIM_OK;
    fenv_t host; /* its rounding and flush-to-zero settings must not leak in */
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    aclsim_status status = step->run(step->params, tensors, work, error);
    fesetenv(&host);
    return status;
}

static void release_cpu_job(void *context)
{
    cpu_job *job = context;
    op_plan_release(job->plan);
    free(job);
}

static aclsim_status launch_cpu(rt_stream *stream, const op_plan *plan, const plan_cpu_step *step,
                                rt_label *label, const op_buffers *buffers, aclsim_error *error)
{
    cpu_job *job = malloc(sizeof *job);
    if (!job)
        return out_of_memory(error);
    *job = (cpu_job){.plan = plan_retain(plan), .step = step};
    rt_access accesses[PLAN_MAX_CPU_TENSORS];
    rt_cpu_launch launch = {{run_cpu_job, job}, release_cpu_job, label, accesses, 0};
    for (size_t i = 0; i < step->input_count + step->output_count; i++) {
        int64_t first, span = op_span_bytes(&step->inputs[i].view, &first);
        job->addresses[i] = span ? resolve(&step->inputs[i].ref, buffers) : 0;
        if (span)
            accesses[launch.access_count++] =
                (rt_access){job->addresses[i] + (uint64_t)first, (uint64_t)span,
                            i >= step->input_count, !op_is_packed(&step->inputs[i].view)};
    }
    return rt_launch_cpu(stream, &launch, error);
}

static aclsim_status launch_kernel(rt_stream *stream, const plan_step *step, rt_label *label,
                                   const op_buffers *buffers, aclsim_error *error)
{
    uint64_t args[PLAN_MAX_ARGS];
    for (size_t i = 0; i < step->arg_count; i++)
        args[i] = resolve(&step->args[i], buffers);
    rt_kernel_launch launch = {.kernel = step->kernel,
                               .label = label,
                               .blocks = step->blocks,
                               .args = args,
                               .arg_bytes = step->arg_count * sizeof *args};
    return rt_launch_kernel(stream, &launch, error);
}

static aclsim_status launch_steps(rt_stream *stream, const op_plan *plan, const op_buffers *buffers,
                                  aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    if (check_on)
        plan_check_operands(plan, buffers);
    for (size_t i = 0; status == ACLSIM_OK && i < plan->step_count; i++) {
        const plan_step *step = &plan->steps[i];
        rt_label *label = buffers->labels ? buffers->labels[i] : step->label;
        status = step->kernel ? launch_kernel(stream, step, label, buffers, error)
                              : launch_cpu(stream, plan, &step->cpu, label, buffers, error);
    }
    if (check_on)
        check_operator_end();
    return status;
}

aclsim_status op_launch(rt_stream *stream, const op_plan *plan, const op_buffers *buffers,
                        aclsim_error *error)
{
    if (!plan->workspace_bytes || buffers->workspace)
        return launch_steps(stream, plan, buffers, error);
    op_buffers placed = *buffers;
    rt_stream_hold(stream); /* another thread's steps would share the workspace */
    aclsim_status status =
        rt_workspace(stream, (uint64_t)plan->workspace_bytes, &placed.workspace, error);
    if (status == ACLSIM_OK)
        status = launch_steps(stream, plan, &placed, error);
    rt_stream_release(stream);
    return status;
}
