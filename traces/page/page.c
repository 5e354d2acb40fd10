/* Joins the page's own files with a run's data. timeline.js and main.js read what this writes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/file.h"
#include "traces/assets.h"
#include "traces/quote.h"
#include "traces/report/report.h"
#include "traces/timeline.h"

#define MAX_INSTRUCTIONS 500000
#define MAX_LISTINGS 500

/* ---- Lanes, as columns. A column whose values are all the same is that one number. ---- */

typedef enum column {
    COLUMN_START,
    COLUMN_DURATION,
    COLUMN_NAME,
    COLUMN_KIND,
    COLUMN_ROW,
    COLUMN_DETAIL,
    COLUMN_PC,
    COLUMN_CAUSE_LANE,
    COLUMN_CAUSE_STEP,
    COLUMNS
} column;

static const char *const column_names[COLUMNS] = {
    "gap", "duration", "name", "kind", "row", "detail", "pc", "causeLane", "causeStep"};

/* A call's result, a transfer's bytes, or the kernel's place in the report. */
static int64_t detail_of(const trace_run *run, const timeline_span *span)
{
    if (span->kind == SPAN_CALL || span->kind == SPAN_RANGE)
        return span->kind == SPAN_CALL ? run->calls[span->item].result : 0;
    const run_task *task = &run->tasks[span->item];
    return task->kind == RUN_KERNEL ? run->variants[task->variant].kernel : task->bytes;
}

static int64_t unit_ps(const timeline_lane *lane)
{
    return lane->kind == LANE_CORE ? 1 : 1000;
}

static int64_t cell(const trace_run *run, const timeline_lane *lane, size_t index, column which)
{
    const timeline_span *span = &lane->spans[index];
    bool caused = span->cause_lane != RUN_NONE;
    switch (which) {
    case COLUMN_START:
        return (span->start_ps - (index ? span[-1].start_ps : 0)) / unit_ps(lane);
    case COLUMN_DURATION:
        return span->duration_ps / unit_ps(lane);
    case COLUMN_NAME:
        return span->name;
    case COLUMN_KIND:
        return span->kind;
    case COLUMN_ROW:
        return span->row;
    case COLUMN_DETAIL:
        return detail_of(run, span);
    case COLUMN_PC:
        return span->pc;
    case COLUMN_CAUSE_LANE:
        return caused ? (int64_t)span->cause_lane : -1;
    default:
        return (int64_t)span->cause_span - (index ? span[-1].cause_span : 0);
    }
}

static void write_column(FILE *out, const trace_run *run, const timeline_lane *lane, column which)
{
    int64_t first = lane->spans_count ? cell(run, lane, 0, which) : 0;
    size_t same = 1;
    while (same < lane->spans_count && cell(run, lane, same, which) == first)
        same++;
    bool varies = same < lane->spans_count;
    fprintf(out, ",\"%s\":%s%" PRId64, column_names[which], varies ? "[" : "", first);
    for (size_t i = 1; varies && i < lane->spans_count; i++)
        fprintf(out, ",%" PRId64, cell(run, lane, i, which));
    fputs(varies ? "]" : "", out);
}

static void write_lanes(FILE *out, const trace_run *run, const timeline *line)
{
    fprintf(out, ",\n\"isCut\":%s,\"lanes\":[", line->is_cut ? "true" : "false");
    for (size_t i = 0; i < line->lanes_count; i++) {
        const timeline_lane *lane = &line->lanes[i];
        fprintf(out,
                "%s\n{\"group\":\"%s\",\"title\":\"%s\",\"isCore\":%s,\"rows\":%u,\"count\":%zu,"
                "\"perNs\":%" PRId64,
                i ? "," : "", lane->group, lane->name, lane->kind == LANE_CORE ? "true" : "false",
                lane->rows, lane->spans_count, 1000 / unit_ps(lane));
        for (column which = 0; which < COLUMNS; which++)
            write_column(out, run, lane, which);
        fputs("}", out);
    }
    fputs("]", out);
}

/* For each device: time, bytes, time, bytes... */
static void write_memory(FILE *out, const trace_run *run)
{
    fputs(",\n\"memory\":[", out);
    for (size_t device = 0; device < run->devices_count; device++) {
        fputs(device ? ",[0,0" : "[0,0", out);
        for (const run_memory *m = run->memory; m < run->memory + run->memory_count; m++) {
            if (m->device == device)
                fprintf(out, ",%" PRId64 ",%" PRId64, m->time_ns, m->in_use_bytes);
        }
        fputs("]", out);
    }
    fputs("]", out);
}

/* ---- Assembly, with what one traced launch spent on each line ---- */

typedef struct listing {
    size_t count;
    struct line_cost {
        double runs, busy, stalled, conflicts;
        int pipe;
    } * lines;
} listing;

static bool count_instruction(void *context, const trace_instruction *row)
{
    listing *costs = context;
    if (row->pc < costs->count) {
        struct line_cost *line = &costs->lines[row->pc];
        line->runs++;
        *(instruction_stalls(row) ? &line->stalled : &line->busy) +=
            (double)(row->end_cycle - row->start_cycle);
        line->conflicts += row->conflict_cycles;
        line->pipe = row->pipe;
    }
    return true;
}

static aclsim_status write_listing(FILE *out, const trace_run *run, const run_kernel *kernel,
                                   aclsim_error *error)
{
    listing costs = {kernel->program == RUN_NONE ? 0 : run->programs[kernel->program].line_count,
                     NULL};
    costs.lines = calloc(costs.count + 1, sizeof *costs.lines);
    aclsim_status status = costs.lines ? ACLSIM_OK : out_of_memory(error);
    if (status == ACLSIM_OK && kernel->traced_task != RUN_NONE)
        status = run_instructions(run, &run->tasks[kernel->traced_task], count_instruction, &costs,
                                  error);
    for (uint32_t pc = 0; status == ACLSIM_OK && pc < costs.count; pc++) {
        const struct line_cost *line = &costs.lines[pc];
        fprintf(out, "%s[%u", pc ? "," : "", run_line_id(run, kernel, pc));
        if (line->runs > 0)
            fprintf(out, ",\"%s\",%.0f,%.0f,%.0f,%.0f", run_pipe_name(line->pipe), line->runs,
                    line->busy, line->stalled, line->conflicts);
        fputs("]", out);
    }
    free(costs.lines);
    return status;
}

/* In JSON, '<' can only be part of a string. */
static int write_script_safe(const char *text, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            putc(text[i], out);
    }
    return 0;
}

static aclsim_status write_data(FILE *out, const trace_run *run, const json_t *report,
                                aclsim_error *error)
{
    fputs("{\"report\":", out);
    if (json_dump_callback(report, write_script_safe, out, JSON_COMPACT | JSON_REAL_PRECISION(6)))
        return out_of_memory(error);
    fputs(",\n\"texts\":[", out);
    for (text_id id = 0; id <= run->texts.index.count; id++) {
        fputs(id ? "," : "", out);
        quote_json(out, run_text(run, id));
    }
    fputs("],\n\"listings\":[", out);
    for (size_t i = 0; i < run->kernels_count && i < MAX_LISTINGS; i++) {
        fputs(i ? ",\n[" : "[", out);
        TRY(write_listing(out, run, &run->kernels[i], error));
        fputs("]", out);
    }
    fputs("]", out);
    write_memory(out, run);
    timeline line;
    TRY(timeline_build(run, MAX_INSTRUCTIONS, &line, error));
    write_lanes(out, run, &line);
    timeline_free(&line);
    fputs("}", out);
    return ACLSIM_OK;
}

/* Writes the template up to a mark, and gives what follows it. */
static const char *write_until(FILE *out, const char *rest, const char *mark)
{
    const char *found = strstr(rest, mark);
    fwrite(rest, 1, (size_t)(found - rest), out);
    return found + strlen(mark);
}

aclsim_status report_write_page(const trace_run *run, const json_t *report, const char *path,
                                aclsim_error *error)
{
    file_draft draft;
    TRY(file_draft_open(&draft, path, error));
    FILE *out = draft.stream;
    const char *rest = write_until(out, trace_asset_page_html, "@STYLE@");
    fputs(trace_asset_page_css, out);
    rest = write_until(out, rest, "@DATA@");
    aclsim_status status = write_data(out, run, report, error);
    rest = write_until(out, rest, "@SCRIPT@");
    fprintf(out, "%s%s%s%s%s%s", trace_asset_widgets_js, trace_asset_lanes_js,
            trace_asset_timeline_js, trace_asset_charts_js, trace_asset_main_js, rest);
    if (status == ACLSIM_OK)
        return file_draft_commit(&draft, error);
    file_draft_discard(&draft);
    return status;
}
