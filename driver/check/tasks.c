#include <stdlib.h>
#include <string.h>

#include "driver/check/guards.h"
#include "driver/check/task_state.h"

/* A closed stream's number is used again: its time lies before all that the next one does. */
static uint32_t *free_actors, actors_used;
static size_t free_count, free_capacity;

void check_stream_close(check_stream *stream)
{
    check_lock();
    check_host_follows(&stream->clock);
    if (stream->actor && RESERVE(free_actors, free_capacity, free_count + 1))
        free_actors[free_count++] = stream->actor;
    check_clock_free(&stream->clock);
    *stream = (check_stream){0};
    check_unlock();
}

void check_follow(check_clock *clock, const check_clock *source)
{
    check_lock();
    check_clock_join(clock, source);
    check_unlock();
}

void check_host_follows(const check_clock *source)
{
    check_lock();
    check_clock_join(&check_host.clock, source);
    check_host.version++;
    guards_lift_ended();
    check_unlock();
}

void check_callback_start(const check_clock *source, uint64_t held_since)
{
    guards_callbacks += held_since != 0;
    check_host_follows(source);
    check_callback_time = held_since;
}

void check_callback_end(void)
{
    guards_callbacks -= check_callback_time != 0;
    check_callback_time = 0;
}

check_task *check_task_new(check_stream *stream, int32_t stream_id, int64_t task_id,
                           int64_t call_id)
{
    check_task *task = calloc(1, sizeof *task);
    if (!task)
        return NULL;
    size_t count;
    const check_tensor *outputs = operator_outputs(&count);
    if (count && (task->outputs = malloc(count * sizeof *outputs))) {
        memcpy(task->outputs, outputs, count * sizeof *outputs);
        task->output_count = count;
    }
    task->stream = stream;
    task->task_id = task_id;
    task->call_id = call_id;
    const check_site *site = check_here();
    check_lock();
    if (!stream->actor)
        stream->actor = free_count ? free_actors[--free_count] : ++actors_used;
    task->act = (check_act){stream->actor, stream_id, ++check_host.now, site};
    if (stream->host_version != check_host.version)
        check_clock_join(&task->host, &check_host.clock);
    stream->host_version = check_host.version;
    check_host.pending_tasks++;
    check_unlock();
    return task;
}

uint64_t check_task_time(const check_task *task)
{
    return task ? task->act.time : 0;
}

const check_site *check_task_site(const check_task *task)
{
    return task ? task->act.site : NULL;
}

void check_task_uses(check_task *task, uint64_t address, uint64_t bytes, check_access access)
{
    if (task && bytes && RESERVE(task->declared, task->declared_capacity, task->declared_count + 1))
        task->declared[task->declared_count++] =
            (audit_access){.range = strided_run(address, bytes),
                           .reads = access == CHECK_READS,
                           .writes = access == CHECK_WRITES};
}

void check_task_finished(check_task *task, dev_device *device, const dev_result *result,
                         const char *name, const char *layer)
{
    if (!task)
        return;
    check_clock *clock = &task->stream->clock;
    check_lock();
    check_clock_join(clock, &task->host);
    check_clock_raise(clock, CHECK_HOST, task->act.time);
    check_clock_raise(clock, task->act.actor, task->act.time);
    if (task->is_copy && result->outcome == DEV_DONE)
        copy_judge(&task->copy, &task->act, clock);
    else if (!task->is_copy && result->outcome != DEV_CANCELLED)
        kernel_judge(task, device, result, name, layer);
    check_host.pending_tasks--;
    check_unlock();
    check_clock_free(&task->host);
    free(task->declared);
    free(task->outputs);
    free(task);
}
