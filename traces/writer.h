/*
 * Records one process's run in a trace file.
 *
 * Any thread may call any function. Rows wait in bounded memory, and a thread of the writer's own
 * commits them within a fifth of a second. Nothing after trace_open fails: if the file cannot be
 * written, there is one warning on stderr and the rest is dropped. Every function does nothing,
 * and gives 0, when `writer` is NULL or in a forked child. Strings are copied. Times are simulated
 * nanoseconds, or TRACE_NO_TIME; in `values` mode all are stored as NULL, whatever is passed.
 */
#ifndef TRACES_WRITER_H
#define TRACES_WRITER_H

#include <stddef.h>

#include "traces/rows.h"

typedef struct trace_writer trace_writer;

/* Processes with the same value of this variable form one run. `aclsim run` sets it. */
#define TRACE_RUN_VARIABLE "ACLSIM_RUN_ID"

typedef struct trace_config {
    const char *path;    /* NAME.db; traces/files.h says which file of that set is taken */
    const char *run_id;  /* NULL for the value of TRACE_RUN_VARIABLE, if any */
    const char *command; /* NULL for this process's command line */
    const char *mode;    /* "full", "values" or "timing" */
    int rank;            /* -1 if the process has none */
} trace_config;

aclsim_status trace_open(const trace_config *config, trace_writer **writer, aclsim_error *error);
const char *trace_path(const trace_writer *writer); /* absolute, of the file that it took */
void trace_flush(trace_writer *writer);             /* returns once all so far is in the file */

/* For exit: flushes and leaves one whole file. The writer still works, slowly, afterwards. */
void trace_finish(trace_writer *writer);
void trace_close(trace_writer *writer); /* finishes and frees it */

/* Closes the file while other threads may still call the writer, which then drops their rows. */
void trace_abandon(trace_writer *writer);

/* ---- Facts. A later call replaces what an earlier one said. ---- */

typedef struct trace_chip {
    const char *name;
    bool split;
    int64_t clock_mhz, cube_cores, vector_cores, memory_bytes;
    double memory_gb_per_s;
    double cube_gflops, vector_gflops; /* fp16 peaks of the whole chip */
} trace_chip;

void trace_set_chip(trace_writer *writer, const trace_chip *chip);
void trace_set_profile(trace_writer *writer, const char *key, const char *value);
void trace_set_fact(trace_writer *writer, const char *key, const char *value); /* "overflow"... */
void trace_set_number(trace_writer *writer, const char *key, double value);
void trace_set_rank(trace_writer *writer, int rank);

/* ---- Text that many tasks share. Add it once and keep the id; equal text gets the same id. ----
 */

/* Any field may be NULL. Tensor lists have the vendor profiler's form: "8,16;8,16". */
typedef struct trace_label {
    const char *name, *op_type, *layer;
    const char *input_shapes, *input_types, *input_formats;
    const char *output_shapes, *output_types, *output_formats;
    const char *attributes;
} trace_label;

int64_t trace_add_label(trace_writer *writer, const trace_label *label);

/* `assembly` holds exactly one line for each pc, from 0, each ended by '\n'. */
int64_t trace_add_program(trace_writer *writer, const char *assembly);

/* ---- Host events ---- */

/* Take a call's id as it starts, so that its tasks can name it. Ids start at 1; 0 is "none". */
int64_t trace_next_call_id(trace_writer *writer);

typedef struct trace_call {
    int64_t id;
    const char *name; /* must last as long as the writer, as __func__ does */
    int64_t start_ns, end_ns;
    int32_t thread; /* a small number that repeats from run to run */
    int32_t result;
} trace_call;

void trace_add_call(trace_writer *writer, const trace_call *call);

/* A range that the program named, once it has ended. A mark has end_ns == start_ns. */
void trace_add_range(trace_writer *writer, const char *name, int thread, int64_t start_ns,
                     int64_t end_ns);

/* Device memory taken (bytes > 0) or given back (bytes < 0). `device` is below 1024. */
void trace_add_memory(trace_writer *writer, int device, uint64_t address, int64_t bytes,
                      int64_t time_ns, int64_t api_call_id);

/* Is in the file when the call returns. Either id may be 0. */
void trace_add_finding(trace_writer *writer, const char *kind, bool is_error, const char *message,
                       int64_t task_id, int64_t api_call_id);

/* A framework ran this operator on the host, `count` more times. `reason` may be NULL. */
void trace_add_host_op(trace_writer *writer, const char *name, const char *op_type,
                       const char *reason, int64_t count);

/* ---- Tasks, added once they have ended ---- */

/* Take a task's id as it is queued. Kernels, copies and collectives share these. */
int64_t trace_next_task_id(trace_writer *writer);

typedef struct trace_task {
    int64_t id, api_call_id;
    int64_t submit_ns, start_ns, end_ns;
    int32_t device, stream;
    const char *failure; /* NULL if it succeeded */
} trace_task;

/* `program` is 0 for an AI CPU task; `stats` may be NULL for a kernel that failed. */
void trace_add_kernel(trace_writer *writer, const trace_task *task, int64_t label, int64_t program,
                      aclsim_engine engine, const trace_kernel_stats *stats);

/* May come in several parts, before or after its kernel. */
void trace_add_instructions(trace_writer *writer, int64_t task_id, const trace_instruction *rows,
                            size_t count);

/*
 * `kind` lasts as long as the writer: "host_to_device", "device_to_host", "device_to_device",
 * "host_to_host", "peer_to_peer" or "memset". A blocking copy has stream TRACE_NO_STREAM.
 */
#define TRACE_NO_STREAM (-1)
void trace_add_copy(trace_writer *writer, const trace_task *task, const char *kind, int64_t bytes);

/*
 * One rank's part in a collective. The task starts when this rank is ready, whether or not its
 * peers are. Reports match the parts by `group` and `sequence`, and so learn who waited for whom;
 * a send and its receive share a group of their own.
 */
typedef struct trace_collective {
    const char *op, *algorithm; /* "AllReduce", "ring"; they last as long as the writer */
    int64_t group;              /* the same on all its ranks, and in no other group */
    int64_t sequence;           /* counts the group's collectives */
    int64_t bytes;
    int32_t ranks, group_rank;
} trace_collective;

void trace_add_collective(trace_writer *writer, const trace_task *task,
                          const trace_collective *collective);

/* What one task sent to one peer, summed over its messages. */
typedef struct trace_link_use {
    const char *link; /* its kind, such as "hccs" or "roce"; lasts as long as the writer */
    int32_t device;   /* the sender */
    int32_t peer;     /* the receiver's rank in the job, or its device if there are no ranks */
    int64_t bytes;
    int64_t busy_ns; /* that these bytes take at the link's full rate */
} trace_link_use;

void trace_add_link_use(trace_writer *writer, int64_t task_id, const trace_link_use *use);

#endif
