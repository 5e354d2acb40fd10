#include "driver/dump/dump.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "driver/dump/folder.h"
#include "driver/kernels/operands.h"
#include "driver/runtime/capture.h"
#include "driver/runtime/tap.h"
#include "isa/base/dtype.h"

/* Counts a model's runs on one device, or its single operators. */
typedef struct counter {
    struct counter *next;
    int device;
    int64_t count;
    char model[];
} counter;

/* One configuration, and its folder. Queued taps keep it alive. */
typedef struct dump_session {
    atomic_uint references;
    atomic_bool has_warned;
    dump_config config; /* fixed */
    char *folder;       /* made for the first tap, and then fixed */
    counter *counters;
} dump_session;

static pthread_mutex_t lock =
    PTHREAD_MUTEX_INITIALIZER; /* guards these, and what sessions change */
static dump_session *_Atomic from_call;
static dump_session *from_option;
static char option_text[OPTIONS_MAX_TEXT];

/* ---- Sessions ---- */

static void release(dump_session *session)
{
    if (!session || atomic_fetch_sub(&session->references, 1) > 1)
        return;
    for (counter *each = session->counters, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    dump_config_free(&session->config);
    free(session->folder);
    free(session);
}

static aclsim_status open_session(dump_config *config, dump_session **session, aclsim_error *error)
{
    if (!(*session = malloc(sizeof **session))) {
        dump_config_free(config);
        return out_of_memory(error);
    }
    **session = (dump_session){.references = 1, .config = *config};
    return ACLSIM_OK;
}

aclsim_status dump_configure(dump_config *config, aclsim_error *error)
{
    dump_session *session = NULL;
    if (config)
        TRY(open_session(config, &session, error));
    pthread_mutex_lock(&lock);
    release(atomic_exchange(&from_call, session));
    pthread_mutex_unlock(&lock);
    return ACLSIM_OK;
}

static void warn_once(dump_session *session, const char *what, const char *why)
{
    if (!atomic_exchange(&session->has_warned, true))
        fprintf(stderr, "aclsim: warning: %s: %s\n", what, why);
}

/* `*session` is NULL if nothing is to be dumped. */
static aclsim_status find_session(const run_options *options, dump_session **session,
                                  aclsim_error *error)
{
    if (!from_call && *options->dump && strcmp(options->dump, option_text) != 0) {
        dump_config config;
        dump_session *opened;
        TRY(dump_config_load(options->dump, true, &config, error));
        TRY(open_session(&config, &opened, error));
        release(from_option);
        from_option = opened;
        memcpy(option_text, options->dump, sizeof option_text);
    }
    dump_session *found = from_call ? from_call : *options->dump ? from_option : NULL;
    *session = found && found->config.path && options->mode != DEV_MODE_TIMING ? found : NULL;
    if (found && found->config.path && !*session)
        warn_once(found, "nothing is dumped", "timing mode computes no values");
    return ACLSIM_OK;
}

/* Gives the count so far, or -1 if the host is out of memory. */
static int64_t count_one(dump_session *session, int device, const char *model)
{
    counter *found = session->counters;
    while (found && (found->device != device || strcmp(found->model, model) != 0))
        found = found->next;
    if (!found) {
        size_t bytes = strlen(model) + 1;
        if (!(found = malloc(sizeof *found + bytes)))
            return -1;
        *found = (counter){session->counters, device, 0};
        memcpy(found->model, model, bytes);
        session->counters = found;
    }
    return found->count++;
}

static aclsim_status start_locked(dump_run *run, const rt_device *device, aclsim_error *error)
{
    dump_session *session;
    TRY(find_session(&device->options, &session, error));
    if (!session || !(run->model ? dump_config_has_layer(&session->config, run->model, NULL)
                                 : session->config.operators))
        return ACLSIM_OK;
    int64_t count = count_one(session, device->id, run->model ? run->model : DUMP_OPERATORS);
    if (count < 0)
        return out_of_memory(error);
    *(run->model ? &run->step : &run->next_layer) = count;
    if (run->model && !dump_config_has_step(&session->config, run->step))
        return ACLSIM_OK;
    if (!session->folder)
        TRY(dump_folder_make(session->config.path, &session->folder, error));
    session->references++;
    run->session = session;
    return ACLSIM_OK;
}

aclsim_status dump_run_start(dump_run *run, rt_stream *stream, const char *model,
                             aclsim_error *error)
{
    *run = (dump_run){.model = model};
    if ((!from_call && !*stream->device->options.dump) ||
        rt_capture_query(stream, NULL) != RT_CAPTURE_OVER)
        return ACLSIM_OK;
    pthread_mutex_lock(&lock);
    aclsim_status status = start_locked(run, stream->device, error);
    pthread_mutex_unlock(&lock);
    return status;
}

void dump_run_end(dump_run *run)
{
    release(run->session);
    run->session = NULL;
}

/* ---- Tensors ---- */

typedef struct tensor_tap {
    rt_tap tap;
    dump_session *session;
    dump_entry entry;
    op_tensor view;
    uint64_t address;
    char names[]; /* those of the entry: the model may be gone before it runs */
} tensor_tap;

/* Puts a view's elements in row-major order. */
static void pack(const op_tensor *view, const char *first, char *packed)
{
    int64_t place[SHAPE_MAX_RANK] = {0}, size = (int64_t)dtype_bytes(view->type), offset = 0;
    for (int64_t left = shape_elements(&view->shape); left > 0; left--, packed += size) {
        memcpy(packed, first + offset * size, (size_t)size);
        for (int d = view->shape.rank; d-- > 0;) {
            offset += view->strides[d];
            if (++place[d] < view->shape.dims[d])
                break;
            offset -= place[d] * view->strides[d];
            place[d] = 0;
        }
    }
}

static aclsim_status write_tensor(const tensor_tap *t, dev_device *hardware, aclsim_error *error)
{
    int64_t first, span = op_span_bytes(&t->view, &first);
    const char *data = span ? dev_data(hardware, t->address + (uint64_t)first, (uint64_t)span) : "";
    if (!data)
        return set_error(error, ACLSIM_INVALID, "a tensor of %s is not in allocated device memory",
                         t->entry.layer);
    npy_array array = {t->view.type, t->view.shape, (void *)data};
    void *packed = NULL;
    if (span && !op_is_packed(&t->view)) {
        array.data = packed = malloc(shape_elements(&array.shape) * dtype_bytes(array.type));
        if (!packed)
            return out_of_memory(error);
        pack(&t->view, data - first, packed);
    }
    aclsim_status status = dump_folder_add(t->session->folder, &t->entry, &array,
                                           t->session->config.only_statistics, error);
    free(packed);
    return status;
}

static void look(rt_tap *tap, dev_device *hardware)
{
    tensor_tap *t = (tensor_tap *)tap;
    aclsim_error error;
    if (hardware && write_tensor(t, hardware, &error) != ACLSIM_OK)
        warn_once(t->session, "the dump is incomplete", error.message);
    release(t->session);
    free(t);
}

static aclsim_status queue_tensor(dump_session *session, const dump_entry *entry,
                                  const op_tensor *view, uint64_t address, rt_stream *stream,
                                  aclsim_error *error)
{
    size_t bytes = strlen(entry->model) + strlen(entry->layer) + strlen(entry->op_type) +
                   strlen(entry->tensor) + 4;
    tensor_tap *t = malloc(sizeof *t + bytes);
    if (!t)
        return out_of_memory(error);
    *t = (tensor_tap){{look}, session, *entry, *view, address};
    const char **names[] = {&t->entry.model, &t->entry.layer, &t->entry.op_type, &t->entry.tensor};
    char *at = t->names;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *end = stpcpy(at, *names[i]);
        *names[i] = at;
        at = end + 1;
    }
    session->references++;
    return rt_queue_tap(stream, &t->tap, error);
}

static aclsim_status queue_side(dump_session *session, dump_entry entry, const char *const *tensors,
                                const op_call *call, const op_buffers *buffers, rt_stream *stream,
                                aclsim_error *error)
{
    const op_tensor *views = entry.is_output ? call->outputs : call->inputs;
    const uint64_t *addresses = entry.is_output ? buffers->outputs : buffers->inputs;
    size_t count = entry.is_output ? call->output_count : call->input_count;
    for (size_t i = 0; i < count; i++) {
        entry.index = i;
        entry.tensor = tensors ? tensors[entry.is_output ? call->input_count + i : i] : "";
        if (views[i].type != ACLSIM_NO_TYPE && addresses[i])
            TRY(queue_tensor(session, &entry, &views[i], addresses[i], stream, error));
    }
    return ACLSIM_OK;
}

aclsim_status dump_launch_layer(dump_run *run, const char *layer, const char *const *tensors,
                                rt_stream *stream, const op_plan *plan, const op_buffers *buffers,
                                aclsim_error *error)
{
    const dump_config *config = &run->session->config;
    op_call call = op_plan_call(plan);
    dump_entry entry = {.device = stream->device->id,
                        .step = run->step,
                        .number = run->next_layer++,
                        .model = run->model ? run->model : DUMP_OPERATORS,
                        .layer = layer,
                        .op_type = call.type};
    bool wanted = dump_config_has_layer(config, run->model, layer);
    if (wanted && config->inputs)
        TRY(queue_side(run->session, entry, tensors, &call, buffers, stream, error));
    TRY(op_launch(stream, plan, buffers, error));
    entry.is_output = true;
    if (wanted && config->outputs)
        TRY(queue_side(run->session, entry, tensors, &call, buffers, stream, error));
    return ACLSIM_OK;
}

aclsim_status dump_launch_operator(rt_stream *stream, const op_plan *plan,
                                   const op_buffers *buffers, aclsim_error *error)
{
    dump_run run;
    TRY(dump_run_start(&run, stream, NULL, error));
    if (!run.session)
        return op_launch(stream, plan, buffers, error);
    aclsim_status status =
        dump_launch_layer(&run, op_plan_call(plan).type, NULL, stream, plan, buffers, error);
    dump_run_end(&run);
    return status;
}
