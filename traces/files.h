/*
 * Trace files on disk.
 *
 * A run is NAME.db, with NAME.1.db and so on for further processes. They all store the run's id,
 * so a stray file with such a name is never taken for part of it. A process that is given NAME.db
 *   - joins the run that is there if it has the same run id, or has none and the run is going on;
 *   - is refused if another run is going on there, or if the file is neither a trace nor empty;
 *   - otherwise replaces that run, with all its files.
 * It then takes its rank's number if that is free, or else the first free number.
 *
 * A file is in WAL mode while it is written, so that readers and the writer never wait for each
 * other, and its writer holds an flock on it. A finished one stands alone.
 */
#ifndef TRACES_FILES_H
#define TRACES_FILES_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

#include "isa/base/error.h"

#define TRACE_APPLICATION_ID 0x41434c54 /* "ACLT" */
#define TRACE_VERSION 1
#define TRACE_RUN_ID_SIZE 64

/*
 * Opens one file for reading, in the present version's form, and changes nothing on disk. The
 * message says whether it is missing, empty, foreign, damaged or newer.
 */
aclsim_status trace_file_open(const char *path, sqlite3 **db, aclsim_error *error);

bool trace_file_is_trace(const char *path); /* of any version, damaged or not */

/* Reports the connection's last failure as damage to the file, or as whatever else it is. */
aclsim_status trace_file_error(sqlite3 *db, const char *path, aclsim_error *error);

typedef struct trace_set {
    char run_id[TRACE_RUN_ID_SIZE];
    char **paths; /* in the order of their numbers */
    size_t count, capacity;
} trace_set;

/* The files of the run at `path`. NAME.1.db, named itself, is a set of one. */
aclsim_status trace_set_find(const char *path, trace_set *set, aclsim_error *error);

/* The files of all these runs, each once, in the order of their ranks. */
aclsim_status trace_set_gather(const char *const *paths, size_t count, trace_set *set,
                               aclsim_error *error);
void trace_set_free(trace_set *set);

/* Folds in the logs that killed writers left, so that each file can be copied alone. */
void trace_set_settle(const trace_set *set);

void trace_new_run_id(char id[TRACE_RUN_ID_SIZE]);

/* Fails if a new run would be refused at `path`. */
aclsim_status trace_check_target(const char *path, aclsim_error *error);

typedef struct trace_claim {
    char *path;
    sqlite3 *db; /* holds the schema and the run id */
    int lock;
} trace_claim;

/* Takes a file of the set, by the rules above. `run_id` may be NULL, and `rank` -1. */
aclsim_status trace_claim_file(const char *path, const char *run_id, int rank, trace_claim *claim,
                               aclsim_error *error);
void trace_claim_settle(trace_claim *claim); /* marks it finished; it can still be written */
void trace_claim_release(trace_claim *claim);

#endif
