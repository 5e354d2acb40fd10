/* A launch's life, as its caller sees it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/state.h"

#define MAX_SPARE_LAUNCHES 8

void sim_launch_free(sim_launch *launch)
{
    sim_tape_free(&launch->tape);
    free(launch->conflicts.cycles);
    free(launch);
}

static void recycle(sim_launch *launch)
{
    sim_machine *machine = launch->machine;
    int spares = 0;
    for (const sim_launch *spare = machine->spare_launch; spare; spare = spare->next_spare)
        spares++;
    sim_tape_close(&launch->tape);
    if (spares == MAX_SPARE_LAUNCHES) {
        sim_launch_free(launch);
        return;
    }
    launch->next_spare = machine->spare_launch;
    machine->spare_launch = launch;
}

static aclsim_status check_spec(const sim_params *params, const sim_launch_spec *spec,
                                aclsim_error *error)
{
    const aclsim_kernel *kernel = spec->kernel;
    if (spec->blocks < 1 || spec->blocks > SIM_MAX_BLOCKS)
        return set_error(error, ACLSIM_INVALID, "kernel %s: a launch has 1 to %d blocks, not %u",
                         kernel->name, SIM_MAX_BLOCKS, spec->blocks);
    if (kernel->engine >= SIM_ENGINES)
        return set_error(error, ACLSIM_INVALID, "kernel %s is not for an AI core", kernel->name);
    if (kernel->engine != ACLSIM_ENGINE_MIXED)
        return ACLSIM_OK;
    if (!params->split)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "kernel %s is mixed, and needs separate cube and vector cores",
                         kernel->name);
    int64_t ratio = params->vector_cores / params->cube_cores;
    if (ratio < 1 || ratio >= SIM_MAX_BLOCK_PARTS)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "kernel %s is mixed, and needs 1 to %d vector cores for each cube core",
                         kernel->name, SIM_MAX_BLOCK_PARTS - 1);
    return ACLSIM_OK;
}

aclsim_status sim_launch_start(sim_machine *machine, const sim_launch_spec *spec,
                               sim_launch **launch, aclsim_error *error)
{
    const sim_params *params = &machine->config.params;
    *launch = NULL;
    TRY(check_spec(params, spec, error));
    sim_launch *made = machine->spare_launch ? machine->spare_launch : calloc(1, sizeof *made);
    if (!made)
        return out_of_memory(error);
    machine->spare_launch = made->next_spare;

    aclsim_engine engine = spec->kernel->engine;
    made->machine = machine;
    made->spec = *spec;
    made->block_parts =
        engine == ACLSIM_ENGINE_MIXED ? 1 + params->vector_cores / params->cube_cores : 1;
    made->resident_blocks =
        engine == ACLSIM_ENGINE_VECTOR && params->split ? params->vector_cores : params->cube_cores;
    made->recording = machine->config.mode != SIM_MODE_VALUES;
    made->follows_missing =
        machine->config.mode == SIM_MODE_TIMING && sim_missing_matters(spec->kernel);
    made->resuming = false;
    made->next_block = 0;
    atomic_init(&made->faulted_block, SIM_NO_BLOCK);
    made->totals = (sim_totals){0};
    made->conflicts.count = 0;
    if (made->recording && !sim_tape_open(&made->tape, (size_t)spec->blocks * made->block_parts)) {
        recycle(made);
        return out_of_memory(error);
    }
    sim_sweep(made, made->resident_blocks);
    *launch = made;
    return ACLSIM_OK;
}

sim_record sim_launch_take(sim_launch *launch, uint32_t part)
{
    sim_record record = {0};
    if (part >= launch->tape.count)
        return record;
    uint32_t block = part / launch->block_parts;
    if (block >= launch->next_block)
        sim_sweep(launch, block + 1);
    if (launch->faulted_block == SIM_NO_BLOCK && !sim_tape_take(&launch->tape, part, &record)) {
        launch->faulted_block = block;
        launch->fault = (sim_fault){.kind = SIM_FAULT_HOST_MEMORY, .block = block};
        snprintf(launch->fault.message, sizeof launch->fault.message,
                 "kernel %s, block %u: the host is out of memory", launch->spec.kernel->name,
                 block);
    }
    return record;
}

static uint32_t worst_pc(const sim_conflicts *conflicts)
{
    uint32_t worst = TRACE_NO_PC;
    int64_t most = 0;
    for (uint32_t pc = 0; pc < conflicts->count; pc++)
        if (conflicts->cycles[pc] > most) {
            most = conflicts->cycles[pc];
            worst = pc;
        }
    return worst;
}

static void report(const sim_launch *launch, trace_kernel_stats *stats)
{
    const sim_totals *totals = &launch->totals;
    stats->instructions = totals->instructions;
    stats->cube_flops = totals->cube_flops;
    stats->vector_flops = totals->vector_flops;
    stats->cube_peak_cycles = totals->cube_peak_cycles;
    stats->bytes_read = totals->bytes_read;
    stats->bytes_written = totals->bytes_written;
    stats->transfers = totals->transfers;
    stats->bursts = totals->bursts;
    stats->vector_cycles = totals->vector_cycles;
    stats->conflict_cycles = totals->conflict_cycles;
    stats->conflict_pc = worst_pc(&launch->conflicts);
    stats->blocks = launch->spec.blocks;
    stats->overflowed = totals->overflowed;
    stats->estimated = totals->estimated;
}

bool sim_launch_finish(sim_launch *launch, trace_kernel_stats *stats, sim_fault *fault)
{
    launch->recording = false;
    sim_sweep(launch, launch->spec.blocks);
    bool succeeded = launch->faulted_block == SIM_NO_BLOCK;
    if (!succeeded) {
        /* How far the other blocks came depends on the threads. */
        launch->totals = (sim_totals){0};
        launch->conflicts.count = 0;
    }
    if (stats)
        report(launch, stats);
    if (fault && succeeded)
        fault->kind = SIM_FAULT_NONE;
    else if (fault)
        *fault = launch->fault;
    recycle(launch);
    return succeeded;
}
