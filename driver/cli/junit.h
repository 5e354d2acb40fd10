/* A checked run as JUnit XML: one test case for the program's own end, and one for each finding. */
#ifndef DRIVER_CLI_JUNIT_H
#define DRIVER_CLI_JUNIT_H

#include "isa/base/buffer.h"

typedef struct junit_finding {
    const char *kind, *message;
    bool fails;
} junit_finding;

typedef struct junit_run {
    const char *program;
    int wait_status;
    junit_finding *findings;
    size_t count, capacity;
} junit_run;

void junit_print(const junit_run *run, byte_buffer *out);

#endif
