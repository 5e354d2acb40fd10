/* The scalar unit's loads and stores. */
#include <inttypes.h>

#include "sim/state.h"

/* One element, and in `timing` mode its marks. Without `data` it is missing. */
typedef struct element {
    uint8_t *data, *missing;
} element;

static bool find_argument(sim_part *part, uint64_t address, uint64_t size, element *found)
{
    const sim_launch_spec *spec = &part->block->launch->spec;
    if (address > spec->arg_bytes || size > spec->arg_bytes - address)
        return sim_raise(&part->core, SIM_FAULT_RANGE,
                         "byte %" PRId64 " is out of bounds: the launch has %zu bytes of arguments",
                         (int64_t)address, spec->arg_bytes);
    found->data = (uint8_t *)spec->args + address;
    return true;
}

static bool find_local(sim_part *part, const sim_range *range, sim_access access, element *found)
{
    found->data = sim_local(&part->core, SIM_UB, range, access, 1, "address");
    if (found->data && part->missing_ub)
        found->missing = part->missing_ub + range->address;
    part->extra_cycles += part->core.params->scalar_ub_cycles - part->core.params->scalar_cycles;
    return found->data;
}

static bool find_global(sim_part *part, const sim_range *range, sim_access access, element *found)
{
    sim_mapping *mapping;
    if (!sim_global_mapping(part, range, access, &mapping))
        return false;
    if (mapping && mapping->data) {
        uint64_t offset = range->address - mapping->begin;
        *found =
            (element){mapping->data + offset, mapping->missing ? mapping->missing + offset : NULL};
        if (access == SIM_WRITE)
            sim_mapping_touch(mapping);
    }
    part->extra_cycles += part->core.params->scalar_gm_cycles - part->core.params->scalar_cycles;
    return true;
}

static bool find(sim_part *part, aclsim_opcode opcode, aclsim_dtype type, uint64_t address,
                 sim_access access, element *found)
{
    const sim_range range = {address, dtype_table[type].bytes, .rows = 1, .planes = 1};
    *found = (element){0};
    if (!sim_range_is_aligned(&range, range.bytes))
        return sim_raise(&part->core, SIM_FAULT_ALIGNMENT,
                         "`address` is misaligned: 0x%" PRIx64 " is not a multiple of %" PRId64,
                         address, range.bytes);
    if (opcode == ACLSIM_OP_ld_arg)
        return find_argument(part, address, range.bytes, found);
    if (opcode == ACLSIM_OP_ld_ub || opcode == ACLSIM_OP_st_ub)
        return find_local(part, &range, access, found);
    return find_global(part, &range, access, found);
}

static bool load(sim_part *part, aclsim_opcode opcode, const aclsim_scalar_load_format *o)
{
    element at;
    if (!find(part, opcode, o->type, o->address, SIM_READ, &at))
        return false;
    if (!at.data || (at.missing && memchr(at.missing, 1, dtype_table[o->type].bytes))) {
        part->registers[o->rd] = sim_missing_value(part, o->type);
        part->missing_register[o->rd] = 1;
    } else {
        part->registers[o->rd] = num_to_register(o->type, num_load(o->type, at.data));
    }
    return true;
}

static bool store(sim_part *part, aclsim_opcode opcode, const aclsim_scalar_store_format *o,
                  bool value_is_missing)
{
    element at;
    if (!find(part, opcode, o->type, o->address, SIM_WRITE, &at))
        return false;
    if (at.missing)
        memset(at.missing, value_is_missing, dtype_table[o->type].bytes);
    if (!at.data || value_is_missing)
        return true;
    num_env env = sim_num_env(&part->core);
    num_store(o->type, at.data, num_from_register(o->type, o->value, &env));
    part->core.overflowed = env.overflowed;
    return true;
}

bool sim_scalar_access(sim_part *part, const uint64_t *instruction)
{
    isa_operands operands = {.values = {0}};
    isa_resolve(instruction, part->registers, &operands);
    aclsim_opcode opcode = isa_opcode(instruction);
    if (isa_table[opcode].format == ISA_FORMAT_scalar_load)
        return load(part, opcode, &operands.scalar_load);
    uint64_t value = instruction[1 + offsetof(aclsim_scalar_store_format, value) / sizeof(int64_t)];
    return store(part, opcode, &operands.scalar_store,
                 part->missing_register[isa_operand_register(value)]);
}
