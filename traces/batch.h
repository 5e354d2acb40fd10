/* Rows on their way to a trace's tables. */
#ifndef TRACES_BATCH_H
#define TRACES_BATCH_H

#include <sqlite3.h>

#include "isa/base/buffer.h"

/* X(table, its columns in the order of schema.sql: i for an integer, t for text) */
#define TRACE_TABLES(X)                                                                            \
    X(fact_rows, "tt")                                                                             \
    X(profile_rows, "tt")                                                                          \
    X(names, "it")                                                                                 \
    X(labels, "itttttttttt")                                                                       \
    X(program_lines, "iit")                                                                        \
    X(variants, "iiiiitiiiiiiiiiiiiiiiiiiii")                                                      \
    X(variant_pipes, "iiiiiiiiiiiiii")                                                             \
    X(call_rows, "iiiiii")                                                                         \
    X(kernel_rows, "iiiiii")                                                                       \
    X(copy_rows, "iiiiiiiii")                                                                      \
    X(collective_rows, "iiiiiiiiiiiiii")                                                           \
    X(link_rows, "iiiiii")                                                                         \
    X(host_op_rows, "ttti")                                                                        \
    X(failure_rows, "it")                                                                          \
    X(instruction_rows, "iiiiiiiiiiii")                                                            \
    X(memory_rows, "iiiiiii")                                                                      \
    X(range_rows, "iitii")                                                                         \
    X(finding_rows, "itttii")

#define TRACE_TABLE_ID(name, columns) TABLE_##name,
typedef enum trace_table { TRACE_TABLES(TRACE_TABLE_ID) TABLE_COUNT } trace_table;
#undef TRACE_TABLE_ID

#define BATCH_NULL INT64_MIN

/* Starts as all zeros. Each cell is an integer, BATCH_NULL, or what batch_text gave. */
typedef struct trace_batch {
    byte_buffer cells[TABLE_COUNT], text;
    size_t bytes;
} trace_batch;

int64_t batch_text(trace_batch *batch, const char *text); /* BATCH_NULL for NULL */
int64_t batch_text_part(trace_batch *batch, const char *text, size_t size);

#define BATCH_ADD(batch, table, ...)                                                               \
    do {                                                                                           \
        const int64_t row_cells[] = {__VA_ARGS__};                                                 \
        buffer_append(&(batch)->cells[TABLE_##table], row_cells, sizeof row_cells);                \
        (batch)->bytes += sizeof row_cells;                                                        \
    } while (0)

void batch_clear(trace_batch *batch); /* keeps its memory */
void batch_free(trace_batch *batch);

/* Writes batches through one connection. */
typedef struct batch_sink {
    sqlite3 *db;
    sqlite3_stmt *inserts[TABLE_COUNT];
    const trace_batch *batch; /* these two say what is being inserted */
    trace_table table;
} batch_sink;

/* These give SQLite's result codes. A batch is stored whole or not at all. */
int batch_sink_open(batch_sink *sink, sqlite3 *db);
int batch_sink_store(batch_sink *sink, const trace_batch *batch);
void batch_sink_close(batch_sink *sink);

#endif
