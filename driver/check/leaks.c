#include "driver/check/leaks.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <unistd.h>

#include "driver/check/finding.h"
#include "driver/check/order.h"

typedef struct tally {
    const check_site *site;
    const char *noun;
    int64_t count, bytes;
    struct tally *next; /* in order of first use */
} tally;

static void *tallies; /* a search tree */
static tally *first, **last = &first;
static pid_t owner;

static int compare(const void *left, const void *right)
{
    const tally *a = left, *b = right;
    if (a->site != b->site)
        return (uintptr_t)a->site < (uintptr_t)b->site ? -1 : 1;
    return ((uintptr_t)a->noun > (uintptr_t)b->noun) - ((uintptr_t)a->noun < (uintptr_t)b->noun);
}

void leaks_count(const check_site *site, const char *noun, int count, uint64_t bytes)
{
    tally key = {.site = site, .noun = noun}, **node = (tally **)tfind(&key, &tallies, compare);
    tally *found = node ? *node : malloc(sizeof *found);
    if (!found)
        return;
    if (!node) {
        *found = key;
        if (!tsearch(found, &tallies, compare)) {
            free(found);
            return;
        }
        *last = found;
        last = &found->next;
        owner = getpid();
    }
    found->count += count;
    found->bytes += count * (int64_t)bytes;
}

static void report(const tally *t)
{
    check_finding finding = {.kind = CHECK_LEAK, .site = t->site};
    const char *plural = t->count == 1 ? "" : "s", *verb = t->count == 1 ? "was" : "were";
    if (t->bytes)
        check_report(&finding, "%" PRId64 " bytes in %" PRId64 " %s%s were never freed", t->bytes,
                     t->count, t->noun, plural);
    else
        check_report(&finding, "%" PRId64 " %s%s %s never released", t->count, t->noun, plural,
                     verb);
}

/* A library's destructor comes after those of the program, which may still free things. */
__attribute__((destructor(101))) static void report_at_exit(void)
{
    if (!check_on)
        return;
    check_lock();
    for (const tally *t = first; t && owner == getpid(); t = t->next)
        if (t->count > 0)
            report(t);
    check_unlock();
    check_print_counts();
}
