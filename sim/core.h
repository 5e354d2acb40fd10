/* One core's state, and the services that instructions use. Private to sim/ and its tests. */
#ifndef SIM_CORE_H
#define SIM_CORE_H

#include "isa/kernel.h"
#include "sim/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SIM_BUFFER_SLACK 256 /* bytes past a buffer's end that a SIMD load may touch */
#define SIM_SCRATCH_BYTES (1U << 20)

#define SIM_KNOWN_COSTS 64

/* The cycles of a vector instruction with some pattern of banks. */
typedef struct sim_known_cost {
    uint64_t pattern[5];
    int64_t cycles;
} sim_known_cost;

typedef struct sim_core {
    const sim_params *params;
    sim_simd simd;                     /* never SIM_SIMD_AUTO */
    uint8_t *buffer[SIM_LOCAL_SPACES]; /* 64-byte aligned */
    int64_t bytes[SIM_LOCAL_SPACES];   /* 0 for one that this kind of core lacks */
    void *scratch; /* SIM_SCRATCH_BYTES, 64-byte aligned, for use within one instruction */
    const sim_vector_unit *vector_unit; /* NULL for the fast model */
    uint64_t mask[2];
    bool compute;    /* false in `timing` mode: check, cost and count, but touch no data */
    bool timed;      /* false in `values` mode: costs may be skipped */
    bool saturate;   /* the overflow mode */
    bool waveform;   /* as in the launch's spec */
    bool overflowed; /* sticky; set in both modes when finite operands give too large a result */
    int64_t cube_flops, vector_flops, cube_peak_cycles;
    int64_t slow_work; /* host time beyond an instruction's usual, in scalar instructions */
    sim_known_cost known_costs[SIM_KNOWN_COSTS]; /* of recent instructions, as loops repeat them */
} sim_core;

/* Records the fault of the running instruction, whose place and text it adds. Returns false. */
bool sim_raise(sim_core *core, sim_fault_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);

/*
 * Checks a range of an on-chip buffer and shows it to the observer. `alignment` covers the address
 * and the strides in use. Returns the first byte, or NULL after raising a fault. Negative sizes
 * are faults; an empty range is allowed anywhere. `operand` names it in the message.
 */
uint8_t *sim_local(sim_core *core, sim_space space, const sim_range *range, sim_access access,
                   int64_t alignment, const char *operand);

/*
 * The same for global memory; it also counts the traffic and makes `event` a READ or WRITE.
 * Afterwards *data is the first byte, or NULL when there is no data to move (`timing` mode).
 */
bool sim_global(sim_core *core, const sim_range *range, sim_access access, sim_route route,
                sim_event *event, uint8_t **data);

/*
 * As sim_global, for an atomic store. *data is room for the range's bursts, packed, which the
 * caller fills; they are combined with global memory later, in block order.
 */
bool sim_global_atomic(sim_core *core, const sim_range *range, aclsim_dtype type,
                       aclsim_atomic atomic, sim_route route, sim_event *event, uint8_t **data);

/*
 * The units. Each checks and runs one instruction of its group, and returns false after raising a
 * fault. `event` arrives as zero-cycle SIM_EVENT_WORK on the instruction's pipe. The caller has
 * set the host's floating-point state to its default.
 */
bool sim_vector_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                        sim_event *event);
bool sim_cube_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                      sim_event *event);

#ifdef __cplusplus
}
#endif

#endif
