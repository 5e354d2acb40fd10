/* `aclsim run`. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/cli/recording.h"
#include "driver/dump/config.h"
#include "driver/options/options.h"

#define CANNOT_EXECUTE 126
#define NOT_FOUND 127

_Noreturn void cli_become(char **argv, const sigset_t *mask)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    int cause = errno;
    cli_fail("cannot run %s: %s", argv[0], strerror(cause));
    _exit(cause == ENOENT ? NOT_FOUND : CANNOT_EXECUTE);
}

void cli_hold_signals(sigset_t *signals, sigset_t *before)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(signals);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(signals, handled[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, signals, before);
}

int cli_run_program(char **argv)
{
    sigset_t signals, before;
    cli_hold_signals(&signals, &before);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        cli_become(argv, &before);
    if (child < 0)
        cli_fail("cannot run %s: %s", argv[0], strerror(errno));
    int status = W_EXITCODE(CANNOT_EXECUTE, 0);
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&signals, &info);
        /* What the terminal sends has reached the program already. */
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, number);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

int cli_pass_on(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* ours would replace the program's */
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}

/* The program may change its folder. */
static void export_absolute(const char *variable, const char *path)
{
    char folder[PATH_MAX], absolute[PATH_MAX + OPTIONS_MAX_TEXT];
    if (*path && *path != '/' && getcwd(folder, sizeof folder)) {
        snprintf(absolute, sizeof absolute, "%s/%s", folder, path);
        setenv(variable, absolute, 1);
    }
}

/* A mistake in the options should stop us, not surface as a failed call in the program. */
static aclsim_status check_options(aclsim_error *error)
{
    run_options options;
    dev_profile *profile;
    TRY(options_from_environment(&options, error));
    TRY(options_load_profile(&options, &profile, error));
    dev_profile_free(profile);
    if (*options.dump) {
        dump_config dump;
        TRY(dump_config_load(options.dump, true, &dump, error));
        dump_config_free(&dump);
    }
    export_absolute("ACLSIM_WAVEFORM", options.waveform);
    export_absolute("ACLSIM_DUMP", options.dump);
    if (!strchr(options.soc, '/') && access(options.soc, F_OK) != 0)
        return ACLSIM_OK;
    char path[PATH_MAX];
    struct stat info;
    if (realpath(options.soc, path) && stat(path, &info) == 0 && S_ISREG(info.st_mode))
        setenv("ACLSIM_SOC", path, 1);
    return ACLSIM_OK;
}

aclsim_status cli_prepare_program(aclsim_error *error)
{
    TRY(check_options(error));
    return cli_export_toolkit(error);
}

void cli_note_signal(const char *program, int wait_status)
{
    if (WIFSIGNALED(wait_status))
        fprintf(stderr, "aclsim: %s was ended by a signal: %s\n", program,
                strsignal(WTERMSIG(wait_status)));
}

int cli_run(int argc, char **argv)
{
    int first = cli_parse(
        &(cli_syntax){.usage = "aclsim run [options] -- PROGRAM [ARGUMENT...]",
                      .about = "Runs an ACL program on the simulated chip and records a trace, by\n"
                               "default in a new file in the current folder.",
                      .min_operands = 1,
                      .max_operands = -1,
                      .simulates = true,
                      .runs_program = true},
        argc, argv);
    aclsim_error error;
    cli_recording recording;
    if (cli_prepare_program(&error) || cli_recording_start(&recording, argv[first], &error))
        return cli_fail("%s", error.message);
    int status = cli_run_program(argv + first);
    cli_note_signal(argv[first], status);
    cli_recording_end(&recording, true, NULL);
    return cli_pass_on(status);
}
