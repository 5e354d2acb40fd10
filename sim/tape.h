/*
 * Where a launch's records wait for the timing pass. The first pieces lie as they are in an arena.
 * Later ones are packed: each event as the words that differ from the last one at its pc, which in
 * a loop takes a few bytes.
 */
#ifndef SIM_TAPE_H
#define SIM_TAPE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "sim/record.h"

#define SIM_PIECE_EVENTS 256

typedef struct sim_piece sim_piece;

/* One part's record. Only one thread at a time uses it. */
typedef struct sim_track {
    sim_piece *first, *last;
    sim_event *unpacked;
} sim_track;

/* Starts as all zeros, and serves one launch after another. */
typedef struct sim_tape {
    sim_track *tracks;
    size_t count, capacity;
    uint8_t *arena;
    atomic_size_t arena_used;
    atomic_size_t packed_bytes; /* that are waiting */
} sim_tape;

bool sim_tape_open(sim_tape *tape, size_t tracks);
void sim_tape_close(sim_tape *tape); /* drops what was not taken */
void sim_tape_free(sim_tape *tape);

/* Gives the bytes used, or 0 if the host is out of memory. Threads may append to other tracks. */
size_t sim_tape_append(sim_tape *tape, size_t track, const sim_event *events, size_t count);

/* The next piece, valid until the next call for this track. False if the host is out of memory. */
bool sim_tape_take(sim_tape *tape, size_t track, sim_record *record);

#endif
