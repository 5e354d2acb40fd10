/*
 * The inside of the values pass; docs/core.md explains the rules that it keeps.
 *
 * A machine has one worker for each host thread. In a sweep, workers claim a launch's blocks in
 * order and run each until it ends or waits for other blocks. A block has one part for each core.
 */
#ifndef SIM_STATE_H
#define SIM_STATE_H

#include "isa/numbers/formats.h"
#include "sim/core.h"
#include "sim/memory.h"
#include "sim/pool.h"
#include "sim/range.h"
#include "sim/tape.h"

#define SIM_MAX_BLOCK_PARTS 9
#define SIM_MAX_FLAG_IDS 16
#define SIM_CROSS_IDS 16
#define SIM_SCOPES 3
#define SIM_ENGINES 3
#define SIM_NO_BLOCK UINT32_MAX
#define SIM_MAPPING_HINTS 16
#define SIM_DIRTY_BYTES 256 /* of a buffer, for each bit of its `dirty` map */

/* Work is counted in scalar instructions, and so weighed that it follows the host's time. */
#define SIM_EVENT_WORK_UNITS 12
#define SIM_BYTES_PER_UNIT 16
#define SIM_CUBE_FLOPS_PER_UNIT 128

/* The budget must hold for a vector unit in RTL too, which takes about so many times longer. */
#define SIM_VECTOR_UNIT_SLOWDOWN 48

typedef struct sim_block sim_block;
typedef struct sim_worker sim_worker;

typedef enum sim_core_kind { SIM_COUPLED_CORE, SIM_CUBE_CORE, SIM_VECTOR_CORE } sim_core_kind;
#define SIM_CORE_KINDS 3

/* How a run of instructions ended. */
typedef enum sim_stop {
    SIM_RUNNING,
    SIM_ENDED,
    SIM_STALLED, /* on a cross-core flag; the instruction will be tried again */
    SIM_FAULTED  /* or given up, after the fault of a lower block */
} sim_stop;

typedef struct sim_flags {
    uint32_t pending[ACLSIM_PIPES][ACLSIM_PIPES][SIM_MAX_FLAG_IDS]; /* by from, to and id */
    uint64_t pending_sum;
    uint8_t sent[SIM_SCOPES][SIM_CROSS_IDS]; /* sets that wait for those of other cores */
    uint8_t raised[SIM_CROSS_IDS];
} sim_flags;

typedef struct sim_part {
    sim_core core; /* first, so that the units' services find the part */
    sim_block *block;
    sim_core_kind kind;
    uint32_t number; /* in the launch */
    uint32_t sub_id;
    uint32_t pc;
    bool ended;
    int64_t instructions;
    int64_t recorded_instructions; /* whose cycles events hold already */
    int64_t extra_cycles;          /* of scalar loads and stores, since the last event */
    sim_event *event;              /* of the running instruction, within `events` */

    /* What the block wrote to the buffers, to be cleared for the next. */
    uint64_t *dirty[SIM_LOCAL_SPACES];
    unsigned dirty_spaces;

    /* `timing` mode: 1 for each byte of UB and each register whose true value is unknown. */
    uint8_t *missing_ub;
    uint8_t missing_register[ACLSIM_REGISTERS];
    bool estimated;

    int64_t registers[ACLSIM_REGISTERS];
    sim_flags flags;
    sim_event events[SIM_PIECE_EVENTS];
} sim_part;

typedef struct sim_span {
    uint64_t low, high;
} sim_span;

#define SIM_NO_SPAN ((sim_span){UINT64_MAX, 0})

/* False if the span held these bytes already. */
static inline bool sim_span_widen(sim_span *span, uint64_t low, uint64_t high)
{
    bool wider = low < span->low || high > span->high;
    *span = (sim_span){low < span->low ? low : span->low, high > span->high ? high : span->high};
    return wider;
}

struct sim_block {
    sim_launch *launch;
    sim_worker *worker; /* that runs it now */
    uint32_t index;
    int64_t work, checkpoint; /* done so far; when to call sim_block_poll next */
    int64_t work_at_poll;
    int64_t budget_start; /* the budget covers the work from here on */
    sim_span reached[2];  /* of global memory: by reads, and by writes */
    bool recording;
    size_t record_bytes;
    uint32_t part_count;
    sim_part parts[];
};

/* Atomic stores that wait for the lower blocks. */
typedef struct sim_atomic_log {
    uint8_t *data;
    size_t size, capacity;
    sim_span targets;
} sim_atomic_log;

/* Lost to bank conflicts, by pc. */
typedef struct sim_conflicts {
    int64_t *cycles;
    size_t count, capacity;
} sim_conflicts;

typedef struct sim_totals {
    int64_t instructions, cube_flops, vector_flops, cube_peak_cycles;
    int64_t bytes_read, bytes_written, transfers, bursts;
    int64_t vector_cycles, conflict_cycles;
    bool overflowed, estimated;
} sim_totals;

struct sim_worker {
    _Alignas(128) uint32_t running; /* its block or SIM_NO_BLOCK; under the machine's lock */
    int64_t work;                   /* in this sweep */
    void *scratch;
    sim_block *spare[SIM_ENGINES];
    sim_mapping *hints[SIM_MAPPING_HINTS]; /* by pc, the mapping used last */
    uint64_t hints_unmapped;
    sim_atomic_log atomics;
    sim_totals totals;
    sim_conflicts conflicts;
    sim_fault fault;
};

struct sim_launch {
    sim_machine *machine;
    sim_launch_spec spec;
    uint32_t block_parts;
    uint32_t resident_blocks; /* that the chip runs at once */
    bool recording;
    bool follows_missing; /* in `timing` mode, if the kernel has scalar loads or stores */
    bool resuming;        /* past the first sweep of blocks that wait for each other */

    /* Under the machine's lock while `shared`. */
    uint32_t next_block;
    uint32_t needed_blocks; /* so many run even if the records are over their bound */
    _Atomic uint32_t faulted_block;
    sim_fault fault;
    sim_block **kept; /* by index, blocks that wait for other blocks or have signalled them */
    sim_totals totals;
    sim_conflicts conflicts;

    bool shared; /* other threads have been asked to join this sweep */
    sim_tape tape;
    sim_launch *next_spare;
};

struct sim_machine {
    sim_config config;
    sim_memory memory;
    bool runs[SIM_CORE_KINDS][ISA_OPCODES];
    sim_worker *workers; /* config.threads of them; the first is the caller's */
    sim_launch *spare_launch;
    sim_pool pool;
    pthread_mutex_t lock;
    pthread_cond_t block_left;
};

static inline sim_part *sim_part_of(sim_core *core)
{
    return (sim_part *)core;
}

static inline num_env sim_num_env(const sim_core *core)
{
    return (num_env){core->saturate, core->params->saturate_fp32, core->overflowed};
}

/* ---- machine.c ---- */

const char *sim_core_name(sim_core_kind kind);
bool sim_core_has_pipe(sim_core_kind kind, aclsim_pipe pipe);
bool sim_core_has_space(sim_core_kind kind, sim_space space);

/* ---- launch.c ---- */

void sim_launch_free(sim_launch *launch);

/* ---- sweep.c ---- */

/* Runs blocks until `needed_blocks` have ended and the records are at their bound. */
void sim_sweep(sim_launch *launch, uint32_t needed_blocks);

/* Counts a worker's work, and calls for other threads once they are worth waking. */
void sim_sweep_progress(sim_block *block, int64_t work);

/* Whether the lower blocks are out of the way; if asked to, it waits until they are. */
bool sim_sweep_turn(sim_block *block, bool wait);

bool sim_conflicts_cover(sim_conflicts *conflicts, size_t count);

/* ---- block.c ---- */

sim_block *sim_block_start(sim_launch *launch, sim_worker *worker, uint32_t index);
sim_stop sim_block_run(sim_block *block, sim_worker *worker);
void sim_block_release(sim_block *block, sim_worker *worker);
void sim_block_free(sim_block *block);

/* Checks the budget and sets the next checkpoint. False if the part must stop. */
bool sim_block_poll(sim_part *part);
bool sim_raise_budget(sim_part *part);

/* Moves the part's events to the tape. */
void sim_part_flush(sim_part *part);
void sim_part_dirty(sim_part *part, sim_space space, int64_t low, int64_t high);

/* ---- interpret.c ---- */

sim_stop sim_interpret(sim_part *part);

/* ---- access.c ---- */

/*
 * The two halves of sim_global. The mapping is NULL if the range is empty, or if a guessed address
 * lies outside memory. SIM_READ_WRITE stands for an atomic store.
 */
bool sim_global_mapping(sim_part *part, const sim_range *range, sim_access access,
                        sim_mapping **mapping);
void sim_global_event(const sim_part *part, const sim_range *range, const sim_mapping *mapping,
                      sim_access access, sim_route route, sim_event *event);

/* ---- scalar.c, sync.c and transfer.c: as the units in core.h ---- */

bool sim_scalar_access(sim_part *part, const uint64_t *instruction);
sim_stop sim_sync_execute(sim_part *part, aclsim_opcode opcode, const isa_operands *operands,
                          sim_event *event);
bool sim_transfer_execute(sim_core *core, const uint64_t *instruction, const isa_operands *operands,
                          sim_event *event);

/* Whether a block has made sets of scope `all` that no core has received yet. */
bool sim_sync_has_signalled(const sim_block *block);

/* Completes the meetings of scope `all`, between sweeps. False if there were none. */
bool sim_sync_meet(sim_launch *launch);

/* Raises the fault of a block that can never go on. */
void sim_sync_raise_stall(sim_block *block);

/* ---- atomic.c ---- */

/* Applies the worker's logged atomic stores, once it is the block's turn. */
void sim_atomic_flush(sim_block *block);

/* ---- missing.c ---- */

bool sim_missing_matters(const aclsim_kernel *kernel);

/* Passes the marks of an instruction's registers on, before it runs. */
void sim_missing_follow(sim_part *part, const uint64_t *instruction);

/* A register's value in place of a missing element. */
int64_t sim_missing_value(const sim_part *part, aclsim_dtype type);

#endif
