/* `aclsim check --sweep`: one run lists the fallible sites, and then each fails in a run of its
 * own. */
#include "driver/cli/sweep.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/check/finding.h"
#include "driver/cli/check_log.h"
#include "driver/cli/cli.h"
#include "driver/cli/junit.h"
#include "driver/cli/recording.h"
#include "driver/runtime/inject.h"
#include "driver/runtime/thread.h"
#include "isa/base/file.h"

#define LEAST_TIMEOUT_MS 10000
#define TIMEOUT_FACTOR 10
#define OUTPUT_LINES 10

enum { FINDINGS, FAULTS, OUTPUT, FILES };

typedef struct trial {
    int wait_status;
    bool hung;
    int64_t took_ms;
    byte_buffer files[FILES];
} trial;

typedef enum verdict { CRASH, HANG, MISTAKE, LEAK, IGNORED, UNREACHED, HANDLED, VERDICTS } verdict;

static const struct {
    const char *kind, *summary;
} verdicts[VERDICTS] = {
    {"crash", "crashed"},          {"hang", "hung"},
    {"mistake", "made mistakes"},  {"leak", "leaked"},
    {"ignored", "went on"},        {"unreached", "did not reach the fault"},
    {"handled", "failed cleanly"},
};

typedef struct sweep {
    const sweep_request *request;
    char paths[FILES][PATH_MAX];
    int64_t timeout_ms; /* 0 for none */
    trial plain;
    size_t counts[VERDICTS];
    junit_run report; /* owns its messages */
} sweep;

/* ---- One run ---- */

static void remove_files(const sweep *s)
{
    for (int i = 0; i < FILES; i++)
        if (*s->paths[i])
            unlink(s->paths[i]);
}

static _Noreturn void start_child(const sweep *s, const sigset_t *mask)
{
    int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = open(s->paths[OUTPUT], O_WRONLY | O_APPEND | O_CLOEXEC);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    cli_become(s->request->argv, mask);
}

/* Gives the signal that interrupted us, or 0. The child is left to reap, so its group stays ours.
 */
static int await_child(const sweep *s, pid_t child, const sigset_t *signals, trial *run)
{
    int64_t start_ms = rt_real_ms();
    for (;;) {
        siginfo_t ended = {0};
        run->took_ms = rt_real_ms() - start_ms;
        if (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return 0;
        if ((run->hung = s->timeout_ms && run->took_ms >= s->timeout_ms))
            return 0;
        int number = sigtimedwait(signals, NULL, &(struct timespec){0, 50000000});
        if (number > 0 && number != SIGCHLD)
            return number;
    }
}

static aclsim_status run_once(const sweep *s, trial *run, aclsim_error *error)
{
    sigset_t signals, before;
    for (int i = 0; i < FILES; i++)
        if (truncate(s->paths[i], 0) != 0)
            return set_error(error, ACLSIM_IO, "%.500s: %s", s->paths[i], strerror(errno));
    cli_hold_signals(&signals, &before);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        start_child(s, &before);
    if (child < 0)
        return set_error(error, ACLSIM_IO, "cannot start the program: %s", strerror(errno));
    setpgid(child, child);
    int interruption = await_child(s, child, &signals, run);
    kill(-child, SIGKILL); /* what it left running would write into the next run's files */
    waitpid(child, &run->wait_status, 0);
    if (interruption)
        remove_files(s);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (interruption)
        exit(cli_pass_on(W_EXITCODE(0, interruption)));
    for (int i = 0; i < FILES; i++)
        TRY(file_read(s->paths[i], CHECK_LOG_LIMIT_BYTES, &run->files[i], error));
    return ACLSIM_OK;
}

static void free_trial(trial *run)
{
    for (int i = 0; i < FILES; i++)
        buffer_free(&run->files[i]);
}

/* ---- Judging it ---- */

static void put_indented(byte_buffer *out, const char *text, const char *indent)
{
    for (const char *end; *text; text = end + (*end != '\0')) {
        end = strchrnul(text, '\n');
        buffer_printf(out, "%s%.*s\n", indent, (int)(end - text), text);
    }
}

static void put_last_output(byte_buffer *out, const trial *run)
{
    const byte_buffer *output = &run->files[OUTPUT];
    size_t start = output->size;
    for (int lines = 0; start > 0 && lines < OUTPUT_LINES;)
        lines += --start > 0 && output->data[start - 1] == '\n';
    put_indented(out, output->size ? output->data + start : "", "  | ");
}

/* Counts and addresses in the first line may differ between runs; the places below it do not. */
static bool is_new(const sweep *s, const char *const finding[3])
{
    const char *known[3];
    for (size_t at = 0; check_log_next(&s->plain.files[FINDINGS], &at, known);)
        if (!strcmp(known[0], finding[0]) &&
            !strcmp(strchrnul(known[2], '\n'), strchrnul(finding[2], '\n')))
            return false;
    return true;
}

/* Shows the first new error or else the first new leak, and says how many more there are. */
static verdict judge_findings(const sweep *s, const trial *run, bool on_device, byte_buffer *out)
{
    const char *finding[3], *first[VERDICTS][2] = {0};
    size_t counts[VERDICTS] = {0};
    for (size_t at = 0; check_log_next(&run->files[FINDINGS], &at, finding);) {
        verdict kind = !strcmp(finding[1], "error") ? MISTAKE : LEAK;
        /* Work that was queued behind the fault reads what it never wrote, whatever the program
         * does. */
        if ((on_device && !strcmp(finding[0], check_kind_name(CHECK_UNINITIALIZED_READ))) ||
            (kind == LEAK && strcmp(finding[0], check_kind_name(CHECK_LEAK)) != 0) ||
            !is_new(s, finding) || counts[kind]++)
            continue;
        first[kind][0] = finding[0];
        first[kind][1] = finding[2];
    }
    verdict found = counts[MISTAKE] ? MISTAKE : counts[LEAK] ? LEAK : HANDLED;
    if (found == HANDLED)
        return found;
    const char *message = first[found][1], *rest = strchrnul(message, '\n');
    buffer_printf(out, "  then %s: %.*s", first[found][0], (int)(rest - message), message);
    if (counts[found] > 1)
        buffer_printf(out, " (and %zu more)", counts[found] - 1);
    buffer_printf(out, "\n");
    put_indented(out, rest + (*rest != '\0'), "  ");
    return found;
}

/* A script passes on its program's signal as 128 more. A hang's 507014 also ends as 134. */
static int fatal_signal(int wait_status, bool on_device)
{
    if (WIFSIGNALED(wait_status))
        return WTERMSIG(wait_status);
    int number = WEXITSTATUS(wait_status) - 128;
    return number == SIGSEGV || (number == SIGABRT && !on_device) ? number : 0;
}

static verdict judge(const sweep *s, const trial *run, bool on_device, byte_buffer *out)
{
    int number = fatal_signal(run->wait_status, on_device);
    if (run->hung)
        buffer_printf(out, "  then it did not end within %g s\n", (double)s->timeout_ms / 1000);
    else if (number)
        buffer_printf(out, "  then a signal ended it: %s\n", strsignal(number));
    if (run->hung || number) {
        put_last_output(out, run);
        return run->hung ? HANG : CRASH;
    }
    verdict found = judge_findings(s, run, on_device, out);
    if (found != HANDLED)
        return found;
    return !run->files[FAULTS].size ? UNREACHED : run->wait_status == 0 ? IGNORED : HANDLED;
}

/* ---- All runs ---- */

static aclsim_status try_fault(sweep *s, const char *const site[3], aclsim_error *error)
{
    char rule[200];
    trial run = {0};
    byte_buffer text = {0};
    snprintf(rule, sizeof rule, "%s:%s", site[0], site[1]);
    buffer_printf(&text, "--inject %s\n%s", rule, site[2]);
    aclsim_status status =
        setenv("ACLSIM_INJECT", rule, 1) == 0 ? run_once(s, &run, error) : out_of_memory(error);
    verdict found = status == ACLSIM_OK ? judge(s, &run, strchr(site[0], '-'), &text) : HANDLED;
    free_trial(&run);
    s->counts[found]++;
    junit_run *report = &s->report;
    if (found > LEAK || text.failed ||
        !RESERVE(report->findings, report->capacity, report->count + 1)) {
        buffer_free(&text);
        return found > LEAK ? status : out_of_memory(error);
    }
    fprintf(stderr, "aclsim: %s: %s: %s", found == LEAK ? "warning" : "error", verdicts[found].kind,
            text.data);
    report->findings[report->count++] = (junit_finding){
        verdicts[found].kind, text.data, found != LEAK || s->request->fatal_warnings};
    return ACLSIM_OK;
}

/* Processes repeat each other's records, and one hang is like another. */
static bool is_repeat(const byte_buffer *log, const char *const site[3])
{
    const char *earlier[3];
    bool once = strcmp(site[0], fault_names[FAULT_HANG]) == 0;
    for (size_t at = 0; check_log_next(log, &at, earlier) && earlier[0] != site[0];)
        if (!strcmp(earlier[0], site[0]) && (once || !strcmp(earlier[1], site[1])))
            return true;
    return false;
}

static aclsim_status run_plainly(sweep *s, aclsim_error *error)
{
    const char *finding[3];
    bool has_error = false;
    TRY(run_once(s, &s->plain, error));
    for (size_t at = 0; check_log_next(&s->plain.files[FINDINGS], &at, finding);)
        has_error |= strcmp(finding[1], "error") == 0;
    if (s->plain.hung || s->plain.wait_status || has_error) {
        byte_buffer text = {0};
        put_last_output(&text, &s->plain);
        fputs(text.size ? text.data : "", stderr);
        buffer_free(&text);
        return set_error(error, ACLSIM_INVALID,
                         "%s %s even with no fault; check it without --sweep", s->request->argv[0],
                         s->plain.hung ? "times out"
                         : has_error   ? "makes mistakes"
                                       : "fails");
    }
    if (!s->plain.files[FAULTS].size)
        return set_error(error, ACLSIM_INVALID, "%s made no ACL call", s->request->argv[0]);
    return ACLSIM_OK;
}

static aclsim_status run_all(sweep *s, aclsim_error *error)
{
    const char *site[3];
    TRY(check_log_make(CHECK_LOG_VARIABLE, s->paths[FINDINGS], error));
    TRY(check_log_make(INJECT_LOG_VARIABLE, s->paths[FAULTS], error));
    TRY(check_log_make(NULL, s->paths[OUTPUT], error));
    TRY(run_plainly(s, error));
    if (!s->timeout_ms)
        s->timeout_ms = LEAST_TIMEOUT_MS + TIMEOUT_FACTOR * s->plain.took_ms;
    const byte_buffer *log = &s->plain.files[FAULTS];
    size_t total = 0;
    for (size_t at = 0; check_log_next(log, &at, site);)
        total += !is_repeat(log, site);
    fprintf(stderr, "aclsim: trying %zu faults, each in a run of its own\n", total);
    for (size_t at = 0; check_log_next(log, &at, site);)
        if (!is_repeat(log, site))
            TRY(try_fault(s, site, error));
    return ACLSIM_OK;
}

static int conclude(const sweep *s)
{
    byte_buffer xml = {0};
    bool fails = false;
    fputs("aclsim: of those runs", stderr);
    for (verdict v = 0; v < VERDICTS; v++)
        if (s->counts[v] || v != UNREACHED)
            fprintf(stderr, "%s %zu %s", v ? "," : "", s->counts[v], verdicts[v].summary);
    fputc('\n', stderr);
    for (size_t i = 0; i < s->report.count; i++)
        fails |= s->report.findings[i].fails;
    if (s->request->junit) {
        junit_print(&s->report, &xml);
        fails |= cli_output(s->request->junit, &xml) != 0;
    }
    return fails ? CLI_FAILURE : 0;
}

int cli_sweep(const sweep_request *request)
{
    sweep s = {.request = request, .report.program = request->argv[0]};
    const char *given = getenv("ACLSIM_INJECT");
    if (given && *given)
        return cli_usage_error("--sweep chooses the faults, so it takes no --inject");
    if (request->timeout) {
        char *end;
        double seconds = strtod(request->timeout, &end);
        if (*end || !(seconds > 0 && seconds < 1e9))
            return cli_usage_error("--sweep-timeout takes seconds, not '%s'", request->timeout);
        s.timeout_ms = (int64_t)ceil(seconds * 1000);
    }
    unsetenv("ACLSIM_TRACE");
    aclsim_error error;
    int status = run_all(&s, &error) == ACLSIM_OK ? conclude(&s) : cli_fail("%s", error.message);
    remove_files(&s);
    free_trial(&s.plain);
    for (size_t i = 0; i < s.report.count; i++)
        free((void *)s.report.findings[i].message);
    free(s.report.findings);
    return status;
}
