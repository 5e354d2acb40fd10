/* What the core needs to know about its chip. A profile supplies it. */
#ifndef SIM_PARAMS_H
#define SIM_PARAMS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum sim_space { SIM_UB, SIM_L1, SIM_L0A, SIM_L0B, SIM_L0C, SIM_BIAS, SIM_GM } sim_space;
#define SIM_LOCAL_SPACES SIM_GM

/* Vector instructions that cost alike. */
typedef enum sim_vector_class {
    SIM_VECTOR_SIMPLE, /* arithmetic, logic, compare, select, copy, fill, reciprocals */
    SIM_VECTOR_SLOW,   /* exp, ln, sqrt, div */
    SIM_VECTOR_CAST,
    SIM_VECTOR_REDUCE,       /* of a whole repeat */
    SIM_VECTOR_BLOCK_REDUCE, /* of each block */
    SIM_VECTOR_INDEXED,      /* gather, scatter */
    SIM_VECTOR_TRANSPOSE,
    SIM_VECTOR_CLASSES
} sim_vector_class;

typedef struct sim_vector_cost {
    int64_t repeat_cycles[2]; /* [0] for 16-bit and narrower types, [1] for wider ones */
    int64_t drain_cycles;     /* after the last repeat, until the results can be read */
} sim_vector_cost;

/* A path between two on-chip buffers. */
typedef struct sim_path {
    int64_t start_cycles;
    int64_t bytes_per_cycle;
} sim_path;

typedef struct sim_params {
    bool split;                      /* separate cube and vector cores */
    int64_t cube_cores;              /* all the cores of a coupled chip */
    int64_t vector_cores;            /* on a split chip, a multiple of cube_cores; else 0 */
    int64_t bytes[SIM_LOCAL_SPACES]; /* 0 for a buffer that the chip lacks */
    int64_t flag_ids;
    int64_t queue_depth;         /* instructions that a pipe holds before the scalar unit stalls */
    bool saturate_fp32;          /* saturating mode covers fp32 results too */
    int64_t budget_instructions; /* a block's work without new data; more is an endless loop */

    int64_t scalar_cycles;     /* one scalar instruction, or the issue of any other */
    int64_t scalar_ub_cycles;  /* ld_ub, st_ub */
    int64_t scalar_gm_cycles;  /* ld_gm, st_gm */
    int64_t flag_cycles;       /* from a set to the release of its wait */
    int64_t cross_flag_cycles; /* the same between cores */

    int64_t vector_start_cycles; /* paid when the pipe was idle */
    sim_vector_cost vector[SIM_VECTOR_CLASSES];
    int64_t bank_groups; /* each serves one 32-byte row a cycle for reads, and one for writes */
    int64_t bank_slice_bytes; /* each such slice of UB has its own bank in every group */

    uint32_t cube_types; /* set of the factor types that mmad has */
    int64_t cube_start_cycles;
    int64_t cube_drain_cycles;
    int64_t cube_extra_cycles; /* that it loses in every thousand steps */
    int64_t cube_fp32_depth;   /* k of one fp32 step; 16-bit types take 16, and int8 32 */
    sim_path l1_to_l0a, l1_to_l0b, l1_to_bias, l0c_to_ub, ub_to_l1, l1_fill;
} sim_params;

#endif
