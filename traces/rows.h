/* What a run reports about each kernel. The layers above fill these in; the writer stores them. */
#ifndef TRACES_ROWS_H
#define TRACES_ROWS_H

#include <aclsim/isa.h>
#include <stdbool.h>
#include <stdint.h>

#define TRACE_NO_TIME INT64_MIN /* in `values` mode; stored as NULL */
#define TRACE_NO_PC UINT32_MAX

/*
 * Cycles of one pipe, as the mean over the cores that ran the kernel and have that pipe, so that
 * busy + stall never exceeds the kernel's cycles. The rest is idle.
 */
typedef struct trace_pipe {
    int64_t busy_cycles;
    int64_t stall_cycles; /* at a flag or barrier, or behind a full queue */
    /* The stall by the pipe that was waited for; ACLSIM_PIPE_ALL stands for other cores. */
    int64_t waited_cycles[ACLSIM_PIPES + 1];
} trace_pipe;

/* Has no padding and no absolute times, so equal launches compare equal byte for byte. */
typedef struct trace_kernel_stats {
    /* From the values pass, summed over cores. */
    int64_t instructions;
    int64_t cube_flops, vector_flops;
    int64_t bytes_read, bytes_written; /* global-memory traffic */
    int64_t transfers, bursts;         /* that made up this traffic */
    int64_t vector_cycles;             /* spent by vector instructions, conflicts included */
    int64_t conflict_cycles;           /* of those, lost to bank conflicts */
    uint32_t conflict_pc;              /* the instruction that lost most, or TRACE_NO_PC */
    uint32_t blocks;
    uint32_t overflowed, estimated; /* 0 or 1 */

    /* From the timing pass; zero in `values` mode. */
    int64_t cycles;           /* from the first block's start to the last one's end */
    int64_t hbm_bytes;        /* the traffic that L2 did not absorb */
    int64_t core_cycles[2];   /* summed over the cores used: [0] vector, [1] cube or coupled */
    int64_t cube_peak_cycles; /* cube steps, summed over cores: its time at peak rate */
    uint32_t cores_used, cores_available;
    trace_pipe pipes[ACLSIM_PIPES];       /* over all cores: the public `pipes` view */
    int64_t pipe_cycles[2][ACLSIM_PIPES]; /* busy cycles summed as core_cycles is */
} trace_kernel_stats;

/* One executed instruction. Cycles count from the kernel's start. */
typedef struct trace_instruction {
    int64_t start_cycle, end_cycle; /* for a wait: the stall */
    uint32_t pc;
    uint32_t block;
    uint32_t conflict_cycles;
    uint16_t core; /* cube or coupled cores first, then vector cores */
    uint8_t pipe;
    uint8_t peer_pipe; /* of set_flag and wait_flag: the other pipe */
    uint8_t flag_id;   /* the nth set of a core's flag pairs with its nth wait */
    uint8_t opcode;
} trace_instruction;

#endif
