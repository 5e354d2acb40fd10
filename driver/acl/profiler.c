/*
 * aclprof sessions. A session notes which calls fall between each start and stop, and at its end
 * cuts those out of the process's trace. If the process has no trace, it has one for the session.
 */
#include "driver/acl/profiler.h"

#include <acl/acl_prof.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "driver/acl/op/objects.h"
#include "driver/acl/platform.h"
#include "driver/runtime/device.h"
#include "driver/runtime/wait.h"
#include "isa/base/file.h"
#include "traces/excerpt.h"
#include "traces/export/export.h"

#define STILL_OPEN INT64_MAX
#define NAME_SIZE (PATH_MAX + 128)

static const handle_kind config_kind = {"profiling configuration", free}; /* a set of devices */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct session {
    pid_t process; /* 0 if there is no session */
    bool from_file, owns_trace;
    char folder[PATH_MAX + 64], stamp[16];
    uint64_t started; /* the set of devices */
    ARRAY(trace_window, windows);
} session;

static aclsim_status make_folder(const char *parent, aclsim_error *error)
{
    char resolved[PATH_MAX];
    TRY(file_make_folders(parent, error));
    time_t now = time(NULL);
    struct tm parts;
    strftime(session.stamp, sizeof session.stamp, "%Y%m%d%H%M%S", localtime_r(&now, &parts));
    static unsigned serial;
    do {
        if (!realpath(parent, resolved))
            break;
        snprintf(session.folder, sizeof session.folder, "%s/PROF_%06u_%s_%d", resolved, ++serial,
                 session.stamp, (int)getpid());
        if (mkdir(session.folder, 0777) == 0)
            return ACLSIM_OK;
    } while (errno == EEXIST);
    return set_error(error, ACLSIM_IO, "%s: cannot write: %s", parent, strerror(errno));
}

static const char *in_folder(char path[NAME_SIZE], const char *name)
{
    snprintf(path, NAME_SIZE, "%s/%s", session.folder, name);
    return path;
}

static void each_device(void (*action)(rt_device *device))
{
    for (int id = 0; id < platform_device_count(); id++) {
        rt_device *device = platform_opened_device(id);
        if (device) {
            rt_lock(device);
            action(device);
            rt_unlock(device);
        }
    }
}

static void note_memory(rt_device *device)
{
    trace_add_memory(rt_trace(), device->id, device->base,
                     (int64_t)(device->heap.used_bytes - device->heap.retired_bytes), rt_now_ns(),
                     0);
}

static aclsim_status write_results(aclsim_error *error)
{
    char trace[NAME_SIZE], output[NAME_SIZE], timeline[NAME_SIZE + 32], suffix[32];
    trace_flush(rt_trace());
    TRY(trace_excerpt(trace_path(rt_trace()), session.windows, session.windows_count,
                      in_folder(trace, "trace.db"), error));
    trace_run run;
    TRY(run_load(trace, &run, error));
    snprintf(suffix, sizeof suffix, "_%s", session.stamp);
    in_folder(output, "mindstudio_profiler_output");
    snprintf(timeline, sizeof timeline, "%s/msprof_%s.json", output, session.stamp);
    aclsim_status status = export_msprof(&run, output, suffix, error);
    if (status == ACLSIM_OK && run.timed)
        status = export_perfetto(&run, timeline, error);
    run_free(&run);
    return status;
}

static aclsim_status end_session(aclsim_error *error)
{
    aclsim_status status = write_results(error);
    char path[NAME_SIZE];
    if (session.owns_trace)
        rt_trace_abandon();
    if (session.owns_trace && status == ACLSIM_OK)
        unlink(in_folder(path, "recording.db"));
    free(session.windows);
    session = (struct session){0};
    return status;
}

static bool is_running(void)
{
    return session.process == getpid();
}

/* On hardware, queued work would have run by now. Exception hooks may call us, so take no lock. */
static void run_queued_work(void)
{
    pthread_mutex_lock(&lock);
    bool running = is_running();
    pthread_mutex_unlock(&lock);
    if (running)
        each_device(rt_run_all);
}

static void end_unasked(bool only_from_file)
{
    aclsim_error error;
    if (!is_running() || (only_from_file && !session.from_file))
        return;
    run_queued_work();
    pthread_mutex_lock(&lock);
    if (is_running() && end_session(&error) != ACLSIM_OK)
        fprintf(stderr, "aclsim: warning: the profile is incomplete: %s\n", error.message);
    pthread_mutex_unlock(&lock);
}

static void at_finalize(void)
{
    end_unasked(true);
}

static void at_exit(void)
{
    end_unasked(false);
}

static void watch_ends(void)
{
    acl_on_finalize(at_finalize);
    atexit(at_exit);
}

static aclsim_status begin_session(acl_call *call, const char *parent)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(rt_check_not_forked(&call->error));
    TRY(acl_platform(call, NULL, NULL));
    if (is_running())
        return acl_fail(call, ACL_ERROR_PROF_ALREADY_RUN, "profiling was started already, by %s",
                        session.from_file ? "acl.json" : "aclprofInit");
    session = (struct session){.owns_trace = !rt_trace()};
    TRY(make_folder(parent, &call->error));
    if (session.owns_trace) {
        char path[NAME_SIZE];
        TRY(platform_start_trace(in_folder(path, "recording.db"), &call->error));
        each_device(note_memory);
    }
    session.process = getpid();
    pthread_once(&once, watch_ends);
    return ACLSIM_OK;
}

/* Opens and closes windows, from this call on. The host's is open while any device's is. */
static aclsim_status set_started(acl_call *call, uint64_t devices)
{
    if (!RESERVE(session.windows, session.windows_capacity,
                 session.windows_count + OPTIONS_MAX_DEVICES + 1))
        return out_of_memory(&call->error);
    for (int device = WINDOW_HOST; device < OPTIONS_MAX_DEVICES; device++) {
        uint64_t mask = device == WINDOW_HOST ? UINT64_MAX : UINT64_C(1) << device;
        bool was = session.started & mask, is = devices & mask;
        if (is && !was)
            session.windows[session.windows_count++] = (trace_window){device, call->id, STILL_OPEN};
        for (size_t i = session.windows_count; was && !is && i-- > 0;) {
            if (session.windows[i].device == device) {
                session.windows[i].last_call = call->id;
                break;
            }
        }
    }
    session.started = devices;
    return ACLSIM_OK;
}

static aclsim_status unlock_with(aclsim_status status)
{
    pthread_mutex_unlock(&lock);
    return status;
}

static aclsim_status require_session(acl_call *call)
{
    if (!is_running())
        return acl_fail(call, ACL_ERROR_PROF_NOT_RUN, "call aclprofInit first");
    if (session.from_file)
        return acl_fail(call, ACL_ERROR_PROF_ALREADY_RUN, "acl.json controls the profiling");
    return ACLSIM_OK;
}

aclsim_status profiler_configure(acl_call *call, const json_t *section)
{
    const json_t *on = json_object_get(section, "switch");
    const json_t *output = json_object_get(section, "output");
    const char *word = on ? json_string_value(on) : "off", *folder = json_string_value(output);
    if (section && !json_is_object(section))
        return acl_fail(call, ACL_ERROR_INVALID_PROFILING_CONFIG, "\"profiler\" must be an object");
    if (!word || (strcasecmp(word, "on") != 0 && strcasecmp(word, "off") != 0))
        return acl_fail(call, ACL_ERROR_INVALID_PROFILING_CONFIG,
                        "the profiler's \"switch\" must be \"on\" or \"off\"");
    if (output && !folder)
        return acl_fail(call, ACL_ERROR_INVALID_PROFILING_CONFIG,
                        "the profiler's \"output\" must be a folder's name");
    if (strcasecmp(word, "on") != 0)
        return ACLSIM_OK;
    pthread_mutex_lock(&lock);
    aclsim_status status = begin_session(call, folder && *folder ? folder : ".");
    if (status == ACLSIM_OK) {
        session.from_file = true;
        status = set_started(call, UINT64_MAX);
    } else if (!call->code) {
        call->code = ACL_ERROR_INVALID_PROFILING_CONFIG;
    }
    return unlock_with(status);
}

static aclsim_status initialize(acl_call *call, const char *path, size_t length)
{
    char folder[PATH_MAX];
    ACL_REQUIRE(call, path);
    length = strnlen(path, length);
    if (length == 0 || length >= sizeof folder)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the result path is empty or too long");
    snprintf(folder, sizeof folder, "%.*s", (int)length, path);
    pthread_mutex_lock(&lock);
    return unlock_with(begin_session(call, folder));
}

aclError aclprofInit(const char *profilerResultPath, size_t length)
{
    acl_call call;
    return ACL_RUN(&call, initialize(&call, profilerResultPath, length));
}

static aclsim_status finalize(acl_call *call)
{
    run_queued_work();
    pthread_mutex_lock(&lock);
    aclsim_status status = require_session(call);
    if (status == ACLSIM_OK && (status = end_session(&call->error)) != ACLSIM_OK)
        call->code = ACL_ERROR_PROFILING_FAILURE;
    return unlock_with(status);
}

aclError aclprofFinalize(void)
{
    acl_call call;
    return ACL_RUN(&call, finalize(&call));
}

static aclsim_status create_config(acl_call *call, const uint32_t *ids, uint32_t count,
                                   aclprofAicoreMetrics metrics, const void *events, void **handle)
{
    if (count > OPTIONS_MAX_DEVICES || (count && !ids))
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "the device list is NULL or too long");
    if ((unsigned)metrics > ACL_AICORE_MEMORY_ACCESS && metrics != ACL_AICORE_NONE)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d is no aclprofAicoreMetrics", metrics);
    if (events)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "aicoreEvents must be NULL");
    uint64_t set = count ? 0 : UINT64_MAX;
    for (uint32_t i = 0; i < count; i++) {
        TRY(platform_check_id(call, ids[i]));
        set |= UINT64_C(1) << ids[i];
    }
    uint64_t *devices = malloc(sizeof *devices);
    if (devices)
        *devices = set;
    return open_object(call, &config_kind, devices, handle);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the ABI's signature */
aclprofConfig *aclprofCreateConfig(uint32_t *deviceIdList, uint32_t deviceNums,
                                   aclprofAicoreMetrics aicoreMetrics,
                                   const aclprofAicoreEvents *aicoreEvents, uint64_t dataTypeConfig)
{
    (void)dataTypeConfig;
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call,
            create_config(&call, deviceIdList, deviceNums, aicoreMetrics, aicoreEvents, &handle));
    return handle;
}

aclError aclprofDestroyConfig(const aclprofConfig *profilerConfig)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &config_kind, profilerConfig));
}

static aclsim_status switch_locked(acl_call *call, uint64_t devices, bool on)
{
    TRY(require_session(call));
    if (on && session.started & devices)
        return acl_fail(call, ACL_ERROR_PROF_ALREADY_RUN, "one of the devices is started already");
    if (!on && ~session.started & devices)
        return acl_fail(call, ACL_ERROR_PROF_NOT_RUN, "one of the devices was not started");
    return set_started(call, session.started ^ devices);
}

static aclsim_status switch_devices(acl_call *call, const aclprofConfig *config, bool on)
{
    const uint64_t *devices = acl_object(call, &config_kind, config);
    if (!devices)
        return ACLSIM_INVALID;
    pthread_mutex_lock(&lock);
    return unlock_with(switch_locked(call, *devices, on));
}

aclError aclprofStart(const aclprofConfig *profilerConfig)
{
    acl_call call;
    return ACL_RUN(&call, switch_devices(&call, profilerConfig, true));
}

aclError aclprofStop(const aclprofConfig *profilerConfig)
{
    acl_call call;
    return ACL_RUN(&call, switch_devices(&call, profilerConfig, false));
}

aclError aclprofSetConfig(aclprofConfigType configType, const char *config, size_t configLength)
{
    (void)config, (void)configLength;
    acl_call call;
    return ACL_RUN(&call, set_error(&call.error, ACLSIM_UNSUPPORTED,
                                    "setting %d steers sampling that aclsim lacks", configType));
}
