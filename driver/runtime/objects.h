/*
 * The runtime's objects, for the runtime and the ABI above it.
 *
 * One lock for each device guards the device and all its contexts, streams, events, tasks and
 * memory; fields marked "fixed" never change. No thread holds two devices' locks, or holds one
 * while the program's code runs. The runtime has no thread that drives a device: whoever waits,
 * runs it.
 *
 * Contexts, streams and events belong to their handles. Closing one marks it and makes the handle
 * stale; the storage lasts while any call has it pinned.
 */
#ifndef DRIVER_RUNTIME_OBJECTS_H
#define DRIVER_RUNTIME_OBJECTS_H

#include <pthread.h>
#include <sys/queue.h>

#include "driver/check/tasks.h"
#include "driver/runtime/bell.h"
#include "driver/runtime/handles.h"
#include "driver/runtime/record.h"
#include "driver/runtime/thread.h"

typedef struct rt_capture rt_capture;
typedef struct rt_context rt_context;
typedef struct rt_task rt_task;

/* A task's failure, until a synchronise reports it. */
typedef struct rt_fault {
    int code; /* 0 for none */
    char *message;
} rt_fault;

typedef struct rt_exception {
    uint32_t task, stream, thread, device, code;
} rt_exception;

struct rt_stream {
    rt_device *device;   /* fixed */
    rt_context *context; /* fixed, and pinned by the stream */
    void *handle;        /* fixed */
    int32_t id;          /* fixed */
    bool saturates;      /* fixed */
    bool closed, watches_overflow, has_failure_mode;
    dev_stream *queue;            /* NULL once closed and empty */
    uint64_t submitted, finished; /* counts of tasks */
    uint64_t polled;              /* `submitted` at the last poll */
    uint64_t sync_target;         /* `submitted` when its context was last synchronised */
    uint64_t inner_tasks;         /* queued as parts of another; they fill no place */
    int64_t end_ns;               /* of its last finished task */
    rt_fault fault;
    uint64_t workspace, workspace_bytes;
    pthread_mutex_t turn;             /* for rt_stream_hold; taken before the device's lock */
    struct rt_subscriber *subscriber; /* the thread that runs its callbacks */
    uint64_t holder;                  /* that thread's id, while a callback holds the stream */
    rt_capture *capture;              /* that takes its tasks, or NULL */
    size_t lane;                      /* its number there */
    check_stream check;
    LIST_ENTRY(rt_stream) link;
};

struct rt_context {
    rt_device *device;    /* fixed */
    void *handle;         /* fixed */
    void *default_stream; /* a handle; fixed */
    bool is_default;      /* fixed */
    bool closed, stops_on_failure;
    rt_fault stopped_by;
    LIST_HEAD(, rt_stream) streams;
    LIST_HEAD(, rt_capture) captures;
    LIST_ENTRY(rt_context) link;
};

struct rt_task {
    dev_task work; /* first, so that the device's pointer is ours */
    rt_stream *stream;
    uint64_t sequence; /* on the device */
    int64_t trace_id, call_id;
    uint32_t thread_id;
    bool watches_overflow, is_inner;
    bool is_timeless;  /* a wait for its stream ends with the task before it */
    uint8_t injected;  /* the fault_kind that takes the place of its work, or 0 */
    int64_t hang_ns;   /* how long that takes */
    rt_label *label;   /* of a kernel or AI CPU task */
    check_task *check; /* NULL unless the checker is on */

    /* Does what the task stands for, and releases what it holds. It runs under the lock. */
    void (*finish)(rt_task *task, const dev_result *result);
    void *data;
    TAILQ_ENTRY(rt_task) link;
    union {
        uint64_t args[12];
        dev_signal signal;
        void (*release)(void *context);
    };
};

/* Reached when a counter that the device's lock guards gets to the target. */
typedef struct rt_goal {
    const uint64_t *counter;
    uint64_t target;
    const rt_stream *stream; /* whose tasks it counts, if one stream's */
} rt_goal;

typedef struct rt_heap {
    struct rt_block *blocks; /* by address */
    size_t count, capacity;
    size_t packed;              /* no gap lies before this block */
    uint64_t fresh;             /* the checker's blocks start here while they can */
    struct rt_retired *retired; /* freed, and kept for queued tasks; oldest first */
    size_t retired_count, retired_capacity;
    uint64_t used_bytes, retired_bytes; /* the first includes the second */
} rt_heap;

/* How the collectives take part in a device's runs. Both are called under its lock. */
typedef struct rt_peer_hooks {
    void (*collect)(rt_device *device);                 /* before each run */
    void (*attend)(rt_device *device, dev_run_end end); /* before a waiting thread sleeps */
} rt_peer_hooks;

struct rt_device {
    int id; /* fixed, as is all up to the lock */
    run_options options;
    dev_profile *profile;
    const dev_chip *chip;
    dev_device *hardware;
    uint64_t base, address_bytes;
    bool unrecorded; /* it stays out of the process's trace */
    bool unseen;     /* it does aclsim's own work, and leaves the host's clock alone */
    struct {
        int64_t launch_ns, synchronize_ns, malloc_ns;
    } costs; /* on the host's clock */

    pthread_mutex_t lock;
    rt_bell changed; /* wakes waiters whose work host code or a peer was holding up */
    int waiters;
    rt_goal goal; /* of the run under way */
    bool goal_reached;
    int64_t observed_ns; /* the latest time that a host wait has seen */

    TAILQ_HEAD(, rt_task) pending, spare; /* `pending` is in order of submission */
    uint64_t tasks_submitted;
    uint64_t callbacks_queued, callbacks_reached;
    rt_heap heap;
    uint32_t last_submitter; /* a thread's system_id */
    bool several_submitters;
    const rt_peer_hooks *peer_hooks; /* these two while it has a communicator */
    struct coll_node *node;

    LIST_HEAD(, rt_context) contexts;
    LIST_HEAD(, rt_event) events;
    rt_context *default_context;
    uint64_t references;  /* aclrtSetDevice calls not yet undone */
    bool used_by_context; /* an explicit context was made since the last reset */
    int64_t stream_count, event_count;
    int32_t next_stream_id;

    bool saturates; /* for new streams */
    bool overflowed;
    bool lost;                /* by an injected fault, until its last context goes */
    _Atomic int last_failure; /* the code of its last failed task since a reset */
    bool exiting;             /* callbacks are skipped */
    _Atomic uint64_t peers;   /* bit N: may reach device N */

    rt_exception *exceptions; /* to announce once the lock is dropped */
    size_t exception_count, exception_capacity;
    rt_kernel_hook *hook;
    void *hook_context;
    rt_program_cache programs;
    LIST_ENTRY(rt_device) link; /* under the lock of the list of devices */
};

static inline trace_writer *rt_trace_of(const rt_device *device)
{
    return device->unrecorded ? NULL : rt_trace();
}

#endif
