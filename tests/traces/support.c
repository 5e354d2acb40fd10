#include "tests/traces/support.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "isa/base/buffer.h"

int enter_scratch_folder(void **state)
{
    const char *root = getenv("TMPDIR");
    char *folder;
    if (asprintf(&folder, "%s/aclsim-traces-XXXXXX", root ? root : "/tmp") < 0)
        return -1;
    *state = folder;
    unsetenv(TRACE_RUN_VARIABLE);
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)info, (void)type, (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state)
{
    int result = chdir("/") | nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

trace_writer *open_trace(const char *path, const char *run_id, int rank)
{
    trace_writer *writer;
    aclsim_error error;
    trace_config config = {path, run_id, "test", "full", rank};
    if (trace_open(&config, &writer, &error) != ACLSIM_OK)
        fail_msg("%s", error.message);
    return writer;
}

void add_launches(trace_writer *writer, int count)
{
    int64_t label = trace_add_label(writer, &(trace_label){.name = "Add", .op_type = "Add"});
    trace_kernel_stats stats = {.cycles = 100, .conflict_pc = TRACE_NO_PC};
    stats.pipes[ACLSIM_PIPE_V].busy_cycles = 60;
    for (int i = 0; i < count; i++) {
        int64_t call = trace_next_call_id(writer), now = call * 10000;
        trace_task task = {
            trace_next_task_id(writer), call, now, now + 500, now + 2500, 0, 1, NULL};
        trace_add_call(writer, &(trace_call){call, "aclopExecuteV2", now, now + 400, 0, 0});
        trace_add_kernel(writer, &task, label, 0, ACLSIM_ENGINE_VECTOR, &stats);
    }
}

static int add_row(void *context, int count, char **values, char **names)
{
    (void)names;
    byte_buffer *text = context;
    for (int i = 0; i < count; i++)
        buffer_printf(text, "%s%s",
                      i            ? "|"
                      : text->size ? ";"
                                   : "",
                      values[i] ? values[i] : "NULL");
    return 0;
}

const char *query(const char *path, const char *sql)
{
    static byte_buffer text;
    text.size = 0;
    buffer_append(&text, "", 0);
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(db, sql, add_row, &text, NULL) != SQLITE_OK)
        buffer_printf(&text, "error: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return text.data;
}
