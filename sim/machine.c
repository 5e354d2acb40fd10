/* Making a machine, and what each kind of core has. */
#include <inttypes.h>
#include <stdlib.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "isa/base/shape.h"
#include "sim/state.h"

#define MAX_BUFFER_BYTES (INT64_C(1) << 30)
#define PIPE(name) (1U << ACLSIM_PIPE_##name)
#define SPACE(name) (1U << SIM_##name)
#define COMMON_PIPES (PIPE(S) | PIPE(MTE2) | PIPE(MTE3) | PIPE(ALL))
#define CUBE_SPACES (SPACE(L1) | SPACE(L0A) | SPACE(L0B) | SPACE(L0C) | SPACE(BIAS))

static const struct {
    const char *name;
    unsigned pipes, spaces;
} core_kinds[SIM_CORE_KINDS] = {
    [SIM_COUPLED_CORE] = {"a coupled core", COMMON_PIPES | PIPE(V) | PIPE(M) | PIPE(MTE1),
                          SPACE(UB) | CUBE_SPACES},
    [SIM_CUBE_CORE] = {"a split chip's cube core", COMMON_PIPES | PIPE(M) | PIPE(MTE1) | PIPE(FIX),
                       CUBE_SPACES},
    [SIM_VECTOR_CORE] = {"a split chip's vector core", COMMON_PIPES | PIPE(V), SPACE(UB)},
};

const char *sim_core_name(sim_core_kind kind)
{
    return core_kinds[kind].name;
}

bool sim_core_has_pipe(sim_core_kind kind, aclsim_pipe pipe)
{
    return core_kinds[kind].pipes >> pipe & 1U;
}

bool sim_core_has_space(sim_core_kind kind, sim_space space)
{
    return core_kinds[kind].spaces >> space & 1U;
}

/* A core runs an instruction if it has its pipe and every buffer that it names. */
static bool core_runs(sim_core_kind kind, unsigned opcode)
{
    if (!isa_table[opcode].mnemonic || !sim_core_has_pipe(kind, isa_table[opcode].pipe))
        return false;
    if (opcode == ACLSIM_OP_ld_ub || opcode == ACLSIM_OP_st_ub)
        return sim_core_has_space(kind, SIM_UB);
    if (opcode == ACLSIM_OP_set_cross || opcode == ACLSIM_OP_wait_cross)
        return kind != SIM_COUPLED_CORE;
    const isa_format_info *format = isa_format_of(opcode);
    for (int i = 0; i < format->count; i++) {
        isa_kind operand = format->operands[i].kind;
        if (operand >= ISA_KIND_UB && operand <= ISA_KIND_BIAS &&
            !sim_core_has_space(kind, (sim_space)(SIM_UB + (operand - ISA_KIND_UB))))
            return false;
    }
    return true;
}

static sim_simd best_simd(void)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                       __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
                   ? SIM_SIMD_AVX512
                   : SIM_SIMD_AVX2;
#endif
    return SIM_SIMD_PORTABLE;
}

static aclsim_status check_params(const sim_params *params, aclsim_error *error)
{
    if (params->cube_cores < 1 || params->cube_cores > SIM_MAX_BLOCKS)
        return set_error(error, ACLSIM_INVALID, "a chip needs 1 to %d cube cores, not %" PRId64,
                         SIM_MAX_BLOCKS, params->cube_cores);
    if (params->split && (params->vector_cores < 1 || params->vector_cores > SIM_MAX_BLOCKS))
        return set_error(error, ACLSIM_INVALID,
                         "a split chip needs 1 to %d vector cores, not %" PRId64, SIM_MAX_BLOCKS,
                         params->vector_cores);
    if (params->flag_ids < 1 || params->flag_ids > SIM_MAX_FLAG_IDS)
        return set_error(error, ACLSIM_INVALID, "a chip needs 1 to %d flag ids, not %" PRId64,
                         SIM_MAX_FLAG_IDS, params->flag_ids);
    for (int space = 0; space < SIM_LOCAL_SPACES; space++)
        if (params->bytes[space] < 0 || params->bytes[space] > MAX_BUFFER_BYTES)
            return set_error(error, ACLSIM_INVALID,
                             "an on-chip buffer holds up to 1 GiB, not %" PRId64 " bytes",
                             params->bytes[space]);
    return ACLSIM_OK;
}

static aclsim_status settle_config(sim_config *config, aclsim_error *error)
{
    TRY(check_params(&config->params, error));
    sim_simd best = best_simd();
    if (config->simd == SIM_SIMD_AUTO)
        config->simd = best;
    if (config->simd < best)
        return set_error(error, ACLSIM_UNSUPPORTED, "this host's CPU lacks %s",
                         config->simd == SIM_SIMD_AVX512 ? "AVX-512" : "AVX2");
    if (config->threads < 0)
        return set_error(error, ACLSIM_INVALID, "%d is not a number of threads", config->threads);
    config->threads =
        min_i64(config->threads ? config->threads : sim_host_cores(), SIM_MAX_THREADS);
    /* Little is left to share there, and which data is missing then depends on no race. */
    if (config->mode == SIM_MODE_TIMING)
        config->threads = 1;
    if (config->params.budget_instructions <= 0)
        config->params.budget_instructions = SIM_DEFAULT_BUDGET;
    return ACLSIM_OK;
}

aclsim_status sim_machine_new(const sim_config *config, sim_machine **machine, aclsim_error *error)
{
    *machine = NULL;
    sim_config settled = *config;
    TRY(settle_config(&settled, error));
    sim_machine *made = malloc(sizeof *made);
    sim_worker *workers = aligned_alloc(_Alignof(sim_worker), settled.threads * sizeof *workers);
    if (!made || !workers) {
        free(made);
        free(workers);
        return out_of_memory(error);
    }
    *made = (sim_machine){.config = settled,
                          .workers = workers,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .block_left = PTHREAD_COND_INITIALIZER};
    for (int i = 0; i < settled.threads; i++)
        workers[i] = (sim_worker){.running = SIM_NO_BLOCK};
    for (sim_core_kind kind = 0; kind < SIM_CORE_KINDS; kind++)
        for (unsigned opcode = 0; opcode < ISA_OPCODES; opcode++)
            made->runs[kind][opcode] = core_runs(kind, opcode);
    sim_pool_open(&made->pool);
    aclsim_status status = sim_memory_open(&made->memory, settled.memory_bytes,
                                           settled.mode != SIM_MODE_TIMING, error);
    if (status == ACLSIM_OK)
        *machine = made;
    else
        sim_machine_free(made);
    return status;
}

void sim_machine_free(sim_machine *machine)
{
    if (!machine)
        return;
    sim_pool_close(&machine->pool);
    for (int i = 0; i < machine->config.threads; i++) {
        sim_worker *worker = &machine->workers[i];
        for (int engine = 0; engine < SIM_ENGINES; engine++)
            sim_block_free(worker->spare[engine]);
        free(worker->scratch);
        free(worker->atomics.data);
        free(worker->conflicts.cycles);
    }
    for (sim_launch *launch = machine->spare_launch, *next; launch; launch = next) {
        next = launch->next_spare;
        sim_launch_free(launch);
    }
    sim_memory_close(&machine->memory);
    free(machine->workers);
    free(machine);
}
