#include "driver/tensorflow/kernel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "driver/tensorflow/body.h"
#include "driver/tensorflow/settings.h"

#define MAX_VARIABLES 8
#define BLOCKS_PER_NUMBER 256 /* how far TensorFlow moves a generator for each number drawn */

typedef struct kernel {
    body body;
    pthread_mutex_t lock;
    uint64_t generator[3]; /* the key, then the counter */
} kernel;

void *kernel_create(tf_construction *construction)
{
    aclsim_error error;
    tf_status *status = tf.NewStatus();
    tf_buffer *node_def = tf.OpKernelConstruction_GetNodeDef(construction, status);
    kernel *made = calloc(1, sizeof *made);
    aclsim_status result = made ? tf_take_error(status, &error) : out_of_memory(&error);
    if (result == ACLSIM_OK)
        result = body_init(&made->body, node_def, &error);
    if (tf_give_error(status, result, &error) != ACLSIM_OK) {
        tf.OpKernelConstruction_Failure(construction, status);
    } else if (made) {
        pthread_mutex_init(&made->lock, NULL);
        made->generator[0] = node_int(made->body.node, "seed");
        made->generator[2] = node_int(made->body.node, "seed2");
        bool draws = made->body.rule && made->body.rule->flags & DRAWS_RANDOM;
        if (draws && !made->generator[0] && !made->generator[2])
            made->generator[2] = getrandom(made->generator, sizeof(uint64_t), 0);
    }
    tf.DeleteBuffer(node_def);
    tf.DeleteStatus(status);
    return made;
}

void kernel_delete(void *gone)
{
    if (gone)
        body_free(&((kernel *)gone)->body);
    free(gone);
}

/* One run of a kernel. TensorFlow's allocator enters the queue, so it is called from outside. */
typedef struct run {
    kernel *kernel;
    tf_context *context;
    tf_status *status;
    tf_stream *queue;
    unsigned flags;
    arena memory;
    tf_locks *locks;
    tf_tensor **held;
    size_t held_count;
    operand *inputs;
    size_t input_count;
    void **reads, **writes; /* device pointers */
    size_t read_count, write_count;
    void *variables[MAX_VARIABLES];
} run;

static aclsim_status hold(run *r, tf_tensor *tensor, void **data, aclsim_error *error)
{
    if (tensor)
        r->held[r->held_count++] = tensor;
    TRY(tf_take_error(r->status, error));
    *data = tf.TensorData(tensor);
    return ACLSIM_OK;
}

static aclsim_status allocate_temporary(run *r, size_t bytes, void **data, aclsim_error *error)
{
    tf_placement device = {TF_END_OF(tf_placement, on_host)};
    int64_t length = (int64_t)bytes;
    return hold(r,
                tf.AllocateTemp(r->context, type_to_tf(ACLSIM_U8), &length, 1, &device, r->status),
                data, error);
}

/* TensorFlow calls this before a variable changes while a reader still holds its old value. */
static void copy_variable(tf_context *context, tf_tensor *source, tf_tensor *destination)
{
    aclsim_error error;
    tf_status *status = tf.NewStatus();
    tf_stream *queue = tf.GetStream(context, status);
    aclsim_status result = queue ? queue_enter(queue, &error) : tf_take_error(status, &error);
    if (queue && result == ACLSIM_OK) {
        result = queue_copy_within(queue, tf.TensorData(destination), tf.TensorData(source),
                                   tf.TensorByteSize(source), &error);
        queue_leave(queue);
    }
    if (tf_give_error(status, result, &error) != ACLSIM_OK)
        tf.OpKernelContext_Failure(context, status);
    tf.DeleteTensor(source);
    tf.DeleteTensor(destination);
    tf.DeleteStatus(status);
}

static aclsim_status lock_variables(run *r, aclsim_error *error)
{
    const node_ports *ports = &r->kernel->body.inputs;
    int inputs[MAX_VARIABLES], count = 0;
    for (size_t i = 0; i < ports->count && count < MAX_VARIABLES; i++)
        if (ports->items[i].type == TF_RESOURCE)
            inputs[count++] = (int)i;
    tf.MaybeLockVariableInputMutexesInOrder(r->context, true, false, inputs, count, copy_variable,
                                            &r->locks, r->status);
    return tf_take_error(r->status, error);
}

static aclsim_status take_input(run *r, size_t index, size_t *variable_count, aclsim_error *error)
{
    const body *self = &r->kernel->body;
    bool is_variable = self->inputs.items[index].type == TF_RESOURCE;
    tf_tensor *tensor = NULL;
    void *data;
    if (is_variable)
        tf.GetInputTensorFromVariable(r->context, (int)index, true, false, false, copy_variable,
                                      &tensor, r->status);
    else
        tf.GetInput(r->context, (int)index, &tensor, r->status);
    TRY(hold(r, tensor, &data, error));
    operand *input = &r->inputs[r->input_count++];
    input->info =
        (aclsim_tensor_info){NULL, type_from_tf(tf.TensorType(tensor)), tf.NumDims(tensor)};
    if (input->info.type == ACLSIM_NO_TYPE || input->info.rank > ACLSIM_MAX_RANK)
        return set_error(
            error, ACLSIM_UNSUPPORTED,
            "input %zu has over %d dimensions, or a type that the device lacks; put the "
            "operator under tf.device('/CPU:0')",
            index, ACLSIM_MAX_RANK);
    for (int i = 0; i < input->info.rank; i++)
        input->info.dims[i] = tf.Dim(tensor, i);
    if (body_input_on_host(self, index))
        input->values = data ? data : (void *)"";
    else
        r->reads[r->read_count++] = data;
    if (is_variable)
        r->variables[(*variable_count)++] = data;
    return ACLSIM_OK;
}

static aclsim_status send_generator(run *r, void *address, const operand *numbers,
                                    aclsim_error *error)
{
    uint64_t *generator = r->kernel->generator;
    TRY(queue_copy(r->queue, TO_DEVICE, address, generator, sizeof r->kernel->generator, error));
    generator[1] += (uint64_t)element_count(&numbers->info) * BLOCKS_PER_NUMBER;
    return ACLSIM_OK;
}

static aclsim_status place_result(run *r, size_t index, const operand *result, aclsim_error *error)
{
    const aclsim_tensor_info *info = &result->info;
    size_t bytes = operand_bytes(result);
    void *data = NULL;
    if ((r->flags & UPDATES) != UPDATES)
        TRY(hold(r,
                 tf.AllocateOutput(r->context, (int)index, type_to_tf(info->type), info->dims,
                                   info->rank, bytes, r->status),
                 &data, error));
    else if (info->type != r->inputs[index].info.type || bytes != operand_bytes(&r->inputs[index]))
        return set_error(error, ACLSIM_INVALID, "the update does not fit the variable");
    else if ((r->flags & IN_PLACE) == IN_PLACE)
        data = r->variables[index];
    else
        TRY(allocate_temporary(r, bytes, &data, error));
    if (!result->values)
        r->writes[r->write_count++] = data;
    else if (data)
        memcpy(data, result->values, bytes);
    return ACLSIM_OK;
}

static aclsim_status launch(run *r, const variant *v, void *work, aclsim_error *error)
{
    TRY(acl_result(aclsim_program_launch(v->program, (const void *const *)r->reads, r->writes,
                                         v->weights, work, r->queue->stream),
                   error));
    for (size_t i = 0; (r->flags & IN_PLACE) == UPDATES && i < r->write_count; i++)
        TRY(queue_copy_within(r->queue, r->variables[i], r->writes[i],
                              operand_bytes(&v->results[i]), error));
    return tf_settings.synchronous ? queue_wait(r->queue, error) : ACLSIM_OK;
}

static aclsim_status take_inputs(run *r, aclsim_error *error)
{
    const body *self = &r->kernel->body;
    size_t most = self->inputs.count + 1, variable_count = 0;
    r->held = ARENA_NEW(&r->memory, tf_tensor *, most + self->result_count + 1);
    r->inputs = ARENA_NEW(&r->memory, operand, most);
    r->reads = ARENA_NEW(&r->memory, void *, most);
    r->writes = ARENA_NEW(&r->memory, void *, self->result_count);
    if (!r->held || !r->inputs || !r->reads || !r->writes)
        return out_of_memory(error);
    if (r->flags & READS_VARIABLE)
        TRY(lock_variables(r, error));
    for (size_t i = 0; i < self->inputs.count; i++)
        TRY(take_input(r, i, &variable_count, error));
    if (!(r->flags & DRAWS_RANDOM))
        return ACLSIM_OK;
    r->inputs[r->input_count++].info = (aclsim_tensor_info){NULL, ACLSIM_U64, 1, {3}};
    return allocate_temporary(r, sizeof r->kernel->generator, &r->reads[r->read_count++], error);
}

static aclsim_status compute(run *r, aclsim_error *error)
{
    body *self = &r->kernel->body;
    const variant *v;
    r->queue = tf.GetStream(r->context, r->status);
    TRY(tf_take_error(r->status, error));
    TRY(take_inputs(r, error));
    TRY(queue_enter(r->queue, error));
    aclsim_status status = body_compile(self, r->queue, r->inputs, r->input_count, &v, error);
    queue_leave(r->queue);
    TRY(status);
    for (size_t i = 0; i < self->result_count; i++)
        TRY(place_result(r, i, &v->results[i], error));
    if (r->flags & DRAWS_RANDOM)
        TRY(send_generator(r, r->reads[0], v->results, error));
    if (!v->program)
        return ACLSIM_OK;
    void *work = NULL;
    if (v->work_bytes)
        TRY(allocate_temporary(r, v->work_bytes, &work, error));
    TRY(queue_enter(r->queue, error));
    status = launch(r, v, work, error);
    queue_leave(r->queue);
    return status;
}

void kernel_compute(void *opaque, tf_context *context)
{
    kernel *self = opaque;
    aclsim_error error;
    run r = {self, context, tf.NewStatus(), .flags = self->body.rule ? self->body.rule->flags : 0};
    pthread_mutex_lock(&self->lock);
    if (tf_give_error(r.status, compute(&r, &error), &error) != ACLSIM_OK)
        tf.OpKernelContext_Failure(context, r.status);
    pthread_mutex_unlock(&self->lock);
    for (size_t i = 0; i < r.held_count; i++)
        tf.DeleteTensor(r.held[i]);
    if (r.locks)
        tf.ReleaseVariableInputLockHolder(r.locks);
    tf.DeleteStatus(r.status);
    arena_free(&r.memory);
}
