/*
 * The inside of a watch. Each pipe has a time, which rises at its flags and barriers, and knows up
 * to which time every pipe's work has ended: a vector clock, which flags carry along.
 */
#ifndef SIM_CHECK_STATE_H
#define SIM_CHECK_STATE_H

#include "sim/check/watch.h"

typedef struct pipe_clock {
    uint32_t ended[ACLSIM_PIPES];
} pipe_clock;

typedef struct watch_place {
    uint32_t part, pc;
    uint8_t pipe;
    bool writes;
} watch_place;

/* A flaw before it is put into words. A flag's has its pipes in the two places. */
typedef struct watch_flaw {
    audit_rule rule;
    watch_place later, earlier;
    sim_space space;
    uint64_t address; /* or a flag's id */
    bool left_set;
} watch_flaw;

/* A moment in a launch: the meetings of all blocks so far << 32 | the block's cross-core steps. */
typedef uint64_t watch_stamp;
#define WATCH_NEVER UINT64_MAX

typedef struct watch_transfer {
    strided range;
    watch_place place;
    bool reads;
    uint32_t time;
    pipe_clock after;
    watch_stamp acquired; /* its core's last wait_cross before it */
    watch_stamp released; /* the first set_cross that waits for it */
} watch_transfer;

#define WATCH_CORE_FLAWS 4

/* One core's results, which only its own thread touches until the launch ends. */
typedef struct watch_core {
    struct watch_pipes *pipes; /* while it runs */
    watch_transfer *transfers;
    size_t count, capacity;
    bool is_partial;
    uint64_t stray_low, stray_high;
    watch_flaw flaws[WATCH_CORE_FLAWS];
    size_t flaw_count;
    bool overflowed, has_met;
    uint32_t overflow_pc;
} watch_core;

struct sim_watch {
    sim_observer observer;
    const aclsim_kernel *kernel;
    int64_t ub_bytes;
    bool strict;
    uint32_t block_parts, part_count, meetings;
    size_t transfer_limit; /* for each core */
    watch_core **cores;
    uint32_t *block_steps;
    watch_flaw flaws[AUDIT_MAX_FLAWS - 1]; /* room is left for a fault */
    size_t flaw_count;
    kernel_audit audit;
};

/* Adds a flaw unless the list is full or has one with the same cause. */
void watch_add_flaw(watch_flaw *list, size_t *count, size_t limit, const watch_flaw *flaw);

/* ---- pipes.c ---- */

sim_observer watch_observer(sim_watch *watch);
void watch_pipes_free(struct watch_pipes *pipes);

/* ---- global.c ---- */

void watch_find_races(sim_watch *watch);

/* ---- words.c ---- */

void watch_describe(const sim_watch *watch, const watch_flaw *flaw, audit_flaw *words);
void watch_describe_place(const sim_watch *watch, uint32_t part, uint32_t pc, char *text,
                          size_t size);

#endif
