/*
 * SQLite sees the waiting rows as a virtual table, so that one INSERT ... SELECT stores them all.
 * That saves binding and running a statement for each row.
 */
#include "traces/batch.h"

#include <stdlib.h>
#include <string.h>

#define MAX_COLUMNS 32

#define TABLE_ROW(name, kinds) {#name, kinds, sizeof(kinds) - 1},
static const struct {
    const char *name, *kinds;
    size_t columns;
} tables[] = {TRACE_TABLES(TABLE_ROW)};

int64_t batch_text_part(trace_batch *batch, const char *text, size_t size)
{
    int64_t offset = (int64_t)batch->text.size;
    buffer_append(&batch->text, text, size);
    buffer_append(&batch->text, "", 1);
    batch->bytes += size;
    return offset;
}

int64_t batch_text(trace_batch *batch, const char *text)
{
    return text ? batch_text_part(batch, text, strlen(text)) : BATCH_NULL;
}

void batch_clear(trace_batch *batch)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        batch->cells[table].size = 0;
    batch->text.size = batch->bytes = 0;
}

void batch_free(trace_batch *batch)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        buffer_free(&batch->cells[table]);
    buffer_free(&batch->text);
    batch->bytes = 0;
}

typedef struct feed_table {
    sqlite3_vtab base;
    const batch_sink *sink;
} feed_table;

typedef struct feed_cursor {
    sqlite3_vtab_cursor base;
    const int64_t *row, *end;
    const char *kinds, *text;
    size_t columns;
} feed_cursor;

static char *with_columns(const char *before, size_t count, const char *after)
{
    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendall(sql, before);
    for (size_t i = 0; i < count; i++)
        sqlite3_str_appendf(sql, "%sc%d", i ? "," : "", (int)i);
    sqlite3_str_appendall(sql, after);
    return sqlite3_str_finish(sql);
}

static int feed_connect(sqlite3 *db, void *sink, int argc, const char *const *argv,
                        sqlite3_vtab **result, char **message)
{
    (void)argc, (void)argv, (void)message;
    char *sql = with_columns("CREATE TABLE x(", MAX_COLUMNS, ")");
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    feed_table *table = code == SQLITE_OK ? calloc(1, sizeof *table) : NULL;
    if (!table)
        return SQLITE_NOMEM;
    table->sink = sink;
    *result = &table->base;
    return SQLITE_OK;
}

static int feed_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table, (void)plan;
    return SQLITE_OK;
}

static int feed_disconnect(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int feed_open(sqlite3_vtab *table, sqlite3_vtab_cursor **cursor)
{
    (void)table;
    feed_cursor *opened = calloc(1, sizeof *opened);
    *cursor = (sqlite3_vtab_cursor *)opened;
    return opened ? SQLITE_OK : SQLITE_NOMEM;
}

static int feed_close(sqlite3_vtab_cursor *cursor)
{
    free(cursor);
    return SQLITE_OK;
}

static int feed_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                      sqlite3_value **argv)
{
    (void)plan, (void)plan_text, (void)argc, (void)argv;
    feed_cursor *cursor = (feed_cursor *)base;
    const batch_sink *sink = ((feed_table *)base->pVtab)->sink;
    const byte_buffer *cells = &sink->batch->cells[sink->table];
    cursor->row = (const int64_t *)(const void *)cells->data;
    cursor->end = cursor->row + cells->size / sizeof(int64_t);
    cursor->kinds = tables[sink->table].kinds;
    cursor->columns = tables[sink->table].columns;
    cursor->text = sink->batch->text.data;
    return SQLITE_OK;
}

static int feed_next(sqlite3_vtab_cursor *base)
{
    feed_cursor *cursor = (feed_cursor *)base;
    cursor->row += cursor->columns;
    return SQLITE_OK;
}

static int feed_ended(sqlite3_vtab_cursor *base)
{
    const feed_cursor *cursor = (feed_cursor *)base;
    return cursor->row >= cursor->end;
}

static int feed_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const feed_cursor *cursor = (feed_cursor *)base;
    int64_t cell = cursor->row[column];
    if (cell == BATCH_NULL)
        return SQLITE_OK;
    if (cursor->kinds[column] == 'i')
        sqlite3_result_int64(result, cell);
    else
        sqlite3_result_text(result, cursor->text + cell, -1, SQLITE_STATIC);
    return SQLITE_OK;
}

static const sqlite3_module feed_module = {.xConnect = feed_connect,
                                           .xBestIndex = feed_plan,
                                           .xDisconnect = feed_disconnect,
                                           .xOpen = feed_open,
                                           .xClose = feed_close,
                                           .xFilter = feed_start,
                                           .xNext = feed_next,
                                           .xEof = feed_ended,
                                           .xColumn = feed_column};

int batch_sink_open(batch_sink *sink, sqlite3 *db)
{
    *sink = (batch_sink){.db = db};
    return sqlite3_create_module(db, "waiting_rows", &feed_module, sink);
}

static int store_table(batch_sink *sink, trace_table table)
{
    if (!sink->inserts[table]) {
        char head[80];
        sqlite3_snprintf(sizeof head, head, "REPLACE INTO %s SELECT ", tables[table].name);
        char *sql = with_columns(head, tables[table].columns, " FROM waiting_rows");
        int code =
            sql ? sqlite3_prepare_v2(sink->db, sql, -1, &sink->inserts[table], NULL) : SQLITE_NOMEM;
        sqlite3_free(sql);
        if (code != SQLITE_OK)
            return code;
    }
    sink->table = table;
    sqlite3_step(sink->inserts[table]);
    return sqlite3_reset(sink->inserts[table]);
}

int batch_sink_store(batch_sink *sink, const trace_batch *batch)
{
    sink->batch = batch;
    int code = batch->text.failed ? SQLITE_NOMEM
                                  : sqlite3_exec(sink->db, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    for (int table = 0; table < TABLE_COUNT && code == SQLITE_OK; table++) {
        if (batch->cells[table].failed)
            code = SQLITE_NOMEM;
        else if (batch->cells[table].size)
            code = store_table(sink, table);
    }
    if (code == SQLITE_OK)
        code = sqlite3_exec(sink->db, "COMMIT", NULL, NULL, NULL);
    if (code != SQLITE_OK)
        sqlite3_exec(sink->db, "ROLLBACK", NULL, NULL, NULL);
    return code;
}

void batch_sink_close(batch_sink *sink)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        sqlite3_finalize(sink->inserts[table]);
    *sink = (batch_sink){0};
}
