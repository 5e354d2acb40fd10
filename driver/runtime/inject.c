#include "driver/runtime/inject.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "driver/check/finding.h"

/* The occasions for one fault at one call site. */
typedef struct site_count {
    const char *name;
    const check_site *site;
    int64_t count;
} site_count;

bool inject_logs;
static char log_path[PATH_MAX];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static fault_rules rules;                                /* fixed once there are any */
static int64_t counts[FAULT_MAX_RULES];
static pid_t owner;
static site_count *sites;
static size_t site_total, site_capacity;

static void renew_lock(void)
{
    pthread_mutex_init(&lock, NULL);
}

__attribute__((constructor)) static void read_environment(void)
{
    const char *path = getenv(INJECT_LOG_VARIABLE);
    inject_logs = check_on && path && *path;
    snprintf(log_path, sizeof log_path, "%s", inject_logs ? path : "");
    pthread_atfork(NULL, NULL, renew_lock);
}

/* A misspelt function would otherwise pass for a test of its error path. */
__attribute__((destructor(101))) static void name_idle_rules(void)
{
    if (owner != getpid() || pthread_mutex_trylock(&lock) != 0)
        return;
    for (size_t i = 0; i < rules.count; i++)
        if (counts[i] < rules.items[i].first)
            fprintf(
                stderr,
                "aclsim: warning: %s:%" PRId64 " was not injected: it had %" PRId64 " occasion%s\n",
                rules.items[i].name, rules.items[i].first, counts[i], counts[i] == 1 ? "" : "s");
    pthread_mutex_unlock(&lock);
}

static void add_to_log(const char *name, int64_t occasion)
{
    byte_buffer record = {0};
    buffer_append(&record, name, strlen(name) + 1);
    buffer_printf(&record, "%" PRId64, occasion);
    buffer_append(&record, "", 1);
    check_site_print(check_here(), "  ", &record);
    buffer_append(&record, "", 1);
    int file = record.failed ? -1 : open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0 || write(file, record.data, record.size) != (ssize_t)record.size)
        fprintf(stderr, "aclsim: warning: the sweep will miss %s:%" PRId64 "\n", name, occasion);
    if (file >= 0)
        close(file);
    buffer_free(&record);
}

/* Gives the occasion's number if its site is new, and else 0. */
static int64_t count_site(const char *name, const check_site *site)
{
    int64_t occasion = 1;
    site_count *known = NULL;
    for (site_count *each = sites; each && each < sites + site_total; each++) {
        if (strcmp(each->name, name) != 0)
            continue;
        occasion += each->count;
        known = each->site == site ? each : known;
    }
    if (known)
        known->count++;
    else if (RESERVE(sites, site_capacity, site_total + 1) && sites)
        sites[site_total++] = (site_count){name, site, 1};
    return known ? 0 : occasion;
}

/* Every rule that names it counts it, and the first that is due wins. */
static const fault_rule *count_rules(fault_kind kind, const char *name, int64_t *occasion)
{
    const fault_rule *due = NULL;
    for (size_t i = 0; i < rules.count; i++) {
        const fault_rule *rule = &rules.items[i];
        if (rule->kind != kind || fnmatch(rule->name, name, 0) != 0)
            continue;
        counts[i]++;
        if (!due && counts[i] >= rule->first && counts[i] <= rule->last) {
            due = rule;
            *occasion = counts[i];
        }
    }
    return due;
}

const fault_rule *inject_occasion(const run_options *options, fault_kind kind, const char *name)
{
    const check_site *site = inject_logs ? check_here() : NULL;
    int64_t occasion = 0;
    pthread_mutex_lock(&lock);
    if (!rules.count && *options->inject) {
        fault_rules_parse(options->inject, &rules, NULL); /* checked as the option was set */
        owner = getpid();
    }
    const fault_rule *due = count_rules(kind, name, &occasion);
    if (!rules.count && site)
        occasion = count_site(name, site);
    pthread_mutex_unlock(&lock);

    if (occasion && inject_logs)
        add_to_log(name, occasion);
    if (due && occasion == due->first)
        fprintf(stderr, "aclsim: injecting %s:%" PRId64 "%s\n", name, occasion,
                due->last > occasion ? ", and all after it" : "");
    return due;
}
