#include "sim/tape.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/buffer.h"

#define ARENA_BYTES ((size_t)1 << 20)
#define SLOTS 128
#define WORDS 8
#define MAX_VARINT_BYTES 10

static_assert(sizeof(sim_event) == WORDS * sizeof(uint64_t), "one mask bit for each word");

struct sim_piece {
    sim_piece *next;
    uint32_t count;
    uint32_t packed_bytes; /* 0 for events as they are */
    sim_event events[];
};

/* Both sides keep the last event that passed through each slot, which its pc chooses. */
typedef struct history {
    bool seen[SLOTS];
    uint64_t words[SLOTS][WORDS];
} history;

static uint64_t *recall(history *past, unsigned slot)
{
    if (!past->seen[slot])
        memset(past->words[slot], 0, sizeof past->words[slot]);
    past->seen[slot] = true;
    return past->words[slot];
}

/* An event becomes its slot, a mask of changed words and their differences, as zigzag varints. */
static size_t pack(const sim_event *events, size_t count, uint8_t *start)
{
    history past;
    memset(past.seen, 0, sizeof past.seen);
    uint8_t *out = start;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[WORDS], *before = recall(&past, events[i].pc % SLOTS);
        memcpy(words, &events[i], sizeof words);
        *out++ = events[i].pc % SLOTS;
        uint8_t *mask = out++;
        *mask = 0;
        if (memcmp(words, before, sizeof words) == 0)
            continue;
        for (unsigned w = 0; w < WORDS; w++) {
            uint64_t change = words[w] - before[w];
            if (change == 0)
                continue;
            *mask |= 1U << w;
            before[w] = words[w];
            for (change = change << 1 ^ (0 - (change >> 63)); change >= 0x80; change >>= 7)
                *out++ = (uint8_t)(change | 0x80);
            *out++ = (uint8_t)change;
        }
    }
    return out - start;
}

static void unpack(const uint8_t *in, size_t count, sim_event *events)
{
    history past;
    memset(past.seen, 0, sizeof past.seen);
    for (size_t i = 0; i < count; i++) {
        uint64_t *words = recall(&past, *in++);
        for (unsigned mask = *in++; mask; mask &= mask - 1) {
            uint64_t change = 0;
            unsigned shift = 0;
            do {
                change |= (uint64_t)(*in & 0x7f) << shift;
                shift += 7;
            } while (*in++ & 0x80);
            words[__builtin_ctz(mask)] += change >> 1 ^ (0 - (change & 1));
        }
        memcpy(&events[i], words, sizeof events[i]);
    }
}

bool sim_tape_open(sim_tape *tape, size_t tracks)
{
    if (!tape->arena)
        tape->arena = malloc(ARENA_BYTES);
    if (!tape->arena || !RESERVE(tape->tracks, tape->capacity, tracks))
        return false;
    memset(tape->tracks, 0, tracks * sizeof *tape->tracks);
    tape->count = tracks;
    atomic_init(&tape->arena_used, 0);
    atomic_init(&tape->packed_bytes, 0);
    return true;
}

void sim_tape_close(sim_tape *tape)
{
    for (size_t i = 0; tape->arena_used > ARENA_BYTES && i < tape->count; i++) {
        for (sim_piece *piece = tape->tracks[i].first, *next; piece; piece = next) {
            next = piece->next;
            if (piece->packed_bytes)
                free(piece);
        }
        free(tape->tracks[i].unpacked);
    }
    tape->count = 0;
}

void sim_tape_free(sim_tape *tape)
{
    free(tape->tracks);
    free(tape->arena);
}

static sim_piece *packed_piece(sim_tape *tape, const sim_event *events, size_t count)
{
    uint8_t packed[SIM_PIECE_EVENTS * (2 + WORDS * MAX_VARINT_BYTES)];
    size_t bytes = pack(events, count, packed);
    sim_piece *piece = malloc(sizeof *piece + bytes);
    if (!piece)
        return NULL;
    memcpy(piece->events, packed, bytes);
    piece->packed_bytes = sizeof *piece + bytes;
    atomic_fetch_add_explicit(&tape->packed_bytes, piece->packed_bytes, memory_order_relaxed);
    return piece;
}

size_t sim_tape_append(sim_tape *tape, size_t track, const sim_event *events, size_t count)
{
    size_t bytes = sizeof(sim_piece) + count * sizeof *events;
    size_t at = atomic_fetch_add_explicit(&tape->arena_used, bytes, memory_order_relaxed);
    sim_piece *piece;
    if (at + bytes <= ARENA_BYTES) {
        piece = (sim_piece *)(tape->arena + at);
        piece->packed_bytes = 0;
        memcpy(piece->events, events, count * sizeof *events);
    } else {
        piece = packed_piece(tape, events, count);
        if (!piece)
            return 0;
        bytes = piece->packed_bytes;
    }
    piece->next = NULL;
    piece->count = count;
    sim_track *list = &tape->tracks[track];
    *(list->first ? &list->last->next : &list->first) = piece;
    list->last = piece;
    return bytes;
}

bool sim_tape_take(sim_tape *tape, size_t track, sim_record *record)
{
    sim_track *list = &tape->tracks[track];
    sim_piece *piece = list->first;
    *record = (sim_record){0};
    if (piece && !piece->packed_bytes) {
        list->first = piece->next;
        *record = (sim_record){piece->events, piece->count};
        return true;
    }
    free(list->unpacked);
    list->unpacked = piece ? malloc(piece->count * sizeof(sim_event)) : NULL;
    if (!list->unpacked)
        return !piece;
    unpack((const uint8_t *)piece->events, piece->count, list->unpacked);
    *record = (sim_record){list->unpacked, piece->count};
    list->first = piece->next;
    atomic_fetch_sub_explicit(&tape->packed_bytes, piece->packed_bytes, memory_order_relaxed);
    free(piece);
    return true;
}
