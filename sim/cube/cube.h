/* What the cube instructions share. docs/cube.md gives their layouts, meaning and costs. */
#ifndef SIM_CUBE_CUBE_H
#define SIM_CUBE_CUBE_H

#include "isa/base/dtype.h"
#include "isa/base/shape.h"
#include "sim/core.h"

#define CUBE_SIDE 16 /* rows of a tile in L0A, and columns of one in L0B or L0C */
#define CUBE_TILE_BYTES 512
#define CUBE_SUM_BYTES 4
#define CUBE_SUM_ALIGNMENT 64
#define CUBE_MAX_EXTENT (INT64_C(1) << 20) /* so that no product of three can wrap */

/* C0: the elements in one block, which is the depth of a tile. */
static inline int64_t cube_depth(int64_t type)
{
    return ACLSIM_BLOCK_BYTES / dtype_table[type].bytes;
}

/* Bytes from one row of accumulators to the next. */
static inline int64_t cube_sum_stride(int64_t columns)
{
    return round_up(columns, CUBE_SIDE) * CUBE_SUM_BYTES;
}

static inline sim_range cube_rows(int64_t address, int64_t bytes, int64_t rows, int64_t stride)
{
    return (sim_range){(uint64_t)address, bytes, rows, stride, 1, 0};
}

/* Faults unless the named operand lies from `least` to CUBE_MAX_EXTENT. */
#define CUBE_CHECK(core, operands, name, least) cube_check(core, #name, (operands)->name, least)
bool cube_check(sim_core *core, const char *name, int64_t value, int64_t least);

/* sim_local for an unbroken range, with the buffer's own alignment. */
uint8_t *cube_span(sim_core *core, sim_space space, int64_t address, int64_t bytes,
                   sim_access access, const char *operand);

void cube_charge(sim_event *event, const sim_path *path, int64_t bytes);

bool cube_load_nz(sim_core *core, const aclsim_load_nz_operands *o, sim_event *event);
bool cube_load_a(sim_core *core, const aclsim_load_a_operands *o, sim_event *event);
bool cube_load_b(sim_core *core, const aclsim_load_b_operands *o, sim_event *event);
bool cube_load_bias(sim_core *core, const aclsim_load_bias_operands *o, sim_event *event);
bool cube_im2col(sim_core *core, const aclsim_im2col_operands *o, sim_event *event);
bool cube_mmad(sim_core *core, const aclsim_mmad_operands *o, sim_event *event);
bool cube_store_c(sim_core *core, const aclsim_store_c_operands *o, sim_event *event);
bool cube_move_c(sim_core *core, const aclsim_move_c_operands *o, sim_event *event);

#endif
