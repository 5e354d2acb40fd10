#include "traces/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "isa/base/buffer.h"
#include "traces/assets.h"
#include "traces/intern.h"

#define BUSY_TIMEOUT_MS 2000
#define NAME_SIZE (PATH_MAX + 32)

/* Entry N turns version N into N + 1. It runs on a private copy, never on the user's file. */
static const char *const migrations[TRACE_VERSION] = {NULL};

/* ---- Reading one file ---- */

static bool query_int(sqlite3 *db, const char *sql, int *value)
{
    sqlite3_stmt *query = NULL;
    bool found = sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK &&
                 sqlite3_step(query) == SQLITE_ROW;
    *value = found ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return found;
}

aclsim_status trace_file_error(sqlite3 *db, const char *path, aclsim_error *error)
{
    int code = sqlite3_errcode(db) & 0xff;
    if (code == SQLITE_NOMEM)
        return out_of_memory(error);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return set_error(error, ACLSIM_MALFORMED, "%s: the trace is damaged (%s)", path,
                         sqlite3_errmsg(db));
    return set_error(error, ACLSIM_IO, "%s: cannot read: %s", path, sqlite3_errmsg(db));
}

/* Tells traces from other files by the header alone, which a damaged trace usually keeps. */
static aclsim_status check_header(const char *path, aclsim_error *error)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return set_error(error, errno == ENOENT ? ACLSIM_NOT_FOUND : ACLSIM_IO,
                         "%s: cannot open: %s", path, strerror(errno));
    if (!S_ISREG(info.st_mode))
        return set_error(error, ACLSIM_INVALID, "%s: not a trace: it is %s", path,
                         S_ISDIR(info.st_mode) ? "a folder" : "not a regular file");
    if (info.st_size == 0)
        return set_error(error, ACLSIM_NOT_FOUND, "%s: the file is empty", path);

    /* Through SQLite, because closing a descriptor of our own would drop this process's locks. */
    sqlite3 *db = NULL;
    sqlite3_file *file = NULL;
    unsigned char header[72] = {0};
    char *name = realpath(path, NULL);
    if (name && sqlite3_open_v2(name, &db, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK)
        sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    int cause = errno;
    bool opened = file && file->pMethods;
    if (opened)
        file->pMethods->xRead(file, header, sizeof header, 0);
    sqlite3_close(db);
    free(name);
    if (!opened)
        return set_error(error, ACLSIM_IO, "%s: cannot open: %s", path, strerror(cause));
    if (memcmp(header, "SQLite format 3", 16) != 0)
        return set_error(error, ACLSIM_INVALID, "%s: not a trace: it is not an SQLite database",
                         path);
    if (info.st_size < (off_t)sizeof header)
        return set_error(error, ACLSIM_INVALID, "%s: the file is damaged (cut off)", path);
    if (memcmp(header + 68, "ACLT", 4) != 0)
        return set_error(error, ACLSIM_INVALID,
                         "%s: not a trace: it is another program's SQLite database", path);
    return ACLSIM_OK;
}

bool trace_file_is_trace(const char *path)
{
    return check_header(path, NULL) == ACLSIM_OK;
}

static bool open_read_only(const char *path, const char *options, sqlite3 **db, int *version)
{
    byte_buffer uri = {0};
    buffer_printf(&uri, "file:");
    for (const char *c = path; *c; c++)
        buffer_printf(&uri, "%%%02x", (unsigned char)*c);
    buffer_printf(&uri, "%s", options);
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    bool opened = !uri.failed && sqlite3_open_v2(uri.data, db, flags, NULL) == SQLITE_OK &&
                  sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS) == SQLITE_OK &&
                  query_int(*db, "PRAGMA user_version", version);
    buffer_free(&uri);
    return opened;
}

static bool migrate(sqlite3 **db, int version)
{
    sqlite3 *copy = NULL;
    sqlite3_open("", &copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", *db, "main");
    bool done = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    sqlite3_backup_finish(backup);
    sqlite3_close(*db);
    *db = copy;
    for (; done && version < TRACE_VERSION; version++)
        done = sqlite3_exec(copy, migrations[version], NULL, NULL, NULL) == SQLITE_OK;
    return done;
}

aclsim_status trace_file_open(const char *path, sqlite3 **db, aclsim_error *error)
{
    *db = NULL;
    TRY(check_header(path, error));
    int version = 0;
    bool opened = open_read_only(path, "", db, &version);
    int code = sqlite3_errcode(*db) & 0xff;
    if (!opened && (code == SQLITE_CANTOPEN || code == SQLITE_READONLY)) {
        /* WAL mode in a read-only folder, with no log: nobody can be writing it. */
        sqlite3_close(*db);
        *db = NULL;
        opened = open_read_only(path, "?immutable=1", db, &version);
    }
    aclsim_status status = ACLSIM_OK;
    if (opened && version > TRACE_VERSION)
        status = set_error(error, ACLSIM_UNSUPPORTED,
                           "%s: the trace has version %d, newer than this aclsim reads (%d); "
                           "upgrade aclsim",
                           path, version, TRACE_VERSION);
    else if (opened && version < 1)
        status = set_error(error, ACLSIM_MALFORMED, "%s: the trace is damaged (no version)", path);
    else if (!opened || (version < TRACE_VERSION && !migrate(db, version)))
        status = trace_file_error(*db, path, error);
    if (status != ACLSIM_OK) {
        sqlite3_close(*db);
        *db = NULL;
    }
    return status;
}

static aclsim_status read_run_id(const char *path, char id[TRACE_RUN_ID_SIZE], aclsim_error *error)
{
    sqlite3 *db;
    id[0] = '\0';
    TRY(trace_file_open(path, &db, error));
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(db, "SELECT coalesce((SELECT value FROM facts WHERE key = 'run_id'), '')",
                       -1, &query, NULL);
    aclsim_status status = ACLSIM_OK;
    if (query && sqlite3_step(query) == SQLITE_ROW)
        snprintf(id, TRACE_RUN_ID_SIZE, "%s", sqlite3_column_text(query, 0));
    else
        status = trace_file_error(db, path, error);
    sqlite3_finalize(query);
    sqlite3_close(db);
    return status;
}

/* ---- Sets ---- */

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *extension(const char *path)
{
    const char *name = file_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

static void member_path(const char *path, long number, char member[NAME_SIZE])
{
    const char *end = extension(path);
    if (number == 0)
        snprintf(member, NAME_SIZE, "%s", path);
    else
        snprintf(member, NAME_SIZE, "%.*s.%ld%s", (int)(end - path), path, number, end);
}

static const char *folder_of(const char *path, char storage[NAME_SIZE])
{
    snprintf(storage, NAME_SIZE, "%s", path);
    return dirname(storage);
}

static bool add_path(trace_set *set, const char *path)
{
    if (!RESERVE(set->paths, set->capacity, set->count + 1))
        return false;
    set->paths[set->count] = strdup(path);
    return set->paths[set->count] && ++set->count;
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* Lists the files named like NAME.1.db, whatever they hold. */
static bool list_numbered(const char *path, trace_set *found)
{
    char storage[NAME_SIZE], member[NAME_SIZE];
    DIR *folder = opendir(folder_of(path, storage));
    if (!folder)
        return true;
    const char *name = file_name(path);
    size_t stem = (size_t)(extension(path) - name);
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, name, stem) != 0 || entry->d_name[stem] != '.')
            continue;
        long number = strtol(entry->d_name + stem + 1, NULL, 10);
        member_path(path, number, member);
        if (number > 0 && strcmp(file_name(member), entry->d_name) == 0)
            done = add_path(found, member);
    }
    closedir(folder);
    if (found->count)
        qsort(found->paths, found->count, sizeof(char *), by_number);
    return done;
}

/* If `strict`, a member that is a trace and cannot be read is an error; otherwise it is left out.
 */
static aclsim_status find_set(const char *path, bool strict, trace_set *set, aclsim_error *error)
{
    *set = (trace_set){0};
    aclsim_status status = read_run_id(path, set->run_id, error);
    if (status != ACLSIM_OK && status != ACLSIM_NOT_FOUND)
        return status;
    trace_set numbered = {0};
    if ((status == ACLSIM_OK && !add_path(set, path)) || !list_numbered(path, &numbered))
        status = out_of_memory(error);
    for (size_t i = 0; i < numbered.count && (status == ACLSIM_OK || status == ACLSIM_NOT_FOUND);
         i++) {
        char id[TRACE_RUN_ID_SIZE];
        aclsim_error cause;
        aclsim_status result = read_run_id(numbered.paths[i], id, &cause);
        if (strict && result == ACLSIM_MALFORMED)
            status = set_error(error, result, "%s", cause.message);
        if (result != ACLSIM_OK || (set->count && strcmp(id, set->run_id) != 0))
            continue;
        /* Rank 0 may not have started yet, or may never use a device. */
        memcpy(set->run_id, id, sizeof id);
        status = add_path(set, numbered.paths[i]) ? ACLSIM_OK : out_of_memory(error);
    }
    trace_set_free(&numbered);
    if (status != ACLSIM_OK)
        trace_set_free(set);
    return status;
}

aclsim_status trace_set_find(const char *path, trace_set *set, aclsim_error *error)
{
    return find_set(path, true, set, error);
}

typedef struct set_member {
    char *path;
    dev_t device;
    ino_t inode;
    int rank;
    size_t place;
} set_member;

static int by_rank(const void *left, const void *right)
{
    const set_member *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->place, b->place);
}

static aclsim_status identify(char *path, size_t place, set_member *found, aclsim_error *error)
{
    struct stat info = {0};
    sqlite3 *db;
    TRY(trace_file_open(path, &db, error));
    stat(path, &info);
    *found = (set_member){path, info.st_dev, info.st_ino, 0, place};
    query_int(db, "SELECT value FROM facts WHERE key = 'rank'", &found->rank);
    sqlite3_close(db);
    return ACLSIM_OK;
}

static aclsim_status order_by_rank(trace_set *set, aclsim_error *error)
{
    set_member *members = calloc(set->count + 1, sizeof *members);
    aclsim_status status = members ? ACLSIM_OK : out_of_memory(error);
    for (size_t i = 0; members && status == ACLSIM_OK && i < set->count; i++)
        status = identify(set->paths[i], i, &members[i], error);
    if (members && status == ACLSIM_OK) {
        size_t count = set->count;
        qsort(members, count, sizeof *members, by_rank);
        set->count = 0;
        for (const set_member *m = members; m < members + count; m++) {
            const set_member *same = members;
            while (same->device != m->device || same->inode != m->inode)
                same++;
            if (same == m)
                set->paths[set->count++] = m->path;
            else
                free(m->path);
        }
    }
    free(members);
    return status;
}

aclsim_status trace_set_gather(const char *const *paths, size_t count, trace_set *set,
                               aclsim_error *error)
{
    aclsim_status status = trace_set_find(paths[0], set, error);
    for (size_t i = 1; status == ACLSIM_OK && i < count; i++) {
        trace_set more;
        status = trace_set_find(paths[i], &more, error);
        for (size_t j = 0; status == ACLSIM_OK && j < more.count; j++)
            status = add_path(set, more.paths[j]) ? ACLSIM_OK : out_of_memory(error);
        trace_set_free(&more);
    }
    if (status == ACLSIM_OK && set->count > 1)
        status = order_by_rank(set, error);
    if (status != ACLSIM_OK)
        trace_set_free(set);
    return status;
}

void trace_set_free(trace_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->paths[i]);
    free(set->paths);
    *set = (trace_set){0};
}

static bool is_being_written(const char *path)
{
    char log[NAME_SIZE], *name = realpath(path, NULL);
    snprintf(log, sizeof log, "%s-wal", name ? name : path);
    free(name);
    int file = access(log, F_OK) == 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool locked = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(file);
    return locked;
}

static bool is_going_on(const trace_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        if (is_being_written(set->paths[i]))
            return true;
    }
    return false;
}

static int open_for_writing(const char *path, sqlite3 **db)
{
    /* An absolute path is never taken for ":memory:" or a URI. */
    char *name = realpath(path, NULL);
    int code = name ? sqlite3_open_v2(name, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)
                    : SQLITE_CANTOPEN;
    free(name);
    return code != SQLITE_OK ? code
                             : sqlite3_exec(*db, "PRAGMA synchronous = OFF", NULL, NULL, NULL);
}

/* With a reader attached the file stays in WAL mode, but the checkpoint has made it whole. */
static void leave_wal_mode(sqlite3 *db)
{
    sqlite3_busy_timeout(db, 100);
    if (sqlite3_exec(db, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL) != SQLITE_OK)
        sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(db, BUSY_TIMEOUT_MS);
}

void trace_set_settle(const trace_set *set)
{
    for (size_t i = 0; i < set->count; i++) {
        sqlite3 *db = NULL;
        if (!is_being_written(set->paths[i]) && open_for_writing(set->paths[i], &db) == SQLITE_OK)
            leave_wal_mode(db);
        sqlite3_close(db);
    }
}

/* ---- Claiming a file ---- */

void trace_new_run_id(char id[TRACE_RUN_ID_SIZE])
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(id, TRACE_RUN_ID_SIZE, "%llx-%lx-%x", (long long)now.tv_sec, now.tv_nsec,
             (unsigned)getpid());
}

static void remove_logs(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char log[NAME_SIZE + 16];
        snprintf(log, sizeof log, "%s%s", path, suffixes[i]);
        unlink(log);
    }
}

/* Unlinking, unlike truncating, leaves the old run whole for anyone who is reading it. */
static void remove_trace(const char *path)
{
    char *name = realpath(path, NULL);
    if (name && unlink(name) == 0)
        remove_logs(name);
    free(name);
}

/* Gives the files that are at `path` now, and whether a process with `run_id` joins them. */
static aclsim_status inspect_target(const char *path, const char *run_id, trace_set *old,
                                    bool *joins, aclsim_error *error)
{
    aclsim_error cause;
    aclsim_status status = find_set(path, false, old, &cause);
    if (status == ACLSIM_MALFORMED && !add_path(old, path))
        return out_of_memory(error);
    if (status != ACLSIM_OK && status != ACLSIM_NOT_FOUND && status != ACLSIM_MALFORMED)
        return set_error(error, status, "%s; refusing to overwrite it", cause.message);
    *joins = run_id && strncmp(run_id, old->run_id, TRACE_RUN_ID_SIZE - 1) == 0;
    if (*joins || !is_going_on(old))
        return ACLSIM_OK;
    *joins = !run_id;
    return *joins ? ACLSIM_OK
                  : set_error(error, ACLSIM_IO, "%s: another run is writing this trace", path);
}

aclsim_status trace_check_target(const char *path, aclsim_error *error)
{
    char id[TRACE_RUN_ID_SIZE], storage[NAME_SIZE];
    trace_new_run_id(id);
    trace_set old;
    bool joins;
    aclsim_status status = inspect_target(path, id, &old, &joins, error);
    trace_set_free(&old);
    if (status == ACLSIM_OK && (access(folder_of(path, storage), W_OK) != 0 ||
                                (access(path, W_OK) != 0 && errno != ENOENT)))
        return set_error(error, ACLSIM_IO, "%s: cannot write: %s", path, strerror(errno));
    return status;
}

static bool is_free(const char *path)
{
    struct stat info;
    return stat(path, &info) != 0 || (S_ISREG(info.st_mode) && info.st_size == 0);
}

static aclsim_status create_file(const char *path, const char *run_id, trace_claim *claim,
                                 aclsim_error *error)
{
    claim->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    claim->path = claim->lock < 0 ? NULL : realpath(path, NULL);
    if (!claim->path)
        return set_error(error, ACLSIM_IO, "%s: cannot write: %s", path, strerror(errno));
    flock(claim->lock, LOCK_EX);
    remove_logs(path);
    /* The schema goes in before WAL mode starts, so that the file itself says what it is. */
    char *sql = sqlite3_mprintf(
        "PRAGMA journal_mode = MEMORY; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "%s INSERT INTO fact_rows VALUES ('run_id', '%.*q'); COMMIT; PRAGMA journal_mode = WAL;"
        "PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = -1024; SELECT * FROM facts",
        TRACE_APPLICATION_ID, TRACE_VERSION, trace_asset_schema_sql, TRACE_RUN_ID_SIZE - 1, run_id);
    int code = sql ? open_for_writing(path, &claim->db) : SQLITE_NOMEM;
    if (code == SQLITE_OK)
        code = sqlite3_exec(claim->db, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    if (code == SQLITE_OK)
        return ACLSIM_OK;
    remove_trace(path);
    return set_error(error, ACLSIM_IO, "%s: cannot write: %s", path, sqlite3_errstr(code));
}

static aclsim_status claim_member(const char *path, const char *run_id, int rank,
                                  trace_claim *claim, aclsim_error *error)
{
    trace_set old;
    bool joins = false;
    char id[TRACE_RUN_ID_SIZE], member[NAME_SIZE];
    aclsim_status status = inspect_target(path, run_id, &old, &joins, error);
    /* Without NAME.db, nothing shows that a NAME.1.db is not a run that its user named so. */
    bool replaces = status == ACLSIM_OK && !joins && !is_free(path);
    for (size_t i = 0; replaces && status == ACLSIM_OK && i < old.count; i++) {
        if (access(old.paths[i], W_OK) != 0)
            status =
                set_error(error, ACLSIM_IO, "%s: cannot write: %s", old.paths[i], strerror(errno));
        else
            remove_trace(old.paths[i]);
    }
    if (joins)
        memcpy(id, old.run_id, sizeof id);
    else
        trace_new_run_id(id);
    trace_set_free(&old);
    TRY(status);
    member_path(path, rank > 0 ? rank : 0, member);
    for (long number = 0; !is_free(member); number++)
        member_path(path, number, member);
    return create_file(member, run_id ? run_id : id, claim, error);
}

aclsim_status trace_claim_file(const char *path, const char *run_id, int rank, trace_claim *claim,
                               aclsim_error *error)
{
    *claim = (trace_claim){.lock = -1};
    if (!*path || strlen(path) >= PATH_MAX)
        return set_error(error, ACLSIM_INVALID, "the trace's name is empty or too long");
    /* Processes that start together take turns. The user may hold this lock too, so give up. */
    char storage[NAME_SIZE];
    int folder = open(folder_of(path, storage), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int waited_ms = 0; waited_ms < 5 * BUSY_TIMEOUT_MS; waited_ms += 2) {
        if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(2000);
    }
    aclsim_status status = claim_member(path, run_id, rank, claim, error);
    if (folder >= 0) {
        flock(folder, LOCK_UN);
        close(folder);
    }
    if (status != ACLSIM_OK)
        trace_claim_release(claim);
    return status;
}

void trace_claim_settle(trace_claim *claim)
{
    leave_wal_mode(claim->db);
    flock(claim->lock, LOCK_UN);
}

void trace_claim_release(trace_claim *claim)
{
    sqlite3_close(claim->db);
    if (claim->lock >= 0)
        close(claim->lock);
    free(claim->path);
    *claim = (trace_claim){.lock = -1};
}
