/*
 * A device's work. All four of TensorFlow's streams of a device feed one ACL stream, so whatever
 * was queued earlier is done first, and the host waits only when it reads a result. Copies to the
 * device are staged in pinned memory, so their source is free at once.
 */
#ifndef DRIVER_TENSORFLOW_QUEUE_H
#define DRIVER_TENSORFLOW_QUEUE_H

#include <acl/acl.h>
#include <pthread.h>

#include "driver/tensorflow/abi.h"

#define MAX_QUEUES 64

/* TensorFlow's handle for each of the device's streams points here. */
struct tf_stream {
    pthread_mutex_t lock;
    int ordinal, device;  /* TensorFlow's number, and ACL's */
    aclrtContext context; /* NULL until the first use */
    aclrtStream stream;
    char *staging;
    size_t staged_bytes;
    uint64_t peers; /* bit N: it has access to device N */
    bool closed;    /* the process is ending */
    enum { NO_FAULT, FAULT_UNTOLD, FAULT_TOLD } fault_state;
    aclsim_error fault;
    struct belonging *belongings;
    size_t belonging_count, belonging_capacity;
};

int queue_count(void); /* the first call precedes all others here, and makes no ACL call */
tf_stream *queue_at(int ordinal);

/* Between these, the thread has the queue to itself and its context is current. */
aclsim_status queue_enter(tf_stream *queue, aclsim_error *error);
void queue_leave(tf_stream *queue);

/* Turns an ACL call's result into a status, with its message. */
aclsim_status acl_result(aclError code, aclsim_error *error);

/* For a thread that has entered. A wait with no `error` leaves a fault for the next to report. */
aclsim_status queue_wait(tf_stream *queue, aclsim_error *error);
aclsim_status queue_copy_within(tf_stream *queue, void *dst, const void *src, size_t bytes,
                                aclsim_error *error);

/* TensorFlow frees little before it exits, so the queue keeps track, and frees what is left. */
typedef aclError queue_releaser(void *thing);
aclsim_status queue_keep(tf_stream *queue, void *thing, queue_releaser *release,
                         aclsim_error *error);
void queue_drop(tf_stream *queue, const void *thing);

/* These enter by themselves. */
aclsim_status aclsim_tf_finish(aclsim_error *error);       /* waits for every device */
aclsim_status aclsim_tf_repeat_fault(aclsim_error *error); /* once, if the last wait gave one */
aclsim_status aclsim_tf_set_overflow_mode(aclrtFloatOverflowMode mode, aclsim_error *error);
aclsim_status queue_finish(tf_stream *queue, aclsim_error *error);
/* Precedes a copy to another device: finishes that one's work, and gets access to it. */
aclsim_status queue_follow(tf_stream *queue, tf_stream *other, aclsim_error *error);

typedef enum direction { TO_HOST, TO_DEVICE, BETWEEN_DEVICES } direction;
aclsim_status queue_copy(tf_stream *queue, direction way, void *dst, const void *src, size_t bytes,
                         aclsim_error *error);
void *queue_allocate(tf_stream *queue, size_t bytes); /* NULL if the device is full */
void queue_release(tf_stream *queue, void *address);

#endif
