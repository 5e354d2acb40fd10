#include "driver/check/finding.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/check/suppress.h"

#define MAX_PRINTED 1000

static const struct {
    const char *name;
    bool is_error;
    const char *fix;
} kinds[] = {
#define KIND(symbol, name, is_error, fix) {name, is_error, fix},
#include "driver/check/kinds.def"
#undef KIND
};

typedef struct seen {
    check_kind kind;
    const check_site *site;
    uint64_t detail, count;
    bool suppressed;
} seen;

bool check_on;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the next three */
static seen *all_seen;
static size_t seen_count, seen_capacity, printed;
static check_suppressions suppressions;
static char log_path[PATH_MAX];
static trace_writer *(*_Atomic current_trace)(void);

/* Not through stdio: a guarded page may have stopped this thread inside it. */
static void print(int file, const byte_buffer *text)
{
    for (size_t done = 0; done < text->size;) {
        ssize_t written = write(file, text->data + done, text->size - done);
        if (written <= 0)
            return;
        done += (size_t)written;
    }
}

static void forget_parents_findings(void)
{
    pthread_mutex_init(&lock, NULL);
    seen_count = printed = 0;
}

__attribute__((constructor(101))) static void read_environment(void)
{
    const char *on = getenv(CHECK_VARIABLE), *path = getenv(CHECK_SUPPRESSIONS_VARIABLE);
    aclsim_error error;
    check_on = on && strcmp(on, "1") == 0;
    if (!check_on)
        return;
    pthread_atfork(NULL, NULL, forget_parents_findings);
    const char *log = getenv(CHECK_LOG_VARIABLE);
    snprintf(log_path, sizeof log_path, "%s", log ? log : "");
    if (path && *path && check_suppressions_read(path, &suppressions, &error) != ACLSIM_OK)
        fprintf(stderr, "aclsim: warning: nothing is suppressed: %s\n", error.message);
}

const char *check_kind_name(check_kind kind)
{
    return kinds[kind].name;
}

void check_use_trace(trace_writer *(*current)(void))
{
    current_trace = current;
}

static void describe(const check_finding *finding, const check_site *site, const char *what,
                     byte_buffer *text)
{
    buffer_printf(text, "%s\n", what);
    check_site_print(site, "  ", text);
    for (size_t i = 0; i < COUNT_OF(finding->notes); i++) {
        const check_note *note = &finding->notes[i];
        if (note->site && check_site_is_known(note->site)) {
            buffer_printf(text, "  %s\n", note->text);
            check_site_print(note->site, "    ", text);
        }
    }
    buffer_printf(text, "  fix: %s", finding->fix ? finding->fix : kinds[finding->kind].fix);
}

static void add_to_log(const char *kind, const char *severity, const char *message)
{
    int file = *log_path ? open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    byte_buffer record = {0};
    buffer_append(&record, kind, strlen(kind) + 1);
    buffer_append(&record, severity, strlen(severity) + 1);
    buffer_append(&record, message, strlen(message) + 1);
    if (!record.failed)
        print(file, &record);
    buffer_free(&record);
    close(file);
}

static void publish(const check_finding *finding, const char *message)
{
    const char *name = kinds[finding->kind].name;
    bool is_error = kinds[finding->kind].is_error;
    const char *severity = is_error ? "error" : "warning";
    byte_buffer text = {0};
    add_to_log(name, severity, message);
    if (printed < MAX_PRINTED)
        buffer_printf(&text, "aclsim: %s: %s: %s\n", severity, name, message);
    else if (printed == MAX_PRINTED)
        buffer_printf(&text, "aclsim: further findings go only to the trace\n");
    printed++;
    print(STDERR_FILENO, &text);
    buffer_free(&text);
    trace_writer *(*trace)(void) = current_trace;
    if (trace)
        trace_add_finding(trace(), name, is_error, message, finding->task_id, finding->call_id);
}

static seen *find_seen(const check_finding *finding, const check_site *site)
{
    for (size_t i = 0; i < seen_count; i++) {
        seen *s = &all_seen[i];
        if (s->kind == finding->kind && s->site == site && s->detail == finding->detail)
            return s;
    }
    return NULL;
}

void check_report(const check_finding *finding, const char *format, ...)
{
    const check_site *site = finding->site ? finding->site : check_here();
    pthread_mutex_lock(&lock);
    seen *before = find_seen(finding, site);
    if (before) {
        before->count++;
    } else {
        char what[2048];
        va_list args;
        va_start(args, format);
        vsnprintf(what, sizeof what, format, args);
        va_end(args);
        byte_buffer text = {0};
        describe(finding, site, what, &text);
        const char *message = text.failed ? what : text.data;
        bool suppressed = check_suppresses(&suppressions, kinds[finding->kind].name, message);
        if (RESERVE(all_seen, seen_capacity, seen_count + 1))
            all_seen[seen_count++] = (seen){finding->kind, site, finding->detail, 1, suppressed};
        if (!suppressed)
            publish(finding, message);
        buffer_free(&text);
    }
    pthread_mutex_unlock(&lock);
}

bool check_has_reported(check_kind kind, const check_site *site)
{
    pthread_mutex_lock(&lock);
    bool found = find_seen(&(check_finding){.kind = kind}, site);
    pthread_mutex_unlock(&lock);
    return found;
}

void check_print_counts(void)
{
    byte_buffer text = {0};
    size_t suppressed = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < seen_count; i++) {
        const seen *s = &all_seen[i];
        suppressed += s->suppressed;
        if (s->suppressed || s->count == 1)
            continue;
        buffer_printf(&text, "aclsim: %s happened %llu times", kinds[s->kind].name,
                      (unsigned long long)s->count);
        check_site_print_briefly(s->site, &text);
        buffer_printf(&text, "\n");
    }
    if (suppressed)
        buffer_printf(&text, "aclsim: %zu finding%s suppressed\n", suppressed,
                      suppressed == 1 ? "" : "s");
    pthread_mutex_unlock(&lock);
    print(STDERR_FILENO, &text);
    buffer_free(&text);
}
