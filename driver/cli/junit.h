/* A checked run as JUnit XML: one test case for the program's own end, and one for each finding. */
#ifndef DRIVER_CLI_JUNIT_H
#define DRIVER_CLI_JUNIT_H

#include "isa/base/buffer.h"
#include "traces/run.h"

typedef struct junit_run {
    const char *program;
    int wait_status;
    bool fatal_warnings;
    const trace_run *trace; /* NULL if there are no findings */
} junit_run;

void junit_print(const junit_run *run, byte_buffer *out);

#endif
