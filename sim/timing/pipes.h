/*
 * The timing pass of one core: it turns a record into cycles.
 *
 * The scalar unit issues events in program order into a bounded queue for each pipe. A pipe runs
 * its queue in order, as far ahead as the timestamps that it knows allow. Only the chip can say
 * how long a global transfer takes, so a pipe stops at one; when no pipe can move, the earliest
 * such transfer goes to the caller. Whatever else is held up depends on one of those, so the
 * caller sees transfers in the order of their start, however the program interleaves them.
 */
#ifndef SIM_TIMING_PIPES_H
#define SIM_TIMING_PIPES_H

#include "sim/params.h"
#include "sim/record.h"
#include "traces/rows.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SIM_MAX_FLAG_IDS 16

typedef struct sim_pipes sim_pipes;

/* What surrounds the core while it runs one part of a block. */
typedef struct sim_pipes_host {
    sim_record (*take)(void *context); /* as sim_launch_take */
    bool (*set_cross)(void *context, const sim_event *event, int64_t cycle); /* false: no memory */
    bool (*wait_cross)(void *context, unsigned id, int64_t *cycle); /* false while it is zero */
    void (*executed)(void *context, const sim_event *event, int64_t start,
                     int64_t end); /* or NULL */
    void *context;
    trace_pipe *totals; /* ACLSIM_PIPES of them, to which the part's cycles are added */
} sim_pipes_host;

typedef enum sim_pipes_state {
    SIM_PIPES_TRANSFER, /* at `cycle`, `event` wants global memory */
    SIM_PIPES_ENDED,    /* at `cycle` */
    SIM_PIPES_BLOCKED,  /* at `event`; only another core can help */
    SIM_PIPES_CUT,      /* the record stopped short at `cycle`, as it does after a fault */
    SIM_PIPES_NO_MEMORY
} sim_pipes_state;

typedef struct sim_pipes_step {
    sim_pipes_state state;
    int64_t cycle;
    const sim_event *event;
} sim_pipes_step;

sim_pipes *sim_pipes_new(const sim_params *params); /* NULL if the host is out of memory */
void sim_pipes_free(sim_pipes *pipes);

void sim_pipes_begin(sim_pipes *pipes, const sim_pipes_host *host, int64_t cycle);

/* Runs as far as it can. Until something changes, it gives the same answer again. */
sim_pipes_step sim_pipes_advance(sim_pipes *pipes);

/* Answers a transfer: when its pipe may start the next one, and when its data has arrived. */
void sim_pipes_transferred(sim_pipes *pipes, const sim_pipes_step *step, int64_t free_cycle,
                           int64_t done_cycle);

#ifdef __cplusplus
}
#endif

#endif
