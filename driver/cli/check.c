/* `aclsim check`. The program's processes print their findings, and leave them for us in a log. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/check/finding.h"
#include "driver/check/preload.h"
#include "driver/check/suppress.h"
#include "driver/cli/check_log.h"
#include "driver/cli/cli.h"
#include "driver/cli/junit.h"
#include "driver/cli/recording.h"
#include "driver/cli/sweep.h"
#include "isa/base/file.h"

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

/* The findings point into `log`. Gives how many are errors. */
static size_t list_findings(const byte_buffer *log, bool fatal_warnings, junit_run *run)
{
    size_t errors = 0;
    const char *fields[3];
    for (size_t at = 0; check_log_next(log, &at, fields);) {
        bool is_error = strcmp(fields[1], "warning") != 0;
        if (!RESERVE(run->findings, run->capacity, run->count + 1))
            exit(cli_fail("out of memory"));
        run->findings[run->count++] =
            (junit_finding){fields[0], fields[2], is_error || fatal_warnings};
        errors += is_error;
    }
    return errors;
}

/* False if the check fails. */
static bool conclude(const char *log_path, bool fatal_warnings, const char *junit, junit_run *run)
{
    aclsim_error error;
    byte_buffer log = {0}, xml = {0};
    bool passes = file_read(log_path, CHECK_LOG_LIMIT_BYTES, &log, &error) == ACLSIM_OK;
    if (passes) {
        size_t errors = list_findings(&log, fatal_warnings, run), warnings = run->count - errors;
        fprintf(stderr, "aclsim: found %zu error%s and %zu warning%s\n", errors,
                errors == 1 ? "" : "s", warnings, warnings == 1 ? "" : "s");
        if (junit)
            junit_print(run, &xml);
        passes =
            (!junit || cli_output(junit, &xml) == 0) && !errors && !(fatal_warnings && warnings);
    } else {
        cli_fail("the findings are lost: %s", error.message);
    }
    free(run->findings);
    buffer_free(&log);
    return passes;
}

int cli_check(int argc, char **argv)
{
    const char *suppressions = NULL, *junit = NULL, *timeout = NULL;
    const char *fatal = getenv("ACLSIM_FATAL_WARNINGS");
    bool fatal_warnings = fatal && strcmp(fatal, "1") == 0, sweeps = false;
    const cli_flag flags[] = {
        {"suppressions", 0, "FILE", "findings to ignore, one a line: KIND or KIND:PATTERN",
         .value = &suppressions},
        {"junit", 0, "FILE", "also write the findings as JUnit XML", .value = &junit},
        {"fatal-warnings", 0, NULL, "exit with 1 after a warning too", .on = &fatal_warnings},
        {"sweep", 0, NULL, "run it again for each call site, with a fault there", .on = &sweeps},
        {"sweep-timeout", 0, "SECONDS", "after which such a run counts as hung", .value = &timeout},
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
    char log_path[PATH_MAX];
    if (cli_prepare_program(&error) ||
        export_checker(flag_or_variable(suppressions, CHECK_SUPPRESSIONS_VARIABLE), &error))
        return cli_fail("%s", error.message);
    junit = flag_or_variable(junit, "ACLSIM_JUNIT");
    if (sweeps)
        return cli_sweep(&(sweep_request){argv + first, timeout, junit, fatal_warnings});
    if (cli_recording_start(&recording, argv[first], &error) ||
        check_log_make(CHECK_LOG_VARIABLE, log_path, &error))
        return cli_fail("%s", error.message);
    int status = cli_run_program(argv + first);
    cli_note_signal(argv[first], status);
    cli_recording_end(&recording, true, NULL);
    bool passes = conclude(log_path, fatal_warnings, junit,
                           &(junit_run){.program = argv[first], .wait_status = status});
    unlink(log_path);
    return passes ? cli_pass_on(status) : CLI_FAILURE;
}
