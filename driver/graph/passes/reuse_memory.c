/* Results that are never needed at the same time share memory: first fit, among the holes left. */
#include <stdlib.h>
#include <string.h>

#include "driver/graph/places.h"

typedef struct hole {
    uint64_t start, end;
} hole;

/* In address order. The last one has no end. */
typedef struct hole_list {
    hole *items;
    size_t count;
} hole_list;

static void remove_hole(hole_list *holes, size_t at)
{
    memmove(holes->items + at, holes->items + at + 1, (--holes->count - at) * sizeof(hole));
}

static uint64_t take(hole_list *holes, uint64_t bytes)
{
    size_t at = 0;
    while (holes->items[at].end - holes->items[at].start < bytes)
        at++;
    uint64_t start = holes->items[at].start;
    holes->items[at].start += bytes;
    if (holes->items[at].start == holes->items[at].end)
        remove_hole(holes, at);
    return start;
}

static void give_back(hole_list *holes, uint64_t start, uint64_t end)
{
    size_t at = 0;
    while (holes->items[at].start < end)
        at++;
    hole *next = holes->items + at;
    if (next->start == end) {
        next->start = start;
    } else {
        memmove(next + 1, next, (holes->count++ - at) * sizeof *next);
        *next = (hole){start, end};
    }
    if (at && next[-1].end == start) {
        next->start = next[-1].start;
        remove_hole(holes, at - 1);
    }
}

static int by_last_step(const void *left, const void *right)
{
    const work_buffer *a = *(work_buffer *const *)left, *b = *(work_buffer *const *)right;
    return (a->last_step > b->last_step) - (a->last_step < b->last_step);
}

aclsim_status pass_reuse_memory(work_buffer *buffers, size_t count, bool reuse, uint64_t *bytes,
                                aclsim_error *error)
{
    hole_list holes = {calloc(count + 1, sizeof(hole)), 1};
    work_buffer **ending = calloc(count + 1, sizeof(work_buffer *));
    if (!holes.items || !ending) {
        free(holes.items);
        free(ending);
        return out_of_memory(error);
    }
    holes.items[0].end = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        buffers[i].bytes = round_up(max_i64(buffers[i].bytes, 1), PLACE_ALIGNMENT);
        ending[i] = &buffers[i];
    }
    qsort(ending, count, sizeof(work_buffer *), by_last_step);

    *bytes = 0;
    for (size_t i = 0, ended = 0; i < count; i++) {
        for (; reuse && ended < i && ending[ended]->last_step < buffers[i].first_step; ended++)
            give_back(&holes, ending[ended]->offset, ending[ended]->offset + ending[ended]->bytes);
        buffers[i].offset = take(&holes, buffers[i].bytes);
        if (buffers[i].offset + buffers[i].bytes > *bytes)
            *bytes = buffers[i].offset + buffers[i].bytes;
    }
    free(holes.items);
    free(ending);
    return ACLSIM_OK;
}
