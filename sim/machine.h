/*
 * The values pass: one chip's cores and global memory, running launches on host threads.
 * One thread at a time may use a machine; different machines are independent.
 */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "isa/kernel.h"
#include "sim/params.h"
#include "sim/record.h"
#include "traces/rows.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum sim_mode { SIM_MODE_FULL, SIM_MODE_VALUES, SIM_MODE_TIMING } sim_mode;
typedef enum sim_simd { SIM_SIMD_AUTO, SIM_SIMD_AVX512, SIM_SIMD_AVX2, SIM_SIMD_PORTABLE } sim_simd;
typedef enum sim_access { SIM_READ = 1, SIM_WRITE = 2, SIM_READ_WRITE = 3 } sim_access;

typedef enum sim_fault_kind {
    SIM_FAULT_NONE,
    SIM_FAULT_RANGE, /* out of bounds, on chip or in global memory */
    SIM_FAULT_ALIGNMENT,
    SIM_FAULT_OPERAND,     /* a bad count or stride, a division by zero, a trap */
    SIM_FAULT_UNSUPPORTED, /* this core or chip lacks the instruction or type */
    SIM_FAULT_FLAG,        /* a bad id, or too many sets pending */
    SIM_FAULT_DEADLOCK,
    SIM_FAULT_BUDGET,
    SIM_FAULT_HOST_MEMORY,
    SIM_FAULT_VECTOR_UNIT /* raised by a sim_vector_unit */
} sim_fault_kind;

typedef struct sim_fault {
    sim_fault_kind kind;
    bool vector_core; /* on a split chip's vector core */
    uint32_t block, pc;
    char message[1024];     /* the kernel, block, pc, instruction text and cause */
    uint64_t stray_address; /* of a transfer that began outside all allocations; else 0 */
} sim_fault;

/* Lets another implementation stand in for, or check, the fast vector model. */
struct sim_core;
typedef struct sim_vector_unit {
    /* As sim_vector_execute, which it may call. Several threads call it at once. */
    bool (*execute)(void *context, struct sim_core *core, const uint64_t *instruction,
                    const isa_operands *operands, sim_event *event);
    void *context;
} sim_vector_unit;

/*
 * Sees each core's accesses and synchronisation in program order. Several threads call it at once,
 * for different parts. `event` has the pc and pipe; a global range has the device pointer.
 */
typedef struct sim_observer {
    void (*access)(void *context, uint32_t part, const sim_event *event, sim_space space,
                   const sim_range *range, sim_access access);
    void (*sync)(void *context, uint32_t part, const sim_event *event); /* SET_FLAG to END */
    /* After each instruction that is more than register arithmetic, and before its `sync`. */
    void (*step)(void *context, uint32_t part, const sim_event *event, bool has_overflowed);
    void (*meeting)(void *context); /* of scope `all` has completed; no core is running */
    void *context;
} sim_observer;

typedef struct sim_config {
    sim_params params;
    int64_t memory_bytes;
    sim_mode mode;
    sim_simd simd; /* one that the host lacks is refused */
    int threads;   /* 0 for all the host's cores */
    const sim_vector_unit *vector_unit;
} sim_config;

typedef struct sim_machine sim_machine;

#define SIM_DEFAULT_BUDGET INT64_C(500000000) /* where the parameters give 0 */

aclsim_status sim_machine_new(const sim_config *config, sim_machine **machine, aclsim_error *error);
void sim_machine_free(sim_machine *machine);

/* ---- Global memory ---- */

/*
 * A device pointer is the base plus an offset below memory_bytes. The base is aligned to 1 GiB,
 * and the host faults if it dereferences any such pointer. Only touched pages cost host memory.
 */
uint64_t sim_memory_base(const sim_machine *machine);

/* A kernel's transfer must lie within one mapped range. Unmapping drops the contents. */
aclsim_status sim_memory_map(sim_machine *machine, uint64_t address, uint64_t bytes,
                             aclsim_error *error);
void sim_memory_unmap(sim_machine *machine, uint64_t address);

/* False unless the range is mapped. `timing` mode neither reads nor writes a large range. */
bool sim_memory_write(sim_machine *machine, uint64_t address, const void *data, uint64_t bytes);
bool sim_memory_read(sim_machine *machine, uint64_t address, void *data, uint64_t bytes);
bool sim_memory_fill(sim_machine *machine, uint64_t address, uint8_t value, uint64_t bytes);
bool sim_memory_copy(sim_machine *machine, uint64_t dst, uint64_t src, uint64_t bytes);

/* The bytes themselves; NULL if the range is not mapped, or `timing` mode does not keep it. */
void *sim_memory_data(sim_machine *machine, uint64_t address, uint64_t bytes);

/* ---- Launches ---- */

#define SIM_MAX_BLOCKS 65535

/* What it points to must outlive the launch. */
typedef struct sim_launch_spec {
    const aclsim_kernel *kernel;
    uint32_t blocks;
    const void *args;
    size_t arg_bytes;
    bool saturate;
    bool waveform;                /* asks the sim_vector_unit to record its signals */
    bool record_scalars;          /* for an instruction-level trace; changes no time */
    const sim_observer *observer; /* or NULL */
} sim_launch_spec;

/*
 * A part is one core's share of a block. A mixed block has 1 + vector_cores / cube_cores parts,
 * the cube core's first, and any other block has one. Parts are numbered in block order.
 * Several launches may be open on one machine.
 */
typedef struct sim_launch sim_launch;

/* Starts the values pass, which runs ahead as far as the bound on record memory allows. */
aclsim_status sim_launch_start(sim_machine *machine, const sim_launch_spec *spec,
                               sim_launch **launch, aclsim_error *error);

/*
 * The next piece of a part's record, running cores further if need be; it frees the previous piece.
 * Empty after the END event, and once the launch has faulted. Not for `values` mode.
 */
sim_record sim_launch_take(sim_launch *launch, uint32_t part);

/*
 * Runs what is left, fills in the values pass's share of `stats`, and frees the launch. Returns
 * false after a fault, which is then that of the lowest block, whatever the number of threads.
 */
bool sim_launch_finish(sim_launch *launch, trace_kernel_stats *stats, sim_fault *fault);

#ifdef __cplusplus
}
#endif

#endif
