#include "driver/check/races.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_USES 256
#define MAX_RANGES 8192

void use_add_range(check_use *use, const strided *range)
{
    if (!use->count || !strided_join(&use->ranges[use->count - 1], range)) {
        if (use->count == MAX_RANGES || !RESERVE(use->ranges, use->capacity, use->count + 1))
            return;
        use->ranges[use->count++] = *range;
    }
    uint64_t high = strided_high(range);
    use->low = use->high && use->low < range->low ? use->low : range->low;
    use->high = use->high > high ? use->high : high;
}

static bool overlap(const check_use *a, const check_use *b, uint64_t *shared)
{
    if (a->low >= b->high || b->low >= a->high)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->ranges[i].low >= b->high || strided_high(&a->ranges[i]) <= b->low)
            continue;
        for (size_t j = 0; j < b->count; j++)
            if (strided_overlap(&a->ranges[i], &b->ranges[j], shared))
                return true;
    }
    return false;
}

static buffer_text subject(const check_use *use)
{
    buffer_text words;
    if (use->act.actor == CHECK_HOST)
        snprintf(words.text, sizeof words.text, "%s", use->name);
    else
        snprintf(words.text, sizeof words.text, "%s on stream %d", use->name, use->act.stream_id);
    return words;
}

/* It is laid on the later of the two in the program, whichever ran first. */
void races_report(const check_buffer *buffer, const check_use *a, const check_use *b,
                  uint64_t address)
{
    const check_use *earlier = a->act.time < b->act.time ? a : b, *later = earlier == a ? b : a;
    bool by_host = later->act.actor == CHECK_HOST || earlier->act.actor == CHECK_HOST;
    check_finding finding = {
        .kind = CHECK_RACE,
        .site = later->act.site,
        .fix = by_host ? "call aclrtSynchronizeStream on that stream first"
                       : "record an event on the first stream and have the second wait for it "
                         "(aclrtRecordEvent, aclrtStreamWaitEvent), or use one stream",
        .notes = {{earlier->act.actor == CHECK_HOST ? "the other was made" : "the other was queued",
                   earlier->act.site},
                  {"the buffer was allocated", buffer->made}}};
    check_report(&finding, "%s %s byte %" PRIu64 " of %s without waiting for %s, which %s it",
                 subject(later).text, later->writes ? "writes" : "reads", address - buffer->address,
                 buffer_name(buffer).text, subject(earlier).text,
                 earlier->writes ? "writes" : "reads");
}

void races_report_freed(const check_buffer *buffer, const check_use *use)
{
    bool too_early = use->act.time < buffer->freed.time && use->act.actor != CHECK_HOST;
    check_finding finding = {.kind = CHECK_USE_AFTER_FREE,
                             .site = too_early ? buffer->freed.site : use->act.site,
                             .notes = {{"the task was queued", too_early ? use->act.site : NULL}}};
    buffer_explain(buffer, &finding, 1);
    if (too_early)
        check_report(&finding, "%s is freed without waiting for %s, which %s it",
                     buffer_name(buffer).text, subject(use).text, use->writes ? "writes" : "reads");
    else
        check_report(&finding, "%s %s %s, which has been freed", subject(use).text,
                     use->writes ? "writes" : "reads", buffer_name(buffer).text);
}

/* Whatever would conflict with the old use would conflict with the new one too, or cannot come. */
static bool is_spent(const check_use *old, const check_use *new)
{
    if (check_host.pending_tasks == 0 && check_clock_covers(&check_host.clock, &old->act))
        return true;
    return old->act.actor == new->act.actor && old->writes <= new->writes && old->low >= new->low &&
           old->high <= new->high &&
           (old->act.site == new->act.site || (new->count == 1 && strided_runs(new->ranges) == 1));
}

void races_check(check_buffer *buffer, check_use *use, const check_clock *clock)
{
    if (buffer->is_programs && buffer->freed.site)
        races_report_freed(buffer, use);
    size_t kept = 0;
    for (size_t i = 0; i < buffer->use_count; i++) {
        check_use *old = &buffer->uses[i];
        uint64_t shared;
        if ((old->writes || use->writes) && !check_clock_covers(clock, &old->act) &&
            overlap(old, use, &shared))
            races_report(buffer, old, use, shared);
        if (is_spent(old, use) || (i == 0 && buffer->use_count == MAX_USES))
            free(old->ranges);
        else
            buffer->uses[kept++] = *old;
    }
    buffer->use_count = kept;
    bool matters = use->act.actor != CHECK_HOST || check_host.pending_tasks;
    if (matters && use->count && RESERVE(buffer->uses, buffer->use_capacity, kept + 1))
        buffer->uses[buffer->use_count++] = *use;
    else
        free(use->ranges);
}

void races_check_free(const check_buffer *buffer)
{
    for (size_t i = 0; buffer->is_programs && i < buffer->use_count; i++) {
        if (!check_clock_covers(&check_host.clock, &buffer->uses[i].act)) {
            races_report_freed(buffer, &buffer->uses[i]);
            return;
        }
    }
}

void races_forget(check_buffer *buffer)
{
    for (size_t i = 0; i < buffer->use_count; i++)
        free(buffer->uses[i].ranges);
    free(buffer->uses);
    buffer->uses = NULL;
    buffer->use_count = buffer->use_capacity = 0;
}
