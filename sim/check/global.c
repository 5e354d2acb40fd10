/* Finds a launch's transfers that share bytes of global memory with nothing to order them. */
#include <stdlib.h>

#include "isa/base/buffer.h"
#include "sim/check/state.h"

#define MAX_OPEN 64         /* overlapping runs of one class that a new one is compared with */
#define MAX_RUNS (1U << 22) /* of transfers whose spans overlap */

typedef struct run {
    uint64_t low, high;
    const watch_transfer *transfer;
} run;

typedef struct run_list {
    run *items;
    size_t count, capacity;
} run_list;

typedef enum run_class { READS, WRITES, ATOMICS, CLASSES } run_class;

static int by_address(const void *left, const void *right)
{
    const run *a = left, *b = right;
    if (a->low != b->low)
        return a->low < b->low ? -1 : 1;
    if (a->transfer->place.part != b->transfer->place.part)
        return a->transfer->place.part < b->transfer->place.part ? -1 : 1;
    return (a->transfer > b->transfer) - (a->transfer < b->transfer);
}

static void add_run(run_list *list, run item)
{
    if (list->count < MAX_RUNS && RESERVE(list->items, list->capacity, list->count + 1))
        list->items[list->count++] = item;
}

/* Any wait_cross after a set_cross is taken to receive it; other blocks need a meeting between. */
static bool signalled(const sim_watch *watch, const watch_transfer *a, const watch_transfer *b)
{
    if (a->place.part / watch->block_parts == b->place.part / watch->block_parts)
        return a->released < b->acquired;
    return a->released >> 32 < b->acquired >> 32;
}

static void compare(sim_watch *watch, const watch_transfer *a, const watch_transfer *b,
                    uint64_t address)
{
    bool same_core = a->place.part == b->place.part;
    bool a_first = same_core ? a < b : a->place.part < b->place.part;
    const watch_transfer *first = a_first ? a : b, *second = a_first ? b : a;
    if (a == b || signalled(watch, first, second) || signalled(watch, second, first))
        return;
    if (same_core && first->time <= second->after.ended[first->place.pipe])
        return;
    watch_add_flaw(watch->flaws, &watch->flaw_count, COUNT_OF(watch->flaws),
                   &(watch_flaw){same_core ? AUDIT_PIPE_HAZARD : AUDIT_CORE_RACE, second->place,
                                 first->place, SIM_GM, address, false});
}

static void sweep(sim_watch *watch, run_list *runs)
{
    run open[CLASSES][MAX_OPEN];
    size_t counts[CLASSES] = {0};
    if (runs->count)
        qsort(runs->items, runs->count, sizeof(run), by_address);
    for (size_t i = 0; i < runs->count; i++) {
        const run *new = &runs->items[i];
        run_class own = !new->transfer->place.writes ? READS
                        : new->transfer->reads       ? ATOMICS
                                                     : WRITES;
        for (run_class other = READS; other < CLASSES; other++) {
            size_t kept = 0;
            for (size_t j = 0; j < counts[other]; j++) {
                if (open[other][j].high <= new->low)
                    continue;
                open[other][kept++] = open[other][j];
                if (other != own || own == WRITES)
                    compare(watch, open[other][j].transfer, new->transfer, new->low);
            }
            counts[other] = kept;
        }
        open[own][counts[own] < MAX_OPEN ? counts[own]++ : i % MAX_OPEN] = *new;
    }
}

/* Each transfer as one run, from its first byte to its last; reads only if near the writes. */
static void list_spans(const sim_watch *watch, run_list *spans)
{
    uint64_t low = UINT64_MAX, high = 0;
    for (int writes = 1; writes >= 0; writes--)
        for (uint32_t part = 0; part < watch->part_count; part++)
            for (size_t i = 0; watch->cores[part] && i < watch->cores[part]->count; i++) {
                const watch_transfer *t = &watch->cores[part]->transfers[i];
                run span = {t->range.low, strided_high(&t->range), t};
                if (t->place.writes != writes)
                    continue;
                low = writes && span.low < low ? span.low : low;
                high = writes && span.high > high ? span.high : high;
                if (span.low < high && span.high > low)
                    add_run(spans, span);
            }
}

void watch_find_races(sim_watch *watch)
{
    run_list spans = {0}, runs = {0};
    list_spans(watch, &spans);
    if (spans.count)
        qsort(spans.items, spans.count, sizeof(run), by_address);
    for (size_t first = 0, end = 0; first < spans.count; first = end) {
        bool writes = false;
        for (uint64_t high = spans.items[first].high;
             end < spans.count && spans.items[end].low < high; end++) {
            high = spans.items[end].high > high ? spans.items[end].high : high;
            writes |= spans.items[end].transfer->place.writes;
        }
        if (!writes || end - first == 1)
            continue;
        runs.count = 0;
        for (size_t i = first; i < end; i++) {
            const watch_transfer *t = spans.items[i].transfer;
            for (int64_t n = 0; n < strided_runs(&t->range) && runs.count < MAX_RUNS; n++) {
                uint64_t low = strided_start(&t->range, n);
                add_run(&runs, (run){low, low + t->range.bytes, t});
            }
        }
        sweep(watch, &runs);
    }
    free(spans.items);
    free(runs.items);
}
