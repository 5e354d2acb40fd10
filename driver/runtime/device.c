#include "driver/runtime/device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/runtime/context.h"
#include "driver/runtime/memory.h"
#include "driver/runtime/task.h"
#include "driver/runtime/wait.h"

#define EXIT_PATIENCE_S 2

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, rt_device) devices;
static atomic_bool ever_opened;
static bool forked;
static void (*_Atomic exception_hook)(const rt_exception *);

/* Leaves everything usable: the program's own destructors may run after this. */
static void finish_at_exit(void)
{
    if (forked)
        return;
    pthread_mutex_lock(&list_lock);
    for (rt_device *device = LIST_FIRST(&devices); device; device = LIST_NEXT(device, link)) {
        /* A signal handler may call exit while this very thread holds the lock. */
        struct timespec limit = {time(NULL) + EXIT_PATIENCE_S, 0};
        if (pthread_mutex_timedlock(&device->lock, &limit) != 0)
            continue;
        device->exiting = true;
        rt_run_all(device);
        device->exiting = false;
        device->exception_count = 0;
        rt_unlock(device);
    }
    pthread_mutex_unlock(&list_lock);
    trace_finish(rt_trace());
}

static void note_fork(void)
{
    forked = ever_opened;
}

static void install_handlers(void)
{
    atexit(finish_at_exit);
    pthread_atfork(NULL, NULL, note_fork);
}

void rt_watch_exit(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
}

aclsim_status rt_check_not_forked(aclsim_error *error)
{
    if (!forked)
        return ACLSIM_OK;
    return rt_fail(error, ACL_ERROR_RT_DRV_INTERNAL_ERROR,
                   "this process was forked after its parent opened a device, so it cannot use "
                   "one; fork before aclrtSetDevice, or start the child with exec");
}

void rt_set_exception_hook(void (*hook)(const rt_exception *exception))
{
    exception_hook = hook;
}

void rt_lock(rt_device *device)
{
    pthread_mutex_lock(&device->lock);
}

void rt_unlock(rt_device *device)
{
    size_t count = device->exception_count;
    if (count == 0) {
        pthread_mutex_unlock(&device->lock);
        return;
    }
    rt_exception *exceptions = device->exceptions;
    device->exceptions = NULL;
    device->exception_count = device->exception_capacity = 0;
    pthread_mutex_unlock(&device->lock);

    rt_thread *self = rt_self(), before = *self;
    void (*hook)(const rt_exception *) = exception_hook;
    for (size_t i = 0; hook && i < count; i++)
        hook(&exceptions[i]);
    rt_set_cause(before.cause_status, before.cause); /* the hook's own calls may have failed */
    free(exceptions);
}

aclsim_status rt_device_new(const run_options *options, int id, rt_device **result,
                            aclsim_error *error)
{
    TRY(rt_check_not_forked(error));
    rt_device *device = calloc(1, sizeof *device);
    if (!device)
        return out_of_memory(error);
    rt_watch_exit();
    ever_opened = true;
    aclsim_status status = options_load_profile(options, &device->profile, error);
    if (status == ACLSIM_OK) {
        dev_config config = {.profile = device->profile,
                             .mode = options->mode,
                             .simd = options->simd,
                             .threads = options->threads,
                             .rtl = options_rtl(options),
                             .finished = rt_task_finished,
                             .instructions = rt_task_instructions,
                             .context = device};
        status = dev_open(&config, &device->hardware, error);
        if (status != ACLSIM_OK)
            dev_profile_free(device->profile);
    }
    if (status != ACLSIM_OK) {
        free(device);
        return status;
    }
    device->id = id;
    device->options = *options;
    device->chip = dev_profile_chip(device->profile);
    device->base = dev_memory_base(device->hardware);
    device->address_bytes = dev_address_bytes(device->hardware);
    device->saturates = options_saturate(options, device->chip);
    device->costs.launch_ns = device->chip->launch_ns;
    device->costs.synchronize_ns = device->chip->synchronize_ns;
    device->costs.malloc_ns = device->chip->malloc_ns;
    pthread_mutex_init(&device->lock, NULL);
    rt_bell_init(&device->changed);
    TAILQ_INIT(&device->pending);
    TAILQ_INIT(&device->spare);

    pthread_mutex_lock(&list_lock);
    LIST_INSERT_HEAD(&devices, device, link);
    pthread_mutex_unlock(&list_lock);
    *result = device;
    return ACLSIM_OK;
}

aclsim_status rt_device_open(const run_options *options, int id, rt_device **result,
                             aclsim_error *error)
{
    rt_device *device = NULL;
    TRY(rt_device_new(options, id, &device, error));
    device->unrecorded = !*options->trace;
    device->unseen = options->mode == DEV_MODE_VALUES && device->unrecorded;
    if (device->unseen)
        memset(&device->costs, 0, sizeof device->costs);
    aclsim_status status = rt_trace_start(options, device->profile, error);
    if (status == ACLSIM_OK)
        status = rt_device_retain(device, NULL, error);
    if (status == ACLSIM_OK)
        *result = device;
    else
        rt_device_close(device);
    return status;
}

void rt_device_close(rt_device *device)
{
    if (!device || forked)
        return;
    pthread_mutex_lock(&list_lock);
    LIST_REMOVE(device, link);
    pthread_mutex_unlock(&list_lock);

    rt_device_close_contexts(device);
    rt_task_free_spares(device);
    rt_heap_destroy(device);
    dev_close(device->hardware);
    dev_profile_free(device->profile);
    rt_bell_destroy(&device->changed);
    pthread_mutex_destroy(&device->lock);
    free(device->exceptions);
    free(device);
}

bool rt_is_device_address(const void *pointer)
{
    pthread_mutex_lock(&list_lock);
    const rt_device *device = LIST_FIRST(&devices);
    while (device && !rt_device_holds(device, (uintptr_t)pointer))
        device = LIST_NEXT(device, link);
    pthread_mutex_unlock(&list_lock);
    return device != NULL;
}

const dev_chip *rt_device_chip(const rt_device *device)
{
    return device->chip;
}

const run_options *rt_device_options(const rt_device *device)
{
    return &device->options;
}

void rt_device_set_hook(rt_device *device, rt_kernel_hook *hook, void *context)
{
    rt_lock(device);
    device->hook = hook;
    device->hook_context = context;
    rt_unlock(device);
}
