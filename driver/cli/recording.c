#include "driver/cli/recording.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "driver/cli/cli.h"
#include "traces/report/units.h"
#include "traces/writer.h"

/* "aclsim-SUBJECT-20250131-235959.db". Making the file keeps a run beside us off the name. */
static aclsim_status reserve_name(cli_recording *recording, const char *subject,
                                  aclsim_error *error)
{
    char stem[33], stamp[32];
    const char *slash = strrchr(subject, '/');
    snprintf(stem, sizeof stem, "%s", slash ? slash + 1 : subject);
    stem[strcspn(stem, ".")] = '\0';
    for (char *c = stem; *c; c++)
        *c = isalnum((unsigned char)*c) ? *c : '_';
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&now));
    for (int attempt = 1;; attempt++) {
        snprintf(recording->name, sizeof recording->name,
                 attempt > 1 ? "aclsim-%s-%s-%d.db" : "aclsim-%s-%s.db", stem, stamp, attempt);
        int file = open(recording->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0) {
            close(file);
            recording->reserved = true;
            return ACLSIM_OK;
        }
        if (errno != EEXIST)
            return set_error(error, ACLSIM_IO,
                             "cannot make a trace in this folder: %s; name one with --trace",
                             strerror(errno));
    }
}

aclsim_status cli_recording_start(cli_recording *recording, const char *subject,
                                  aclsim_error *error)
{
    *recording = (cli_recording){0};
    const char *named = getenv("ACLSIM_TRACE");
    if (named && *named) {
        snprintf(recording->name, sizeof recording->name, "%s", named);
        TRY(trace_check_target(recording->name, error));
    } else {
        TRY(reserve_name(recording, subject, error));
    }
    /* The program may change its folder. */
    char folder[PATH_MAX] = "", path[2 * PATH_MAX + 1];
    if (recording->name[0] != '/' && !getcwd(folder, sizeof folder))
        return set_error(error, ACLSIM_IO, "cannot find the current folder: %s", strerror(errno));
    snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", recording->name);
    /* A command inside another adds to its trace; --trace has removed the variable. */
    const char *outer = named && *named ? getenv(TRACE_RUN_VARIABLE) : NULL;
    if (outer && *outer)
        snprintf(recording->run_id, sizeof recording->run_id, "%s", outer);
    else
        trace_new_run_id(recording->run_id);
    if (setenv("ACLSIM_TRACE", path, 1) != 0 ||
        setenv(TRACE_RUN_VARIABLE, recording->run_id, 1) != 0)
        return out_of_memory(error);
    return ACLSIM_OK;
}

static void print_totals(const cli_recording *recording, const trace_set *set,
                         const run_totals *totals, bool mention_timers)
{
    if (totals->timed)
        fprintf(stderr, "aclsim: simulated time %s, with %s in %s kernel%s%s\n",
                format_time((double)totals->total_ns).text,
                format_time((double)totals->kernel_ns).text,
                format_count((double)totals->kernels).text, totals->kernels == 1 ? "" : "s",
                mention_timers ? " (the program's own timers show host time)" : "");
    else
        fprintf(stderr, "aclsim: %s kernel%s; values mode keeps no simulated time\n",
                format_count((double)totals->kernels).text, totals->kernels == 1 ? "" : "s");
    if (totals->rtl_instructions || totals->rtl_fallbacks)
        fprintf(stderr,
                "aclsim: vector instructions: %lld ran on the RTL, in %lld cycles (the fast model "
                "says %lld); %lld fell to the fast model\n",
                (long long)totals->rtl_instructions, (long long)totals->rtl_cycles,
                (long long)totals->rtl_model_cycles, (long long)totals->rtl_fallbacks);
    fprintf(stderr, "aclsim: trace in %s", recording->name);
    if (set->count > 1)
        fprintf(stderr, " (%zu files, one for each process)", set->count);
    fprintf(stderr, "; read it with `aclsim report`\n");
}

void cli_recording_end(const cli_recording *recording, bool mention_timers, run_totals *totals)
{
    run_totals found = {0};
    trace_set set;
    aclsim_error error;
    aclsim_status status = trace_set_find(recording->name, &set, &error);
    bool ours = status == ACLSIM_OK && strcmp(set.run_id, recording->run_id) == 0;
    if (ours) {
        trace_set_settle(&set);
        status = run_read_totals(&set, &found, &error);
    }
    if (status != ACLSIM_OK && status != ACLSIM_NOT_FOUND)
        fprintf(stderr, "aclsim: warning: %s\n", error.message);
    else if (ours)
        print_totals(recording, &set, &found, mention_timers);
    else if (mention_timers)
        fprintf(stderr, "aclsim: no simulated time and no trace: the program recorded nothing\n");
    struct stat info;
    if (recording->reserved && stat(recording->name, &info) == 0 && info.st_size == 0)
        unlink(recording->name);
    trace_set_free(&set);
    if (totals)
        *totals = found;
}
