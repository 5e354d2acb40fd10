/* A block's cores: their buffers, their turns, their records and their budget. */
#include <inttypes.h>
#include <stdlib.h>

#include "isa/base/shape.h"
#include "sim/state.h"

#define SLICE_WORK 16384 /* between checks of the budget and of other blocks' faults */
#define TURN_WORK 24     /* the cost of starting or resuming a core */
#define MAX_RECORD_BYTES ((size_t)256 << 20)
#define BUFFER_ALIGNMENT 64

static size_t dirty_words(int64_t bytes)
{
    return ceil_div(bytes, SIM_DIRTY_BYTES * 64);
}

void sim_block_free(sim_block *block)
{
    for (uint32_t i = 0; block && i < block->part_count; i++) {
        for (int space = 0; space < SIM_LOCAL_SPACES; space++)
            free(block->parts[i].dirty[space]);
        free(block->parts[i].missing_ub);
    }
    free(block);
}

/* A buffer follows its dirty map in one allocation. calloc leaves the pages of both untouched. */
static bool part_init(sim_part *part, const sim_config *config, sim_core_kind kind)
{
    part->kind = kind;
    part->core = (sim_core){.params = &config->params,
                            .simd = config->simd,
                            .vector_unit = config->vector_unit,
                            .compute = config->mode != SIM_MODE_TIMING,
                            .timed = config->mode != SIM_MODE_VALUES};
    for (sim_space space = 0; space < SIM_LOCAL_SPACES; space++) {
        int64_t bytes = sim_core_has_space(kind, space) ? config->params.bytes[space] : 0;
        int64_t room = round_up(bytes, SIM_DIRTY_BYTES), words = (int64_t)dirty_words(bytes);
        part->dirty[space] =
            calloc(words * sizeof(uint64_t) + BUFFER_ALIGNMENT + room + SIM_BUFFER_SLACK, 1);
        if (!part->dirty[space])
            return false;
        part->core.bytes[space] = bytes;
        part->core.buffer[space] =
            (uint8_t *)round_up((intptr_t)(part->dirty[space] + words), BUFFER_ALIGNMENT);
    }
    if (!part->core.compute)
        part->missing_ub = calloc(part->core.bytes[SIM_UB] + SIM_DIRTY_BYTES, 1);
    return part->core.compute || part->missing_ub;
}

static sim_block *block_new(const sim_launch *launch)
{
    const sim_config *config = &launch->machine->config;
    sim_block *block = calloc(1, sizeof *block + launch->block_parts * sizeof(sim_part));
    if (!block)
        return NULL;
    block->part_count = launch->block_parts;
    for (uint32_t i = 0; i < block->part_count; i++) {
        bool vector = i > 0 || launch->spec.kernel->engine == ACLSIM_ENGINE_VECTOR;
        sim_core_kind kind = vector ? SIM_VECTOR_CORE : SIM_CUBE_CORE;
        block->parts[i].block = block;
        block->parts[i].sub_id = i > 0 ? i - 1 : 0;
        if (!part_init(&block->parts[i], config, config->params.split ? kind : SIM_COUPLED_CORE)) {
            sim_block_free(block);
            return NULL;
        }
    }
    return block;
}

void sim_part_dirty(sim_part *part, sim_space space, int64_t low, int64_t high)
{
    uint64_t *map = part->dirty[space];
    uint64_t first = (uint64_t)low / SIM_DIRTY_BYTES, last = (uint64_t)(high - 1) / SIM_DIRTY_BYTES;
    uint64_t bits = UINT64_MAX << first % 64;
    for (uint64_t word = first / 64; word < last / 64; word++) {
        map[word] |= bits;
        bits = UINT64_MAX;
    }
    map[last / 64] |= bits & UINT64_MAX >> (63 - last % 64);
    part->dirty_spaces |= 1U << space;
}

static void clear_buffer(sim_part *part, sim_space space)
{
    uint64_t *map = part->dirty[space];
    for (size_t word = 0, words = dirty_words(part->core.bytes[space]); word < words; word++)
        while (map[word]) {
            uint64_t rest = map[word] & (map[word] + (map[word] & -map[word]));
            uint64_t run = map[word] ^ rest;
            size_t first = __builtin_ctzll(run), end = 64 - __builtin_clzll(run);
            size_t at = (word * 64 + first) * SIM_DIRTY_BYTES,
                   bytes = (end - first) * SIM_DIRTY_BYTES;
            memset(part->core.buffer[space] + at, 0, bytes);
            if (space == SIM_UB && part->missing_ub)
                memset(part->missing_ub + at, 0, bytes);
            map[word] = rest;
        }
}

/* Every block finds its cores in the same state, whichever block had them before. */
static void part_reset(sim_part *part, const sim_launch *launch, uint32_t place)
{
    for (; part->dirty_spaces; part->dirty_spaces &= part->dirty_spaces - 1)
        clear_buffer(part, __builtin_ctz(part->dirty_spaces));
    if (part->flags.pending_sum)
        memset(part->flags.pending, 0, sizeof part->flags.pending);
    part->flags.pending_sum = 0;
    memset(part->flags.sent, 0, sizeof part->flags.sent);
    memset(part->flags.raised, 0, sizeof part->flags.raised);
    memset(part->registers, 0, sizeof part->registers);
    if (!part->core.compute)
        memset(part->missing_register, 0, sizeof part->missing_register);
    part->core.mask[0] = part->core.mask[1] = UINT64_MAX;
    part->core.saturate = launch->spec.saturate;
    part->core.waveform = launch->spec.waveform;
    part->core.overflowed = false;
    part->number = part->block->index * launch->block_parts + place;
    part->pc = place > 0 ? launch->spec.kernel->vector_entry : 0;
    part->ended = part->estimated = false;
    part->instructions = part->recorded_instructions = part->extra_cycles = 0;
    part->core.cube_flops = part->core.vector_flops = part->core.cube_peak_cycles = 0;
    part->event = part->events;
}

sim_block *sim_block_start(sim_launch *launch, sim_worker *worker, uint32_t index)
{
    sim_block **spare = &worker->spare[launch->spec.kernel->engine];
    sim_block *block = *spare ? *spare : block_new(launch);
    *spare = NULL;
    if (!block)
        return NULL;
    block->launch = launch;
    block->index = index;
    block->work = block->budget_start = 0;
    block->reached[0] = block->reached[1] = SIM_NO_SPAN;
    block->recording = launch->recording;
    block->record_bytes = 0;
    for (uint32_t i = 0; i < block->part_count; i++)
        part_reset(&block->parts[i], launch, i);
    return block;
}

void sim_block_release(sim_block *block, sim_worker *worker)
{
    sim_block **spare = &worker->spare[block->launch->spec.kernel->engine];
    if (*spare)
        sim_block_free(block);
    else
        *spare = block;
}

/* A block that outgrows its record runs on without one: an endless loop is the likely cause. */
void sim_part_flush(sim_part *part)
{
    sim_block *block = part->block;
    if (block->recording && part->event > part->events) {
        size_t bytes = sim_tape_append(&block->launch->tape, part->number, part->events,
                                       part->event - part->events);
        block->record_bytes += bytes;
        block->recording = bytes > 0 && block->record_bytes <= MAX_RECORD_BYTES;
    }
    part->event = part->events;
}

bool sim_raise_budget(sim_part *part)
{
    return sim_raise(
        &part->core, SIM_FAULT_BUDGET,
        "an endless loop? It did the work of %" PRId64
        " scalar instructions, the profile's instruction_budget, without reaching new data",
        part->core.params->budget_instructions);
}

static void set_checkpoint(sim_block *block, int64_t budget)
{
    int64_t left = budget - (block->work - block->budget_start);
    block->checkpoint = block->work + min_i64(left, SLICE_WORK);
    block->work_at_poll = block->work;
}

bool sim_block_poll(sim_part *part)
{
    sim_block *block = part->block;
    int64_t budget = part->core.params->budget_instructions;
    if (atomic_load_explicit(&block->launch->faulted_block, memory_order_relaxed) < block->index)
        return false;
    if (block->launch->spec.kernel->always_ends)
        block->budget_start = block->work;
    if (block->work - block->budget_start >= budget)
        return sim_raise_budget(part);
    sim_sweep_progress(block, block->work - block->work_at_poll);
    set_checkpoint(block, budget);
    return true;
}

static bool part_finish(sim_part *part)
{
    sim_totals *totals = &part->block->worker->totals;
    part->ended = true;
    sim_part_flush(part);
    totals->instructions += part->instructions;
    totals->cube_flops += part->core.cube_flops;
    totals->vector_flops += part->core.vector_flops;
    totals->cube_peak_cycles += part->core.cube_peak_cycles;
    totals->overflowed |= part->core.overflowed;
    totals->estimated |= part->estimated;
    return part->block->recording == part->block->launch->recording ||
           sim_raise(&part->core, SIM_FAULT_HOST_MEMORY,
                     "the block's record needs more than the host has, or than %zu MiB",
                     MAX_RECORD_BYTES >> 20);
}

/* The parts take turns, each until it ends or stalls, for as long as one of them gets further. */
static sim_stop take_turns(sim_block *block)
{
    for (;;) {
        bool advanced = false, stalled = false;
        for (uint32_t i = 0; i < block->part_count; i++) {
            sim_part *part = &block->parts[i];
            if (part->ended)
                continue;
            int64_t before = part->instructions;
            part->core.scratch = block->worker->scratch;
            block->work += TURN_WORK;
            sim_stop stop = sim_interpret(part);
            if (stop == SIM_FAULTED || (stop == SIM_ENDED && !part_finish(part)))
                return SIM_FAULTED;
            advanced |= part->instructions != before;
            stalled |= stop == SIM_STALLED;
        }
        if (!stalled || !advanced || block->part_count == 1)
            return stalled ? SIM_STALLED : SIM_ENDED;
    }
}

sim_stop sim_block_run(sim_block *block, sim_worker *worker)
{
    block->worker = worker;
    set_checkpoint(block, block->launch->machine->config.params.budget_instructions);
    sim_stop stop = take_turns(block);
    if (stop == SIM_FAULTED)
        worker->atomics.size = 0;
    else if (worker->atomics.size)
        sim_atomic_flush(block);
    sim_sweep_progress(block, block->work - block->work_at_poll);
    return stop;
}
