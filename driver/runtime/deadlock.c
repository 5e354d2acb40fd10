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

/* Follows the waits from one stream to the next. True if they can never end. */
static bool follow(const rt_device *device, const rt_task *task, check_finding *finding,
                   byte_buffer *text)
{
    const rt_task *chain[MAX_CHAIN], *record = NULL;
    for (size_t length = 0; length < MAX_CHAIN; task = first_task(device, record->stream)) {
        for (size_t i = 0; i < length; i++)
            if (chain[i] == task)
                return true;
        if (length < COUNT_OF(finding->notes))
            finding->notes[length] =
                (check_note){length ? "the next stream's wait was queued" : "its wait was queued",
                             check_task_site(task->check)};
        chain[length++] = task;
        buffer_printf(text, "; stream %d waits for ", task->stream->id);
        if (!rt_event_find_record(task, &record)) {
            buffer_printf(text, task->stream->holder ? "a callback that no thread finishes"
                                                     : "something outside the device");
            return false;
        }
        if (!record) {
            buffer_printf(text, "an event that nothing records");
            return is_only_thread();
        }
        buffer_printf(text, "an event that stream %d records after its own wait",
                      record->stream->id);
    }
    return false;
}

bool rt_report_deadlock(rt_device *device, const rt_stream *stream, bool given_up)
{
    const rt_task *task = stream || given_up ? first_task(device, stream) : NULL;
    check_finding finding = {.kind = CHECK_DEADLOCK};
    byte_buffer text = {0};
    bool is_stuck = task && (follow(device, task, &finding, &text) || given_up);
    if (is_stuck)
        check_report(&finding, "the host waits for stream %d%s", task->stream->id,
                     text.data ? text.data : "");
    buffer_free(&text);
    return is_stuck;
}
