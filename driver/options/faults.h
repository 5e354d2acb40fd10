/* The `inject` option: a list of WHAT[:N[+]][=CODE]. See docs/faults.md. */
#ifndef DRIVER_OPTIONS_FAULTS_H
#define DRIVER_OPTIONS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "isa/base/error.h"

#define FAULT_MAX_RULES 32

typedef enum fault_kind {
    FAULT_CALL,
    FAULT_KERNEL,
    FAULT_HANG,
    FAULT_DMA,
    FAULT_LOST_DEVICE,
    FAULT_KINDS
} fault_kind;

extern const char *const fault_names[FAULT_KINDS]; /* NULL for a call */

typedef struct fault_rule {
    fault_kind kind;
    char name[80];       /* of the kind, or a pattern for functions */
    int64_t first, last; /* the occasions that fail, from 1 */
    int code;            /* for a call; 0 for its default */
} fault_rule;

typedef struct fault_rules {
    fault_rule items[FAULT_MAX_RULES];
    size_t count;
} fault_rules;

aclsim_status fault_rules_parse(const char *text, fault_rules *rules, aclsim_error *error);

#endif
