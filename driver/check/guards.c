#include "driver/check/guards.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_GUARDS 1024

bool guards_protect;
_Atomic int guards_callbacks;

static guard guards[MAX_GUARDS]; /* oldest first */
static size_t guard_count;

/* The pages of one range that lie within another, which starts and ends at pages. */
static void protect(uint64_t low, uint64_t high, uint64_t floor, uint64_t ceiling, int access)
{
    low -= low % (uint64_t)getpagesize();
    low = low > floor ? low : floor;
    high = high < ceiling ? high : ceiling;
    if (low < high)
        mprotect((void *)low, high - low, access);
}

void guards_apply(const check_buffer *buffer, uint64_t low, uint64_t high)
{
    uint64_t page = (uint64_t)getpagesize();
    if (!guards_protect)
        return;
    low -= low % page;
    high = (high + page - 1) / page * page;
    protect(low, high, low, high, PROT_READ | PROT_WRITE);
    for (int writes = 0; writes < 2; writes++)
        for (const guard *g = guards; g < guards + guard_count; g++)
            if (g->buffer == buffer && g->writes == writes)
                protect(g->range.low, strided_high(&g->range), low, high,
                        writes ? PROT_NONE : PROT_READ);
}

static void lift(size_t index)
{
    guard old = guards[index];
    memmove(&guards[index], &guards[index + 1], (--guard_count - index) * sizeof old);
    guards_apply(old.buffer, old.range.low, strided_high(&old.range));
}

void guards_add(const guard *new)
{
    for (guard *g = guards; g < guards + guard_count; g++) {
        if (g->act.actor == new->act.actor &&
            g->writes == new->writes &&memcmp(&g->range, &new->range, sizeof g->range) == 0) {
            g->act = new->act;
            return;
        }
    }
    if (guard_count == MAX_GUARDS)
        lift(0);
    guards[guard_count++] = *new;
    guards_apply(new->buffer, new->range.low, strided_high(&new->range));
}

void guards_lift_ended(void)
{
    for (size_t i = guard_count; i-- > 0;)
        if (check_clock_covers(&check_host.clock, &guards[i].act))
            lift(i);
}

static check_use use_of(const guard *g)
{
    return (check_use){.act = g->act, .name = "a copy", .writes = g->writes};
}

void guards_lift_freed(check_buffer *buffer)
{
    for (size_t i = guard_count; i-- > 0;) {
        if (guards[i].buffer == buffer) {
            check_use copy = use_of(&guards[i]);
            races_report_freed(buffer, &copy);
            lift(i);
        }
    }
}

static bool conflicts(const guard *g, const check_buffer *buffer, const strided *range, bool writes,
                      uint64_t *shared)
{
    bool held_up = check_callback_time && g->act.time > check_callback_time;
    return g->buffer == buffer && (writes || g->writes) && !held_up &&
           strided_overlap(&g->range, range, shared);
}

bool guards_forbid(const check_buffer *buffer, const strided *range, bool writes)
{
    uint64_t shared;
    for (size_t i = 0; i < guard_count; i++)
        if (conflicts(&guards[i], buffer, range, writes, &shared))
            return true;
    return false;
}

void guards_check(check_buffer *buffer, const check_use *use)
{
    uint64_t shared;
    for (size_t i = guard_count; i-- > 0;) {
        if (conflicts(&guards[i], buffer, use->ranges, use->writes, &shared)) {
            check_use copy = use_of(&guards[i]);
            races_report(buffer, &copy, use, shared);
            lift(i);
        }
    }
}
