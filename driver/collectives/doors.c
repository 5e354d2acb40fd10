#include "driver/collectives/doors.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "driver/collectives/process.h"
#include "driver/runtime/thread.h"

#define MAX_TEMPORARY_LENGTH 40 /* a socket's whole path has 107 characters at most */
#define MAX_ANCESTORS 32
#define STRANGER_WAIT_MS 2000 /* for a closer relative, before one with another parent will do */

static struct sockaddr_un address_of(const coll_door *door, int rank, pid_t process)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/%d.%d", door->folder, rank,
             (int)process);
    return address;
}

/* Sets errno if it is not. */
static bool is_private(const char *path)
{
    struct stat folder;
    errno = EACCES;
    return lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() &&
           !(folder.st_mode & 077);
}

/* Gives 0 or an errno. */
static int listen_in_folder(const coll_door *door)
{
    struct sockaddr_un address = address_of(door, door->rank, getpid());
    if ((mkdir(door->folder, 0700) != 0 && errno != EEXIST) || !is_private(door->folder))
        return errno;
    unlink(address.sun_path);
    if (bind(door->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(door->listener, COLL_MAX_RANKS) != 0)
        return errno;
    return 0;
}

static const char *temporary_folder(void)
{
    const char *path = getenv("TMPDIR");
    return path && *path == '/' && strlen(path) <= MAX_TEMPORARY_LENGTH ? path : "/tmp";
}

typedef struct folder_prefix {
    char text[30];
} folder_prefix;

/* Containers may share the temporary folder, and a process id means something in only one. */
static folder_prefix own_prefix(void)
{
    struct stat space;
    folder_prefix prefix;
    snprintf(prefix.text, sizeof prefix.text, "aclsim-%u-%x-", (unsigned)geteuid(),
             stat("/proc/self/ns/pid", &space) == 0 ? (unsigned)space.st_ino : 0);
    return prefix;
}

aclsim_status coll_door_open(coll_door *door, uint64_t key, bool is_shared, int rank,
                             aclsim_error *error)
{
    *door = (coll_door){.rank = rank, .is_shared = is_shared, .opened_ms = rt_real_ms()};
    snprintf(door->folder, sizeof door->folder, "%s/%s%016" PRIx64, temporary_folder(),
             own_prefix().text, key);
    door->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int failure = door->listener < 0 ? errno : listen_in_folder(door);
    /* A rank that leaves removes the folder if it is empty. */
    for (int tries = 0; failure == ENOENT && tries < 100; tries++)
        failure = listen_in_folder(door);
    if (!failure)
        return ACLSIM_OK;
    if (door->listener >= 0)
        close(door->listener);
    door->listener = -1;
    return set_error(error, ACLSIM_IO, "the ranks cannot meet in %s: %s", door->folder,
                     strerror(failure));
}

/* A zombie is dead, though it takes signals until its parent has waited for it. */
static bool is_alive(pid_t process)
{
    coll_process found = coll_process_of(process);
    return kill(process, 0) == 0 && (found.state != 'Z' || found.threads > 1);
}

/* The next socket of a live process. Those of dead ones are removed. */
static bool next_door(DIR *folder, long *rank, pid_t *process)
{
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *end;
        *rank = strtol(entry->d_name, &end, 10);
        *process = end != entry->d_name && *end == '.' ? (pid_t)strtol(end + 1, NULL, 10) : 0;
        if (*process > 0 && is_alive(*process))
            return true;
        if (*process > 0)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    return false;
}

static void clear_folder(const char *path)
{
    DIR *folder = is_private(path) ? opendir(path) : NULL;
    if (!folder)
        return;
    long rank;
    pid_t process;
    while (next_door(folder, &rank, &process))
        continue;
    closedir(folder);
    rmdir(path);
}

void coll_clear_away(void)
{
    folder_prefix prefix = own_prefix();
    const char *temporary = temporary_folder();
    DIR *all = opendir(temporary);
    if (!all)
        return;
    for (const struct dirent *entry; (entry = readdir(all));) {
        char path[MAX_TEMPORARY_LENGTH + 1 + sizeof entry->d_name];
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) != 0)
            continue;
        snprintf(path, sizeof path, "%s/%s", temporary, entry->d_name);
        clear_folder(path);
    }
    closedir(all);
}

void coll_door_close(coll_door *door)
{
    if (door->listener < 0)
        return;
    unlink(address_of(door, door->rank, getpid()).sun_path);
    close(door->listener);
    door->listener = -1;
    coll_clear_away();
}

/* How many generations above us the nearest common ancestor is: 1 for a sibling. */
static int distance_to(pid_t process)
{
    pid_t theirs[MAX_ANCESTORS] = {process}, own = getpid();
    for (int i = 1; i < MAX_ANCESTORS && theirs[i - 1] > 1; i++)
        theirs[i] = coll_process_of(theirs[i - 1]).parent;
    for (int distance = 0; distance < MAX_ANCESTORS && own > 0; distance++) {
        for (int i = 0; i < MAX_ANCESTORS; i++) {
            if (theirs[i] == own)
                return distance;
        }
        own = coll_process_of(own).parent;
    }
    return MAX_ANCESTORS;
}

typedef struct claim {
    pid_t process, rival; /* the closest relative with a rank, and another as close */
    int distance;
} claim;

/* Two jobs with one rank table share the folder; each rank takes its closest relatives. */
static void gather_claims(const coll_door *door, claim *claims)
{
    DIR *folder = opendir(door->folder);
    long rank;
    pid_t process;
    while (folder && next_door(folder, &rank, &process)) {
        if (rank < 0 || rank >= door->rank || process == getpid())
            continue;
        claim found = {process, 0, door->is_shared ? distance_to(process) : 0};
        if (!claims[rank].process || found.distance < claims[rank].distance)
            claims[rank] = found;
        else if (found.distance == claims[rank].distance)
            claims[rank].rival = process;
    }
    if (folder)
        closedir(folder);
}

aclsim_status coll_door_survey(const coll_door *door, pid_t *processes, aclsim_error *error)
{
    claim *claims = calloc((size_t)door->rank + 1, sizeof *claims);
    if (!claims)
        return out_of_memory(error);
    gather_claims(door, claims);
    bool patient = rt_real_ms() - door->opened_ms < STRANGER_WAIT_MS;
    aclsim_status status = ACLSIM_OK;
    for (int rank = 0; rank < door->rank; rank++) {
        const claim *c = &claims[rank];
        processes[rank] = patient && c->distance > 1 ? 0 : c->process;
        if (processes[rank] && c->rival)
            status = set_error(error, ACLSIM_INVALID,
                               "processes %d and %d are both rank %d; if they belong to two jobs, "
                               "give each job its own " COLL_JOB_VARIABLE,
                               (int)c->process, (int)c->rival, rank);
    }
    free(claims);
    return status;
}

int coll_door_knock(const coll_door *door, int rank, pid_t process)
{
    struct sockaddr_un address = address_of(door, rank, process);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    int failure = errno;
    close(connection);
    errno = failure;
    return -1;
}

int coll_door_answer(const coll_door *door)
{
    return accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);
}
