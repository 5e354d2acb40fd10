/* What the values pass leaves for the timing pass: each core's instructions, in program order. */
#ifndef SIM_RECORD_H
#define SIM_RECORD_H

#include <stddef.h>
#include <stdint.h>

typedef enum sim_event_kind {
    SIM_EVENT_SCALAR, /* only scalar_cycles; one for each scalar instruction if they are traced */
    SIM_EVENT_WORK,   /* keeps its pipe busy for `cycles` */
    SIM_EVENT_READ,   /* a transfer from global memory, whose time the chip decides */
    SIM_EVENT_WRITE,
    SIM_EVENT_SET_FLAG,  /* pipe = from, peer = to */
    SIM_EVENT_WAIT_FLAG, /* pipe = to, peer = from */
    SIM_EVENT_BARRIER,
    SIM_EVENT_SET_CROSS, /* peer = the aclsim_scope */
    SIM_EVENT_WAIT_CROSS,
    SIM_EVENT_END
} sim_event_kind;

/* The way through the core that a READ or WRITE takes. */
typedef enum sim_route {
    SIM_ROUTE_GM_TO_UB,
    SIM_ROUTE_GM_TO_L1,
    SIM_ROUTE_GM_TO_L1_NZ,
    SIM_ROUTE_UB_TO_GM,
    SIM_ROUTE_L0C_TO_GM,
    SIM_ROUTES
} sim_route;

/* `planes` times `rows` bursts of `bytes` each. A stride may be zero or negative. */
typedef struct sim_range {
    uint64_t address;
    int64_t bytes;
    int64_t rows, row_stride;
    int64_t planes, plane_stride;
} sim_range;

typedef struct sim_event {
    uint32_t pc;
    uint32_t scalar_cycles; /* spent by the scalar unit since the last event, with this issue */
    uint8_t kind;
    uint8_t pipe;
    uint8_t peer;
    uint8_t id;     /* of a flag; of a READ or WRITE, the sim_route */
    uint8_t atomic; /* of a WRITE: the aclsim_atomic */
    union {
        struct {
            uint32_t cycles; /* conflicts included */
            uint32_t conflict_cycles;
            uint32_t start_cycles; /* added if the pipe was idle */
            uint32_t drain_cycles; /* until flags and barriers see it done; the pipe is free */
        } work;
        sim_range global; /* its address is an offset in the device's memory, not a pointer */
    };
} sim_event;

/* Part of one core's record. The last part ends with SIM_EVENT_END. */
typedef struct sim_record {
    const sim_event *events;
    size_t count;
} sim_record;

#endif
