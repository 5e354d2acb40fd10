/* `timing` mode: following the values that it does not have, to learn whether times rest on them.
 */
#include "sim/state.h"

bool sim_missing_matters(const aclsim_kernel *kernel)
{
    for (uint32_t pc = 0; pc < kernel->count; pc++) {
        aclsim_opcode opcode = isa_opcode(isa_instruction(kernel, pc));
        if (opcode >= ACLSIM_OP_ld_ub && opcode <= ACLSIM_OP_st_gm)
            return true;
    }
    return false;
}

void sim_missing_follow(sim_part *part, const uint64_t *instruction)
{
    aclsim_opcode opcode = isa_opcode(instruction);
    const isa_format_info *format = isa_format_of(opcode);
    bool missing = false;
    unsigned result = 0;
    for (int i = 0; i < format->count; i++) {
        uint64_t word = instruction[i + 1];
        if (format->operands[i].kind == ISA_KIND_REG)
            result = isa_operand_constant(word);
        else if (format->operands[i].kind != ISA_KIND_ELEMENT) /* data, which changes no time */
            missing |= part->missing_register[isa_operand_register(word)];
    }
    if (result)
        part->missing_register[result] = missing;
    if (missing && (!result || isa_table[opcode].format == ISA_FORMAT_scalar_load))
        part->estimated = true;
}

/* Floats from 0 to 1; integers small enough to pass for most indices and counts. */
int64_t sim_missing_value(const sim_part *part, aclsim_dtype type)
{
    const int64_t place[] = {part->number, part->instructions};
    uint64_t random = hash_bytes(place, sizeof place, 0) >> 32;
    if (dtype_is_float(type))
        return num_f32_bits((float)(random % 256) / 256);
    return (int64_t)(random % (type == ACLSIM_BOOL ? 2 : 16));
}
