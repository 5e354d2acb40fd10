/*
 * Where the processes of a job find each other on one host: each rank that is joining has a Unix
 * socket, named RANK.PID, in a folder of its user's that is named after the job's key.
 */
#ifndef DRIVER_COLLECTIVES_DOORS_H
#define DRIVER_COLLECTIVES_DOORS_H

#include <sys/types.h>

#include "driver/collectives/collectives.h"

typedef struct coll_door {
    char folder[88];
    int rank, listener; /* the second is -1 once closed */
    bool is_shared;     /* another job may use the folder too */
    int64_t opened_ms;
} coll_door;

aclsim_status coll_door_open(coll_door *door, uint64_t key, bool is_shared, int rank,
                             aclsim_error *error);
void coll_door_close(coll_door *door); /* also calls coll_clear_away */

/* Gives the process of each lower rank that is in another process; 0 where it is not yet known. */
aclsim_status coll_door_survey(const coll_door *door, pid_t *processes, aclsim_error *error);

/* Each gives a blocking socket, or -1 and errno. Neither waits. */
int coll_door_knock(const coll_door *door, int rank, pid_t process);
int coll_door_answer(const coll_door *door);

#endif
