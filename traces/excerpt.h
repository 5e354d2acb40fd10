/* A trace that holds only parts of another. */
#ifndef TRACES_EXCERPT_H
#define TRACES_EXCERPT_H

#include <stdint.h>

#include "traces/files.h"

#define WINDOW_HOST (-1)

/* The calls with ids in [first_call, last_call], or their tasks on one device. */
typedef struct trace_window {
    int device; /* or WINDOW_HOST; the windows of one device do not overlap */
    int64_t first_call, last_call;
} trace_window;

/* Makes the new file `target`, whose times count from its first call. `source` may be in use. */
aclsim_status trace_excerpt(const char *source, const trace_window *windows, size_t count,
                            const char *target, aclsim_error *error);

#endif
