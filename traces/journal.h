/* Gets batches of rows into a trace file in good time, whatever the program does meanwhile. */
#ifndef TRACES_JOURNAL_H
#define TRACES_JOURNAL_H

#include <pthread.h>

#include "traces/batch.h"
#include "traces/files.h"

typedef struct trace_journal {
    pthread_mutex_t lock; /* guards `filling`, `finished` and the caller's own tables */
    pthread_cond_t wake;
    trace_batch filling;
    bool finished;

    /* Under the lock that all journals share, which is taken first. */
    trace_batch storing;
    trace_claim file;
    batch_sink sink;
    bool failed;

    pthread_t thread;
    unsigned fork_depth; /* of the process that opened it */
} trace_journal;

aclsim_status journal_open(trace_journal *journal, const char *path, const char *run_id, int rank,
                           aclsim_error *error);

/* False in a forked child, which must call nothing else here. */
bool journal_is_ours(const trace_journal *journal);

/* Add rows between these two. */
trace_batch *journal_begin(trace_journal *journal);
void journal_end(trace_journal *journal);

void journal_flush(trace_journal *journal);
void journal_finish(trace_journal *journal);
void journal_abandon(trace_journal *journal); /* closes the file; later rows are dropped */
void journal_close(trace_journal *journal);

#endif
