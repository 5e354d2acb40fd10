/* Named ranges and marks, on the clock of the host thread that starts them. */
#include <acl/acl_prof.h>
#include <stdlib.h>
#include <string.h>

#include "driver/acl/op/objects.h"
#include "driver/acl/platform.h"
#include "isa/base/shape.h"

#define MAX_NAME_BYTES 1023
#define MAX_OPEN_RANGES 10000

typedef struct range {
    uint32_t id; /* 0 if it was pushed, or is a step that has not started */
    int32_t thread;
    int64_t start_ns;
    char name[MAX_NAME_BYTES + 1];
} range;

static const handle_kind stamp_kind = {"profiling stamp", free};
static const handle_kind step_kind = {"profiling step", free};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static range *open_ranges; /* oldest first */
static size_t open_count, open_capacity;
static uint32_t last_id;

static void *create(const char *function, const handle_kind *kind)
{
    acl_call call;
    void *handle = NULL;
    acl_enter(&call, function);
    acl_leave(&call, ACL_WORK(&call, open_object(&call, kind, calloc(1, sizeof(range)), &handle)));
    return handle;
}

static void record(const range *ended, int64_t end_ns)
{
    trace_add_range(rt_trace(), ended->name, ended->thread, ended->start_ns,
                    max_i64(end_ns, ended->start_ns));
}

static aclsim_status set_name(acl_call *call, range *named, const char *msg, size_t length)
{
    ACL_REQUIRE(call, msg);
    length = strnlen(msg, length);
    if (length > MAX_NAME_BYTES)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM, "a name has at most %d bytes, not %zu",
                        MAX_NAME_BYTES, length);
    memcpy(named->name, msg, length);
    named->name[length] = '\0';
    return ACLSIM_OK;
}

static void start_now(const acl_call *call, range *started)
{
    started->thread = rt_self()->number;
    started->start_ns = call->start_ns;
}

static aclsim_status start_from(acl_call *call, const void *stamp, range *started)
{
    const range *named = acl_object(call, &stamp_kind, stamp);
    if (!named)
        return ACLSIM_INVALID;
    *started = *named;
    start_now(call, started);
    return ACLSIM_OK;
}

void *aclprofCreateStamp(void)
{
    return create(__func__, &stamp_kind);
}

void aclprofDestroyStamp(void *stamp)
{
    acl_call call;
    ACL_RUN(&call, acl_destroy(&call, &stamp_kind, stamp));
}

static aclsim_status name_stamp(acl_call *call, const void *stamp, const char *msg, size_t length)
{
    range *named = acl_object(call, &stamp_kind, stamp);
    return named ? set_name(call, named, msg, length) : ACLSIM_INVALID;
}

aclError aclprofSetStampTraceMessage(void *stamp, const char *msg, uint32_t msgLen)
{
    acl_call call;
    return ACL_RUN(&call, name_stamp(&call, stamp, msg, msgLen));
}

static aclsim_status mark_stamp(acl_call *call, const void *stamp)
{
    range mark;
    TRY(start_from(call, stamp, &mark));
    record(&mark, mark.start_ns);
    return ACLSIM_OK;
}

aclError aclprofMark(void *stamp)
{
    acl_call call;
    return ACL_RUN(&call, mark_stamp(&call, stamp));
}

static aclsim_status mark_text(acl_call *call, const char *msg, size_t length, aclrtStream handle)
{
    range mark;
    rt_stream *stream;
    TRY(acl_any_stream(call, handle, &stream));
    TRY(set_name(call, &mark, msg, length));
    start_now(call, &mark);
    record(&mark, mark.start_ns);
    return ACLSIM_OK;
}

aclError aclprofMarkEx(const char *msg, size_t msgLen, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, mark_text(&call, msg, msgLen, stream));
}

/* `id` is NULL for a push. */
static aclsim_status open_range(acl_call *call, const void *stamp, uint32_t *id)
{
    range started;
    TRY(start_from(call, stamp, &started));
    aclsim_status status = ACLSIM_OK;
    pthread_mutex_lock(&lock);
    if (open_count == MAX_OPEN_RANGES) {
        status =
            acl_fail(call, ACL_ERROR_INVALID_PARAM, "%d ranges are open already", MAX_OPEN_RANGES);
    } else if (!RESERVE(open_ranges, open_capacity, open_count + 1)) {
        status = out_of_memory(&call->error);
    } else {
        if (id)
            *id = started.id = last_id = last_id % UINT32_MAX + 1;
        open_ranges[open_count++] = started;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

/* An `id` of 0 stands for the thread's latest push. */
static bool close_range(uint32_t id)
{
    const rt_thread *self = rt_self();
    bool found = false;
    pthread_mutex_lock(&lock);
    for (size_t i = open_count; !found && i-- > 0;) {
        found = open_ranges[i].id == id && (id || open_ranges[i].thread == self->number);
        if (found) {
            record(&open_ranges[i], self->now_ns);
            memmove(&open_ranges[i], &open_ranges[i + 1], (--open_count - i) * sizeof(range));
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

aclError aclprofPush(void *stamp)
{
    acl_call call;
    return ACL_RUN(&call, open_range(&call, stamp, NULL));
}

aclError aclprofPop(void)
{
    acl_call call;
    return ACL_RUN(&call, close_range(0) ? ACLSIM_OK
                                         : acl_fail(&call, ACL_ERROR_INVALID_PARAM,
                                                    "this thread has pushed no range"));
}

aclError aclprofRangeStart(void *stamp, uint32_t *rangeId)
{
    acl_call call;
    return ACL_RUN(&call, rangeId ? open_range(&call, stamp, rangeId)
                                  : acl_fail(&call, ACL_ERROR_INVALID_PARAM, "rangeId is NULL"));
}

aclError aclprofRangeStop(uint32_t rangeId)
{
    acl_call call;
    return ACL_RUN(&call,
                   rangeId && close_range(rangeId)
                       ? ACLSIM_OK
                       : acl_fail(&call, ACL_ERROR_INVALID_PARAM, "range %u is not open", rangeId));
}

aclprofStepInfo *aclprofCreateStepInfo(void)
{
    return create(__func__, &step_kind);
}

void aclprofDestroyStepInfo(aclprofStepInfo *stepInfo)
{
    acl_call call;
    ACL_RUN(&call, acl_destroy(&call, &step_kind, stepInfo));
}

static aclsim_status tag_step(acl_call *call, const void *info, aclprofStepTag tag,
                              aclrtStream handle)
{
    rt_stream *stream;
    range *step = acl_object(call, &step_kind, info);
    if (!step)
        return ACLSIM_INVALID;
    TRY(acl_any_stream(call, handle, &stream));
    if (tag == ACL_STEP_START) {
        *step = (range){.id = 1, .name = "step"};
        start_now(call, step);
        return ACLSIM_OK;
    }
    if (tag != ACL_STEP_END || !step->id)
        return acl_fail(call, ACL_ERROR_INVALID_PARAM,
                        "the tag must be ACL_STEP_START, or ACL_STEP_END after one");
    record(step, rt_now_ns());
    step->id = 0;
    return ACLSIM_OK;
}

aclError aclprofGetStepTimestamp(aclprofStepInfo *stepInfo, aclprofStepTag tag, aclrtStream stream)
{
    acl_call call;
    return ACL_RUN(&call, tag_step(&call, stepInfo, tag, stream));
}
