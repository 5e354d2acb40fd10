/* What the host's kernel says of a process, or of one thread. */
#ifndef DRIVER_COLLECTIVES_PROCESS_H
#define DRIVER_COLLECTIVES_PROCESS_H

#include <sys/types.h>

typedef struct coll_process {
    char state; /* as in proc(5): 'R' runs or could, 'D' waits for a disk, 'Z' has ended */
    pid_t parent;
    long threads;
} coll_process;

coll_process coll_process_of(pid_t id); /* all zero if there is none */

#endif
