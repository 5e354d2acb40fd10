/* The temporary files in which a checked program's processes leave records of three texts each. */
#ifndef DRIVER_CLI_CHECK_LOG_H
#define DRIVER_CLI_CHECK_LOG_H

#include <limits.h>

#include "isa/base/buffer.h"

#define CHECK_LOG_LIMIT_BYTES ((size_t)1 << 30)

/* Makes an empty file, and names it in the variable, unless that is NULL. */
aclsim_status check_log_make(const char *variable, char path[PATH_MAX], aclsim_error *error);

/* Points at the record at `*at`, and moves past it. False at the end. */
bool check_log_next(const byte_buffer *log, size_t *at, const char *fields[3]);

#endif
