/*
 * Decides which calls and tasks fail on purpose. The rules and their counts are the process's, from
 * the first options that have any. Thread-safe.
 */
#ifndef DRIVER_RUNTIME_INJECT_H
#define DRIVER_RUNTIME_INJECT_H

#include "driver/options/faults.h"
#include "driver/options/options.h"

/*
 * Names a file for `aclsim check --sweep`, to which each process appends "WHAT\0N\0SITE\0": without
 * rules, the first occasion for a fault at each call site; with rules, those that it injected.
 */
#define INJECT_LOG_VARIABLE "ACLSIM_SWEEP_LOG"

extern bool inject_logs; /* fixed as the library loads */

static inline bool inject_is_on(const run_options *options)
{
    return *options->inject || inject_logs;
}

/*
 * Counts one occasion for the fault `name`, a function or one of fault_names, which must outlive
 * the process. Gives the rule that makes it fail, or NULL.
 */
const fault_rule *inject_occasion(const run_options *options, fault_kind kind, const char *name);

#endif
