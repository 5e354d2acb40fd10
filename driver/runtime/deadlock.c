#include "driver/runtime/deadlock.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "driver/runtime/event.h"

#define MAX_CHAIN 16

/* aclsim's own helpers, which never call the runtime, are named "aclsim-...". */
static bool is_only_thread(void)
{
    DIR *folder = opendir("/proc/self/task");
    int others = folder ? -1 : 1;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char path[300], name[16] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "re");
        if (!file)
            continue;
        others += !fgets(name, sizeof name, file) || strncmp(name, "aclsim-", 7) != 0;
        fclose(file);
    }
    if (folder)
        closedir(folder);
    return others == 0;
}

static const rt_task *first_task(const rt_device *device, const rt_stream *stream)
{
    const rt_task *task = TAILQ_FIRST(&device->pending);
    while (task && stream && task->stream != stream)
        task = TAILQ_NEXT(task, link);
    return task;
}

typedef enum chain_end { UNKNOWN, NO_RECORD, CIRCLE } chain_end;

/* Follows the waits from one stream to the next. */
static chain_end follow(const rt_device *device, const rt_task *task, check_finding *finding,
                        byte_buffer *text)
{
    const rt_task *chain[MAX_CHAIN], *record = NULL;
    for (size_t length = 0; length < MAX_CHAIN; task = first_task(device, record->stream)) {
        for (size_t i = 0; i < length; i++)
            if (chain[i] == task)
                return CIRCLE;
        if (length < COUNT_OF(finding->notes))
            finding->notes[length] =
                (check_note){length ? "the next stream's wait was queued" : "its wait was queued",
                             check_task_site(task->check)};
        chain[length++] = task;
        buffer_printf(text, "; stream %d waits for ", task->stream->id);
        if (!rt_event_find_record(task, &record)) {
            buffer_printf(text, task->stream->holder ? "a callback that no thread finishes"
                                                     : "something outside the device");
            return UNKNOWN;
        }
        if (!record) {
            buffer_printf(text, "an event that nothing records");
            return NO_RECORD;
        }
        buffer_printf(text, "an event that stream %d records after its own wait",
                      record->stream->id);
    }
    return UNKNOWN;
}

bool rt_report_deadlock(rt_device *device, const rt_stream *stream, rt_wait_state state)
{
    const rt_task *task = stream || state == RT_WAIT_GIVEN_UP ? first_task(device, stream) : NULL;
    if (!task)
        return false;
    check_finding finding = {.kind = CHECK_DEADLOCK};
    byte_buffer text = {0};
    chain_end end = follow(device, task, &finding, &text);
    bool is_stuck = end == CIRCLE || state == RT_WAIT_GIVEN_UP ||
                    (end == NO_RECORD && state == RT_WAIT_ENDLESS && is_only_thread());
    if (is_stuck)
        check_report(&finding, "the host waits for stream %d%s", task->stream->id,
                     text.data ? text.data : "");
    buffer_free(&text);
    return is_stuck;
}
