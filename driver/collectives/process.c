#include "driver/collectives/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PARENT_FIELD 4
#define THREADS_FIELD 20

coll_process coll_process_of(pid_t id)
{
    coll_process found = {0};
    char path[64], text[512];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", (int)id, (int)id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return found;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    char *at = strrchr(text, ')'); /* "ID (NAME) STATE PARENT ..." */
    if (!at || strlen(at) < 4)
        return found;
    found.state = at[2];
    found.parent = (pid_t)strtol(at + 3, &at, 10);
    for (int field = PARENT_FIELD; field < THREADS_FIELD; field++)
        found.threads = strtol(at, &at, 10);
    return found;
}
