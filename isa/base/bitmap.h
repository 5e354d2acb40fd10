/* Runs of bits in an array of words. Each function takes bits `low` up to `high`, low < high. */
#ifndef ISA_BASE_BITMAP_H
#define ISA_BASE_BITMAP_H

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t bitmap_words(uint64_t bits)
{
    return bits / 64 + 1;
}

static inline void bitmap_fill(uint64_t *map, uint64_t low, uint64_t high, bool value)
{
    uint64_t last = (high - 1) / 64, mask = UINT64_MAX << low % 64;
    for (uint64_t word = low / 64; word <= last; word++, mask = UINT64_MAX) {
        if (word == last)
            mask &= UINT64_MAX >> (63 - (high - 1) % 64);
        map[word] = value ? map[word] | mask : map[word] & ~mask;
    }
}

/* The first bit with that value, or `high`. */
static inline uint64_t bitmap_find(const uint64_t *map, uint64_t low, uint64_t high, bool value)
{
    uint64_t mask = UINT64_MAX << low % 64;
    for (uint64_t word = low / 64; word * 64 < high; word++, mask = UINT64_MAX) {
        uint64_t found = (value ? map[word] : ~map[word]) & mask;
        if (found) {
            uint64_t bit = word * 64 + (uint64_t)__builtin_ctzll(found);
            return bit < high ? bit : high;
        }
    }
    return high;
}

#endif
