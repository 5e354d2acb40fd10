/* Lockstep's comparison of what the RTL and the fast model left in the unified buffer. */
#ifndef DEVICES_RTL_COMPARE_H
#define DEVICES_RTL_COMPARE_H

#include "sim/vector/plan.h"

/*
 * Raises the fault for results that differ at byte `at`, naming the first lane that does. `before`
 * and `rtl` are copies of the buffer, valid wherever the instruction reaches. Returns false.
 */
bool rtl_raise_difference(sim_core *core, const vector_plan *plan, const uint8_t *before,
                          const uint8_t *rtl, int64_t at);

#endif
