#include "driver/runtime/tap.h"

#include "driver/runtime/device.h"
#include "driver/runtime/task.h"

static void finish_tap(rt_task *task, const dev_result *result)
{
    rt_tap *tap = task->data;
    tap->look(tap, result->outcome == DEV_DONE ? task->stream->device->hardware : NULL);
}

aclsim_status rt_queue_tap(rt_stream *stream, rt_tap *tap, aclsim_error *error)
{
    rt_thread *self = rt_self();
    bool was_inner = self->queues_inner_tasks;
    self->queues_inner_tasks = true;
    rt_lock(stream->device);
    aclsim_status status = rt_task_prepare(stream, 1, error);
    if (status == ACLSIM_OK) {
        rt_task *task = rt_task_new(stream, DEV_TASK_MARK, finish_tap, tap);
        task->is_timeless = true;
        rt_task_submit(task);
    } else {
        tap->look(tap, NULL);
    }
    self->queues_inner_tasks = was_inner;
    return rt_unlock_with(stream->device, status);
}
