/* `aclsim report` and `aclsim diff`. Each is made as JSON, and its text is printed from that. */
#ifndef TRACES_REPORT_REPORT_H
#define TRACES_REPORT_REPORT_H

#include <jansson.h>

#include "traces/run.h"

#define REPORT_MAX_ROWS 5000 /* of each list; the costliest are kept */

/* docs/traces.md describes the members. */
aclsim_status report_summarise(const trace_run *run, json_t **report, aclsim_error *error);
void report_print(const json_t *report, size_t rows, byte_buffer *out);

/* Writes one page that needs nothing else. */
aclsim_status report_write_page(const trace_run *run, const json_t *report, const char *path,
                                aclsim_error *error);

aclsim_status diff_runs(const trace_run *before, const trace_run *after, json_t **diff,
                        aclsim_error *error);
void diff_print(const json_t *diff, size_t rows, byte_buffer *out);

/* Says which of the whole run and the sum of its kernels slowed by more than `percent`. */
void diff_find_slowdowns(const json_t *diff, double percent, byte_buffer *text);

void report_print_json(const json_t *value, byte_buffer *out);

#endif
