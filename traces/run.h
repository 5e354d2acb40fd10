/*
 * A recorded run in memory: all the files of a set, as they stood when it was loaded. Reports and
 * exports work from this, and only run.c reads the tables. Without times (`values` mode) every
 * time is 0.
 */
#ifndef TRACES_RUN_H
#define TRACES_RUN_H

#include "traces/files.h"
#include "traces/intern.h"
#include "traces/rows.h"

#define RUN_NONE UINT32_MAX /* for an index */

typedef struct run_process {
    sqlite3 *db; /* stays open only if the file has instruction rows */
    int rank;
    size_t first_call; /* its calls follow each other in `calls`, in the order of their ids */
} run_process;

typedef struct run_setting {
    text_id key, value;
} run_setting;

typedef struct run_chip {
    bool split;
    double clock_mhz, cube_cores, vector_cores, memory_bytes;
    double memory_gb_per_s, cube_gflops, vector_gflops;
    double l2_gb_per_s, block_dispatch_cycles;
} run_chip;

typedef struct run_device {
    uint32_t process;
    int32_t number;
    int64_t peak_bytes;
    text_id awaited; /* "waiting for device 1" */
} run_device;

typedef struct run_program {
    size_t first_line, line_count; /* in `lines`, by pc */
    uint64_t hash;
} run_program;

typedef struct run_label {
    text_id name, op_type, layer;
    text_id input_shapes, input_types, input_formats;
    text_id output_shapes, output_types, output_formats, attributes;
} run_label;

/* Launches that agree in their label, code and block count. */
typedef struct run_kernel {
    run_label label;
    text_id engine;
    uint32_t program; /* or RUN_NONE */
    int64_t launches, failures, total_ns, min_ns, max_ns;
    trace_kernel_stats mean; /* but `overflowed` and `estimated` count launches */
    bool in_collective;      /* it is a collective's own */
    uint32_t traced_task;    /* the first launch that has instruction rows, or RUN_NONE */
} run_kernel;

/* Launches of one kernel that also agree in every counter. */
typedef struct run_variant {
    uint32_t kernel, device;
    int32_t stream;
    int64_t launches;
    trace_kernel_stats stats;
} run_variant;

typedef enum run_task_kind { RUN_KERNEL, RUN_COLLECTIVE, RUN_COPY } run_task_kind;

typedef struct run_task {
    int64_t id, start_ns, duration_ns, queued_ns, bytes;
    uint32_t call, device; /* indices; `call` may be RUN_NONE */
    union {
        uint32_t variant; /* of a kernel */
        uint32_t meeting; /* of a collective */
    };
    int32_t stream;          /* -1 for a blocking copy */
    text_id name, algorithm; /* the kernel's name, the copy's kind or the collective's op */
    uint8_t kind;
    uint8_t counts_as; /* its kind, but RUN_COLLECTIVE for a collective's own copies and kernels */
    bool failed, has_instructions;
} run_task;

/* One collective, over all the devices that took part. */
typedef struct run_meeting {
    int64_t last_ns, next_to_last_ns; /* when the last two of them were ready */
    uint32_t last_device, parts;
    uint32_t ranks; /* more than `parts` if some are not in the files */
} run_meeting;

/* All that a device sent to one peer over one kind of link. */
typedef struct run_link {
    uint32_t device;
    int32_t peer;
    text_id kind;
    int64_t bytes, busy_ns;
} run_link;

typedef struct run_host_op {
    text_id name, op_type, reason;
    int64_t count;
} run_host_op;

typedef struct run_span {
    int64_t id, start_ns, duration_ns;
    text_id name;
    uint32_t process;
    int32_t thread, result;
} run_span;

typedef struct run_memory {
    int64_t time_ns, in_use_bytes;
    uint32_t device;
} run_memory;

typedef struct run_finding {
    text_id kind, severity, message;
} run_finding;

typedef struct trace_run {
    trace_set set;
    text_pool texts;
    bool timed;
    int64_t total_ns; /* from 0 to the last end of a call or task */
    run_chip chip;    /* this and the settings are the first process's */
    ARRAY(run_setting, facts);
    ARRAY(run_setting, profile);
    ARRAY(run_process, processes);
    ARRAY(run_device, devices);
    ARRAY(run_program, programs);
    ARRAY(text_id, lines);
    ARRAY(run_kernel, kernels); /* costliest first */
    ARRAY(run_variant, variants);
    ARRAY(run_task, tasks); /* by device, then start */
    ARRAY(run_meeting, meetings);
    ARRAY(run_link, links);
    ARRAY(run_host_op, host_ops);
    ARRAY(run_span, calls);
    ARRAY(run_span, ranges);
    ARRAY(run_memory, memory);
    ARRAY(run_finding, findings);
    ARRAY(text_id, failures);
} trace_run;

/* Leaves nothing to free if it fails. */
aclsim_status run_load(const char *path, trace_run *run, aclsim_error *error);
aclsim_status run_load_all(const char *const *paths, size_t count, trace_run *run,
                           aclsim_error *error); /* as the ranks of one job */
void run_free(trace_run *run);

static inline const char *run_text(const trace_run *run, text_id id)
{
    return text_get(&run->texts, id);
}

static inline const run_kernel *run_kernel_of(const trace_run *run, const run_task *task)
{
    return &run->kernels[run->variants[task->variant].kernel];
}

/* The part of a task that went by before its last peer was ready; 0 unless it is a collective. */
int64_t run_waiting_ns(const trace_run *run, const run_task *task);

const char *run_fact(const trace_run *run, const char *key);                      /* or "" */
const char *run_profile_value(const trace_run *run, const char *key);             /* or NULL */
text_id run_line_id(const trace_run *run, const run_kernel *kernel, uint32_t pc); /* or 0 */
const char *run_pipe_name(int pipe); /* as in the `pipes` view */

/* "device 1", with its process or rank if the run has several. */
typedef struct run_name {
    char text[64];
} run_name;
run_name run_process_name(const trace_run *run, uint32_t process); /* "" or "rank 1, " */
run_name run_device_name(const trace_run *run, uint32_t device);

/* Shows a kernel's instruction rows to `visit`, until that gives false for lack of memory. */
aclsim_status run_instructions(const trace_run *run, const run_task *task,
                               bool (*visit)(void *context, const trace_instruction *row),
                               void *context, aclsim_error *error);

/* What `aclsim run` ends with. It loads no rows. */
typedef struct run_totals {
    bool timed;
    int64_t total_ns, kernel_ns, kernels, copies, collectives, errors, warnings;
    int64_t rtl_instructions, rtl_fallbacks, rtl_cycles, rtl_model_cycles; /* see docs/rtl.md */
} run_totals;
aclsim_status run_read_totals(const trace_set *set, run_totals *totals, aclsim_error *error);

#endif
