/*
 * Reporting what the checker found. Thread-safe, under any of the runtime's locks.
 *
 *     if (check_on)
 *         check_report(&(check_finding){.kind = CHECK_RACE}, "rank %d ...", rank);
 */
#ifndef DRIVER_CHECK_FINDING_H
#define DRIVER_CHECK_FINDING_H

#include "driver/check/site.h"
#include "traces/writer.h"

#define CHECK_VARIABLE "ACLSIM_CHECK"
#define CHECK_SUPPRESSIONS_VARIABLE "ACLSIM_SUPPRESSIONS"

/* Names a file to which each process appends "KIND\0SEVERITY\0MESSAGE\0", with or without a trace.
 */
#define CHECK_LOG_VARIABLE "ACLSIM_CHECK_LOG"

/* Fixed as the library loads. Call nothing in driver/check/ without it, unless a header says so. */
extern bool check_on;

typedef enum check_kind {
#define KIND(symbol, name, is_error, fix) CHECK_##symbol,
#include "driver/check/kinds.def"
#undef KIND
    CHECK_KINDS
} check_kind;

const char *check_kind_name(check_kind kind); /* needs no check_on */

/* Another place that bears on a finding. One without a site is left out. */
typedef struct check_note {
    const char *text; /* "allocated" */
    const check_site *site;
} check_note;

typedef struct check_finding {
    check_kind kind;
    const check_site *site; /* NULL for the call under way; keep check_here() for later reports */
    uint64_t detail;        /* with the kind and site, tells a new finding from a repeat */
    const char *fix;        /* NULL for the kind's own advice */
    check_note notes[3];
    int64_t task_id, call_id; /* in the trace, or 0 */
} check_finding;

/* Writes a new finding to stderr and the trace, and counts a repeat. */
void check_report(const check_finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);

bool check_has_reported(check_kind kind, const check_site *site); /* with a detail of 0 */

/* Says how often findings were repeated or suppressed. */
void check_print_counts(void);

void check_use_trace(trace_writer *(*current)(void)); /* needs no check_on */

#endif
