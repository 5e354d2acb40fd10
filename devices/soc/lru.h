/* A set of cache lines that drops the least recently used. Lines are numbers below a limit. */
#ifndef DEVICES_SOC_LRU_H
#define DEVICES_SOC_LRU_H

#include <stdbool.h>
#include <stdint.h>

typedef struct lru_set lru_set;

typedef struct lru_counts {
    int64_t missed, dropped_dirty;
} lru_counts;

lru_set *lru_new(int64_t capacity_lines,
                 uint64_t line_limit); /* NULL if the host is out of memory */
void lru_free(lru_set *set);

/* Uses `count` lines from `first`, and adds to `counts`. */
void lru_touch(lru_set *set, uint64_t first, int64_t count, bool write, lru_counts *counts);

/* False if it held none of them. */
bool lru_forget(lru_set *set, uint64_t first, int64_t count);

#endif
