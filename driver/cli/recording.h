/* What the commands that run something share: a trace for the run, and the words that end it. */
#ifndef DRIVER_CLI_RECORDING_H
#define DRIVER_CLI_RECORDING_H

#include <limits.h>
#include <signal.h>

#include "traces/run.h"

typedef struct cli_recording {
    char name[PATH_MAX]; /* as the user gave it, or as we chose it */
    char run_id[TRACE_RUN_ID_SIZE];
    bool reserved; /* we made the file, empty */
} cli_recording;

/*
 * Call it after cli_parse. Takes --trace, or else a new file named after `subject` in the current
 * folder, and exports ACLSIM_TRACE and the run's id for this process and its children.
 */
aclsim_status cli_recording_start(cli_recording *recording, const char *subject,
                                  aclsim_error *error);

/*
 * Call it once the writers have finished or died. Says on stderr how much time was simulated, and
 * where the trace is. `totals` may be NULL; it is all zeros if nothing was recorded.
 */
void cli_recording_end(const cli_recording *recording, bool mention_timers, run_totals *totals);

/*
 * Runs a program to its end, passing on signals, and gives its status as waitpid does. If it
 * cannot start, says why and gives the status that a shell would.
 */
int cli_run_program(char **argv);

/* Its parts: blocks SIGCHLD and the signals to pass on; runs the program in a forked child. */
void cli_hold_signals(sigset_t *signals, sigset_t *before);
_Noreturn void cli_become(char **argv, const sigset_t *mask);

/* Before that: checks the options, and gives the program the toolkit's environment. */
aclsim_status cli_prepare_program(aclsim_error *error);

/* After it: says so if a signal ended the program. */
void cli_note_signal(const char *program, int wait_status);

/* The exit status for that; dies of the same signal if the program did. */
int cli_pass_on(int wait_status);

#endif
