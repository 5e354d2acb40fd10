/* A run's figures as one JSON object. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"
#include "traces/report/advice.h"
#include "traces/report/report.h"
#include "traces/report/tally.h"
#include "traces/report/units.h"

#define REPORT_VERSION 1
#define MAX_ADVICE 20
#define MAX_NOTES_OF_A_KIND 5
#define LEAST_LOADING_NS 1000000

typedef struct summary {
    const trace_run *run;
    const device_time *devices;
    double kernel_ns;
    int64_t working; /* the devices that ran tasks */
    bool failed;     /* for lack of memory */
} summary;

static void put(summary *s, json_t *object, const char *key, json_t *value)
{
    s->failed |= json_object_set_new(object, key, value) != 0;
}

static void push(summary *s, json_t *array, json_t *value)
{
    s->failed |= json_array_append_new(array, value) != 0;
}

static json_t *whole(double value)
{
    return json_integer((json_int_t)fmin(round(value), 9e18));
}

/* What only a timed run knows is null in the others. */
static json_t *timed_whole(const summary *s, double value)
{
    return s->run->timed ? whole(value) : json_null();
}

static json_t *timed_real(const summary *s, double value)
{
    return s->run->timed ? json_real(value) : json_null();
}

static json_t *text(const summary *s, text_id id)
{
    return *run_text(s->run, id) ? json_string(run_text(s->run, id)) : json_null();
}

/* ---- Time and memory ---- */

static json_t *time_object(summary *s, const int64_t *ns)
{
    static const char *const keys[TIME_CATEGORIES] = {"compute_ns", "communication_ns", "copies_ns",
                                                      "host_bound_ns", "idle_ns"};
    json_t *object = json_object();
    for (int i = 0; i < TIME_CATEGORIES; i++)
        put(s, object, keys[i], timed_whole(s, (double)ns[i]));
    return object;
}

static void add_devices(summary *s, json_t *report)
{
    const trace_run *run = s->run;
    json_t *list = json_array();
    int64_t mean[TIME_CATEGORIES] = {0}, peak_bytes = 0;
    for (size_t i = 0; i < run->devices_count; i++) {
        const run_device *device = &run->devices[i];
        json_t *row = time_object(s, s->devices[i].ns);
        put(s, row, "name", json_string(run_device_name(run, (uint32_t)i).text));
        put(s, row, "device", whole(device->number));
        put(s, row, "rank", whole(run->processes[device->process].rank));
        put(s, row, "peak_memory_bytes", whole((double)device->peak_bytes));
        push(s, list, row);
        for (int category = 0; category < TIME_IDLE; category++)
            mean[category] += s->devices[i].ns[category];
        peak_bytes = max_i64(peak_bytes, device->peak_bytes);
    }
    mean[TIME_IDLE] = run->total_ns;
    for (int category = 0; category < TIME_IDLE; category++) {
        mean[category] /= max_i64(s->working, 1);
        mean[TIME_IDLE] -= mean[category];
    }
    put(s, report, "time", time_object(s, mean));
    put(s, report, "peak_memory_bytes", whole((double)peak_bytes));
    put(s, report, "devices", list);
}

/* ---- Communication ---- */

static json_t *rank_object(summary *s, uint32_t index)
{
    const device_time *device = &s->devices[index];
    double all_ns = (double)device->collective_ns;
    double overlapped_ns = all_ns - (double)device->ns[TIME_COMMUNICATION];
    json_t *row = json_object();
    put(s, row, "name", json_string(run_device_name(s->run, index).text));
    put(s, row, "collective_ns", whole(all_ns));
    put(s, row, "overlapped_ns", whole(overlapped_ns));
    put(s, row, "overlapped_share", json_real(ratio(overlapped_ns, all_ns)));
    put(s, row, "waiting_ns", whole((double)device->waiting_ns));
    put(s, row, "times_last", whole((double)device->times_last));
    put(s, row, "delay_ns", whole((double)device->delay_ns));
    return row;
}

static json_t *link_object(summary *s, const run_link *link)
{
    double busy_ns = (double)link->busy_ns;
    double collective_ns = (double)s->devices[link->device].collective_ns;
    json_t *row = json_object();
    put(s, row, "name",
        json_sprintf("%s to %d", run_device_name(s->run, link->device).text, link->peer));
    put(s, row, "link", text(s, link->kind));
    put(s, row, "bytes", whole((double)link->bytes));
    put(s, row, "busy_ns", timed_whole(s, busy_ns));
    put(s, row, "share", timed_real(s, ratio(busy_ns, (double)s->run->total_ns)));
    put(s, row, "collective_share",
        collective_ns > 0 ? json_real(busy_ns / collective_ns) : json_null());
    return row;
}

static int by_use(const void *left, const void *right)
{
    const run_link *a = left, *b = right;
    if (a->busy_ns != b->busy_ns)
        return COMPARE(b->busy_ns, a->busy_ns);
    return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->peer, b->peer);
}

static void add_communication(summary *s, json_t *report)
{
    const trace_run *run = s->run;
    json_t *ranks = json_array(), *links = json_array();
    for (uint32_t i = 0; i < run->devices_count; i++) {
        if (s->devices[i].collective_ns)
            push(s, ranks, rank_object(s, i));
    }
    run_link *sorted = calloc(run->links_count + 1, sizeof *sorted);
    s->failed |= !sorted;
    if (sorted && run->links_count) {
        memcpy(sorted, run->links, run->links_count * sizeof *sorted);
        sort_array(sorted, run->links_count, sizeof *sorted, by_use);
        for (size_t i = 0; i < run->links_count && i < REPORT_MAX_ROWS; i++)
            push(s, links, link_object(s, &sorted[i]));
    }
    free(sorted);
    uint32_t straggler = find_straggler(run, s->devices);
    put(s, report, "communication", ranks);
    put(s, report, "straggler",
        straggler == RUN_NONE ? json_null() : json_string(run_device_name(run, straggler).text));
    put(s, report, "links", links);
}

/* ---- Sums by name ---- */

/* `detail` and `amount` name those members of a row, or are NULL. Frees the tally. */
static json_t *tally_list(summary *s, tally *sums, double whole_ns, const char *detail,
                          const char *amount)
{
    json_t *list = json_array();
    tally_sort(sums);
    for (size_t i = 0; i < sums->rows_count && i < REPORT_MAX_ROWS; i++) {
        const tally_row *sum = &sums->rows[i];
        json_t *row = json_object();
        put(s, row, "name", json_string(run_text(s->run, sum->name)));
        if (detail)
            put(s, row, detail, text(s, sum->detail));
        put(s, row, "count", whole(sum->count));
        put(s, row, "total_ns", timed_whole(s, sum->total_ns));
        put(s, row, "mean_ns", timed_whole(s, ratio(sum->total_ns, sum->count)));
        put(s, row, "share", timed_real(s, ratio(sum->total_ns, whole_ns)));
        if (amount)
            put(s, row, amount,
                strstr(amount, "_ns") ? timed_whole(s, sum->amount) : whole(sum->amount));
        if (amount && strcmp(amount, "bytes") == 0)
            put(s, row, "gb_per_s", timed_real(s, ratio(sum->amount, sum->total_ns)));
        push(s, list, row);
    }
    s->failed |= sums->failed;
    tally_free(sums);
    return list;
}

/* A host call, with the device time of the tasks that it and all earlier ones queued. */
typedef struct call_work {
    uint64_t thread;
    int64_t start_ns, device_ns;
} call_work;

static call_work work_at(const run_span *span, int64_t time_ns)
{
    return (call_work){(uint64_t)span->process << 32 | (uint32_t)span->thread, time_ns, 0};
}

static int by_thread_and_time(const void *left, const void *right)
{
    const call_work *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
                                  : COMPARE(a->start_ns, b->start_ns);
}

static int64_t work_before(const call_work *calls, size_t count, call_work point)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (by_thread_and_time(&calls[middle], &point) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low ? calls[low - 1].device_ns : 0;
}

static tally tally_ranges(const trace_run *run)
{
    tally sums = {0};
    size_t count = run->calls_count;
    call_work *calls = run->ranges_count ? calloc(count + 1, sizeof *calls) : NULL;
    sums.failed = run->ranges_count && !calls;
    if (!calls)
        return sums;
    for (size_t i = 0; i < count; i++)
        calls[i] = work_at(&run->calls[i], run->calls[i].start_ns);
    for (size_t i = 0; i < run->tasks_count; i++) {
        if (run->tasks[i].call != RUN_NONE)
            calls[run->tasks[i].call].device_ns += run->tasks[i].duration_ns;
    }
    sort_array(calls, count, sizeof *calls, by_thread_and_time);
    for (size_t i = 1; i < count; i++)
        calls[i].device_ns += calls[i - 1].device_ns;
    for (size_t i = 0; i < run->ranges_count; i++) {
        const run_span *range = &run->ranges[i];
        int64_t end_ns = range->start_ns + range->duration_ns;
        tally_one(&sums, (tally_row){.name = range->name}, range->duration_ns,
                  work_before(calls, count, work_at(range, end_ns)) -
                      work_before(calls, count, work_at(range, range->start_ns)));
    }
    free(calls);
    return sums;
}

static void add_tallies(summary *s, json_t *report)
{
    const trace_run *run = s->run;
    tally types = {0}, layers = {0}, calls = {0}, moves[RUN_COPY + 1] = {0};
    tally ranges = tally_ranges(run);
    for (size_t i = 0; i < run->kernels_count; i++) {
        const run_kernel *k = &run->kernels[i];
        tally_row part = {.name = k->label.op_type,
                          .count = (double)k->launches,
                          .total_ns = (double)k->total_ns,
                          .amount = (double)(k->mean.cube_flops + k->mean.vector_flops) *
                                    (double)k->launches};
        tally_add(&types, part);
        part.name = k->label.layer;
        if (*run_text(run, part.name))
            tally_add(&layers, part);
    }
    for (size_t i = 0; i < run->tasks_count; i++) {
        const run_task *task = &run->tasks[i];
        if (task->kind != RUN_KERNEL)
            tally_one(&moves[task->kind],
                      (tally_row){.name = task->name, .detail = task->algorithm}, task->duration_ns,
                      task->bytes);
    }
    for (size_t i = 0; i < run->calls_count; i++) {
        const run_span *call = &run->calls[i];
        tally_one(&calls, (tally_row){.name = call->name}, call->duration_ns, call->result != 0);
    }
    double device_ns = (double)run->total_ns * (double)s->working;
    double host_ns = (double)run->total_ns * (double)run->processes_count;
    put(s, report, "op_types", tally_list(s, &types, s->kernel_ns, NULL, "flops"));
    put(s, report, "layers", tally_list(s, &layers, s->kernel_ns, NULL, "flops"));
    put(s, report, "copies", tally_list(s, &moves[RUN_COPY], device_ns, NULL, "bytes"));
    put(s, report, "collectives",
        tally_list(s, &moves[RUN_COLLECTIVE], device_ns, "algorithm", "bytes"));
    put(s, report, "ranges", tally_list(s, &ranges, host_ns, NULL, "device_ns"));
    put(s, report, "api_calls", tally_list(s, &calls, host_ns, NULL, "failures"));
}

/* ---- Kernels ---- */

static json_t *pipe_list(summary *s, const trace_kernel_stats *stats)
{
    json_t *list = json_array();
    for (int i = 0; i < ACLSIM_PIPES; i++) {
        const trace_pipe *pipe = &stats->pipes[i];
        if (!pipe->busy_cycles && !pipe->stall_cycles)
            continue;
        json_t *row = json_object(), *waits = json_object();
        for (int other = 0; other <= ACLSIM_PIPES; other++) {
            if (pipe->waited_cycles[other])
                put(s, waits, run_pipe_name(other), whole((double)pipe->waited_cycles[other]));
        }
        put(s, row, "pipe", json_string(run_pipe_name(i)));
        put(s, row, "busy_cycles", json_integer(pipe->busy_cycles));
        put(s, row, "stall_cycles", json_integer(pipe->stall_cycles));
        put(s, row, "idle_cycles",
            json_integer(stats->cycles - pipe->busy_cycles - pipe->stall_cycles));
        put(s, row, "stalled_on", waits);
        push(s, list, row);
    }
    return list;
}

static void add_rates(summary *s, json_t *row, const run_kernel *kernel)
{
    const run_chip *chip = &s->run->chip;
    const trace_kernel_stats *m = &kernel->mean;
    double ns = ratio((double)kernel->total_ns, (double)kernel->launches);
    double flops = (double)(m->cube_flops + m->vector_flops);
    double bytes = (double)(m->bytes_read + m->bytes_written);
    double peak_ns = fmax(ratio((double)m->cube_flops, chip->cube_gflops),
                          ratio((double)m->vector_flops, chip->vector_gflops));
    put(s, row, "flops", whole(flops));
    put(s, row, "bytes", whole(bytes));
    put(s, row, "hbm_bytes", timed_whole(s, (double)m->hbm_bytes));
    put(s, row, "gflops", timed_real(s, ratio(flops, ns)));
    put(s, row, "gb_per_s", timed_real(s, ratio(bytes, ns)));
    put(s, row, "compute_share", m->cycles ? json_real(ratio(peak_ns, ns)) : json_null());
    put(s, row, "bandwidth_share",
        timed_real(s, ratio(ratio((double)m->hbm_bytes, chip->memory_gb_per_s), ns)));
    put(s, row, "l2_share", timed_real(s, ratio(ratio(bytes, chip->l2_gb_per_s), ns)));
}

static json_t *kernel_object(summary *s, const run_kernel *kernel)
{
    const trace_kernel_stats *m = &kernel->mean;
    const run_label *label = &kernel->label;
    json_t *row = json_object();
    put(s, row, "name", json_string(run_text(s->run, label->name)));
    put(s, row, "op_type", text(s, label->op_type));
    put(s, row, "layer", text(s, label->layer));
    put(s, row, "engine", text(s, kernel->engine));
    put(s, row, "input_shapes", text(s, label->input_shapes));
    put(s, row, "input_types", text(s, label->input_types));
    put(s, row, "output_shapes", text(s, label->output_shapes));
    put(s, row, "count", json_integer(kernel->launches));
    put(s, row, "total_ns", timed_whole(s, (double)kernel->total_ns));
    put(s, row, "mean_ns",
        timed_whole(s, ratio((double)kernel->total_ns, (double)kernel->launches)));
    put(s, row, "min_ns", timed_whole(s, (double)kernel->min_ns));
    put(s, row, "max_ns", timed_whole(s, (double)kernel->max_ns));
    put(s, row, "share", timed_real(s, ratio((double)kernel->total_ns, s->kernel_ns)));
    put(s, row, "cycles", timed_whole(s, (double)m->cycles));
    put(s, row, "instructions", json_integer(m->instructions));
    put(s, row, "blocks", json_integer(m->blocks));
    put(s, row, "cores_used", timed_whole(s, m->cores_used));
    put(s, row, "cores_available", timed_whole(s, m->cores_available));
    add_rates(s, row, kernel);
    const char *bound = kernel_bound(s->run, kernel);
    put(s, row, "bound", bound ? json_string(bound) : json_null());
    put(s, row, "pipes", pipe_list(s, m));
    put(s, row, "conflict_cycles", json_integer(m->conflict_cycles));
    put(s, row, "conflict_pc", m->conflict_cycles ? json_integer(m->conflict_pc) : json_null());
    put(s, row, "overflowed", json_integer(m->overflowed));
    put(s, row, "estimated", json_integer(m->estimated));
    return row;
}

/* ---- What the reader should know or do ---- */

/* Loading a model can take longer than running it, and is paid once. */
static void note_loading(summary *s, json_t *notes)
{
    const trace_run *run = s->run;
    int64_t first_ns = INT64_MAX;
    for (size_t i = 0; i < run->tasks_count; i++) {
        if (run->tasks[i].kind == RUN_KERNEL)
            first_ns = min_i64(first_ns, run->tasks[i].start_ns);
    }
    if (first_ns != INT64_MAX && first_ns >= LEAST_LOADING_NS && first_ns > run->total_ns / 2)
        push(s, notes,
             json_sprintf("Setting up, before the first kernel, takes %s. The advice is about the "
                          "%s after it.",
                          format_time((double)first_ns).text,
                          format_time((double)(run->total_ns - first_ns)).text));
}

static void note_missing_ranks(summary *s, json_t *notes)
{
    const run_meeting *m = s->run->meetings;
    for (size_t i = 0; i < s->run->meetings_count; i++) {
        if (m[i].parts >= m[i].ranks)
            continue;
        push(s, notes,
             json_sprintf("A collective has only %u of its %u ranks here: a trace is missing, or a "
                          "rank ended early. Waits and the straggler are among those present.",
                          m[i].parts, m[i].ranks));
        return;
    }
}

static void add_notes(summary *s, json_t *report)
{
    const trace_run *run = s->run;
    json_t *notes = json_array(), *findings = json_array();
    if (!run->timed)
        push(s, notes,
             json_string("The run was in values mode, which keeps no time. Run it with "
                         "--mode full or --mode timing for times and advice."));
    note_loading(s, notes);
    note_missing_ranks(s, notes);
    for (size_t i = 0; i < run->failures_count && i < MAX_NOTES_OF_A_KIND; i++)
        push(s, notes, json_sprintf("A task failed: %s", run_text(run, run->failures[i])));
    for (size_t i = 0, overflows = 0, estimates = 0; i < run->kernels_count; i++) {
        const run_kernel *k = &run->kernels[i];
        const char *name = run_text(run, k->label.name);
        if (k->mean.overflowed && overflows++ < MAX_NOTES_OF_A_KIND)
            push(s, notes,
                 json_sprintf("%s overflowed in %u of %lld launches.", name, k->mean.overflowed,
                              (long long)k->launches));
        if (k->mean.estimated && estimates++ < MAX_NOTES_OF_A_KIND)
            push(s, notes,
                 json_sprintf("The time of %s is an estimate: it depends on data that "
                              "timing mode does not keep.",
                              name));
    }
    for (size_t i = 0; i < run->findings_count && i < REPORT_MAX_ROWS; i++) {
        const run_finding *f = &run->findings[i];
        push(s, findings,
             json_pack("{ss ss ss}", "kind", run_text(run, f->kind), "severity",
                       run_text(run, f->severity), "message", run_text(run, f->message)));
    }
    put(s, report, "findings", findings);
    put(s, report, "notes", notes);
}

static void add_host_ops(summary *s, json_t *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < s->run->host_ops_count && i < REPORT_MAX_ROWS; i++) {
        const run_host_op *op = &s->run->host_ops[i];
        push(s, list,
             json_pack("{so so so sI}", "name", text(s, op->name), "op_type", text(s, op->op_type),
                       "reason", text(s, op->reason), "count", (json_int_t)op->count));
    }
    put(s, report, "host_ops", list);
}

static void add_advice(summary *s, json_t *report)
{
    advice_list list = advise(s->run, s->devices);
    json_t *rows = json_array();
    for (size_t i = 0; !list.failed && i < list.items_count && i < MAX_ADVICE; i++) {
        const advice *item = &list.items[i];
        bool of_kernel = item->kernel != RUN_NONE;
        json_t *row = json_object();
        put(s, row, "kind", json_string(item->kind));
        put(s, row, "kernel",
            of_kernel ? text(s, s->run->kernels[item->kernel].label.name) : json_null());
        put(s, row, "kernel_index", of_kernel ? json_integer(item->kernel) : json_null());
        put(s, row, "saving_ns", whole(item->saving_ns));
        put(s, row, "message", json_string(item->message.data));
        push(s, rows, row);
    }
    s->failed |= list.failed;
    advice_list_free(&list);
    put(s, report, "advice", rows);
}

static void add_heading(summary *s, json_t *report)
{
    const trace_run *run = s->run;
    const run_chip *chip = &run->chip;
    json_int_t counts[RUN_COPY + 1] = {0};
    for (size_t i = 0; i < run->tasks_count; i++)
        counts[run->tasks[i].kind]++;
    put(s, report, "version", json_integer(REPORT_VERSION));
    put(s, report, "command", json_string(run_fact(run, "command")));
    put(s, report, "soc", json_string(run_fact(run, "soc")));
    put(s, report, "mode", json_string(run_fact(run, "mode")));
    put(s, report, "chip",
        json_pack("{sf sf sf sf sI}", "clock_mhz", chip->clock_mhz, "cube_gflops",
                  chip->cube_gflops, "vector_gflops", chip->vector_gflops, "memory_gb_per_s",
                  chip->memory_gb_per_s, "memory_bytes", (json_int_t)chip->memory_bytes));
    put(s, report, "counts",
        json_pack("{sI sI sI sI sI}", "processes", (json_int_t)run->processes_count, "kernels",
                  counts[RUN_KERNEL], "copies", counts[RUN_COPY], "collectives",
                  counts[RUN_COLLECTIVE], "api_calls", (json_int_t)run->calls_count));
    put(s, report, "total_ns", timed_whole(s, (double)run->total_ns));
    put(s, report, "kernel_ns", timed_whole(s, s->kernel_ns));
}

aclsim_status report_summarise(const trace_run *run, json_t **result, aclsim_error *error)
{
    device_time *devices = break_down(run);
    if (!devices)
        return out_of_memory(error);
    summary s = {.run = run, .devices = devices};
    for (size_t i = 0; i < run->kernels_count; i++)
        s.kernel_ns += (double)run->kernels[i].total_ns;
    for (size_t i = 0; i < run->devices_count; i++)
        s.working += devices[i].task_count > 0;
    json_t *report = json_object(), *kernels = json_array();
    add_heading(&s, report);
    add_devices(&s, report);
    add_tallies(&s, report);
    add_communication(&s, report);
    add_host_ops(&s, report);
    for (size_t i = 0; i < run->kernels_count && i < REPORT_MAX_ROWS; i++)
        push(&s, kernels, kernel_object(&s, &run->kernels[i]));
    put(&s, report, "kernels", kernels);
    add_notes(&s, report);
    add_advice(&s, report);
    free(devices);
    if (s.failed) {
        json_decref(report);
        return out_of_memory(error);
    }
    *result = report;
    return ACLSIM_OK;
}
