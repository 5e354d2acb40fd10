#include "tests/sim/vector/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rig_state rig;

void rig_reset(void)
{
    static _Alignas(64) uint8_t scratch[SIM_SCRATCH_BYTES];
    rig.params = (sim_params){.vector_start_cycles = 10,
                              .vector = {[SIM_VECTOR_SIMPLE] = {{1, 1}, 14},
                                         [SIM_VECTOR_SLOW] = {{4, 2}, 18},
                                         [SIM_VECTOR_CAST] = {{1, 1}, 15},
                                         [SIM_VECTOR_REDUCE] = {{7, 7}, 32},
                                         [SIM_VECTOR_BLOCK_REDUCE] = {{7, 1}, 24},
                                         [SIM_VECTOR_INDEXED] = {{16, 8}, 20},
                                         [SIM_VECTOR_TRANSPOSE] = {{3, 5}, 20}},
                              .bank_groups = 16,
                              .bank_slice_bytes = 65536};
    rig.core = (sim_core){.params = &rig.params,
                          .simd = SIM_SIMD_PORTABLE,
                          .buffer = {[SIM_UB] = rig.ub},
                          .bytes = {[SIM_UB] = RIG_BYTES},
                          .scratch = scratch,
                          .mask = {UINT64_MAX, UINT64_MAX},
                          .compute = true,
                          .timed = true};
}

bool rig_has(sim_simd simd)
{
#ifdef __x86_64__
    if (simd == SIM_SIMD_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    if (simd == SIM_SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return simd == SIM_SIMD_PORTABLE;
}

bool sim_raise(sim_core *core, sim_fault_kind kind, const char *format, ...)
{
    (void)core;
    va_list args;
    va_start(args, format);
    vsnprintf(rig.message, sizeof rig.message, format, args);
    va_end(args);
    rig.fault = kind;
    return false;
}

uint8_t *sim_local(sim_core *core, sim_space space, const sim_range *range, sim_access access,
                   int64_t alignment, const char *operand)
{
    assert_int_equal(space, SIM_UB);
    for (int64_t plane = 0; plane < range->planes; plane++)
        for (int64_t row = 0; row < range->rows; row++) {
            uint64_t at = range->address + plane * range->plane_stride + row * range->row_stride;
            if (at % alignment || at > RIG_BYTES || at + range->bytes > RIG_BYTES) {
                sim_raise(core, at % alignment ? SIM_FAULT_ALIGNMENT : SIM_FAULT_RANGE, "`%s`",
                          operand);
                return NULL;
            }
            for (int64_t i = 0; i < range->bytes; i++)
                rig.touched[at + i] |= access;
        }
    return rig.ub + range->address;
}

int64_t *rig_operand(rig_instruction *instruction, const char *name, const char *suffix)
{
    const isa_format_info *format = isa_format_of(instruction->opcode);
    size_t length = strlen(name);
    for (int i = 0; i < format->count; i++)
        if (strncmp(format->operands[i].name, name, length) == 0 &&
            strcmp(format->operands[i].name + length, suffix) == 0)
            return &instruction->operands.values[i];
    return NULL;
}

rig_instruction rig_make(aclsim_opcode opcode, aclsim_dtype type, const char *operands)
{
    rig_instruction made = {opcode, {{type}}};
    const isa_format_info *format = isa_format_of(opcode);
    for (int i = 1; i < format->count; i++)
        if (format->operands[i].fallback != ACLSIM_REQUIRED)
            made.operands.values[i] = format->operands[i].fallback;
    char name[32], *end;
    for (int used; sscanf(operands, " %31[^=]=%n", name, &used) == 1; operands = end)
        *rig_operand(&made, name, "") = strtoll(operands + used, &end, 0);
    return made;
}

bool rig_run(const rig_instruction *instruction)
{
    uint64_t header = isa_header(instruction->opcode, isa_format_of(instruction->opcode)->count);
    rig.event = (sim_event){.kind = SIM_EVENT_WORK, .pipe = ACLSIM_PIPE_V};
    rig.fault = SIM_FAULT_NONE;
    rig.core.overflowed = false;
    rig.core.vector_flops = 0;
    return sim_vector_execute(&rig.core, &header, &instruction->operands, &rig.event);
}
