/* What the ABI tells the checker: its calls, why they fail, and their handles. Thread-safe. */
#ifndef DRIVER_CHECK_CALLS_H
#define DRIVER_CHECK_CALLS_H

#include "driver/check/finding.h"

/* Gives what to hand to check_call_leave: calls nest in callbacks. Hold no lock. */
const check_site *check_call_enter(const char *function);

/* `failure` is the call's message, or NULL if it succeeded. */
void check_call_leave(const check_site *outer, const char *failure, int64_t call_id);

/*
 * Makes the failure of the call under way a finding, should the call fail. `subject` is the handle
 * or address that it is about, or 0. The last blame counts. These two need no check_on.
 */
void check_blame(check_kind kind, uint64_t subject);
void check_blame_range(uint64_t address); /* of which the kind follows from what lies there */

void check_handle_opened(const void *handle, const char *noun);
void check_handle_closed(const void *handle);

#endif
