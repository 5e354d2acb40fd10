/* `aclsim launch`. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "driver/cli/recording.h"
#include "driver/collectives/collectives.h"
#include "driver/runtime/thread.h"
#include "isa/base/file.h"
#include "isa/base/shape.h"

#define GRACE_MS                                                                                   \
    3000 /* after a rank fails, for the others to say why; then again after SIGTERM                \
          */

typedef struct job {
    int size, per_server, running;
    pid_t *ranks; /* 0 once ended */
    int status;   /* of the first to fail, as waitpid gives it */
    int64_t stop_ms;
    int stop_signal;
    char folder[PATH_MAX], table[PATH_MAX + 32];
} job;

static void set_number(const char *variable, int value)
{
    char text[16];
    snprintf(text, sizeof text, "%d", value);
    setenv(variable, text, 1);
}

/* A server holds as many ranks as the chip's has devices, if each process sees that many. */
static aclsim_status size_servers(job *j, aclsim_error *error)
{
    run_options options;
    dev_profile *profile;
    int physical_ids[OPTIONS_MAX_DEVICES];
    TRY(options_from_environment(&options, error));
    TRY(options_load_profile(&options, &profile, error));
    j->per_server = (int)min_i64(dev_profile_chip(profile)->server_devices,
                                 options_visible_devices(&options, physical_ids));
    dev_profile_free(profile);
    return j->per_server ? ACLSIM_OK : set_error(error, ACLSIM_INVALID, "no device is visible");
}

static aclsim_status write_table(job *j, aclsim_error *error)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(j->folder, sizeof j->folder, "%s/aclsim-launch-XXXXXX",
             temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(j->folder))
        return set_error(error, ACLSIM_IO, "cannot make a folder for the rank table: %s",
                         strerror(errno));
    snprintf(j->table, sizeof j->table, "%s/rank_table.json", j->folder);
    byte_buffer text = {0};
    buffer_printf(&text,
                  "{\"status\": \"completed\", \"version\": \"1.0\", \"server_count\": \"%d\", "
                  "\"server_list\": [",
                  (int)ceil_div(j->size, j->per_server));
    for (int rank = 0; rank < j->size; rank++) {
        int device = rank % j->per_server;
        if (device == 0)
            buffer_printf(&text, "%s\n  {\"server_id\": \"server%d\", \"device\": [",
                          rank ? "]}," : "", rank / j->per_server);
        buffer_printf(&text, "%s\n    {\"device_id\": \"%d\", \"rank_id\": \"%d\"}",
                      device ? "," : "", device, rank);
    }
    buffer_printf(&text, "]}]}\n");
    aclsim_status status =
        text.failed ? out_of_memory(error) : file_write(j->table, text.data, text.size, error);
    buffer_free(&text);
    return status;
}

static void signal_ranks(const job *j, int number)
{
    for (int rank = 0; rank < j->size; rank++) {
        if (j->ranks[rank])
            kill(j->ranks[rank], number);
    }
}

static void note_failure(job *j, int status)
{
    if (j->status)
        return;
    j->status = status;
    j->stop_ms = rt_real_ms() + GRACE_MS;
    j->stop_signal = SIGTERM;
}

static void start_ranks(job *j, char **argv, const sigset_t *mask)
{
    fflush(NULL);
    for (int rank = 0; rank < j->size && !j->status; rank++) {
        set_number("RANK_ID", rank);
        set_number("ASCEND_DEVICE_ID", rank % j->per_server);
        set_number("DEVICE_ID", rank % j->per_server);
        pid_t child = fork();
        if (child == 0)
            cli_become(argv, mask);
        if (child < 0) {
            note_failure(
                j, W_EXITCODE(cli_fail("cannot start rank %d: %s", rank, strerror(errno)), 0));
        } else {
            j->ranks[rank] = child;
            j->running++;
        }
    }
}

/* A rank that a signal killed goes first: the others' failures may only be its consequence. */
static void reap_ranks(job *j)
{
    int status, first = 0;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        int rank = 0;
        while (rank < j->size && j->ranks[rank] != child)
            rank++;
        if (rank == j->size)
            continue;
        j->ranks[rank] = 0;
        j->running--;
        if (WIFSIGNALED(status))
            cli_fail("rank %d was ended by a signal: %s", rank, strsignal(WTERMSIG(status)));
        else if (status)
            cli_fail("rank %d exited with status %d", rank, WEXITSTATUS(status));
        if (!first || (WIFSIGNALED(status) && !WIFSIGNALED(first)))
            first = status;
    }
    if (first)
        note_failure(j, first);
}

static void run_ranks(job *j, char **argv)
{
    sigset_t signals, before;
    cli_hold_signals(&signals, &before);
    start_ranks(j, argv, &before);
    for (reap_ranks(j); j->running; reap_ranks(j)) {
        siginfo_t info;
        int number = sigtimedwait(&signals, &info, &(struct timespec){0, 200000000});
        /* What the terminal sends has reached the ranks already. */
        if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL)
            signal_ranks(j, number);
        if (j->status && rt_real_ms() >= j->stop_ms) {
            signal_ranks(j, j->stop_signal);
            j->stop_ms += GRACE_MS;
            j->stop_signal = SIGKILL;
        }
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static int launch(job *j, char **argv)
{
    aclsim_error error;
    cli_recording recording;
    if (cli_prepare_program(&error) || size_servers(j, &error) || write_table(j, &error) ||
        cli_recording_start(&recording, argv[0], &error))
        return W_EXITCODE(cli_fail("%s", error.message), 0);
    set_number("RANK_SIZE", j->size);
    setenv("RANK_TABLE_FILE", j->table, 1);
    setenv(COLL_JOB_VARIABLE, recording.run_id, 1);
    run_ranks(j, argv);
    coll_clear_away();
    cli_recording_end(&recording, true, NULL);
    return j->status;
}

int cli_launch(int argc, char **argv)
{
    const char *count = "";
    const cli_flag flags[] = {{"ranks", 'n', "N", "how many processes to start", .value = &count},
                              {0}};
    int first = cli_parse(
        &(cli_syntax){
            .usage = "aclsim launch -n N [options] -- PROGRAM [ARGUMENT...]",
            .about = "Runs N ranks of a program on this host, each with RANK_ID, RANK_SIZE,\n"
                     "RANK_TABLE_FILE and ASCEND_DEVICE_ID set, and records one set of traces.",
            .flags = flags,
            .min_operands = 1,
            .max_operands = -1,
            .simulates = true,
            .runs_program = true},
        argc, argv);
    char *end;
    long size = strtol(count, &end, 10);
    if (*end || size < 1 || size > COLL_MAX_RANKS)
        return cli_usage_error("-n takes the number of ranks, from 1 to %d", COLL_MAX_RANKS);
    job j = {.size = (int)size, .ranks = calloc((size_t)size, sizeof(pid_t))};
    if (!j.ranks)
        return cli_fail("the host is out of memory");
    int status = launch(&j, argv + first);
    if (*j.table) {
        unlink(j.table);
        rmdir(j.folder);
    }
    free(j.ranks);
    return cli_pass_on(status);
}
