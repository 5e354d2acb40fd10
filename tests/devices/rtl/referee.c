#include "tests/devices/rtl/referee.h"

#include <string.h>

#include "isa/numbers/formats.h"

#define SAME(name, type)                                                                           \
    {                                                                                              \
        ACLSIM_OP_##name, ACLSIM_##type, ACLSIM_##type                                             \
    }
#define FLOATS(name) SAME(name, F16), SAME(name, F32)

const referee_case referee_cases[REFEREE_CASES] = {FLOATS(vadd),
                                                   FLOATS(vsub),
                                                   FLOATS(vmul),
                                                   FLOATS(vmax),
                                                   FLOATS(vmin),
                                                   FLOATS(vabs),
                                                   FLOATS(vrelu),
                                                   FLOATS(vadds),
                                                   FLOATS(vmuls),
                                                   FLOATS(vmaxs),
                                                   FLOATS(vmins),
                                                   SAME(vadds, I32),
                                                   SAME(vadd, I32),
                                                   SAME(vsub, I32),
                                                   {ACLSIM_OP_vcast, ACLSIM_F16, ACLSIM_F32},
                                                   {ACLSIM_OP_vcast, ACLSIM_F32, ACLSIM_F16}};

sim_vector_unit *referee_open(dev_vector_unit kind)
{
    rig_reset();
    rig.core.simd = rig_has(SIM_SIMD_AVX2) ? SIM_SIMD_AVX2 : SIM_SIMD_PORTABLE;
    dev_profile *profile;
    sim_vector_unit *unit;
    assert_int_equal(dev_profile_load("Ascend910B2", NULL, 0, &profile, NULL), ACLSIM_OK);
    assert_int_equal(rtl_unit_open(&(dev_rtl_config){kind, NULL}, profile, &unit, NULL), ACLSIM_OK);
    dev_profile_free(profile);
    return unit;
}

rig_instruction referee_make(referee_case what, const char *operands)
{
    rig_instruction made = rig_make(what.opcode, what.type, operands);
    if (what.opcode == ACLSIM_OP_vcast)
        made.operands.vconvert.src_type = what.source_type;
    /* A scalar for floats is an fp32 number: often one that fp16 holds, or just fails to. */
    int64_t *value = strstr(operands, "value") ? NULL : rig_operand(&made, "value", "");
    if (value && what.type == ACLSIM_F16 && random_below(4))
        *value = num_f32_bits((float)num_to_double(ACLSIM_F16, sample(ACLSIM_F16))) +
                 0x1000 * random_below(2);
    else if (value)
        *value = (int64_t)sample(what.type == ACLSIM_F16 ? ACLSIM_F32 : what.type);
    return made;
}

bool referee_run(const sim_vector_unit *unit, const rig_instruction *instruction)
{
    const isa_format_info *format = isa_format_of(instruction->opcode);
    uint64_t words[1 + ACLSIM_MAX_OPERANDS] = {isa_header(instruction->opcode, format->count)};
    for (int i = 0; i < format->count; i++) {
        int64_t held = format->operands[i].kind < ISA_KIND_TYPE ? (int32_t)random_bits() : 0;
        words[1 + i] = isa_operand(held != 0, instruction->operands.values[i] - held);
    }
    rig.event = (sim_event){.kind = SIM_EVENT_WORK, .pipe = ACLSIM_PIPE_V};
    rig.fault = SIM_FAULT_NONE;
    rig.core.overflowed = false;
    return unit->execute(unit->context, &rig.core, words, &instruction->operands, &rig.event);
}
