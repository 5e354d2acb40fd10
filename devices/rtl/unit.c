/*
 * The core's buffer stays the master copy. For each instruction that the RTL's decoder accepts, the
 * lines that it reaches go in through the transfer port, and those of its result come back.
 */
#include "devices/rtl/unit.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "devices/profiles/profile.h"
#include "devices/rtl/compare.h"
#include "devices/rtl/pins.h"
#include "isa/base/shape.h"
#include "sim/vector/run.h"

#define BUFFER_BYTES (RTL_LINES * RTL_LINE_BYTES)
#define PATIENCE_CYCLES 1000 /* for each repeat, beyond its least */

typedef struct instance {
    rtl_pins *pins;
    struct instance *next;
    uint8_t before[BUFFER_BYTES], after[BUFFER_BYTES]; /* for lockstep */
} instance;

typedef struct rtl_unit {
    sim_vector_unit door;
    bool lockstep, records;
    pthread_mutex_t lock;
    instance *idle; /* there are as many as threads have needed at once */
} rtl_unit;

/* All of a process's devices write one waveform, through one instance that outlives them. */
static pthread_mutex_t recorder_lock = PTHREAD_MUTEX_INITIALIZER;
static instance *recorder;

static struct {
    _Atomic int64_t instructions, fallbacks, cycles, model_cycles;
} totals;

dev_rtl_counts dev_rtl_totals(void)
{
    return (dev_rtl_counts){totals.instructions, totals.fallbacks, totals.cycles,
                            totals.model_cycles};
}

static aclsim_status instance_new(const char *waveform, instance **made, aclsim_error *error)
{
    instance *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return out_of_memory(error);
    aclsim_status status = rtl_pins_new(waveform, &fresh->pins, error);
    if (status == ACLSIM_OK)
        *made = fresh;
    else
        free(fresh);
    return status;
}

static void instance_free(instance *rtl)
{
    rtl_pins_free(rtl->pins);
    free(rtl);
}

/* Lines beyond the buffer hold no active lane. */
static void mark_lines(const sim_core *core, const vector_plan *plan, const vector_stream *stream,
                       bool lines[RTL_LINES])
{
    for (int64_t repeat = 0; repeat < (stream->repeat_stride ? plan->repeats : 1); repeat++)
        for (int64_t block = 0; block < vector_blocks_of(stream, plan->lanes); block++) {
            int64_t at =
                stream->address + repeat * stream->repeat_stride + block * stream->block_stride;
            if (at < core->bytes[SIM_UB])
                lines[at / RTL_LINE_BYTES] = true;
        }
}

static void load_operands(instance *rtl, const sim_core *core, const vector_plan *plan,
                          const bool results[RTL_LINES])
{
    bool lines[RTL_LINES];
    memcpy(lines, results, sizeof lines);
    for (int i = 0; i < plan->sources; i++)
        mark_lines(core, plan, &plan->src[i], lines);
    for (int line = 0; line < RTL_LINES; line++) {
        if (!lines[line])
            continue;
        int64_t at = line * RTL_LINE_BYTES;
        memcpy(rtl->before + at, core->buffer[SIM_UB] + at, RTL_LINE_BYTES);
        rtl_pins_write_line(rtl->pins, line, rtl->before + at);
    }
}

static bool compare(const instance *rtl, sim_core *core, const vector_plan *plan,
                    const bool results[RTL_LINES], bool rtl_overflowed)
{
    const uint8_t *fast = core->buffer[SIM_UB];
    for (int line = 0; line < RTL_LINES; line++) {
        int64_t at = line * RTL_LINE_BYTES;
        if (!results[line] || memcmp(rtl->after + at, fast + at, RTL_LINE_BYTES) == 0)
            continue;
        while (rtl->after[at] == fast[at])
            at++;
        return rtl_raise_difference(core, plan, rtl->before, rtl->after, at);
    }
    return rtl_overflowed == core->overflowed ||
           sim_raise(core, SIM_FAULT_VECTOR_UNIT,
                     "lockstep: the values agree, but only the %s sets the overflow status",
                     rtl_overflowed ? "RTL" : "fast model");
}

static bool check_running(instance *rtl, sim_core *core)
{
    const char *cause = rtl_pins_finish(rtl->pins);
    return !cause || sim_raise(core, SIM_FAULT_VECTOR_UNIT, "the RTL stopped: %s", cause);
}

static bool run_plan(instance *rtl, bool lockstep, sim_core *core, const vector_plan *plan,
                     sim_event *event)
{
    bool results[RTL_LINES] = {0};
    if (core->compute) {
        mark_lines(core, plan, &plan->dst, results);
        load_operands(rtl, core, plan, results);
    }

    /* The fast model counts the flops and the profile's latencies, and in lockstep computes too. */
    sim_core outer = *core;
    core->compute &= lockstep;
    core->timed = true;
    core->overflowed = false;
    vector_execute_plan(core, plan, event);
    core->compute = outer.compute;
    core->timed = outer.timed;

    int64_t least = event->work.cycles - event->work.conflict_cycles;
    rtl_setting setting = {.mask = {core->mask[0], core->mask[1]},
                           .saturate = core->saturate,
                           .saturate_fp32 = core->params->saturate_fp32,
                           .repeat_cycles = least / plan->repeats,
                           .patience_cycles = least + PATIENCE_CYCLES * plan->repeats};
    rtl_outcome outcome = rtl_pins_run(rtl->pins, &setting);
    uint8_t *home = lockstep ? rtl->after : core->buffer[SIM_UB];
    for (int line = 0; line < RTL_LINES; line++)
        if (results[line])
            rtl_pins_read_line(rtl->pins, line, home + line * RTL_LINE_BYTES);
    outcome.overflowed &= core->compute;
    if (!check_running(rtl, core) ||
        (lockstep && !compare(rtl, core, plan, results, outcome.overflowed)))
        return false;
    core->overflowed = outer.overflowed || outcome.overflowed;

    totals.cycles += outcome.cycles;
    totals.model_cycles += event->work.cycles;
    event->work.cycles = core->timed ? (uint32_t)outcome.cycles : 0;
    event->work.conflict_cycles = (uint32_t)max_i64(event->work.cycles - least, 0);
    return true;
}

static bool run(instance *rtl, bool lockstep, sim_core *core, const uint64_t *instruction,
                const isa_operands *operands, sim_event *event)
{
    aclsim_opcode opcode = isa_opcode(instruction);
    if (!vector_has_plan(opcode) || !rtl_pins_offer(rtl->pins, instruction, operands)) {
        totals.fallbacks++;
        return check_running(rtl, core) && sim_vector_execute(core, instruction, operands, event);
    }
    totals.instructions++;
    vector_plan plan;
    if (!vector_plan_make(core, opcode, operands, &plan))
        return false;
    return plan.elements == 0 || run_plan(rtl, lockstep, core, &plan, event);
}

static bool execute(void *context, sim_core *core, const uint64_t *instruction,
                    const isa_operands *operands, sim_event *event)
{
    rtl_unit *unit = context;
    if (unit->records && core->waveform) {
        pthread_mutex_lock(&recorder_lock);
        bool done = run(recorder, unit->lockstep, core, instruction, operands, event);
        pthread_mutex_unlock(&recorder_lock);
        return done;
    }

    pthread_mutex_lock(&unit->lock);
    instance *rtl = unit->idle;
    unit->idle = rtl ? rtl->next : NULL;
    pthread_mutex_unlock(&unit->lock);
    aclsim_error error;
    if (!rtl && instance_new(NULL, &rtl, &error) != ACLSIM_OK)
        return sim_raise(core, SIM_FAULT_HOST_MEMORY, "%.300s", error.message);
    bool done = run(rtl, unit->lockstep, core, instruction, operands, event);
    if (rtl_pins_finish(rtl->pins)) {
        instance_free(rtl);
        return false;
    }
    pthread_mutex_lock(&unit->lock);
    rtl->next = unit->idle;
    unit->idle = rtl;
    pthread_mutex_unlock(&unit->lock);
    return done;
}

aclsim_status dev_rtl_check(const dev_rtl_config *config, const dev_profile *profile,
                            aclsim_error *error)
{
    const sim_params *params = &profile->params;
    const char *suffix = config->waveform ? strrchr(config->waveform, '.') : NULL;
    if (config->unit == DEV_VECTOR_FAST)
        return config->waveform ? set_error(error, ACLSIM_INVALID,
                                            "a waveform needs --vector-unit rtl or lockstep")
                                : ACLSIM_OK;
    if (suffix && strcasecmp(suffix, ".fst") == 0)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "waveforms are VCD: name a .vcd file, which vcd2fst can convert");
    if (params->bank_groups != RTL_GROUPS || params->bank_slice_bytes != RTL_SLICE_BYTES ||
        params->bytes[SIM_UB] > BUFFER_BYTES)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the RTL vector unit needs ub_bank_groups = %d, ub_bank_slice_kib = %d "
                         "and ub_kib of at most %d",
                         RTL_GROUPS, RTL_SLICE_BYTES / 1024, BUFFER_BYTES / 1024);
    return ACLSIM_OK;
}

static aclsim_status start_recorder(const char *waveform, aclsim_error *error)
{
    pthread_mutex_lock(&recorder_lock);
    aclsim_status status = recorder ? ACLSIM_OK : instance_new(waveform, &recorder, error);
    if (status == ACLSIM_OK)
        rtl_pins_finish(recorder->pins);
    pthread_mutex_unlock(&recorder_lock);
    return status;
}

aclsim_status rtl_unit_open(const dev_rtl_config *config, const dev_profile *profile,
                            sim_vector_unit **opened, aclsim_error *error)
{
    *opened = NULL;
    TRY(dev_rtl_check(config, profile, error));
    if (config->unit == DEV_VECTOR_FAST)
        return ACLSIM_OK;
    if (config->waveform)
        TRY(start_recorder(config->waveform, error));
    rtl_unit *unit = calloc(1, sizeof *unit);
    if (!unit)
        return out_of_memory(error);
    unit->records = config->waveform != NULL;
    unit->door = (sim_vector_unit){execute, unit};
    unit->lockstep = config->unit == DEV_VECTOR_LOCKSTEP;
    pthread_mutex_init(&unit->lock, NULL);
    *opened = &unit->door;
    return ACLSIM_OK;
}

void rtl_unit_close(sim_vector_unit *door)
{
    if (!door)
        return;
    rtl_unit *unit = door->context;
    for (instance *rtl = unit->idle, *next; rtl; rtl = next) {
        next = rtl->next;
        instance_free(rtl);
    }
    pthread_mutex_destroy(&unit->lock);
    free(unit);
}
