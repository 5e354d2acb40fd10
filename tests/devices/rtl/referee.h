/* The RTL unit on the lone core of tests/sim/vector/rig.h, for tests and the benchmark. */
#ifndef TESTS_DEVICES_RTL_REFEREE_H
#define TESTS_DEVICES_RTL_REFEREE_H

#include "tests/sim/vector/rig.h"

#include "devices/rtl/unit.h"

typedef struct referee_case {
    aclsim_opcode opcode;
    aclsim_dtype type, source_type;
} referee_case;

#define REFEREE_CASES 27
extern const referee_case referee_cases[REFEREE_CASES]; /* all that the RTL covers */

/* Resets the rig too. */
sim_vector_unit *referee_open(dev_vector_unit kind);

rig_instruction referee_make(referee_case what, const char *operands);

/* As rig_run. Numeric operands are encoded as a random register value plus a constant. */
bool referee_run(const sim_vector_unit *unit, const rig_instruction *instruction);

#endif
