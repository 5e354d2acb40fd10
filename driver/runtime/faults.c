/* A task that is to fail goes to the device as a mark, so it writes nothing. */
#include "driver/runtime/faults.h"

#include <string.h>

#include "driver/runtime/peer.h"
#include "driver/runtime/task.h"
#include "isa/base/shape.h"

#define LONGEST_HANG_S 86400 /* more would use up the device's clock */
#define LOST "the device is lost (injected); reset it to go on"

/* `kinds` ends with FAULT_CALL, which also stands for no fault. Each of them counts the task. */
static fault_kind choose(const rt_device *device, const fault_kind *kinds)
{
    fault_kind chosen = FAULT_CALL;
    if (!*device->options.inject && (device->unseen || !inject_logs))
        return chosen;
    for (; *kinds; kinds++)
        if (inject_occasion(&device->options, *kinds, fault_names[*kinds]))
            chosen = *kinds;
    return chosen;
}

static const fault_kind of_kernels[] = {FAULT_KERNEL, FAULT_HANG, FAULT_LOST_DEVICE, FAULT_CALL};
static const fault_kind of_copies[] = {FAULT_DMA, FAULT_LOST_DEVICE, FAULT_CALL};

void rt_fault_inject(rt_task *task)
{
    const rt_device *device = task->stream->device;
    dev_task_kind kind = task->work.kind;
    bool copies = kind == DEV_TASK_COPY || rt_is_peer_copy(task);
    task->injected = kind == DEV_TASK_KERNEL ? choose(device, of_kernels)
                     : copies                ? choose(device, of_copies)
                                             : FAULT_CALL;
    if (!task->injected)
        return;
    int64_t limit_s = rt_kernel_limit_s ? rt_kernel_limit_s : device->chip->op_timeout_s;
    task->hang_ns =
        task->injected == FAULT_HANG ? min_i64(limit_s, LONGEST_HANG_S) * 1000000000 : 0;
    task->work.kind = DEV_TASK_MARK;
    task->work.submit_ns += task->hang_ns;
}

static void lose(rt_device *device)
{
    device->lost = true;
    for (rt_context *c = LIST_FIRST(&device->contexts); c; c = LIST_NEXT(c, link)) {
        if (!c->stopped_by.code)
            c->stopped_by = (rt_fault){ACL_ERROR_RT_LOST_HEARTBEAT, strdup(LOST)};
        for (rt_stream *s = LIST_FIRST(&c->streams); s; s = LIST_NEXT(s, link))
            dev_stream_cancel(s->queue);
    }
}

int rt_fault_strike(rt_task *task, const dev_result *result, dev_result *struck)
{
    rt_device *device = task->stream->device;
    *struck = *result;
    task->work.submit_ns -= task->hang_ns;
    if (result->outcome != DEV_DONE)
        return 0;
    struck->start_ns = max_i64(result->start_ns - task->hang_ns, task->stream->end_ns);
    if (task->injected == FAULT_LOST_DEVICE) {
        lose(device);
        struck->outcome = DEV_CORE_FAULT;
        struck->message = LOST;
        return ACL_ERROR_RT_LOST_HEARTBEAT;
    }
    if (task->injected == FAULT_DMA) {
        struck->outcome = DEV_DMA_FAULT;
        struck->message = "a copy failed (injected)";
        return ACL_ERROR_RT_SYS_DMA;
    }
    bool on_vector =
        device->chip->split && task->work.kernel.kernel->engine == ACLSIM_ENGINE_VECTOR;
    if (task->injected == FAULT_HANG) {
        struck->outcome = on_vector ? DEV_VECTOR_HANG : DEV_CORE_HANG;
        struck->message = "a kernel hung until its time limit (injected)";
        return on_vector ? ACL_ERROR_RT_VECTOR_CORE_TIMEOUT : ACL_ERROR_RT_AICORE_TIMEOUT;
    }
    struck->outcome = on_vector ? DEV_VECTOR_FAULT : DEV_CORE_FAULT;
    struck->message = "a kernel faulted (injected)";
    return on_vector ? ACL_ERROR_RT_VECTOR_CORE_EXCEPTION : ACL_ERROR_RT_AICORE_EXCEPTION;
}

aclsim_status rt_fault_inject_now(rt_device *device, aclsim_error *error)
{
    fault_kind kind = device->lost ? FAULT_CALL : choose(device, of_copies);
    if (kind == FAULT_DMA)
        return rt_fail_as(error, ACLSIM_DEVICE_FAULT, ACL_ERROR_RT_SYS_DMA,
                          "the copy failed (injected)");
    if (kind == FAULT_LOST_DEVICE)
        lose(device);
    return rt_check_not_lost(device, error);
}

aclsim_status rt_check_not_lost(const rt_device *device, aclsim_error *error)
{
    if (device->lost)
        return rt_fail_as(error, ACLSIM_DEVICE_FAULT, ACL_ERROR_RT_LOST_HEARTBEAT, LOST);
    return ACLSIM_OK;
}
