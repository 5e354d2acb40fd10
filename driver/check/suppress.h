/* A suppressions file: lines of "KIND" or "KIND:PATTERN". It needs no check_on. */
#ifndef DRIVER_CHECK_SUPPRESS_H
#define DRIVER_CHECK_SUPPRESS_H

#include "isa/base/buffer.h"

typedef struct check_suppression {
    const char *kind; /* NULL for all */
    char *glob;
} check_suppression;

typedef struct check_suppressions {
    check_suppression *items;
    size_t count, capacity;
} check_suppressions;

aclsim_status check_suppressions_read(const char *path, check_suppressions *list,
                                      aclsim_error *error);
void check_suppressions_free(check_suppressions *list);
bool check_suppresses(const check_suppressions *list, const char *kind, const char *message);

#endif
