#include "driver/check/calls.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/buffers.h"
#include "driver/check/leaks.h"

#define MAX_CLOSED 16384

typedef struct known_handle {
    uint64_t value;
    const char *noun;
    const check_site *made, *released;
    bool is_counted;
} known_handle;

static void *handles; /* a search tree */
static known_handle *closed[MAX_CLOSED];
static size_t closed_count;

static _Thread_local struct {
    bool is_blamed, made_handle;
    check_kind kind;
    uint64_t subject;
} call;

/* Programs ask these whether there is a context. */
static const char *const questions[] = {"aclrtGetDevice", "aclrtGetCurrentContext"};

static int compare(const void *left, const void *right)
{
    const known_handle *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static known_handle *find(uint64_t value)
{
    known_handle **node =
        (known_handle **)tfind(&(known_handle){.value = value}, &handles, compare);
    return node ? *node : NULL;
}

void check_handle_opened(const void *handle, const char *noun)
{
    const check_site *site = check_here();
    known_handle *known = check_site_function(site) ? malloc(sizeof *known) : NULL;
    if (!known)
        return;
    /* The driver's own: a call's further handles, such as a default stream, and what a run needs.
     */
    bool is_drivers = call.made_handle || strstr(check_site_function(site), "Execute");
    *known = (known_handle){(uintptr_t)handle, noun, site, NULL, !is_drivers};
    call.made_handle = true;
    check_lock();
    if (find(known->value) || !tsearch(known, &handles, compare))
        free(known);
    else if (known->is_counted)
        leaks_count(site, noun, 1, 0);
    check_unlock();
}

void check_handle_closed(const void *handle)
{
    check_lock();
    known_handle *known = find((uintptr_t)handle);
    if (known && !known->released) {
        known->released = check_here();
        if (known->is_counted)
            leaks_count(known->made, known->noun, -1, 0);
        known_handle **place = &closed[closed_count++ % MAX_CLOSED];
        if (*place)
            tdelete(*place, &handles, compare);
        free(*place);
        *place = known;
    }
    check_unlock();
}

const check_site *check_call_enter(const char *function)
{
    call.is_blamed = call.made_handle = false;
    return check_site_swap(check_site_of_call(function));
}

void check_blame(check_kind kind, uint64_t subject)
{
    call.is_blamed = true;
    call.kind = kind;
    call.subject = subject;
}

void check_blame_range(uint64_t address)
{
    if (!check_on)
        return;
    check_lock();
    const check_buffer *buffer = buffer_at(address);
    check_blame(!buffer              ? CHECK_WRONG_MEMORY
                : buffer->freed.site ? CHECK_USE_AFTER_FREE
                                     : CHECK_OUT_OF_BOUNDS,
                address);
    check_unlock();
}

static void report_failure(const char *failure, int64_t call_id)
{
    check_finding finding = {.kind = call.kind, .call_id = call_id};
    for (size_t i = 0; call.kind == CHECK_NO_CONTEXT && i < COUNT_OF(questions); i++)
        if (strcmp(check_site_function(check_here()), questions[i]) == 0)
            return;
    check_lock();
    const known_handle *known = find(call.subject);
    if (known) {
        finding.notes[0] = (check_note){"it was made", known->made};
        finding.notes[1] = (check_note){"and released", known->released};
    }
    buffer_explain(known ? NULL : buffer_at(call.subject), &finding, 0);
    check_unlock();
    check_report(&finding, "%s", failure);
}

void check_call_leave(const check_site *outer, const char *failure, int64_t call_id)
{
    if (failure && call.is_blamed && check_site_function(check_here()))
        report_failure(failure, call_id);
    call.is_blamed = false;
    check_site_swap(outer);
}
