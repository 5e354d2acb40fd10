/* A watch's life, and the audit that it gathers from its cores. */
#include <stdio.h>
#include <stdlib.h>

#include "isa/base/shape.h"
#include "sim/check/state.h"

#define MAX_TRANSFERS (INT64_C(1) << 21) /* of a launch, shared evenly among its cores */
#define LEAST_CORE_TRANSFERS 64

sim_watch *sim_watch_new(const sim_params *params, const aclsim_kernel *kernel, uint32_t blocks,
                         bool strict)
{
    sim_watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return NULL;
    bool mixed = kernel->engine == ACLSIM_ENGINE_MIXED;
    watch->observer = watch_observer(watch);
    watch->kernel = kernel;
    watch->ub_bytes = params->bytes[SIM_UB];
    watch->strict = strict;
    watch->block_parts = mixed ? 1 + params->vector_cores / params->cube_cores : 1;
    watch->part_count = blocks * watch->block_parts;
    watch->transfer_limit =
        max_i64(MAX_TRANSFERS / max_i64(watch->part_count, 1), LEAST_CORE_TRANSFERS);
    watch->cores = (watch_core **)calloc(watch->part_count, sizeof(watch_core *));
    watch->block_steps = calloc(blocks, sizeof *watch->block_steps);
    if (watch->cores && watch->block_steps)
        return watch;
    sim_watch_free(watch);
    return NULL;
}

const sim_observer *sim_watch_observer(const sim_watch *watch)
{
    return &watch->observer;
}

static void free_cores(sim_watch *watch)
{
    for (uint32_t part = 0; watch->cores && part < watch->part_count; part++) {
        watch_core *core = watch->cores[part];
        if (!core)
            continue;
        watch_pipes_free(core->pipes);
        free(core->transfers);
        free(core);
    }
    free((void *)watch->cores);
    watch->cores = NULL;
}

void sim_watch_free(sim_watch *watch)
{
    if (!watch)
        return;
    free_cores(watch);
    free(watch->block_steps);
    free(watch->audit.accesses);
    free(watch);
}

/* One missing flag shows at many instructions, but always between the same two pipes. */
static bool same_cause(const watch_flaw *a, const watch_flaw *b)
{
    if (a->rule != b->rule)
        return false;
    return a->rule == AUDIT_UNWRITTEN ||
           (a->earlier.pipe == b->earlier.pipe && a->later.pipe == b->later.pipe);
}

void watch_add_flaw(watch_flaw *list, size_t *count, size_t limit, const watch_flaw *flaw)
{
    for (size_t i = 0; i < *count; i++)
        if (same_cause(&list[i], flaw))
            return;
    if (*count < limit)
        list[(*count)++] = *flaw;
}

static void note_stray(kernel_audit *audit, uint64_t low, uint64_t high)
{
    audit->is_partial = true;
    audit->stray_low = low < audit->stray_low ? low : audit->stray_low;
    audit->stray_high = high > audit->stray_high ? high : audit->stray_high;
}

static void gather_accesses(sim_watch *watch)
{
    kernel_audit *audit = &watch->audit;
    size_t count = 0;
    for (uint32_t part = 0; part < watch->part_count; part++)
        count += watch->cores[part] ? watch->cores[part]->count : 0;
    audit->stray_low = UINT64_MAX;
    if (count && !(audit->accesses = malloc(count * sizeof *audit->accesses)))
        note_stray(audit, 0, UINT64_MAX);
    for (uint32_t part = 0; audit->accesses && part < watch->part_count; part++) {
        const watch_core *core = watch->cores[part];
        if (!core)
            continue;
        if (core->is_partial)
            note_stray(audit, core->stray_low, core->stray_high);
        audit->has_met |= core->has_met;
        for (size_t i = 0; i < core->count; i++) {
            const watch_transfer *t = &core->transfers[i];
            audit->accesses[audit->access_count++] = (audit_access){
                t->range, t->place.pc, part / watch->block_parts, t->reads, t->place.writes};
        }
    }
}

static void gather_flaws(sim_watch *watch, uint32_t part_count)
{
    kernel_audit *audit = &watch->audit;
    for (uint32_t part = 0; part < part_count; part++) {
        const watch_core *core = watch->cores[part];
        for (size_t i = 0; core && i < core->flaw_count; i++)
            watch_add_flaw(watch->flaws, &watch->flaw_count, COUNT_OF(watch->flaws),
                           &core->flaws[i]);
        if (core && core->overflowed && !*audit->overflow)
            watch_describe_place(watch, part, core->overflow_pc, audit->overflow,
                                 sizeof audit->overflow);
    }
}

static audit_rule rule_of(sim_fault_kind kind)
{
    return kind == SIM_FAULT_RANGE       ? AUDIT_OUT_OF_BOUNDS
           : kind == SIM_FAULT_ALIGNMENT ? AUDIT_MISALIGNED
           : kind == SIM_FAULT_FLAG      ? AUDIT_FLAG_MISUSE
           : kind == SIM_FAULT_DEADLOCK  ? AUDIT_DEADLOCK
                                         : AUDIT_OTHER_FAULT;
}

const kernel_audit *sim_watch_finish(sim_watch *watch, const sim_fault *fault)
{
    kernel_audit *audit = &watch->audit;
    /* How far the blocks after a faulting one came depends on the threads. */
    gather_flaws(watch, fault ? (fault->block + 1) * watch->block_parts : watch->part_count);
    if (!fault) {
        watch_find_races(watch);
        gather_accesses(watch);
    }
    for (size_t i = 0; i < watch->flaw_count; i++)
        watch_describe(watch, &watch->flaws[i], &audit->flaws[audit->flaw_count++]);
    if (fault) {
        audit_flaw *flaw = &audit->flaws[audit->flaw_count++];
        *flaw = (audit_flaw){rule_of(fault->kind), fault->pc, fault->stray_address, "", ""};
        snprintf(flaw->message, sizeof flaw->message, "%s", fault->message);
    }
    free_cores(watch);
    return audit;
}
