/*
 * Pinned bytes that a queued copy uses, until the host is known to have waited for it. Their pages
 * are protected meanwhile, if traps.h can catch the faults. The caller holds the checker's lock.
 */
#ifndef DRIVER_CHECK_GUARDS_H
#define DRIVER_CHECK_GUARDS_H

#include "driver/check/races.h"

typedef struct guard {
    check_buffer *buffer;
    strided range;
    check_act act;
    bool writes;
} guard;

extern bool guards_protect;          /* set before the first guard is added */
extern _Atomic int guards_callbacks; /* now running with their streams held: they may write */

void guards_add(const guard *new);
void guards_lift_ended(void);                 /* those that the host's clock now covers */
void guards_lift_freed(check_buffer *buffer); /* and reports them */

/* Whether the host may not now do this. guards_check also reports it, and lifts the guard. */
bool guards_forbid(const check_buffer *buffer, const strided *range, bool writes);
void guards_check(check_buffer *buffer, const check_use *use);

/* Gives the pages in a range the protection that their guards call for. */
void guards_apply(const check_buffer *buffer, uint64_t low, uint64_t high);

#endif
