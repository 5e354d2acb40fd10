/* The CSV tables of the vendor's profiler, with its column names. Ours come after them. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "isa/base/file.h"
#include "isa/base/shape.h"
#include "traces/export/export.h"
#include "traces/quote.h"
#include "traces/report/tally.h"
#include "traces/report/units.h"

#define NO_MODEL "4294967295"

/* The pipes that the vendor reports for one kind of core. */
typedef struct core_columns {
    const char *prefix, *time;
    int kind; /* the index in core_cycles */
    size_t count;
    aclsim_pipe pipes[6];
} core_columns;

static const char *const pipe_words[] = {"scalar", "vec", "mac", "mte1", "mte2", "mte3", "fixpipe"};
static const core_columns split_cores[] = {
    {"aic_",
     "aicore_time(us)",
     1,
     5,
     {ACLSIM_PIPE_M, ACLSIM_PIPE_S, ACLSIM_PIPE_MTE1, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_FIX}},
    {"aiv_",
     "aiv_time(us)",
     0,
     4,
     {ACLSIM_PIPE_V, ACLSIM_PIPE_S, ACLSIM_PIPE_MTE2, ACLSIM_PIPE_MTE3}},
    {0}};
static const core_columns coupled_cores[] = {
    {"",
     "aicore_time(us)",
     1,
     6,
     {ACLSIM_PIPE_V, ACLSIM_PIPE_M, ACLSIM_PIPE_S, ACLSIM_PIPE_MTE1, ACLSIM_PIPE_MTE2,
      ACLSIM_PIPE_MTE3}},
    {0}};

/* These write a comma and a field. Digits by hand, as the host program's locale may differ. */
static void put_real(FILE *out, const trace_run *run, double value)
{
    int64_t thousandths = (int64_t)fmin(round(fmax(value, 0) * 1000), 9e18);
    if (run->timed)
        fprintf(out, ",%" PRId64 ".%03" PRId64, thousandths / 1000, thousandths % 1000);
    else
        fputs(",N/A", out);
}

static void put_us(FILE *out, const trace_run *run, double ns)
{
    put_real(out, run, ns / 1000);
}

static void put_text(FILE *out, const char *text)
{
    putc(',', out);
    quote_csv(out, *text ? text : "N/A");
}

/* The vendor's shapes hold a pair of quotes of their own. */
static void put_shapes(FILE *out, const trace_run *run, text_id shapes)
{
    byte_buffer text = {0};
    if (shapes)
        buffer_printf(&text, "\"%s\"", run_text(run, shapes));
    put_text(out, text.data ? text.data : "");
    buffer_free(&text);
}

/* With several processes, a device's number no longer tells it from the others. */
static void end_header(FILE *out, const trace_run *run)
{
    fputs(run->processes_count > 1 ? ",Rank ID\n" : "\n", out);
}

static void end_row(FILE *out, const trace_run *run, uint32_t device)
{
    if (run->processes_count > 1)
        fprintf(out, ",%d", run->processes[run->devices[device].process].rank);
    putc('\n', out);
}

static const char *const task_types[] = {"AI_CORE", "AI_VECTOR_CORE", "MIX_AIC",
                                         "AI_CPU",  "COMMUNICATION",  "MEMCPY_ASYNC"};
enum { TYPE_CORE, TYPE_VECTOR, TYPE_MIXED, TYPE_CPU, TYPE_COMMUNICATION, TYPE_COPY };

static unsigned task_type(const trace_run *run, const run_task *task)
{
    if (task->kind != RUN_KERNEL)
        return task->kind == RUN_COPY ? TYPE_COPY : TYPE_COMMUNICATION;
    const char *engine = run_text(run, run_kernel_of(run, task)->engine);
    if (strcmp(engine, "ai_cpu") == 0)
        return TYPE_CPU;
    if (!run->chip.split || strcmp(engine, "cube") == 0)
        return TYPE_CORE;
    return strcmp(engine, "mixed") == 0 ? TYPE_MIXED : TYPE_VECTOR;
}

static void put_metrics(FILE *out, const trace_run *run, const run_task *task,
                        const trace_kernel_stats *s)
{
    const run_chip *chip = &run->chip;
    for (const core_columns *c = chip->split ? split_cores : coupled_cores; c->time; c++) {
        double cycles = (double)s->core_cycles[c->kind], cores = s->cores_used;
        if (s->core_cycles[0] && s->core_cycles[1])
            cores *= ratio(c->kind ? chip->cube_cores : chip->vector_cores,
                           chip->cube_cores + chip->vector_cores);
        double us = ratio(cycles, cores * chip->clock_mhz);
        put_real(out, run, us);
        fprintf(out, ",%" PRId64, s->core_cycles[c->kind]);
        for (size_t i = 0; i < c->count; i++) {
            double share = ratio((double)s->pipe_cycles[c->kind][c->pipes[i]], cycles);
            put_real(out, run, share * us);
            put_real(out, run, share);
        }
        put_text(out, ""); /* there is no instruction cache */
    }
    const int64_t *busy = s->pipe_cycles[1];
    if (!chip->split)
        put_real(out, run,
                 ratio((double)busy[ACLSIM_PIPE_MTE2],
                       (double)max_i64(busy[ACLSIM_PIPE_M], busy[ACLSIM_PIPE_V])));
    put_real(out, run,
             100 * ratio((double)s->core_cycles[1],
                         chip->clock_mhz * chip->cube_cores * (double)task->duration_ns / 1000));
}

static void put_summary_header(FILE *out, bool split)
{
    fprintf(out,
            "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,"
            "Task Start Time(us),Task Duration(us),Task Wait Time(us),Block Dim,%sHF32 Eligible,"
            "Input Shapes,Input Data Types,Input Formats,Output Shapes,Output Data Types,"
            "Output Formats%s",
            split ? "Mix Block Dim," : "", split ? ",Context ID" : "");
    for (const core_columns *c = split ? split_cores : coupled_cores; c->time; c++) {
        fprintf(out, ",%s,%stotal_cycles", c->time, c->prefix);
        for (size_t i = 0; i < c->count; i++)
            fprintf(out, ",%s%s_time(us),%s%s_ratio", c->prefix, pipe_words[c->pipes[i]], c->prefix,
                    pipe_words[c->pipes[i]]);
        fprintf(out, ",%sicache_miss_rate", c->prefix);
    }
    fprintf(out, "%s,cube_utilization(%%),Attributes", split ? "" : ",memory_bound");
}

static void put_summary_row(FILE *out, const trace_run *run, const run_task *task, int64_t wait_ns)
{
    static const trace_kernel_stats no_stats;
    bool is_kernel = task->kind == RUN_KERNEL;
    run_label label =
        is_kernel ? run_kernel_of(run, task)->label : (run_label){.op_type = task->name};
    const trace_kernel_stats *stats = is_kernel ? &run->variants[task->variant].stats : &no_stats;
    unsigned type = task_type(run, task);
    fprintf(out, "%d," NO_MODEL ",%" PRId64 ",%d", run->devices[task->device].number, task->id,
            task->stream);
    put_text(out, run_text(run, task->name));
    put_text(out, run_text(run, label.op_type));
    fprintf(out, ",static,%s", task_types[type]);
    put_us(out, run, (double)task->start_ns);
    put_us(out, run, (double)task->duration_ns);
    put_us(out, run, (double)wait_ns);
    fprintf(out, ",%u", stats->blocks);
    double pair = type == TYPE_MIXED ? ratio(run->chip.vector_cores, run->chip.cube_cores) : 0;
    if (run->chip.split)
        fprintf(out, ",%.0f", stats->blocks * pair);
    put_text(out, "NO");
    const text_id sides[][3] = {{label.input_shapes, label.input_types, label.input_formats},
                                {label.output_shapes, label.output_types, label.output_formats}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        put_shapes(out, run, sides[i][0]);
        put_text(out, run_text(run, sides[i][1]));
        put_text(out, run_text(run, sides[i][2]));
    }
    if (run->chip.split)
        put_text(out, "");
    put_metrics(out, run, task, stats);
    putc(',', out);
    quote_csv(out, run_text(run, label.attributes));
    end_row(out, run, task->device);
}

static bool op_summary(FILE *out, const trace_run *run)
{
    put_summary_header(out, run->chip.split);
    end_header(out, run);
    const run_task *last = NULL;
    for (const run_task *task = run->tasks; task < run->tasks + run->tasks_count; task++) {
        if (task->kind == RUN_COPY)
            continue;
        bool follows = last && last->device == task->device;
        put_summary_row(out, run, task,
                        follows ? task->start_ns - last->start_ns - last->duration_ns : 0);
        last = task;
    }
    return true;
}

static bool op_statistic(FILE *out, const trace_run *run)
{
    tally types = {0}, devices = {0};
    for (const run_task *task = run->tasks; task < run->tasks + run->tasks_count; task++) {
        if (task->kind != RUN_KERNEL)
            continue;
        tally_row key = {run_kernel_of(run, task)->label.op_type, task_type(run, task),
                         .place = task->device};
        tally_one(&types, key, task->duration_ns, 0);
        tally_one(&devices, (tally_row){.place = task->device}, task->duration_ns, 0);
    }
    tally_sort(&types);
    fputs("Device_id,OP Type,Core Type,Count,Total Time(us),Min Time(us),Avg Time(us),Max Time(us),"
          "Ratio(%)",
          out);
    end_header(out, run);
    for (const tally_row *device = devices.rows; device < devices.rows + devices.rows_count;
         device++) {
        for (const tally_row *row = types.rows; row < types.rows + types.rows_count; row++) {
            if (row->place != device->place)
                continue;
            fprintf(out, "%d", run->devices[row->place].number);
            put_text(out, run_text(run, row->name));
            fprintf(out, ",%s,%.0f", task_types[row->detail], row->count);
            put_us(out, run, row->total_ns);
            put_us(out, run, row->min_ns);
            put_us(out, run, row->total_ns / row->count);
            put_us(out, run, row->max_ns);
            put_real(out, run, 100 * ratio(row->total_ns, device->total_ns));
            end_row(out, run, row->place);
        }
    }
    bool done = !types.failed && !devices.failed;
    tally_free(&types);
    tally_free(&devices);
    return done;
}

static bool task_time(FILE *out, const trace_run *run)
{
    fputs("Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us),"
          "task_stop(us)",
          out);
    end_header(out, run);
    for (const run_task *task = run->tasks; task < run->tasks + run->tasks_count; task++) {
        if (task->stream < 0)
            continue;
        fprintf(out, "%d", run->devices[task->device].number);
        put_text(out, run_text(run, task->name));
        fprintf(out, ",%s,%d,%" PRId64, task_types[task_type(run, task)], task->stream, task->id);
        put_us(out, run, (double)task->duration_ns);
        put_us(out, run, (double)task->start_ns);
        put_us(out, run, (double)(task->start_ns + task->duration_ns));
        end_row(out, run, task->device);
    }
    return true;
}

static bool api_statistic(FILE *out, const trace_run *run)
{
    tally calls = {0};
    for (const run_span *call = run->calls; call < run->calls + run->calls_count; call++)
        tally_one(&calls, (tally_row){.name = call->name}, call->duration_ns, 0);
    tally_sort(&calls);
    fputs("Device_id,Level,API Name,Time(us),Count,Avg(us),Min(us),Max(us),Variance\n", out);
    for (const tally_row *row = calls.rows; row < calls.rows + calls.rows_count; row++) {
        double mean_ns = row->total_ns / row->count;
        fputs("host,acl", out);
        put_text(out, run_text(run, row->name));
        put_us(out, run, row->total_ns);
        fprintf(out, ",%.0f", row->count);
        put_us(out, run, mean_ns);
        put_us(out, run, row->min_ns);
        put_us(out, run, row->max_ns);
        put_real(out, run, (row->squares / row->count - mean_ns * mean_ns) / 1e6);
        putc('\n', out);
    }
    bool done = !calls.failed;
    tally_free(&calls);
    return done;
}

aclsim_status export_msprof(const trace_run *run, const char *folder, const char *suffix,
                            aclsim_error *error)
{
    static const struct {
        const char *name;
        bool (*write)(FILE *out, const trace_run *run);
    } tables[] = {{"op_summary", op_summary},
                  {"op_statistic", op_statistic},
                  {"task_time", task_time},
                  {"api_statistic", api_statistic}};
    TRY(file_make_folders(folder, error));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        char path[PATH_MAX + 64];
        snprintf(path, sizeof path, "%s/%s%s.csv", folder, tables[i].name, suffix);
        file_draft draft;
        TRY(file_draft_open(&draft, path, error));
        if (!tables[i].write(draft.stream, run)) {
            file_draft_discard(&draft);
            return out_of_memory(error);
        }
        TRY(file_draft_commit(&draft, error));
    }
    return ACLSIM_OK;
}
