/*
 * Moves an instruction's data, through a level's loops. Repeats run in order, and each reads all
 * its sources before it writes, so operands may overlap in any way.
 */
#ifndef SIM_VECTOR_RUN_H
#define SIM_VECTOR_RUN_H

#include "sim/vector/level.h"

/* Operands that a kernel cannot use where they are pass through scratch memory in such chunks. */
#define VECTOR_CHUNK_REPEATS 16
#define VECTOR_STAGE_BYTES (VECTOR_CHUNK_REPEATS * ACLSIM_REPEAT_BYTES + SIM_BUFFER_SLACK)

/* Costs, counts and runs a plan that has an active lane. */
void vector_execute_plan(sim_core *core, const vector_plan *plan, sim_event *event);

void vector_run_lanes(sim_core *core, const vector_level *level, const vector_plan *plan);
void vector_run_reduction(sim_core *core, const vector_level *level, const vector_plan *plan);

/* These have no repeats, so each also checks and costs itself. They read before they write. */
bool vector_spread(sim_core *core, const vector_level *level, const aclsim_vspread_format *given,
                   sim_event *event);
bool vector_indexed(sim_core *core, const vector_level *level, bool scatters,
                    const aclsim_vindexed_format *given, sim_event *event);
bool vector_transpose(sim_core *core, const vector_level *level,
                      const aclsim_vtranspose_format *given, sim_event *event);

static inline num_env vector_env(const sim_core *core)
{
    return (num_env){core->saturate, core->params->saturate_fp32, false};
}

static inline vector_grid vector_grid_of(const sim_core *core, const vector_stream *stream,
                                         int64_t repeat)
{
    return (vector_grid){core->buffer[SIM_UB] + stream->address + repeat * stream->repeat_stride,
                         stream->block_stride, stream->repeat_stride};
}

static inline uint8_t *vector_stage(const sim_core *core, int number)
{
    return (uint8_t *)core->scratch + number * VECTOR_STAGE_BYTES;
}

#endif
