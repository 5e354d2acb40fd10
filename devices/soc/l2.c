#include "devices/soc/l2.h"

#include <stdlib.h>
#include <string.h>

#include "devices/soc/lru.h"
#include "isa/base/shape.h"

/* A stripe is one granule for each slice. */
enum { SLICES = 8, GRANULE_LINES = 16, STRIPE_LINES = SLICES * GRANULE_LINES };

/*
 * A matrix product reads the same tiles over and over. A read of just the range that was read a
 * short while ago is a hit, and its lines are not walked again.
 */
enum { RECENT_READS = 4096, RECENT_MIN_LINES = 32, RECENT_SHARE = 8 };

typedef struct recent_read {
    sim_range range;
    int64_t lines;
    int64_t walked_lines; /* the cache's count before it */
} recent_read;

struct l2_cache {
    int line_shift;
    lru_set *slices[SLICES];
    int64_t owed_lines; /* dropped while dirty; later misses pay for writing them back */
    int64_t walked_lines, recent_lines;
    recent_read recent[RECENT_READS];
};

l2_cache *l2_new(int64_t capacity_bytes, int64_t spread_bytes, int64_t line_bytes,
                 uint64_t address_bytes)
{
    l2_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->line_shift = __builtin_ctzll((uint64_t)line_bytes);
    cache->recent_lines = (capacity_bytes - spread_bytes) / line_bytes / RECENT_SHARE;
    for (int64_t i = 0; i < SLICES; i++) {
        int64_t bytes = capacity_bytes + spread_bytes * (2 * i + 1 - SLICES) / SLICES;
        cache->slices[i] = lru_new(bytes / line_bytes / SLICES,
                                   (address_bytes >> cache->line_shift) / SLICES + GRANULE_LINES);
        if (!cache->slices[i]) {
            l2_free(cache);
            return NULL;
        }
    }
    return cache;
}

void l2_free(l2_cache *cache)
{
    for (int i = 0; cache && i < SLICES; i++)
        lru_free(cache->slices[i]);
    free(cache);
}

static uint64_t scramble(uint64_t number)
{
    return number * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* Each stripe starts at a slice of its own, so that no stride keeps to one. */
static lru_set *slice_of(const l2_cache *cache, uint64_t line)
{
    return cache->slices[(line / GRANULE_LINES + scramble(line / STRIPE_LINES)) % SLICES];
}

static uint64_t line_in_slice(uint64_t line)
{
    return line / STRIPE_LINES * GRANULE_LINES + line % GRANULE_LINES;
}

static int64_t left_in_granule(uint64_t line, uint64_t end)
{
    return min_i64((int64_t)(end - line), (int64_t)(GRANULE_LINES - line % GRANULE_LINES));
}

static void touch_burst(l2_cache *cache, uint64_t address, int64_t bytes, bool write,
                        l2_traffic *traffic)
{
    uint64_t line = address >> cache->line_shift,
             end = ((address + (uint64_t)bytes - 1) >> cache->line_shift) + 1;
    lru_counts counts = {0};
    traffic->lines += (int64_t)(end - line);
    for (int64_t count; line < end; line += (uint64_t)count) {
        count = left_in_granule(line, end);
        lru_touch(slice_of(cache, line), line_in_slice(line), count, write, &counts);
    }
    traffic->missed_lines += counts.missed;
    traffic->missed_bursts += counts.missed > 0;
    cache->owed_lines += counts.dropped_dirty;
}

/* Folds a dimension into the burst if it leaves no whole line out. */
static void fold(sim_range *range, int64_t *count, int64_t stride, int64_t line_bytes)
{
    if (*count < 2 || llabs(stride) >= range->bytes + line_bytes)
        return;
    range->address += (uint64_t)(min_i64(stride, 0) * (*count - 1));
    range->bytes += llabs(stride) * (*count - 1);
    *count = 1;
}

static l2_traffic walk(l2_cache *cache, sim_range range, bool write)
{
    int64_t line_bytes = INT64_C(1) << cache->line_shift;
    fold(&range, &range.rows, range.row_stride, line_bytes);
    fold(&range, &range.planes, range.plane_stride, line_bytes);
    fold(&range, &range.rows, range.row_stride, line_bytes);
    l2_traffic traffic = {0};
    for (int64_t plane = 0; plane < range.planes; plane++)
        for (int64_t row = 0; row < range.rows; row++)
            touch_burst(cache,
                        range.address +
                            (uint64_t)(plane * range.plane_stride + row * range.row_stride),
                        range.bytes, write, &traffic);
    cache->walked_lines += traffic.lines;
    traffic.written_back_lines = min_i64(cache->owed_lines, traffic.missed_lines);
    cache->owed_lines -= traffic.written_back_lines;
    return traffic;
}

l2_traffic l2_access(l2_cache *cache, const sim_range *range, bool write)
{
    if (range->bytes <= 0)
        return (l2_traffic){0};
    if (write ||
        max_i64(range->rows * range->planes, range->bytes >> cache->line_shift) < RECENT_MIN_LINES)
        return walk(cache, *range, write);

    recent_read *recent = &cache->recent[scramble(range->address) % RECENT_READS];
    if (cache->walked_lines - recent->walked_lines < cache->recent_lines &&
        memcmp(&recent->range, range, sizeof *range) == 0)
        return (l2_traffic){.lines = recent->lines};
    l2_traffic traffic = walk(cache, *range, false);
    *recent = (recent_read){*range, traffic.lines, cache->walked_lines - traffic.lines};
    return traffic;
}

void l2_invalidate(l2_cache *cache, uint64_t address, uint64_t bytes)
{
    if (bytes == 0)
        return;
    uint64_t line = address >> cache->line_shift,
             end = ((address + bytes - 1) >> cache->line_shift) + 1;
    bool held = false;
    while (line < end) {
        uint64_t stripes = line % STRIPE_LINES ? 0 : (end - line) / STRIPE_LINES;
        for (int i = 0; stripes && i < SLICES; i++)
            held |=
                lru_forget(cache->slices[i], line_in_slice(line), (int64_t)stripes * GRANULE_LINES);
        if (!stripes)
            held |=
                lru_forget(slice_of(cache, line), line_in_slice(line), left_in_granule(line, end));
        line += stripes ? stripes * STRIPE_LINES : (uint64_t)left_in_granule(line, end);
    }
    if (held)
        cache->walked_lines += cache->recent_lines; /* no read counts as recent any more */
}
