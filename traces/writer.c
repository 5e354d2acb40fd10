/*
 * Turns events into rows. Text and counters that repeat are found in caches of a fixed size; a
 * miss only stores a second copy, which no view shows.
 */
#include "traces/writer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "isa/base/file.h"
#include "isa/table.h"
#include "traces/journal.h"

#define MAX_DEVICES 1024
#define NAME_SLOTS 2048
#define TEXT_SLOTS 8192
#define VARIANT_SLOTS 2048

typedef struct variant_key {
    int64_t label, program, device, stream, engine;
} variant_key;

/* The caches and totals are under the journal's lock. */
struct trace_writer {
    trace_journal journal;
    trace_writer *next_abandoned;
    bool timed;
    atomic_int_least64_t last_call, last_task;
    int64_t last_shared, last_instruction;
    int64_t in_use_bytes[MAX_DEVICES];
    struct {
        const char *text;
        int64_t id;
    } names[NAME_SLOTS];
    struct {
        uint64_t hash[2];
        int64_t id;
    } texts[TEXT_SLOTS];
    struct {
        int64_t id;
        variant_key key;
        trace_kernel_stats stats;
    } variants[VARIANT_SLOTS];
};

static bool records(const trace_writer *writer)
{
    return writer && journal_is_ours(&writer->journal);
}

static int64_t time_cell(const trace_writer *writer, int64_t ns)
{
    return writer->timed ? ns : BATCH_NULL;
}

static int64_t span_cell(const trace_writer *writer, int64_t from_ns, int64_t to_ns)
{
    bool known = writer->timed && from_ns != TRACE_NO_TIME && to_ns != TRACE_NO_TIME;
    return known ? to_ns - from_ns : BATCH_NULL;
}

static int64_t id_cell(int64_t id)
{
    return id ? id : BATCH_NULL;
}

static uint64_t spread(uint64_t value)
{
    return value * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* ---- Facts ---- */

void trace_set_fact(trace_writer *writer, const char *key, const char *value)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, fact_rows, batch_text(batch, key), batch_text(batch, value));
    journal_end(&writer->journal);
}

void trace_set_profile(trace_writer *writer, const char *key, const char *value)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, profile_rows, batch_text(batch, key), batch_text(batch, value));
    journal_end(&writer->journal);
}

void trace_set_number(trace_writer *writer, const char *key, double value)
{
    char text[40];
    sqlite3_snprintf(sizeof text, text, "%.15g", value); /* whatever the program's locale */
    trace_set_fact(writer, key, text);
}

void trace_set_rank(trace_writer *writer, int rank)
{
    trace_set_number(writer, "rank", rank < 0 ? 0 : rank);
}

void trace_set_chip(trace_writer *writer, const trace_chip *chip)
{
    trace_set_fact(writer, "soc", chip->name);
    trace_set_number(writer, "split", chip->split);
    trace_set_number(writer, "clock_mhz", (double)chip->clock_mhz);
    trace_set_number(writer, "cube_cores", (double)chip->cube_cores);
    trace_set_number(writer, "vector_cores", (double)chip->vector_cores);
    trace_set_number(writer, "memory_bytes", (double)chip->memory_bytes);
    trace_set_number(writer, "memory_gb_per_s", chip->memory_gb_per_s);
    trace_set_number(writer, "cube_gflops", chip->cube_gflops);
    trace_set_number(writer, "vector_gflops", chip->vector_gflops);
}

static void set_own_command(trace_writer *writer)
{
    byte_buffer words;
    if (file_read("/proc/self/cmdline", 1 << 20, &words, NULL) != ACLSIM_OK)
        return;
    for (size_t i = 0; i + 1 < words.size; i++) {
        if (words.data[i] == '\0')
            words.data[i] = ' ';
    }
    trace_set_fact(writer, "command", words.data);
    buffer_free(&words);
}

/* ---- Lifetime ---- */

aclsim_status trace_open(const trace_config *config, trace_writer **result, aclsim_error *error)
{
    *result = NULL;
    trace_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return out_of_memory(error);
    const char *run_id = config->run_id ? config->run_id : getenv(TRACE_RUN_VARIABLE);
    aclsim_status status = journal_open(&writer->journal, config->path,
                                        run_id && *run_id ? run_id : NULL, config->rank, error);
    if (status != ACLSIM_OK) {
        free(writer);
        return status;
    }
    const char *mode = config->mode ? config->mode : "full";
    writer->timed = strcmp(mode, "values") != 0;
    trace_set_fact(writer, "aclsim_version", PACKAGE_VERSION);
    trace_set_fact(writer, "mode", mode);
    trace_set_rank(writer, config->rank);
    if (config->command)
        trace_set_fact(writer, "command", config->command);
    else
        set_own_command(writer);
    *result = writer;
    return ACLSIM_OK;
}

const char *trace_path(const trace_writer *writer)
{
    return records(writer) ? writer->journal.file.path : NULL;
}

void trace_flush(trace_writer *writer)
{
    if (records(writer))
        journal_flush(&writer->journal);
}

void trace_finish(trace_writer *writer)
{
    if (records(writer))
        journal_finish(&writer->journal);
}

void trace_close(trace_writer *writer)
{
    if (!records(writer))
        return;
    journal_close(&writer->journal);
    free(writer);
}

void trace_abandon(trace_writer *writer)
{
    static trace_writer *_Atomic abandoned; /* listed, so that leak checkers see them as kept */
    if (!records(writer))
        return;
    journal_abandon(&writer->journal);
    writer->next_abandoned = atomic_exchange(&abandoned, writer);
}

/* ---- Shared text ---- */

static int64_t name_id(trace_writer *writer, trace_batch *batch, const char *text)
{
    size_t slot = spread((uintptr_t)text) % NAME_SLOTS;
    for (int probes = 0; probes < 8 && writer->names[slot].id; probes++) {
        if (writer->names[slot].text == text)
            return writer->names[slot].id;
        slot = (slot + 1) % NAME_SLOTS;
    }
    writer->names[slot].text = text;
    writer->names[slot].id = ++writer->last_shared;
    BATCH_ADD(batch, names, writer->last_shared, batch_text(batch, text));
    return writer->last_shared;
}

/* Gives the id of these strings taken together, and whether it is new. */
static bool text_id(trace_writer *writer, const char *const *texts, size_t count, int64_t *id)
{
    uint64_t hash[2] = {count, ~count};
    for (size_t i = 0; i < count; i++) {
        size_t size = texts[i] ? strlen(texts[i]) + 1 : 0;
        hash[0] = hash_bytes(texts[i], size, hash[0]);
        hash[1] = hash_bytes(texts[i], size, hash[1]);
    }
    size_t slot = hash[0] % TEXT_SLOTS;
    bool is_new = memcmp(writer->texts[slot].hash, hash, sizeof hash) != 0;
    if (is_new) {
        memcpy(writer->texts[slot].hash, hash, sizeof hash);
        writer->texts[slot].id = ++writer->last_shared;
    }
    *id = writer->texts[slot].id;
    return is_new;
}

int64_t trace_add_label(trace_writer *writer, const trace_label *label)
{
    if (!records(writer))
        return 0;
    const char *const texts[] = {label->name,          label->op_type,      label->layer,
                                 label->input_shapes,  label->input_types,  label->input_formats,
                                 label->output_shapes, label->output_types, label->output_formats,
                                 label->attributes};
    int64_t id, cells[COUNT_OF(texts)];
    trace_batch *batch = journal_begin(&writer->journal);
    if (text_id(writer, texts, COUNT_OF(texts), &id)) {
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            cells[i] = batch_text(batch, texts[i]);
        BATCH_ADD(batch, labels, id, cells[0], cells[1], cells[2], cells[3], cells[4], cells[5],
                  cells[6], cells[7], cells[8], cells[9]);
    }
    journal_end(&writer->journal);
    return id;
}

int64_t trace_add_program(trace_writer *writer, const char *assembly)
{
    if (!records(writer) || !assembly)
        return 0;
    int64_t id;
    trace_batch *batch = journal_begin(&writer->journal);
    if (text_id(writer, &assembly, 1, &id)) {
        for (int64_t pc = 0; *assembly; pc++) {
            size_t size = strcspn(assembly, "\n");
            BATCH_ADD(batch, program_lines, id, pc, batch_text_part(batch, assembly, size));
            assembly += size + (assembly[size] != '\0');
        }
    }
    journal_end(&writer->journal);
    return id;
}

/* ---- Host events ---- */

int64_t trace_next_call_id(trace_writer *writer)
{
    return records(writer) ? atomic_fetch_add(&writer->last_call, 1) + 1 : 0;
}

void trace_add_call(trace_writer *writer, const trace_call *call)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, call_rows, call->id ? call->id : trace_next_call_id(writer),
              time_cell(writer, call->start_ns), span_cell(writer, call->start_ns, call->end_ns),
              name_id(writer, batch, call->name), call->thread, call->result);
    journal_end(&writer->journal);
}

void trace_add_range(trace_writer *writer, const char *name, int thread, int64_t start_ns,
                     int64_t end_ns)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, range_rows, BATCH_NULL, thread, batch_text(batch, name),
              time_cell(writer, start_ns), span_cell(writer, start_ns, end_ns));
    journal_end(&writer->journal);
}

void trace_add_memory(trace_writer *writer, int device, uint64_t address, int64_t bytes,
                      int64_t time_ns, int64_t api_call_id)
{
    if (!records(writer) || device < 0 || device >= MAX_DEVICES)
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    writer->in_use_bytes[device] += bytes;
    BATCH_ADD(batch, memory_rows, BATCH_NULL, device, (int64_t)address, bytes,
              writer->in_use_bytes[device], time_cell(writer, time_ns), id_cell(api_call_id));
    journal_end(&writer->journal);
}

void trace_add_finding(trace_writer *writer, const char *kind, bool is_error, const char *message,
                       int64_t task_id, int64_t api_call_id)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, finding_rows, BATCH_NULL, batch_text(batch, kind),
              batch_text(batch, is_error ? "error" : "warning"), batch_text(batch, message),
              id_cell(task_id), id_cell(api_call_id));
    journal_end(&writer->journal);
    journal_flush(&writer->journal); /* a crash often follows */
}

void trace_add_host_op(trace_writer *writer, const char *name, const char *op_type,
                       const char *reason, int64_t count)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, host_op_rows, batch_text(batch, name), batch_text(batch, op_type),
              batch_text(batch, reason), count);
    journal_end(&writer->journal);
}

/* ---- Tasks ---- */

int64_t trace_next_task_id(trace_writer *writer)
{
    return records(writer) ? atomic_fetch_add(&writer->last_task, 1) + 1 : 0;
}

/* The first columns of each kind of task. */
#define TASK_CELLS(writer, batch, task)                                                            \
    task_id(writer, batch, task), id_cell((task)->api_call_id),                                    \
        time_cell(writer, (task)->start_ns), span_cell(writer, (task)->start_ns, (task)->end_ns),  \
        span_cell(writer, (task)->submit_ns, (task)->start_ns)

static int64_t task_id(trace_writer *writer, trace_batch *batch, const trace_task *task)
{
    int64_t id = task->id ? task->id : trace_next_task_id(writer);
    if (task->failure)
        BATCH_ADD(batch, failure_rows, id, batch_text(batch, task->failure));
    return id;
}

static void add_variant(trace_writer *writer, trace_batch *batch, int64_t id,
                        const variant_key *key, const trace_kernel_stats *s)
{
    BATCH_ADD(batch, variants, id, key->device, key->stream, key->label, key->program,
              batch_text(batch, isa_engine_name((aclsim_engine)key->engine)),
              time_cell(writer, s->cycles), s->instructions, s->cube_flops, s->vector_flops,
              s->bytes_read, s->bytes_written, s->transfers, s->bursts, s->vector_cycles,
              s->conflict_cycles, s->conflict_pc == TRACE_NO_PC ? BATCH_NULL : s->conflict_pc,
              s->blocks, s->overflowed, s->estimated, time_cell(writer, s->hbm_bytes),
              s->core_cycles[0], s->core_cycles[1], s->cube_peak_cycles,
              time_cell(writer, s->cores_used), time_cell(writer, s->cores_available));
    for (int pipe = 0; pipe < ACLSIM_PIPES; pipe++) {
        const trace_pipe *p = &s->pipes[pipe];
        const int64_t *waited = p->waited_cycles;
        if (p->busy_cycles || p->stall_cycles || s->pipe_cycles[0][pipe] || s->pipe_cycles[1][pipe])
            BATCH_ADD(batch, variant_pipes, id, pipe, p->busy_cycles, p->stall_cycles,
                      s->pipe_cycles[0][pipe], s->pipe_cycles[1][pipe], waited[0], waited[1],
                      waited[2], waited[3], waited[4], waited[5], waited[6], waited[7]);
    }
}

static int64_t variant_id(trace_writer *writer, trace_batch *batch, const variant_key *key,
                          const trace_kernel_stats *stats)
{
    const int64_t telling[] = {key->label, key->device * 4099 + key->stream, stats->cycles,
                               stats->core_cycles[0] + stats->core_cycles[1], stats->hbm_bytes};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        hash = spread(hash + (uint64_t)telling[i]);
    size_t slot = hash % VARIANT_SLOTS;
    if (!writer->variants[slot].id || memcmp(&writer->variants[slot].key, key, sizeof *key) != 0 ||
        memcmp(&writer->variants[slot].stats, stats, sizeof *stats) != 0) {
        writer->variants[slot].id = ++writer->last_shared;
        writer->variants[slot].key = *key;
        writer->variants[slot].stats = *stats;
        add_variant(writer, batch, writer->last_shared, key, stats);
    }
    return writer->variants[slot].id;
}

void trace_add_kernel(trace_writer *writer, const trace_task *task, int64_t label, int64_t program,
                      aclsim_engine engine, const trace_kernel_stats *stats)
{
    static const trace_kernel_stats none = {.conflict_pc = TRACE_NO_PC};
    if (!records(writer))
        return;
    variant_key key = {label, program, task->device, task->stream, engine};
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, kernel_rows, TASK_CELLS(writer, batch, task),
              variant_id(writer, batch, &key, stats ? stats : &none));
    journal_end(&writer->journal);
}

void trace_add_instructions(trace_writer *writer, int64_t task, const trace_instruction *rows,
                            size_t count)
{
    for (size_t i = 0; i < count && records(writer);) {
        trace_batch *batch = journal_begin(&writer->journal);
        for (size_t end = i + 1024; i < count && i < end; i++) {
            const trace_instruction *row = &rows[i];
            BATCH_ADD(batch, instruction_rows, task, ++writer->last_instruction, row->core,
                      row->block, row->pc, row->pipe, time_cell(writer, row->start_cycle),
                      span_cell(writer, row->start_cycle, row->end_cycle), row->conflict_cycles,
                      row->opcode, row->peer_pipe, row->flag_id);
        }
        journal_end(&writer->journal);
    }
}

void trace_add_copy(trace_writer *writer, const trace_task *task, const char *kind, int64_t bytes)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, copy_rows, TASK_CELLS(writer, batch, task), task->device,
              task->stream == TRACE_NO_STREAM ? BATCH_NULL : task->stream,
              name_id(writer, batch, kind), bytes);
    journal_end(&writer->journal);
}

void trace_add_collective(trace_writer *writer, const trace_task *task,
                          const trace_collective *collective)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, collective_rows, TASK_CELLS(writer, batch, task), task->device, task->stream,
              name_id(writer, batch, collective->op), collective->bytes, collective->ranks,
              name_id(writer, batch, collective->algorithm), collective->group,
              collective->sequence, collective->group_rank);
    journal_end(&writer->journal);
}

void trace_add_link_use(trace_writer *writer, int64_t task, const trace_link_use *use)
{
    if (!records(writer))
        return;
    trace_batch *batch = journal_begin(&writer->journal);
    BATCH_ADD(batch, link_rows, id_cell(task), use->device, use->peer,
              name_id(writer, batch, use->link), use->bytes, time_cell(writer, use->busy_ns));
    journal_end(&writer->journal);
}
