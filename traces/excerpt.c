#include "traces/excerpt.h"

#include <unistd.h>

#define OUTSIDE(device, call)                                                                      \
    " WHERE coalesce(" call " > (SELECT last_call FROM windows w WHERE w.device = " device         \
    " AND first_call <= " call " ORDER BY first_call DESC LIMIT 1), 1);"
#define KERNEL_DEVICE "(SELECT device FROM variants WHERE id = variant_id)"
#define SHIFT(table, column)                                                                       \
    "UPDATE " table " SET " column " = max(0, " column " - (SELECT first FROM kept));"

/* clang-format off */
static const char cut_sql[] =
    "DELETE FROM call_rows" OUTSIDE("-1", "id")
    "DELETE FROM kernel_rows" OUTSIDE(KERNEL_DEVICE, "api_call_id")
    "DELETE FROM copy_rows" OUTSIDE("copy_rows.device", "api_call_id")
    "DELETE FROM collective_rows" OUTSIDE("collective_rows.device", "api_call_id")
    "DELETE FROM link_rows WHERE task_id NOT IN"
    " (SELECT id FROM collective_rows UNION ALL SELECT id FROM copy_rows);"
    "DELETE FROM instruction_rows WHERE kernel_id NOT IN (SELECT id FROM kernel_rows);"
    "DELETE FROM variants WHERE id NOT IN (SELECT variant_id FROM kernel_rows);"
    "DELETE FROM variant_pipes WHERE variant_id NOT IN (SELECT id FROM variants);"
    "CREATE TEMP TABLE kept AS SELECT coalesce(min(start_ns), 0) first,"
    " coalesce(max(start_ns + duration_ns), 0) last FROM call_rows;"
    "DELETE FROM range_rows WHERE start_ns NOT BETWEEN (SELECT first FROM kept)"
    " AND (SELECT last FROM kept);"
    "DELETE FROM memory_rows WHERE time_ns > (SELECT last FROM kept);"
    SHIFT("call_rows", "start_ns") SHIFT("kernel_rows", "start_ns") SHIFT("copy_rows", "start_ns")
    SHIFT("collective_rows", "start_ns") SHIFT("range_rows", "start_ns")
    SHIFT("memory_rows", "time_ns")
    "COMMIT; VACUUM";
/* clang-format on */

static int run_sql(sqlite3 *db, char *sql)
{
    int code = sql ? sqlite3_exec(db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int cut(const char *path, const trace_window *windows, size_t count)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, "PRAGMA synchronous = OFF; BEGIN; CREATE TEMP TABLE windows (device,"
                               " first_call, last_call, PRIMARY KEY (device, first_call));");
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendf(sql, "REPLACE INTO windows VALUES (%d, %lld, %lld);", windows[i].device,
                            (long long)windows[i].first_call, (long long)windows[i].last_call);
    sqlite3_str_appendall(sql, cut_sql);
    sqlite3 *db;
    sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL);
    int code = run_sql(db, sqlite3_str_finish(sql));
    sqlite3_close(db);
    return code;
}

aclsim_status trace_excerpt(const char *source, const trace_window *windows, size_t count,
                            const char *target, aclsim_error *error)
{
    if (access(target, F_OK) == 0)
        return set_error(error, ACLSIM_IO, "%s: exists already", target);
    sqlite3 *db;
    TRY(trace_file_open(source, &db, error));
    int code = run_sql(db, sqlite3_mprintf("VACUUM INTO %Q", target));
    sqlite3_close(db);
    if (code == SQLITE_OK)
        code = cut(target, windows, count);
    if (code == SQLITE_OK)
        return ACLSIM_OK;
    unlink(target);
    return set_error(error, ACLSIM_IO, "%s: cannot write: %s", target, sqlite3_errstr(code));
}
