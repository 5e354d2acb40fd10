/*
 * Recency is kept in epochs, so that using a line costs one store. Each line is stamped with the
 * epoch of its last use, an epoch closes once it has a 64th of the capacity, and a full set drops
 * its oldest epoch whole. A line is present if its stamp is no older than that.
 */
#include "devices/soc/lru.h"

#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"

enum {
    EPOCHS_WHEN_FULL = 64,
    MAX_EPOCHS = 2048, /* lines move to new epochs and leave old ones nearly empty */
    LAST_EPOCH = INT32_MAX,
    PAGE_LINES = 2048
};

typedef struct stamp_page {
    uint32_t stamps[PAGE_LINES]; /* twice the epoch, plus one if the line is dirty */
    uint32_t newest;
    size_t index;
    struct stamp_page *next;
} stamp_page;

typedef struct epoch {
    int32_t lines, dirty_lines;
} epoch;

struct lru_set {
    int64_t capacity_lines, epoch_lines, held_lines;
    uint32_t oldest, current;
    stamp_page *pages;
    size_t directory_size, page_count, sweep_at;
    epoch epochs[MAX_EPOCHS];
    stamp_page *directory[];
};

lru_set *lru_new(int64_t capacity_lines, uint64_t line_limit)
{
    size_t pages = capacity_lines ? line_limit / PAGE_LINES + 1 : 0;
    lru_set *set = calloc(1, sizeof *set + pages * sizeof(stamp_page *));
    if (set) {
        set->capacity_lines = capacity_lines;
        set->epoch_lines = max_i64(1, capacity_lines / EPOCHS_WHEN_FULL);
        set->oldest = set->current = 1;
        set->directory_size = pages;
    }
    return set;
}

/* Frees the pages that hold no line, which bounds the memory of a sweep through a huge device. */
static void sweep_pages(lru_set *set)
{
    for (stamp_page **link = &set->pages, *page; (page = *link);) {
        if (page->newest >= set->oldest) {
            link = &page->next;
            continue;
        }
        *link = page->next;
        set->directory[page->index] = NULL;
        set->page_count--;
        free(page);
    }
    set->sweep_at = 2 * set->page_count + 64;
}

static void drop_everything(lru_set *set)
{
    set->oldest = UINT32_MAX;
    sweep_pages(set);
    set->oldest = set->current = 1;
    set->held_lines = 0;
    memset(set->epochs, 0, sizeof set->epochs);
}

void lru_free(lru_set *set)
{
    if (set)
        drop_everything(set);
    free(set);
}

static stamp_page *page_for(lru_set *set, size_t index)
{
    if (index >= set->directory_size)
        return NULL;
    if (set->directory[index])
        return set->directory[index];
    if (set->page_count >= set->sweep_at)
        sweep_pages(set);
    stamp_page *page = calloc(1, sizeof *page);
    if (page) {
        page->next = set->pages;
        page->index = index;
        set->pages = set->directory[index] = page;
        set->page_count++;
    }
    return page;
}

static epoch *epoch_at(lru_set *set, uint32_t number)
{
    return &set->epochs[number % MAX_EPOCHS];
}

static void make_room(lru_set *set, lru_counts *counts)
{
    if (epoch_at(set, set->current)->lines >= set->epoch_lines && ++set->current == LAST_EPOCH)
        drop_everything(set);
    while (set->held_lines > set->capacity_lines || set->current - set->oldest == MAX_EPOCHS) {
        epoch *dropped = epoch_at(set, set->oldest++);
        set->held_lines -= dropped->lines;
        counts->dropped_dirty += dropped->dirty_lines;
        *dropped = (epoch){0};
    }
}

/* Restamps lines, and gives how many were present. Neighbours mostly share a stamp. */
static int64_t restamp(lru_set *set, uint32_t *stamps, int64_t count, uint32_t stamp)
{
    int64_t held = 0;
    for (int64_t i = 0; i < count;) {
        uint32_t old = stamps[i];
        bool present = old / 2 >= set->oldest;
        uint32_t new = stamp ? stamp | (present & old) : 0;
        int32_t run = 0;
        const uint32_t olds[] = {old, old, old, old}, news[] = {new, new, new, new};
        const int32_t step = COUNT_OF(olds);
        for (; i + step <= count && !memcmp(stamps + i, olds, sizeof olds); i += step, run += step)
            memcpy(stamps + i, news, sizeof news);
        for (; i < count && stamps[i] == old; run++)
            stamps[i++] = new;
        if (present) {
            epoch_at(set, old / 2)->lines -= run;
            epoch_at(set, old / 2)->dirty_lines -= old & 1 ? run : 0;
            held += run;
        }
        epoch_at(set, set->current)->dirty_lines += new & 1 ? run : 0;
    }
    set->held_lines -= held;
    return held;
}

static int64_t left_in_page(uint64_t line)
{
    return (int64_t)(PAGE_LINES - line % PAGE_LINES);
}

void lru_touch(lru_set *set, uint64_t first, int64_t count, bool write, lru_counts *counts)
{
    while (count > 0) {
        stamp_page *page = page_for(set, first / PAGE_LINES);
        if (!page) {
            counts->missed += count;
            counts->dropped_dirty += write ? count : 0;
            return;
        }
        epoch *current = epoch_at(set, set->current);
        int64_t part =
            min_i64(min_i64(count, left_in_page(first)), set->epoch_lines - current->lines);
        counts->missed +=
            part - restamp(set, &page->stamps[first % PAGE_LINES], part, set->current * 2 + write);
        current->lines += (int32_t)part;
        set->held_lines += part;
        page->newest = set->current;
        make_room(set, counts);
        first += (uint64_t)part;
        count -= part;
    }
}

bool lru_forget(lru_set *set, uint64_t first, int64_t count)
{
    int64_t held = 0;
    while (count > 0 && first / PAGE_LINES < set->directory_size) {
        stamp_page *page = set->directory[first / PAGE_LINES];
        int64_t part = min_i64(count, left_in_page(first));
        if (page && page->newest >= set->oldest)
            held += restamp(set, &page->stamps[first % PAGE_LINES], part, 0);
        first += (uint64_t)part;
        count -= part;
    }
    return held > 0;
}
