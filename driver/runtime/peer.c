/*
 * The task is timed as a message on the link to the far device. It runs under its own device's lock
 * alone, so it reaches the far end through a host pointer, which is taken from it before that
 * memory goes.
 */
#include "driver/runtime/peer.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/memory.h"
#include "driver/runtime/device.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/task.h"

typedef struct peer_copy {
    dev_message send, arrival; /* the first has the near address */
    uint64_t far_address;
    void *far_data; /* NULL if there are no bytes to move */
    void *saved;    /* a source that was freed first */
    bool pulls, lost;
    LIST_ENTRY(peer_copy) link;
} peer_copy;

/* Guards the list and each copy's far end. It may be taken under a device's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, peer_copy) copies;
static atomic_int copy_count;

void rt_peer_copies_leave(uint64_t address, uint64_t bytes)
{
    if (!copy_count)
        return;
    pthread_mutex_lock(&lock);
    for (peer_copy *c = LIST_FIRST(&copies); c; c = LIST_NEXT(c, link)) {
        if (!c->far_data || c->saved || c->far_address - address >= bytes)
            continue;
        if (c->pulls && (c->saved = malloc(c->send.bytes)))
            memcpy(c->saved, c->far_data, c->send.bytes);
        c->lost = c->pulls && !c->saved;
        c->far_data = c->saved;
    }
    pthread_mutex_unlock(&lock);
}

static void move_bytes(dev_task *work)
{
    const rt_task *task = (const rt_task *)work;
    dev_device *hardware = task->stream->device->hardware;
    peer_copy *c = task->data;
    c->arrival.arrival_ns = c->send.arrival_ns;
    pthread_mutex_lock(&lock);
    if (c->far_data && c->pulls)
        dev_write(hardware, c->send.address, c->far_data, c->send.bytes);
    else if (c->far_data)
        dev_read(hardware, c->send.address, c->far_data, c->send.bytes);
    c->far_data = NULL;
    pthread_mutex_unlock(&lock);
}

static void release(peer_copy *c)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(c, link);
    copy_count--;
    pthread_mutex_unlock(&lock);
    free(c->saved);
    free(c);
}

static void finish(rt_task *task, const dev_result *result)
{
    peer_copy *c = task->data;
    if (result->outcome != DEV_CANCELLED) {
        trace_task row = rt_task_row(task, result);
        trace_add_copy(rt_trace_of(task->stream->device), &row, "peer_to_peer",
                       (int64_t)c->send.bytes);
        if (c->lost)
            rt_task_fail(task, ACL_ERROR_RT_SYS_DMA,
                         "the host had no memory to keep a freed source for a queued copy");
    }
    release(c);
}

bool rt_is_peer_copy(const rt_task *task)
{
    return task->finish == finish;
}

static aclsim_status hold_far_end(rt_device *far, peer_copy *c, aclsim_error *error)
{
    rt_lock(far);
    aclsim_status status = rt_heap_check(far, c->far_address, c->send.bytes, error);
    if (status == ACLSIM_OK)
        c->far_data = dev_data(far->hardware, c->far_address, c->send.bytes);
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&copies, c, link);
    copy_count++;
    pthread_mutex_unlock(&lock);
    return rt_unlock_with(far, status);
}

static aclsim_status submit(rt_stream *stream, peer_copy *c, dev_copy copy, aclsim_error *error)
{
    TRY(rt_task_prepare(stream, 1, error));
    TRY(rt_heap_check(stream->device, c->send.address, c->send.bytes, error));
    rt_task *task = rt_task_new(stream, DEV_TASK_EXCHANGE, finish, c);
    task->trace_id = trace_next_task_id(rt_trace_of(stream->device));
    task->work.exchange = (dev_exchange){&c->send, &c->arrival, 1, 1, .started = move_bytes};
    if (check_on) {
        check_memory_bounds(copy.dst, copy.bytes, "the destination");
        check_memory_bounds(copy.src, copy.bytes, "the source");
        check_task_copies(task->check, &copy);
    }
    rt_task_submit(task);
    return ACLSIM_OK;
}

aclsim_status rt_peer_copy_async(rt_stream *stream, rt_device *far, const dev_copy *copy,
                                 aclsim_error *error)
{
    rt_device *near = stream->device;
    int per_server = (int)near->chip->server_devices;
    int link = far->id / per_server == near->id / per_server ? far->id % per_server : DEV_NETWORK;
    bool pulls = rt_device_holds(near, copy->dst);
    peer_copy *c = malloc(sizeof *c);
    if (!c)
        return out_of_memory(error);
    *c = (peer_copy){.send = {pulls ? copy->dst : copy->src, copy->bytes, .link = link},
                     .arrival = {.arrived = true},
                     .far_address = pulls ? copy->src : copy->dst,
                     .pulls = pulls};
    aclsim_status status = hold_far_end(far, c, error);
    if (status == ACLSIM_OK) {
        rt_lock(near);
        status = rt_unlock_with(near, submit(stream, c, *copy, error));
    }
    if (status != ACLSIM_OK)
        release(c);
    return status;
}
