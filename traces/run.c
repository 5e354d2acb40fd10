#include "traces/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"

/* Counters and times beyond this, 13 days, can only be damage, and would overflow sums. */
#define LARGEST_VALUE (INT64_C(1) << 50)

typedef struct loader {
    trace_run *run;
    uint32_t process;
    sqlite3_stmt *row;
    int column;
    key_index kernels, meetings;           /* over all files */
    key_index programs, variants, devices; /* from this file's ids */
    size_t first_program, first_variant, first_device;
    bool damaged, has_instructions;
} loader;

/* These read a row from left to right. NULL gives 0. */
static int64_t next_signed(loader *l)
{
    return sqlite3_column_int64(l->row, l->column++);
}

static int64_t next_int(loader *l)
{
    return min_i64(max_i64(next_signed(l), 0), LARGEST_VALUE);
}

static text_id next_text(loader *l)
{
    return text_add(&l->run->texts, (const char *)sqlite3_column_text(l->row, l->column++));
}

/* Each function that takes a row gives false if memory runs out. */
static bool next_device(loader *l, uint32_t *index)
{
    int32_t number = (int32_t)next_int(l);
    *index = key_add(&l->devices, (uint64_t)number);
    if (*index == KEY_ABSENT)
        return false;
    *index += l->first_device;
    if (*index < l->run->devices_count)
        return true;
    run_device *device = APPEND(l->run->devices);
    if (device)
        *device = (run_device){.process = l->process, .number = number};
    return device;
}

static bool take_setting(loader *l, run_setting *setting)
{
    if (setting) {
        setting->key = next_text(l);
        setting->value = next_text(l);
    }
    return setting;
}

static bool take_fact(loader *l)
{
    return l->process > 0 || take_setting(l, APPEND(l->run->facts));
}

static bool take_profile(loader *l)
{
    return l->process > 0 || take_setting(l, APPEND(l->run->profile));
}

static bool take_rank(loader *l)
{
    l->run->processes[l->process].rank = (int)next_int(l);
    return true;
}

static bool take_line(loader *l)
{
    trace_run *run = l->run;
    uint32_t number = key_add(&l->programs, (uint64_t)next_int(l));
    text_id *line = APPEND(run->lines);
    if (number == KEY_ABSENT || !line ||
        (l->first_program + number == run->programs_count && !APPEND(run->programs)))
        return false;
    *line = next_text(l);
    run_program *program = &run->programs[l->first_program + number];
    if (program->line_count++ == 0)
        program->first_line = run->lines_count - 1;
    program->hash = hash_bytes(line, sizeof *line, program->hash);
    return true;
}

static void read_stats(loader *l, trace_kernel_stats *s)
{
    int64_t *const wide[] = {&s->cycles,          &s->instructions,    &s->cube_flops,
                             &s->vector_flops,    &s->bytes_read,      &s->bytes_written,
                             &s->transfers,       &s->bursts,          &s->vector_cycles,
                             &s->conflict_cycles, &s->hbm_bytes,       &s->core_cycles[0],
                             &s->core_cycles[1],  &s->cube_peak_cycles};
    uint32_t *const narrow[] = {&s->conflict_pc, &s->blocks,     &s->overflowed,
                                &s->estimated,   &s->cores_used, &s->cores_available};
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        *wide[i] = next_int(l);
    for (size_t i = 0; i < COUNT_OF(narrow); i++)
        *narrow[i] = (uint32_t)next_int(l);
}

static bool take_variant(loader *l)
{
    trace_run *run = l->run;
    run_variant *variant = APPEND(run->variants);
    if (!variant || key_add(&l->variants, (uint64_t)next_int(l)) == KEY_ABSENT ||
        !next_device(l, &variant->device))
        return false;
    variant->stream = (int32_t)next_int(l);
    uint32_t program = key_find(&l->programs, (uint64_t)next_int(l));
    program = program == KEY_ABSENT ? RUN_NONE : program + l->first_program;
    read_stats(l, &variant->stats);
    text_id texts[sizeof(run_label) / sizeof(text_id) + 1];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        texts[i] = next_text(l);

    uint64_t code = program == RUN_NONE ? 0 : run->programs[program].hash;
    variant->kernel =
        key_add(&l->kernels, hash_bytes(texts, sizeof texts, code + variant->stats.blocks));
    if (variant->kernel != run->kernels_count)
        return variant->kernel != KEY_ABSENT;
    run_kernel *kernel = APPEND(run->kernels);
    if (kernel) {
        *kernel = (run_kernel){.engine = texts[0], .program = program, .traced_task = RUN_NONE};
        memcpy(&kernel->label, texts + 1, sizeof kernel->label);
    }
    return kernel;
}

static uint32_t next_variant(loader *l)
{
    uint32_t number = key_find(&l->variants, (uint64_t)next_int(l));
    l->damaged |= number == KEY_ABSENT;
    return number + l->first_variant;
}

static bool take_pipe(loader *l)
{
    uint32_t variant = next_variant(l);
    int64_t number = next_int(l);
    l->damaged |= number >= ACLSIM_PIPES;
    if (l->damaged)
        return true;
    trace_kernel_stats *stats = &l->run->variants[variant].stats;
    trace_pipe *pipe = &stats->pipes[number];
    pipe->busy_cycles = next_int(l);
    pipe->stall_cycles = next_int(l);
    stats->pipe_cycles[0][number] = next_int(l);
    stats->pipe_cycles[1][number] = next_int(l);
    for (size_t i = 0; i < COUNT_OF(pipe->waited_cycles); i++)
        pipe->waited_cycles[i] = next_int(l);
    return true;
}

static bool take_span(loader *l, run_span *span)
{
    if (!span)
        return false;
    span->process = l->process;
    span->id = next_int(l);
    span->start_ns = next_int(l);
    span->duration_ns = next_int(l);
    span->name = next_text(l);
    span->thread = (int32_t)next_signed(l);
    span->result = (int32_t)next_signed(l);
    l->run->total_ns = max_i64(l->run->total_ns, span->start_ns + span->duration_ns);
    return true;
}

static bool take_call(loader *l)
{
    return take_span(l, APPEND(l->run->calls));
}

static bool take_range(loader *l)
{
    return take_span(l, APPEND(l->run->ranges));
}

static int by_id(const void *id, const void *call)
{
    return COMPARE(*(const int64_t *)id, ((const run_span *)call)->id);
}

static uint32_t find_call(const loader *l, int64_t id)
{
    size_t first = l->run->processes[l->process].first_call, count = l->run->calls_count - first;
    if (id < 1 || count == 0)
        return RUN_NONE;
    const run_span *calls = l->run->calls + first;
    const run_span *call = (size_t)id <= count && calls[id - 1].id == id
                               ? &calls[id - 1]
                               : bsearch(&id, calls, count, sizeof *calls, by_id);
    return call ? (uint32_t)(call - l->run->calls) : RUN_NONE;
}

static run_task *start_task(loader *l, run_task_kind kind)
{
    run_task *task = APPEND(l->run->tasks);
    if (!task)
        return NULL;
    task->kind = kind;
    task->id = next_int(l);
    task->call = find_call(l, next_int(l));
    task->start_ns = next_int(l);
    task->duration_ns = next_int(l);
    task->queued_ns = min_i64(next_int(l), task->start_ns);
    task->failed = next_int(l);
    l->run->total_ns = max_i64(l->run->total_ns, task->start_ns + task->duration_ns);
    return task;
}

static bool take_kernel(loader *l)
{
    run_task *task = start_task(l, RUN_KERNEL);
    if (!task)
        return false;
    task->has_instructions = next_int(l);
    l->has_instructions |= task->has_instructions;
    task->variant = next_variant(l);
    if (l->damaged)
        return true;
    run_variant *variant = &l->run->variants[task->variant];
    run_kernel *kernel = &l->run->kernels[variant->kernel];
    task->device = variant->device;
    task->stream = variant->stream;
    task->name = kernel->label.name;
    task->bytes = variant->stats.bytes_read + variant->stats.bytes_written;
    variant->launches++;
    kernel->min_ns =
        kernel->launches++ ? min_i64(kernel->min_ns, task->duration_ns) : task->duration_ns;
    kernel->max_ns = max_i64(kernel->max_ns, task->duration_ns);
    kernel->failures += task->failed;
    l->damaged |= __builtin_add_overflow(kernel->total_ns, task->duration_ns, &kernel->total_ns);
    return true;
}

static bool join_meeting(loader *l, run_task *task)
{
    trace_run *run = l->run;
    uint64_t group = (uint64_t)next_signed(l);
    int64_t sequence = next_signed(l);
    task->meeting = key_add(
        &l->meetings, hash_bytes(&sequence, sizeof sequence, hash_bytes(&group, sizeof group, 0)));
    if (task->meeting == KEY_ABSENT ||
        (task->meeting == run->meetings_count && !APPEND(run->meetings)))
        return false;
    run_meeting *meeting = &run->meetings[task->meeting];
    meeting->ranks = (uint32_t)next_int(l);
    meeting->next_to_last_ns =
        max_i64(meeting->next_to_last_ns, min_i64(meeting->last_ns, task->start_ns));
    if (meeting->parts++ == 0 || task->start_ns > meeting->last_ns) {
        meeting->last_ns = task->start_ns;
        meeting->last_device = task->device;
    }
    return true;
}

static bool take_transfer(loader *l)
{
    run_task *task = start_task(l, (run_task_kind)next_int(l));
    if (!task || !next_device(l, &task->device))
        return false;
    task->stream = (int32_t)next_signed(l);
    task->bytes = next_int(l);
    task->name = next_text(l);
    task->algorithm = next_text(l);
    return task->kind != RUN_COLLECTIVE || join_meeting(l, task);
}

static bool take_link(loader *l)
{
    run_link *link = APPEND(l->run->links);
    if (!link || !next_device(l, &link->device))
        return false;
    link->peer = (int32_t)next_int(l);
    link->kind = next_text(l);
    link->bytes = next_int(l);
    link->busy_ns = next_int(l);
    return true;
}

static bool take_host_op(loader *l)
{
    run_host_op *op = APPEND(l->run->host_ops);
    if (op) {
        op->name = next_text(l);
        op->op_type = next_text(l);
        op->reason = next_text(l);
        op->count = next_int(l);
    }
    return op;
}

static bool take_memory(loader *l)
{
    run_memory *point = APPEND(l->run->memory);
    if (!point || !next_device(l, &point->device))
        return false;
    point->time_ns = next_int(l);
    point->in_use_bytes = next_int(l);
    run_device *device = &l->run->devices[point->device];
    device->peak_bytes = max_i64(device->peak_bytes, point->in_use_bytes);
    return true;
}

static bool take_finding(loader *l)
{
    run_finding *finding = APPEND(l->run->findings);
    if (finding) {
        finding->kind = next_text(l);
        finding->severity = next_text(l);
        finding->message = next_text(l);
    }
    return finding;
}

static bool take_failure(loader *l)
{
    text_id *message = APPEND(l->run->failures);
    if (message)
        *message = next_text(l);
    return message;
}

#define TASK_COLUMNS                                                                               \
    "id, api_call_id, start_ns, duration_ns, queued_ns, id IN (SELECT task_id FROM failure_rows)"

static const struct {
    bool (*take)(loader *l);
    const char *sql;
} queries[] = {
    {take_fact, "SELECT key, value FROM facts"},
    {take_rank, "SELECT value FROM facts WHERE key = 'rank'"},
    {take_profile, "SELECT key, value FROM profile"},
    {take_line, "SELECT program_id, text FROM program_lines ORDER BY program_id, pc"},
    {take_variant,
     "SELECT v.id, device, stream, program_id, cycles, instructions, cube_flops, vector_flops,"
     " bytes_read, bytes_written, transfers, bursts, vector_cycles, conflict_cycles, hbm_bytes,"
     " vector_core_cycles, cube_core_cycles, cube_peak_cycles, coalesce(conflict_pc, 0xffffffff),"
     " blocks, overflowed, estimated, cores_used, cores_available, engine, name, op_type, layer,"
     " input_shapes, input_types, input_formats, output_shapes, output_types, output_formats,"
     " attributes FROM variants v LEFT JOIN labels l ON l.id = label_id"},
    {take_pipe, "SELECT * FROM variant_pipes"},
    {take_call,
     "SELECT id, start_ns, duration_ns, name, thread, result FROM api_calls ORDER BY id"},
    {take_range, "SELECT id, start_ns, duration_ns, name, thread, 0 FROM ranges"},
    {take_kernel, "SELECT " TASK_COLUMNS ", EXISTS (SELECT 1 FROM instruction_rows"
                  " WHERE kernel_id = id), variant_id FROM kernel_rows"},
    {take_transfer,
     "SELECT 1, " TASK_COLUMNS ", device, stream, bytes, op, algorithm, group_id, sequence,"
     " iif(op LIKE '%Send%' OR op = 'Recv', 0, ranks) FROM collectives"},
    {take_transfer,
     "SELECT 2, " TASK_COLUMNS ", device, coalesce(stream, -1), bytes, kind, NULL FROM copies"},
    {take_link, "SELECT device, peer, link, total(bytes), total(busy_ns) FROM links"
                " GROUP BY 1, 2, 3"},
    {take_host_op, "SELECT name, op_type, reason, count FROM host_ops ORDER BY count DESC, name"},
    {take_memory, "SELECT device, time_ns, in_use_bytes FROM memory ORDER BY id"},
    {take_finding, "SELECT kind, severity, message FROM findings ORDER BY severity, id"},
    {take_failure, "SELECT message FROM failure_rows"},
};
_Static_assert(RUN_COLLECTIVE == 1 && RUN_COPY == 2, "the queries above name the kinds by number");

static aclsim_status read_rows(loader *l, const char *sql, bool (*take)(loader *l), sqlite3 *db,
                               const char *path, aclsim_error *error)
{
    bool has_memory = true;
    int code = sqlite3_prepare_v2(db, sql, -1, &l->row, NULL);
    while (l->row && has_memory && !l->damaged && (code = sqlite3_step(l->row)) == SQLITE_ROW) {
        l->column = 0;
        has_memory = take(l);
    }
    aclsim_status status = ACLSIM_OK;
    if (!has_memory)
        status = out_of_memory(error);
    else if (l->damaged)
        status = set_error(error, ACLSIM_MALFORMED, "%s: the trace is damaged (its rows disagree)",
                           path);
    else if (code != SQLITE_DONE)
        status = trace_file_error(db, path, error);
    sqlite3_finalize(l->row);
    return status;
}

static bool take_verdict(loader *l)
{
    const char *verdict = (const char *)sqlite3_column_text(l->row, 0);
    l->damaged = !verdict || strcmp(verdict, "ok") != 0;
    return true;
}

static aclsim_status load_file(loader *l, const char *path, aclsim_error *error)
{
    trace_run *run = l->run;
    run_process *process = APPEND(run->processes);
    if (!process)
        return out_of_memory(error);
    process->first_call = run->calls_count;
    l->has_instructions = false;
    l->first_program = run->programs_count;
    l->first_variant = run->variants_count;
    l->first_device = run->devices_count;
    TRY(trace_file_open(path, &process->db, error));
    /* One transaction, never ended, gives one state of a file that is still being written. */
    sqlite3_exec(process->db, "BEGIN", NULL, NULL, NULL);
    TRY(read_rows(l, "PRAGMA quick_check(1)", take_verdict, process->db, path, error));
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        TRY(read_rows(l, queries[i].sql, queries[i].take, process->db, path, error));
    if (!l->has_instructions) { /* a job may have more ranks than a process has descriptors */
        sqlite3_close(process->db);
        process->db = NULL;
    }
    return run->texts.failed ? out_of_memory(error) : ACLSIM_OK;
}

/* ---- What follows from the rows ---- */

/* The int64_t members of trace_kernel_stats, as runs of neighbours. */
#define STATS_RUN(first, after)                                                                    \
    {                                                                                              \
        offsetof(trace_kernel_stats, first), offsetof(trace_kernel_stats, after)                   \
    }
static const size_t counter_runs[][2] = {
    STATS_RUN(instructions, conflict_pc),
    STATS_RUN(cycles, cores_used),
    {offsetof(trace_kernel_stats, pipes), sizeof(trace_kernel_stats)}};

typedef double counter_sums[sizeof(trace_kernel_stats) / sizeof(int64_t)];

static int64_t *counter_at(trace_kernel_stats *stats, size_t offset)
{
    return (int64_t *)(void *)((char *)stats + offset);
}

static void add_to_mean(run_kernel *kernel, counter_sums sums, run_variant *variant)
{
    trace_kernel_stats *mean = &kernel->mean, *stats = &variant->stats;
    if (stats->conflict_cycles >= mean->conflict_cycles)
        mean->conflict_pc = stats->conflict_pc;
    mean->blocks = stats->blocks;
    mean->cores_used = max_i64(mean->cores_used, stats->cores_used);
    mean->cores_available = max_i64(mean->cores_available, stats->cores_available);
    mean->overflowed += stats->overflowed ? variant->launches : 0;
    mean->estimated += stats->estimated ? variant->launches : 0;
    for (size_t i = 0; i < COUNT_OF(counter_runs); i++) {
        for (size_t at = counter_runs[i][0]; at < counter_runs[i][1]; at += sizeof(int64_t)) {
            double *sum = &sums[at / sizeof(int64_t)];
            *sum += (double)*counter_at(stats, at) * (double)variant->launches;
            *counter_at(mean, at) = (int64_t)(*sum / (double)kernel->launches);
        }
    }
}

static int by_cost(const void *left, const void *right)
{
    const run_kernel *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return a->launches != b->launches ? COMPARE(b->launches, a->launches)
                                      : COMPARE(a->traced_task, b->traced_task);
}

static int by_start(const void *left, const void *right)
{
    const run_task *a = left, *b = right;
    if (a->device != b->device)
        return COMPARE(a->device, b->device);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->id, b->id);
}

static bool summarise_kernels(trace_run *run)
{
    counter_sums *sums = calloc(run->kernels_count + 1, sizeof *sums);
    uint32_t *places = calloc(run->kernels_count + 1, sizeof *places);
    bool done = sums && places;
    for (size_t i = 0; done && i < run->variants_count; i++) {
        run_variant *variant = &run->variants[i];
        if (variant->launches)
            add_to_mean(&run->kernels[variant->kernel], sums[variant->kernel], variant);
    }
    /* While they are sorted, `traced_task` holds each kernel's old index. */
    for (size_t i = 0; i < run->kernels_count; i++)
        run->kernels[i].traced_task = (uint32_t)i;
    sort_array(run->kernels, run->kernels_count, sizeof *run->kernels, by_cost);
    for (size_t i = 0; done && i < run->kernels_count; i++) {
        places[run->kernels[i].traced_task] = (uint32_t)i;
        run->kernels[i].traced_task = RUN_NONE;
    }
    for (size_t i = 0; done && i < run->variants_count; i++)
        run->variants[i].kernel = places[run->variants[i].kernel];
    for (size_t i = run->tasks_count; done && i-- > 0;) {
        if (run->tasks[i].has_instructions)
            run->kernels[run->variants[run->tasks[i].variant].kernel].traced_task = (uint32_t)i;
    }
    free(sums);
    free(places);
    return done;
}

static double number_in(const char *text)
{
    double value = text ? strtod(text, NULL) : 0;
    return value > 0 && value < (double)LARGEST_VALUE ? value : 0;
}

static double number_fact(const trace_run *run, const char *key)
{
    return number_in(run_fact(run, key));
}

/* A collective's staging copies and reductions are tasks that its call queued too. */
static bool find_parts_of_collectives(trace_run *run)
{
    bool *communicates = calloc(run->calls_count + 1, sizeof *communicates);
    if (!communicates)
        return false;
    for (const run_task *task = run->tasks; task < run->tasks + run->tasks_count; task++) {
        if (task->kind == RUN_COLLECTIVE && task->call != RUN_NONE)
            communicates[task->call] = true;
    }
    for (run_task *task = run->tasks; task < run->tasks + run->tasks_count; task++) {
        bool is_part = task->call != RUN_NONE && communicates[task->call];
        task->counts_as = is_part ? RUN_COLLECTIVE : task->kind;
        if (is_part && task->kind == RUN_KERNEL)
            run->kernels[run->variants[task->variant].kernel].in_collective = true;
    }
    free(communicates);
    return true;
}

static bool name_waits(trace_run *run)
{
    for (uint32_t i = 0; run->meetings_count && i < run->devices_count; i++) {
        char text[sizeof(run_name) + 16];
        snprintf(text, sizeof text, "waiting for %s", run_device_name(run, i).text);
        run->devices[i].awaited = text_add(&run->texts, text);
    }
    return !run->texts.failed;
}

aclsim_status run_load(const char *path, trace_run *run, aclsim_error *error)
{
    return run_load_all(&path, 1, run, error);
}

aclsim_status run_load_all(const char *const *paths, size_t count, trace_run *run,
                           aclsim_error *error)
{
    *run = (trace_run){0};
    loader l = {.run = run};
    aclsim_status status = trace_set_gather(paths, count, &run->set, error);
    for (; status == ACLSIM_OK && l.process < run->set.count; l.process++) {
        status = load_file(&l, run->set.paths[l.process], error);
        key_index_free(&l.programs);
        key_index_free(&l.variants);
        key_index_free(&l.devices);
    }
    key_index_free(&l.kernels);
    key_index_free(&l.meetings);
    if (status == ACLSIM_OK) {
        sort_array(run->tasks, run->tasks_count, sizeof *run->tasks, by_start);
        status = summarise_kernels(run) && find_parts_of_collectives(run) && name_waits(run)
                     ? ACLSIM_OK
                     : out_of_memory(error);
    }
    if (status != ACLSIM_OK) {
        run_free(run);
        return status;
    }
    run->timed = strcmp(run_fact(run, "mode"), "values") != 0;
    run->chip = (run_chip){number_fact(run, "split") > 0,
                           number_fact(run, "clock_mhz"),
                           number_fact(run, "cube_cores"),
                           number_fact(run, "vector_cores"),
                           number_fact(run, "memory_bytes"),
                           number_fact(run, "memory_gb_per_s"),
                           number_fact(run, "cube_gflops"),
                           number_fact(run, "vector_gflops"),
                           number_in(run_profile_value(run, "l2_gb_per_s")),
                           number_in(run_profile_value(run, "block_dispatch_cycles"))};
    return ACLSIM_OK;
}

void run_free(trace_run *run)
{
    for (size_t i = 0; i < run->processes_count; i++)
        sqlite3_close(run->processes[i].db);
    void *const arrays[] = {run->facts,  run->profile, run->processes, run->devices,  run->programs,
                            run->lines,  run->kernels, run->variants,  run->tasks,    run->calls,
                            run->ranges, run->memory,  run->findings,  run->failures, run->meetings,
                            run->links,  run->host_ops};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    text_pool_free(&run->texts);
    trace_set_free(&run->set);
    *run = (trace_run){0};
}

/* ---- Questions ---- */

static const char *find_setting(const trace_run *run, const run_setting *settings, size_t count,
                                const char *key)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(run_text(run, settings[i].key), key) == 0)
            return run_text(run, settings[i].value);
    }
    return NULL;
}

const char *run_fact(const trace_run *run, const char *key)
{
    const char *value = find_setting(run, run->facts, run->facts_count, key);
    return value ? value : "";
}

const char *run_profile_value(const trace_run *run, const char *key)
{
    return find_setting(run, run->profile, run->profile_count, key);
}

int64_t run_waiting_ns(const trace_run *run, const run_task *task)
{
    if (task->kind != RUN_COLLECTIVE)
        return 0;
    return min_i64(run->meetings[task->meeting].last_ns - task->start_ns, task->duration_ns);
}

text_id run_line_id(const trace_run *run, const run_kernel *kernel, uint32_t pc)
{
    if (kernel->program == RUN_NONE || pc >= run->programs[kernel->program].line_count)
        return 0;
    return run->lines[run->programs[kernel->program].first_line + pc];
}

const char *run_pipe_name(int pipe)
{
    static const char *const names[] = {"scalar", "vector", "cube",    "mte1",
                                        "mte2",   "mte3",   "fixpipe", "other cores"};
    return names[min_i64(pipe, ACLSIM_PIPE_ALL)];
}

run_name run_process_name(const trace_run *run, uint32_t process)
{
    run_name name = {""};
    size_t count = run->processes_count;
    if (count > 1 && run->processes[0].rank != run->processes[count - 1].rank)
        snprintf(name.text, sizeof name.text, "rank %d, ", run->processes[process].rank);
    else if (count > 1)
        snprintf(name.text, sizeof name.text, "process %u, ", process);
    return name;
}

run_name run_device_name(const trace_run *run, uint32_t device)
{
    run_name name;
    snprintf(name.text, sizeof name.text, "%.32sdevice %d",
             run_process_name(run, run->devices[device].process).text, run->devices[device].number);
    return name;
}

aclsim_status run_instructions(const trace_run *run, const run_task *task,
                               bool (*visit)(void *context, const trace_instruction *row),
                               void *context, aclsim_error *error)
{
    uint32_t process = run->devices[task->device].process;
    sqlite3 *db = run->processes[process].db;
    loader l = {0};
    sqlite3_prepare_v2(db,
                       "SELECT start_cycle, cycles, pc, block, conflict_cycles, core, pipe,"
                       " peer_pipe, flag_id, opcode FROM instruction_rows WHERE kernel_id = ?"
                       " ORDER BY serial",
                       -1, &l.row, NULL);
    sqlite3_bind_int64(l.row, 1, task->id);
    int code;
    while ((code = sqlite3_step(l.row)) == SQLITE_ROW) {
        int64_t v[10];
        for (l.column = 0; l.column < (int)COUNT_OF(v);) {
            int column = l.column;
            v[column] = next_int(&l);
        }
        trace_instruction row = {
            v[0], v[0] + v[1], v[2], v[3], v[4], v[5], v[6] < ACLSIM_PIPES ? v[6] : ACLSIM_PIPE_S,
            v[7], v[8],        v[9]};
        if (!visit(context, &row))
            break;
    }
    aclsim_status status = code == SQLITE_DONE ? ACLSIM_OK
                           : code == SQLITE_ROW
                               ? out_of_memory(error)
                               : trace_file_error(db, run->set.paths[process], error);
    sqlite3_finalize(l.row);
    return status;
}

aclsim_status run_read_totals(const trace_set *set, run_totals *totals, aclsim_error *error)
{
    static const char sql[] =
        "SELECT max(coalesce(k.end, 0), coalesce(c.end, 0), coalesce(m.end, 0), coalesce("
        "  (SELECT max(start_ns + duration_ns) FROM api_calls), 0)), k.busy, k.n, c.n, m.n,"
        " (SELECT count(*) FROM findings WHERE severity = 'error'),"
        " (SELECT count(*) FROM findings WHERE severity != 'error'),"
        " (SELECT value FROM facts WHERE key = 'rtl_instructions'),"
        " (SELECT value FROM facts WHERE key = 'rtl_fallbacks'),"
        " (SELECT value FROM facts WHERE key = 'rtl_cycles'),"
        " (SELECT value FROM facts WHERE key = 'rtl_model_cycles'),"
        " (SELECT value != 'values' FROM facts WHERE key = 'mode') FROM"
        " (SELECT max(start_ns + duration_ns) end, total(duration_ns) busy, count(*) n"
        "  FROM kernel_rows) k,"
        " (SELECT max(start_ns + duration_ns) end, count(*) n FROM copies) c,"
        " (SELECT max(start_ns + duration_ns) end, count(*) n FROM collectives) m";
    *totals = (run_totals){0};
    int64_t *const sums[] = {&totals->kernel_ns,        &totals->kernels,       &totals->copies,
                             &totals->collectives,      &totals->errors,        &totals->warnings,
                             &totals->rtl_instructions, &totals->rtl_fallbacks, &totals->rtl_cycles,
                             &totals->rtl_model_cycles};
    aclsim_status status = ACLSIM_OK;
    for (size_t i = 0; status == ACLSIM_OK && i < set->count; i++) {
        sqlite3 *db;
        TRY(trace_file_open(set->paths[i], &db, error));
        loader l = {0};
        sqlite3_prepare_v2(db, sql, -1, &l.row, NULL);
        if (l.row && sqlite3_step(l.row) == SQLITE_ROW) {
            totals->total_ns = max_i64(totals->total_ns, next_int(&l));
            for (size_t j = 0; j < COUNT_OF(sums); j++)
                *sums[j] += next_int(&l);
            totals->timed |= next_int(&l) != 0;
        } else {
            status = trace_file_error(db, set->paths[i], error);
        }
        sqlite3_finalize(l.row);
        sqlite3_close(db);
    }
    return status;
}
