/* A lone vector unit. It stands in for the core's sim_local and sim_raise, to see what they get. */
#ifndef TESTS_SIM_VECTOR_RIG_H
#define TESTS_SIM_VECTOR_RIG_H

#include "tests/isa/numbers/samples.h"

#include "sim/core.h"

#define RIG_BYTES 196608

typedef struct rig_state {
    sim_params params; /* those of the 910B's vector core */
    sim_core core;
    sim_event event;
    sim_fault_kind fault;
    char message[256];
    _Alignas(64) uint8_t ub[RIG_BYTES + SIM_BUFFER_SLACK];
    uint8_t touched[RIG_BYTES]; /* the sim_access bits of each byte */
} rig_state;
extern rig_state rig;

void rig_reset(void);
bool rig_has(sim_simd simd);

typedef struct rig_instruction {
    aclsim_opcode opcode;
    isa_operands operands;
} rig_instruction;

/* Operands are given as "dst=0 src=256"; the others take their defaults, or 0. */
rig_instruction rig_make(aclsim_opcode opcode, aclsim_dtype type, const char *operands);

/* The operand whose name is the two parts joined; NULL if the instruction has none. */
int64_t *rig_operand(rig_instruction *instruction, const char *name, const char *suffix);

bool rig_run(const rig_instruction *instruction);

#endif
