/*
 * The time that a vector instruction keeps its pipe busy: the sum of its repeats' cycles. It never
 * depends on data. One with no active lane costs nothing.
 *
 * A repeat takes the largest of:
 *   1. its class's `repeat_cycles`, for the instruction's widest type;
 *   2. the most blocks that it reads from one bank group;
 *   3. the most blocks that it writes to one bank group;
 *   4. the most blocks that it reads from and writes to one bank, together.
 * Whatever exceeds (1) counts as conflict cycles.
 *
 * The block at an address is in group (address / 32) % bank_groups. Its bank is that group's share
 * of slice address / bank_slice_bytes. Both parameters are powers of two, and there are 64 groups
 * at most.
 *
 * A repeat touches all of each operand's blocks (eight, or fewer for a narrower operand), whatever
 * the mask or count. A block stride of 0 touches one block. Two operands that are read with the
 * same address, strides and element size are fetched once. An instruction that accumulates reads
 * dst too. A reduction's results are collected outside the banks, so only its source counts.
 *
 * vbrcb makes a repeat of every eight elements, and only its writes count. vgather and vscatter
 * make one of every 256 bytes of elements, and vtranspose one of every 256 bytes of its matrix
 * padded to whole 16 x 16 tiles; their class's cycles stand for all their conflicts.
 */
#ifndef SIM_VECTOR_COST_H
#define SIM_VECTOR_COST_H

#include "sim/vector/plan.h"

/* Fills in event->work for repeats that meet no conflict. */
void vector_cost_plain(const sim_params *params, sim_vector_class kind, int64_t element,
                       int64_t repeats, sim_event *event);

/* The same with conflicts. It uses the plan's streams, lanes and repeats, and no mask. */
void vector_cost(sim_core *core, sim_vector_class kind, const vector_plan *plan, sim_event *event);

#endif
