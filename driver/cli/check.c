/* `aclsim check`. The program's processes print their findings, and we read them from the trace. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "driver/check/finding.h"
#include "driver/check/preload.h"
#include "driver/check/suppress.h"
#include "driver/cli/cli.h"
#include "driver/cli/junit.h"
#include "driver/cli/recording.h"

static const char *flag_or_variable(const char *flag, const char *variable)
{
    const char *value = flag ? flag : getenv(variable);
    return value && *value ? value : NULL;
}

/* Adds to a list with colons between its items. */
static aclsim_status extend_variable(const char *name, const char *item, aclsim_error *error)
{
    const char *before = flag_or_variable(NULL, name);
    byte_buffer value = {0};
    buffer_printf(&value, "%s%s%s", before ? before : "", before ? ":" : "", item);
    bool failed = value.failed || setenv(name, value.data, 1) != 0;
    buffer_free(&value);
    return failed ? out_of_memory(error) : ACLSIM_OK;
}

static aclsim_status export_suppressions(const char *name, aclsim_error *error)
{
    char path[PATH_MAX]; /* the program may change its folder */
    check_suppressions list;
    TRY(check_suppressions_read(name, &list, error));
    check_suppressions_free(&list);
    if (!realpath(name, path) || setenv(CHECK_SUPPRESSIONS_VARIABLE, path, 1) != 0)
        return set_error(error, ACLSIM_IO, "%s must be a file that each process can read", name);
    return ACLSIM_OK;
}

static aclsim_status export_checker(const char *suppressions, aclsim_error *error)
{
    char preload[PATH_MAX];
    if (suppressions)
        TRY(export_suppressions(suppressions, error));
    /* LD_PRELOAD cannot hold a space; the toolkit is on the search path too. */
    snprintf(preload, sizeof preload, "%s/lib64/" PRELOAD_LIBRARY, getenv("ASCEND_HOME_PATH"));
    TRY(extend_variable("LD_PRELOAD", strpbrk(preload, " :") ? PRELOAD_LIBRARY : preload, error));
    TRY(extend_variable("ASAN_OPTIONS", "verify_asan_link_order=0", error));
    return setenv(CHECK_VARIABLE, "1", 1) == 0 ? ACLSIM_OK : out_of_memory(error);
}

static int write_junit(const char *path, const cli_recording *recording, const run_totals *totals,
                       junit_run *run)
{
    aclsim_error error;
    trace_run trace;
    byte_buffer text = {0};
    if (totals->errors || totals->warnings) {
        if (run_load(recording->name, &trace, &error) != ACLSIM_OK)
            return cli_fail("%s", error.message);
        run->trace = &trace;
    }
    junit_print(run, &text);
    if (run->trace)
        run_free(&trace);
    run->trace = NULL;
    return cli_output(path, &text);
}

int cli_check(int argc, char **argv)
{
    const char *suppressions = NULL, *junit = NULL;
    const char *fatal = getenv("ACLSIM_FATAL_WARNINGS");
    bool fatal_warnings = fatal && strcmp(fatal, "1") == 0;
    const cli_flag flags[] = {
        {"suppressions", 0, "FILE", "findings to ignore, one a line: KIND or KIND:PATTERN",
         .value = &suppressions},
        {"junit", 0, "FILE", "also write the findings as JUnit XML", .value = &junit},
        {"fatal-warnings", 0, NULL, "exit with 1 after a warning too", .on = &fatal_warnings},
        {0},
    };
    int first = cli_parse(
        &(cli_syntax){
            .usage = "aclsim check [options] -- PROGRAM [ARGUMENT...]",
            .about = "Runs an ACL program and reports its mistakes: races, bad frees, kernel\n"
                     "hazards, leaks and more. Exits with 1 if it found an error, and else as\n"
                     "the program did.",
            .flags = flags,
            .min_operands = 1,
            .max_operands = -1,
            .simulates = true,
            .runs_program = true},
        argc, argv);
    aclsim_error error;
    cli_recording recording;
    run_totals totals;
    if (cli_prepare_program(&error) ||
        export_checker(flag_or_variable(suppressions, CHECK_SUPPRESSIONS_VARIABLE), &error) ||
        cli_recording_start(&recording, argv[first], &error))
        return cli_fail("%s", error.message);
    int status = cli_run_program(argv + first);
    cli_note_signal(argv[first], status);
    cli_recording_end(&recording, true, &totals);
    fprintf(stderr, "aclsim: found %lld error%s and %lld warning%s\n", (long long)totals.errors,
            totals.errors == 1 ? "" : "s", (long long)totals.warnings,
            totals.warnings == 1 ? "" : "s");

    junit = flag_or_variable(junit, "ACLSIM_JUNIT");
    junit_run run = {argv[first], status, fatal_warnings, NULL};
    if (junit && write_junit(junit, &recording, &totals, &run) != 0)
        return CLI_FAILURE;
    return totals.errors || (fatal_warnings && totals.warnings) ? CLI_FAILURE : cli_pass_on(status);
}
