#ifndef DRIVER_CLI_SWEEP_H
#define DRIVER_CLI_SWEEP_H

#include <stdbool.h>

typedef struct sweep_request {
    char **argv;
    const char *timeout; /* seconds for one run, as the user gave them; or NULL */
    const char *junit;   /* or NULL */
    bool fatal_warnings;
} sweep_request;

/* Call it once the checker's environment is exported. Gives the exit status. */
int cli_sweep(const sweep_request *request);

#endif
