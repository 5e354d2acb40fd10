/*
 * Recency is kept in epochs, so that touching a line costs one store. Each line is stamped with
 * the epoch of its last use, an epoch closes once it has a 64th of the capacity, and a full cache
 * drops its oldest epoch whole. A line is present if its stamp is no older than that.
 *
 * A matrix product reads the same tiles over and over. A read of just the range that was read in
 * the last few epochs is a hit, and its lines are not walked again.
 */
#include "devices/soc/l2.h"

#include <stdlib.h>
#include <string.h>

#include "isa/base/buffer.h"
#include "isa/base/shape.h"

enum {
    EPOCHS_WHEN_FULL = 64,
    MAX_EPOCHS = 4096, /* lines move to new epochs and leave old ones nearly empty */
    LAST_EPOCH = INT32_MAX,
    PAGE_LINES = 4096,
    RECENT_READS = 4096,
    RECENT_EPOCHS = 8,
    RECENT_MIN_LINES = 32
};

typedef struct stamp_page {
    struct stamp_page *next;
    size_t index;
    uint32_t newest;
    uint32_t stamps[PAGE_LINES]; /* twice the epoch, plus one if the line is dirty */
} stamp_page;

typedef struct epoch {
    int32_t lines, dirty_lines;
} epoch;

typedef struct recent_read {
    sim_range range;
    int64_t lines;
    uint64_t invalidations;
    uint32_t epoch;
} recent_read;

struct l2_cache {
    int line_shift;
    int64_t capacity_lines, epoch_lines, held_lines;
    int64_t owed_lines; /* dropped while dirty; later misses pay for writing them back */
    uint32_t oldest, current;
    uint64_t invalidations;
    stamp_page **directory, *pages;
    size_t directory_size, page_count, sweep_at;
    epoch epochs[MAX_EPOCHS];
    recent_read recent[RECENT_READS];
};

l2_cache *l2_new(int64_t capacity_bytes, int64_t line_bytes, uint64_t address_bytes)
{
    l2_cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    cache->line_shift = __builtin_ctzll((uint64_t)line_bytes);
    cache->capacity_lines = capacity_bytes / line_bytes;
    cache->epoch_lines = max_i64(1, cache->capacity_lines / EPOCHS_WHEN_FULL);
    cache->oldest = cache->current = 1;
    cache->directory_size = (address_bytes >> cache->line_shift) / PAGE_LINES + 1;
    cache->directory = calloc(cache->directory_size, sizeof(stamp_page *));
    if (cache->directory)
        return cache;
    free(cache);
    return NULL;
}

/* Frees the pages that hold no line, which bounds the memory of a sweep through a huge device. */
static void sweep_pages(l2_cache *cache)
{
    for (stamp_page **link = &cache->pages, *page; (page = *link);) {
        if (page->newest >= cache->oldest) {
            link = &page->next;
            continue;
        }
        *link = page->next;
        cache->directory[page->index] = NULL;
        cache->page_count--;
        free(page);
    }
    cache->sweep_at = 2 * cache->page_count + 256;
}

static void drop_everything(l2_cache *cache)
{
    cache->oldest = UINT32_MAX;
    sweep_pages(cache);
    cache->oldest = cache->current = 1;
    cache->held_lines = 0;
    cache->invalidations++;
}

void l2_free(l2_cache *cache)
{
    if (!cache)
        return;
    drop_everything(cache);
    free(cache->directory);
    free(cache);
}

static stamp_page *page_for(l2_cache *cache, size_t index)
{
    if (index >= cache->directory_size || cache->capacity_lines == 0)
        return NULL;
    if (cache->directory[index])
        return cache->directory[index];
    if (cache->page_count >= cache->sweep_at)
        sweep_pages(cache);
    stamp_page *page = calloc(1, sizeof *page);
    if (page) {
        page->next = cache->pages;
        page->index = index;
        cache->pages = cache->directory[index] = page;
        cache->page_count++;
    }
    return page;
}

static epoch *epoch_at(l2_cache *cache, uint32_t number)
{
    return &cache->epochs[number % MAX_EPOCHS];
}

static void make_room(l2_cache *cache)
{
    if (epoch_at(cache, cache->current)->lines >= cache->epoch_lines &&
        ++cache->current == LAST_EPOCH) {
        drop_everything(cache);
        memset(cache->epochs, 0, sizeof cache->epochs);
    }
    while (cache->held_lines > cache->capacity_lines ||
           cache->current - cache->oldest == MAX_EPOCHS) {
        epoch *dropped = epoch_at(cache, cache->oldest++);
        cache->held_lines -= dropped->lines;
        cache->owed_lines += dropped->dirty_lines;
        *dropped = (epoch){0};
    }
}

/* Takes a present line out of its epoch's counts. */
static void withdraw(l2_cache *cache, uint32_t stamp)
{
    epoch *from = epoch_at(cache, stamp / 2);
    from->lines--;
    from->dirty_lines -= (int32_t)(stamp & 1);
    cache->held_lines--;
}

static void touch_lines(l2_cache *cache, uint64_t line, uint64_t end, bool write,
                        l2_traffic *traffic)
{
    traffic->lines += (int64_t)(end - line);
    bool missing = false;
    while (line < end) {
        stamp_page *page = page_for(cache, line / PAGE_LINES);
        if (!page) {
            traffic->missed_lines += (int64_t)(end - line);
            traffic->missed_runs++;
            cache->owed_lines += write ? (int64_t)(end - line) : 0;
            return;
        }
        epoch *current = epoch_at(cache, cache->current);
        int64_t count = min_i64((int64_t)(end - line), (int64_t)(PAGE_LINES - line % PAGE_LINES));
        count = min_i64(count, cache->epoch_lines - current->lines);
        uint32_t *stamps = &page->stamps[line % PAGE_LINES];
        for (int64_t i = 0; i < count; i++) {
            bool present = stamps[i] / 2 >= cache->oldest;
            uint32_t dirty = write | (present & stamps[i]);
            if (present)
                withdraw(cache, stamps[i]);
            traffic->missed_lines += !present;
            traffic->missed_runs += !present && !missing;
            missing = !present;
            stamps[i] = cache->current * 2 + dirty;
            current->dirty_lines += (int32_t)dirty;
        }
        current->lines += (int32_t)count;
        cache->held_lines += count;
        page->newest = cache->current;
        line += (uint64_t)count;
        make_room(cache);
    }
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
    for (int64_t plane = 0; plane < range.planes; plane++) {
        for (int64_t row = 0; row < range.rows; row++) {
            uint64_t first =
                range.address + (uint64_t)(plane * range.plane_stride + row * range.row_stride);
            uint64_t last = first + (uint64_t)range.bytes - 1;
            touch_lines(cache, first >> cache->line_shift, (last >> cache->line_shift) + 1, write,
                        &traffic);
        }
    }
    traffic.written_back_lines = min_i64(cache->owed_lines, traffic.missed_lines);
    cache->owed_lines -= traffic.written_back_lines;
    return traffic;
}

l2_traffic l2_access(l2_cache *cache, const sim_range *range, bool write)
{
    if (range->bytes <= 0)
        return (l2_traffic){0};
    if (write || (range->rows * range->planes < RECENT_MIN_LINES &&
                  range->bytes >> cache->line_shift < RECENT_MIN_LINES))
        return walk(cache, *range, write);

    recent_read *recent =
        &cache->recent[(range->address * UINT64_C(0x9e3779b97f4a7c15) >> 32) % RECENT_READS];
    if (recent->epoch >= cache->oldest && cache->current - recent->epoch < RECENT_EPOCHS &&
        recent->invalidations == cache->invalidations && cache->capacity_lines > 0 &&
        memcmp(&recent->range, range, sizeof *range) == 0)
        return (l2_traffic){.lines = recent->lines};
    *recent = (recent_read){*range, 0, cache->invalidations, cache->current};
    l2_traffic traffic = walk(cache, *range, false);
    recent->lines = traffic.lines;
    return traffic;
}

void l2_invalidate(l2_cache *cache, uint64_t address, uint64_t bytes)
{
    if (bytes == 0)
        return;
    uint64_t end = ((address + bytes - 1) >> cache->line_shift) + 1;
    for (uint64_t line = address >> cache->line_shift;
         line < end && line / PAGE_LINES < cache->directory_size;) {
        stamp_page *page = cache->directory[line / PAGE_LINES];
        uint64_t page_end = (line / PAGE_LINES + 1) * PAGE_LINES;
        for (; page && page->newest >= cache->oldest && line < end && line < page_end; line++) {
            uint32_t *stamp = &page->stamps[line % PAGE_LINES];
            if (*stamp / 2 >= cache->oldest) {
                withdraw(cache, *stamp);
                *stamp = 0;
                cache->invalidations++;
            }
        }
        line = page_end;
    }
}
