/* The vector unit: checks an instruction, costs it, counts it and hands it to a SIMD level. */
#include "sim/vector/cost.h"
#include "sim/vector/run.h"

/* An instruction that is left out is SIM_VECTOR_SIMPLE, and moves bits rather than computing. */
static const struct {
    uint8_t kind;  /* sim_vector_class */
    uint8_t flops; /* for each active lane */
} traits[ISA_OPCODES] = {
    [ACLSIM_OP_vadd] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vsub] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmul] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vdiv] = {SIM_VECTOR_SLOW, 1},
    [ACLSIM_OP_vmax] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmin] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmla] = {SIM_VECTOR_SIMPLE, 2},
    [ACLSIM_OP_vmadd] = {SIM_VECTOR_SIMPLE, 2},
    [ACLSIM_OP_vadds] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmuls] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmaxs] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vmins] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vaxpy] = {SIM_VECTOR_SIMPLE, 2},
    [ACLSIM_OP_vhorner] = {SIM_VECTOR_SIMPLE, 2},
    [ACLSIM_OP_vlrelu] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vabs] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vrelu] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vexp] = {SIM_VECTOR_SLOW, 1},
    [ACLSIM_OP_vln] = {SIM_VECTOR_SLOW, 1},
    [ACLSIM_OP_vsqrt] = {SIM_VECTOR_SLOW, 1},
    [ACLSIM_OP_vrsqrt] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vrec] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vcmp] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vcmps] = {SIM_VECTOR_SIMPLE, 1},
    [ACLSIM_OP_vcast] = {SIM_VECTOR_CAST, 0},
    [ACLSIM_OP_vcadd] = {SIM_VECTOR_REDUCE, 1},
    [ACLSIM_OP_vcmax] = {SIM_VECTOR_REDUCE, 1},
    [ACLSIM_OP_vcmin] = {SIM_VECTOR_REDUCE, 1},
    [ACLSIM_OP_vcgadd] = {SIM_VECTOR_BLOCK_REDUCE, 1},
    [ACLSIM_OP_vcgmax] = {SIM_VECTOR_BLOCK_REDUCE, 1},
    [ACLSIM_OP_vcgmin] = {SIM_VECTOR_BLOCK_REDUCE, 1},
};

static const vector_level *level_of(sim_simd simd)
{
#ifdef __x86_64__
    if (simd != SIM_SIMD_PORTABLE)
        return simd == SIM_SIMD_AVX512 ? &vector_avx512 : &vector_avx2;
#endif
    (void)simd;
    return &vector_portable;
}

void vector_execute_plan(sim_core *core, const vector_plan *plan, sim_event *event)
{
    aclsim_opcode opcode = plan->function.opcode;
    bool reduces = isa_table[opcode].format == ISA_FORMAT_vreduce;
    core->vector_flops += plan->elements * traits[opcode].flops;
    if (core->timed)
        vector_cost(core, (sim_vector_class)traits[opcode].kind, plan, event);
    if (core->compute)
        (reduces ? vector_run_reduction : vector_run_lanes)(core, level_of(core->simd), plan);
}

bool sim_vector_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                        sim_event *event)
{
    aclsim_opcode opcode = isa_opcode(instruction);
    const vector_level *level = level_of(core->simd);
    isa_format_id format = isa_table[opcode].format;
    if (format == ISA_FORMAT_vspread)
        return vector_spread(core, level, &operands->vspread, event);
    if (format == ISA_FORMAT_vindexed)
        return vector_indexed(core, level, opcode == ACLSIM_OP_vscatter, &operands->vindexed,
                              event);
    if (format == ISA_FORMAT_vtranspose)
        return vector_transpose(core, level, &operands->vtranspose, event);

    vector_plan plan;
    if (!vector_plan_make(core, opcode, operands, &plan))
        return false;
    if (plan.elements)
        vector_execute_plan(core, &plan, event);
    return true;
}
