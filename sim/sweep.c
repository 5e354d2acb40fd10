/* Spreading a launch's blocks over host threads, so that no result depends on their number. */
#include <stdio.h>
#include <stdlib.h>

#include "isa/base/shape.h"
#include "sim/host_fp.h"
#include "sim/state.h"

#define RECORD_BOUND_BYTES ((size_t)16 << 20)
#define HAND_OFF_WORK 100000 /* 20 to 200 us, well above the cost of waking a thread */

static void lock(sim_launch *launch)
{
    if (launch->shared)
        pthread_mutex_lock(&launch->machine->lock);
}

static void unlock(sim_launch *launch)
{
    if (launch->shared)
        pthread_mutex_unlock(&launch->machine->lock);
}

static uint32_t faulted_block(const sim_launch *launch)
{
    return atomic_load_explicit(&launch->faulted_block, memory_order_relaxed);
}

/* Takes over the worker's fault, unless a lower block has one. */
static void note_fault(sim_launch *launch, const sim_worker *worker, uint32_t block)
{
    if (block < faulted_block(launch)) {
        launch->fault = worker->fault;
        atomic_store_explicit(&launch->faulted_block, block, memory_order_relaxed);
    }
}

static void note_no_memory(sim_launch *launch, sim_worker *worker, uint32_t block)
{
    worker->fault = (sim_fault){.kind = SIM_FAULT_HOST_MEMORY, .block = block};
    snprintf(worker->fault.message, sizeof worker->fault.message,
             "kernel %s, block %u: the host is out of memory", launch->spec.kernel->name, block);
    note_fault(launch, worker, block);
}

/* Disposes of a block that has stopped. */
static void settle(sim_launch *launch, sim_worker *worker, sim_block *block, sim_stop stop)
{
    bool can_meet = launch->spec.blocks <= launch->resident_blocks;
    if (stop == SIM_STALLED && !can_meet) {
        sim_sync_raise_stall(block);
        stop = SIM_FAULTED;
    }
    if (stop == SIM_FAULTED) {
        note_fault(launch, worker, block->index);
    } else if (can_meet && (stop == SIM_STALLED || sim_sync_has_signalled(block))) {
        if (!launch->kept)
            launch->kept = calloc(launch->spec.blocks, sizeof(sim_block *));
        if (launch->kept) {
            launch->kept[block->index] = block;
            return;
        }
        note_no_memory(launch, worker, block->index);
    }
    sim_block_release(block, worker);
}

static bool has_more(const sim_launch *launch)
{
    return launch->next_block < launch->spec.blocks && faulted_block(launch) == SIM_NO_BLOCK &&
           (launch->next_block < launch->needed_blocks ||
            atomic_load_explicit(&launch->tape.packed_bytes, memory_order_relaxed) <
                RECORD_BOUND_BYTES);
}

bool sim_conflicts_cover(sim_conflicts *conflicts, size_t count)
{
    if (conflicts->count == count)
        return true;
    if (!RESERVE(conflicts->cycles, conflicts->capacity, count))
        return false;
    memset(conflicts->cycles, 0, count * sizeof *conflicts->cycles);
    conflicts->count = count;
    return true;
}

static void hand_in_totals(sim_launch *launch, sim_worker *worker)
{
    sim_totals *sum = &launch->totals, *own = &worker->totals;
    sum->instructions += own->instructions;
    sum->cube_flops += own->cube_flops;
    sum->vector_flops += own->vector_flops;
    sum->cube_peak_cycles += own->cube_peak_cycles;
    sum->bytes_read += own->bytes_read;
    sum->bytes_written += own->bytes_written;
    sum->transfers += own->transfers;
    sum->bursts += own->bursts;
    sum->vector_cycles += own->vector_cycles;
    sum->conflict_cycles += own->conflict_cycles;
    sum->overflowed |= own->overflowed;
    sum->estimated |= own->estimated;
    *own = (sim_totals){0};
    size_t count = worker->conflicts.count;
    if (count && sim_conflicts_cover(&launch->conflicts, count))
        for (size_t pc = 0; pc < count; pc++)
            launch->conflicts.cycles[pc] += worker->conflicts.cycles[pc];
    worker->conflicts.count = 0;
}

static void work(void *context, int seat)
{
    sim_launch *launch = context;
    sim_machine *machine = launch->machine;
    sim_worker *worker = &machine->workers[seat];
    sim_host_fp host_fp;
    sim_host_fp_enter(&host_fp);
    if (worker->hints_unmapped != machine->memory.unmapped) {
        memset(worker->hints, 0, sizeof worker->hints);
        worker->hints_unmapped = machine->memory.unmapped;
    }
    if (!worker->scratch)
        worker->scratch = aligned_alloc(64, SIM_SCRATCH_BYTES);
    worker->work = 0;

    lock(launch);
    while (has_more(launch)) {
        uint32_t index = launch->next_block++;
        sim_block *block = NULL;
        if (launch->resuming) {
            block = launch->kept[index];
            launch->kept[index] = NULL;
            if (!block)
                continue;
        }
        worker->running = index;
        unlock(launch);
        if (!block)
            block = sim_block_start(launch, worker, index);
        bool can_run = block && worker->scratch;
        sim_stop stop = can_run ? sim_block_run(block, worker) : SIM_FAULTED;
        lock(launch);
        worker->running = SIM_NO_BLOCK;
        if (launch->shared)
            pthread_cond_broadcast(&machine->block_left);
        if (!can_run)
            note_no_memory(launch, worker, index);
        if (block)
            settle(launch, worker, block, stop);
    }
    hand_in_totals(launch, worker);
    unlock(launch);
    sim_host_fp_leave(&host_fp);
}

void sim_sweep_progress(sim_block *block, int64_t work_done)
{
    sim_launch *launch = block->launch;
    sim_machine *machine = launch->machine;
    block->worker->work += work_done;
    if (block->worker->work < HAND_OFF_WORK || launch->shared || machine->config.threads == 1 ||
        !has_more(launch))
        return;
    int seats = min_i64(machine->config.threads - 1, launch->spec.blocks - launch->next_block);
    launch->shared = true;
    sim_pool_offer(&machine->pool, seats, work, launch);
}

static bool is_lowest(const sim_machine *machine, uint32_t block)
{
    for (int i = 0; i < machine->config.threads; i++)
        if (machine->workers[i].running < block)
            return false;
    return true;
}

bool sim_sweep_turn(sim_block *block, bool wait)
{
    sim_machine *machine = block->launch->machine;
    if (!block->launch->shared)
        return true;
    pthread_mutex_lock(&machine->lock);
    bool lowest;
    while (!(lowest = is_lowest(machine, block->index)) && wait)
        pthread_cond_wait(&machine->block_left, &machine->lock);
    pthread_mutex_unlock(&machine->lock);
    return lowest;
}

static void sweep_once(sim_launch *launch)
{
    work(launch, 0);
    if (launch->shared)
        sim_pool_withdraw(&launch->machine->pool);
    launch->shared = false;
}

/* The part that a fault of these blocks is laid on: the first that has not ended. */
static sim_part *first_waiting(const sim_launch *launch)
{
    for (uint32_t i = 0; i < launch->spec.blocks; i++)
        for (uint32_t j = 0; launch->kept[i] && j < launch->block_parts; j++)
            if (!launch->kept[i]->parts[j].ended)
                return &launch->kept[i]->parts[j];
    return NULL;
}

/* Blocks that wait for each other advance together, so an endless loop costs them all. */
static bool within_shared_budget(const sim_launch *launch)
{
    int64_t spent = 0;
    for (uint32_t i = 0; i < launch->spec.blocks; i++)
        if (launch->kept[i])
            spent += launch->kept[i]->work - launch->kept[i]->budget_start;
    return launch->spec.kernel->always_ends ||
           spent <= launch->machine->config.params.budget_instructions;
}

/* Runs blocks that wait for each other to their end, with a sweep for each meeting. */
static void run_meetings(sim_launch *launch)
{
    sim_worker *worker = &launch->machine->workers[0];
    const sim_observer *observer = launch->spec.observer;
    sim_part *waiting;
    launch->resuming = true;
    while (faulted_block(launch) == SIM_NO_BLOCK && (waiting = first_waiting(launch))) {
        waiting->block->worker = worker;
        if (!sim_sync_meet(launch)) {
            sim_sync_raise_stall(waiting->block);
        } else if (!within_shared_budget(launch)) {
            sim_raise_budget(waiting);
        } else {
            if (observer && observer->meeting)
                observer->meeting(observer->context);
            launch->next_block = 0;
            sweep_once(launch);
            continue;
        }
        note_fault(launch, worker, waiting->block->index);
    }
    for (uint32_t i = 0; i < launch->spec.blocks; i++)
        if (launch->kept[i])
            sim_block_release(launch->kept[i], worker);
    free(launch->kept);
    launch->kept = NULL;
}

void sim_sweep(sim_launch *launch, uint32_t needed_blocks)
{
    launch->needed_blocks = needed_blocks;
    if (!has_more(launch))
        return;
    sweep_once(launch);
    if (launch->kept)
        run_meetings(launch);
}
