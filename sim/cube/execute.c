/* Dispatch of the cube group, and the checks that its instructions share. */
#include "sim/cube/cube.h"

#include <inttypes.h>

bool cube_check(sim_core *core, const char *name, int64_t value, int64_t least)
{
    if (value >= least && value <= CUBE_MAX_EXTENT)
        return true;
    return sim_raise(core, SIM_FAULT_OPERAND,
                     "`%s` is %" PRId64 "; it must be from %" PRId64 " to %" PRId64, name, value,
                     least, CUBE_MAX_EXTENT);
}

uint8_t *cube_span(sim_core *core, sim_space space, int64_t address, int64_t bytes,
                   sim_access access, const char *operand)
{
    static const int64_t alignments[SIM_LOCAL_SPACES] = {
        [SIM_UB] = ACLSIM_BLOCK_BYTES,  [SIM_L1] = ACLSIM_BLOCK_BYTES,
        [SIM_L0A] = CUBE_TILE_BYTES,    [SIM_L0B] = CUBE_TILE_BYTES,
        [SIM_L0C] = CUBE_SUM_ALIGNMENT, [SIM_BIAS] = CUBE_SUM_ALIGNMENT};
    sim_range range = cube_rows(address, bytes, 1, 0);
    return sim_local(core, space, &range, access, alignments[space], operand);
}

void cube_charge(sim_event *event, const sim_path *path, int64_t bytes)
{
    event->work.cycles =
        (uint32_t)(path->start_cycles + ceil_div(bytes, max_i64(path->bytes_per_cycle, 1)));
}

bool sim_cube_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                      sim_event *event)
{
    if (core->bytes[SIM_L0C] == 0)
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "a vector core has no cube unit");
    switch (isa_opcode(instruction)) {
    case ACLSIM_OP_load_nz:
        return cube_load_nz(core, &operands->load_nz, event);
    case ACLSIM_OP_load_a:
        return cube_load_a(core, &operands->load_a, event);
    case ACLSIM_OP_load_b:
        return cube_load_b(core, &operands->load_b, event);
    case ACLSIM_OP_im2col:
        return cube_im2col(core, &operands->im2col, event);
    case ACLSIM_OP_load_bias:
        return cube_load_bias(core, &operands->load_bias, event);
    case ACLSIM_OP_mmad:
        return cube_mmad(core, &operands->mmad, event);
    case ACLSIM_OP_store_c:
        return cube_store_c(core, &operands->store_c, event);
    case ACLSIM_OP_move_c:
        return cube_move_c(core, &operands->move_c, event);
    default:
        return sim_raise(core, SIM_FAULT_UNSUPPORTED, "not a cube instruction");
    }
}
