#include "traces/journal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define PERIOD_NS 200000000
#define WAKE_BYTES (256 << 10) /* the journal's thread starts on a batch of this size */
#define LIMIT_BYTES (1 << 20)  /* at this size the caller stores it, which bounds memory */

/* Held across fork, so that a child never inherits SQLite's own locks from our thread. */
static pthread_mutex_t storage_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned fork_depth;

static void before_fork(void)
{
    pthread_mutex_lock(&storage_lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&storage_lock);
}

static void in_child(void)
{
    fork_depth++;
    pthread_mutex_unlock(&storage_lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

bool journal_is_ours(const trace_journal *journal)
{
    return journal->fork_depth == fork_depth;
}

/* Reaching a file size limit raises SIGXFSZ, which would kill the program for our write. */
static sigset_t size_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

static sigset_t enter_storage(void)
{
    sigset_t blocked = size_signal(), before;
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    pthread_mutex_lock(&storage_lock);
    return before;
}

static void leave_storage(const sigset_t *before)
{
    sigset_t blocked = size_signal();
    pthread_mutex_unlock(&storage_lock);
    sigtimedwait(&blocked, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

void journal_flush(trace_journal *journal)
{
    sigset_t signals = enter_storage();
    pthread_mutex_lock(&journal->lock);
    trace_batch full = journal->filling;
    journal->filling = journal->storing;
    journal->storing = full;
    pthread_mutex_unlock(&journal->lock);

    int code = SQLITE_OK;
    if (journal->storing.bytes && !journal->failed)
        code = batch_sink_store(&journal->sink, &journal->storing);
    if (code != SQLITE_OK) {
        journal->failed = true;
        fprintf(stderr, "aclsim: warning: cannot write the trace %s: %s; going on without it\n",
                journal->file.path, sqlite3_errstr(code));
    }
    batch_clear(&journal->storing);
    leave_storage(&signals);
}

static void *keep_flushing(void *context)
{
    trace_journal *journal = context;
    pthread_mutex_lock(&journal->lock);
    while (!journal->finished) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + PERIOD_NS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + PERIOD_NS) % 1000000000;
        if (journal->filling.bytes < WAKE_BYTES)
            pthread_cond_timedwait(&journal->wake, &journal->lock, &until);
        if (journal->filling.bytes) {
            pthread_mutex_unlock(&journal->lock);
            journal_flush(journal);
            pthread_mutex_lock(&journal->lock);
        }
    }
    pthread_mutex_unlock(&journal->lock);
    return NULL;
}

static int start_thread(trace_journal *journal)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&journal->wake, &attributes);
    pthread_condattr_destroy(&attributes);

    sigset_t all, before; /* the program's signals are for its own threads */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&journal->thread, NULL, keep_flushing, journal);
    if (code == 0)
        pthread_setname_np(journal->thread, "aclsim-trace");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

static void close_file(trace_journal *journal)
{
    sigset_t signals = enter_storage();
    journal->failed = true;
    batch_free(&journal->storing);
    batch_sink_close(&journal->sink);
    trace_claim_release(&journal->file);
    leave_storage(&signals);
}

aclsim_status journal_open(trace_journal *journal, const char *path, const char *run_id, int rank,
                           aclsim_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    *journal = (trace_journal){.lock = PTHREAD_MUTEX_INITIALIZER, .fork_depth = fork_depth};
    sigset_t signals = enter_storage();
    aclsim_status status = trace_claim_file(path, run_id, rank, &journal->file, error);
    leave_storage(&signals);
    TRY(status);
    int code = batch_sink_open(&journal->sink, journal->file.db) == SQLITE_OK
                   ? start_thread(journal)
                   : ENOMEM;
    if (code == 0)
        return ACLSIM_OK;
    close_file(journal);
    return set_error(error, ACLSIM_NO_MEMORY, "%s: cannot start recording: %s", path,
                     strerror(code));
}

trace_batch *journal_begin(trace_journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    return &journal->filling;
}

void journal_end(trace_journal *journal)
{
    size_t bytes = journal->filling.bytes;
    bool now = journal->finished || bytes >= LIMIT_BYTES;
    pthread_mutex_unlock(&journal->lock);
    if (now)
        journal_flush(journal);
    else if (bytes >= WAKE_BYTES)
        pthread_cond_signal(&journal->wake);
}

void journal_finish(trace_journal *journal)
{
    pthread_mutex_lock(&journal->lock);
    bool first = !journal->finished;
    journal->finished = true;
    pthread_mutex_unlock(&journal->lock);
    if (!first)
        return;
    pthread_cond_signal(&journal->wake);
    pthread_join(journal->thread, NULL);
    journal_flush(journal);
    sigset_t signals = enter_storage();
    trace_claim_settle(&journal->file);
    leave_storage(&signals);
}

void journal_abandon(trace_journal *journal)
{
    journal_finish(journal);
    close_file(journal);
    batch_free(journal_begin(journal));
    pthread_mutex_unlock(&journal->lock);
}

void journal_close(trace_journal *journal)
{
    journal_abandon(journal);
    pthread_cond_destroy(&journal->wake);
}
