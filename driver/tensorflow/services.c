#include "driver/tensorflow/services.h"

#include <aclsim/program.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/tensorflow/collective.h"
#include "driver/tensorflow/settings.h"

#define STATUS_WORDS 8

typedef struct service {
    const char *name;
    bool on_host;
    aclsim_status (*run)(const Pb__Node *, tf_context *, tf_status *, aclsim_error *);
    const char *input, *output, *attrs[6];
} service;

static aclsim_status read_overflow(const Pb__Node *node, tf_context *context, tf_status *status,
                                   aclsim_error *error)
{
    (void)node;
    size_t bytes = STATUS_WORDS * sizeof(int64_t);
    tf_stream *queue = tf.GetStream(context, status);
    TRY(tf_take_error(status, error));
    tf_tensor *output =
        tf.AllocateOutput(context, 0, TF_INT64, &(int64_t){STATUS_WORDS}, 1, bytes, status);
    TRY(tf_take_error(status, error));
    void *address = tf.TensorData(output);
    tf.DeleteTensor(output);
    TRY(queue_enter(queue, error));
    aclError code = aclrtGetOverflowStatus(address, bytes, queue->stream);
    aclsim_status result = acl_result(code ? code : aclrtResetOverflowStatus(queue->stream), error);
    queue_leave(queue);
    return result;
}

static aclsim_status end_step(const Pb__Node *node, tf_context *context, tf_status *status,
                              aclsim_error *error)
{
    (void)node, (void)context, (void)status;
    if (++tf_settings.loop_steps < tf_settings.loop_size)
        return ACLSIM_OK;
    tf_settings.loop_steps = 0;
    return aclsim_tf_finish(error);
}

static const char *text_of(arena *memory, const Pb__Node *node, const char *name)
{
    const Pb__Value *value = node_attr(node, name);
    return arena_text(memory, "%.*s", (int)value->string.len, value->string.data);
}

static aclsim_status count_host_run(const Pb__Node *node, tf_context *context, tf_status *status,
                                    aclsim_error *error)
{
    (void)context, (void)status, (void)error;
    arena memory = {0};
    aclsim_record_host_operator(text_of(&memory, node, "node"), text_of(&memory, node, "type"),
                                text_of(&memory, node, "reason"));
    arena_free(&memory);
    return ACLSIM_OK;
}

static aclsim_status explain(const Pb__Node *node, tf_context *context, tf_status *status,
                             aclsim_error *error)
{
    (void)context, (void)status;
    return set_error(error, ACLSIM_UNSUPPORTED,
                     "the %s has no kernel for %s, which must run where its variable is; create "
                     "the variable under tf.device('/CPU:0')",
                     tf_device_type, node->op);
}

/* clang-format off */
static const service services[] = {
    {"Overflow", false, read_overflow, "after: T", "status: int64", {"T: list(type) >= 0"}},
    {"Collective", false, collective_run, "x: T", "y: T",
     {"T: type", "comm: int", "kind: string", "root: int", "members: list(int)"}},
    {"Step", true, end_step, NULL, NULL, {NULL}},
    {"HostRun", true, count_host_run, NULL, NULL, {"node: string", "type: string", "reason: string"}},
};
/* clang-format on */

static const service refusal = {.run = explain};

typedef struct instance {
    arena memory;
    const Pb__Node *node;
    const service *service;
} instance;

static void *create(tf_construction *construction)
{
    tf_status *status = tf.NewStatus();
    tf_buffer *node_def = tf.OpKernelConstruction_GetNodeDef(construction, status);
    instance *made = calloc(1, sizeof *made);
    if (made && node_def)
        made->node =
            arena_unpack(&made->memory, &pb__node__descriptor, node_def->data, node_def->size);
    if (made && made->node) {
        made->service = &refusal;
        for (size_t i = 0; i < COUNT_OF(services); i++)
            if (strcmp(made->node->op + strlen(tf_device_type), services[i].name) == 0)
                made->service = &services[i];
    } else {
        tf.SetStatus(status, TF_INTERNAL, "cannot read the node");
        tf.OpKernelConstruction_Failure(construction, status);
    }
    tf.DeleteBuffer(node_def);
    tf.DeleteStatus(status);
    return made;
}

static void compute(void *opaque, tf_context *context)
{
    const instance *self = opaque;
    aclsim_error error;
    tf_status *status = tf.NewStatus();
    if (tf_give_error(status, self->service->run(self->node, context, status, &error), &error))
        tf.OpKernelContext_Failure(context, status);
    tf.DeleteStatus(status);
}

static void destroy(void *gone)
{
    if (gone)
        arena_free(&((instance *)gone)->memory);
    free(gone);
}

static void register_kernel(const char *op, const char *device, tf_status *status)
{
    tf.RegisterKernelBuilder(op, tf.NewKernelBuilder(op, device, create, compute, destroy), status);
}

void services_register(tf_status *status)
{
    for (const service *s = services; s < services + COUNT_OF(services); s++) {
        char name[32];
        snprintf(name, sizeof name, "%s%s", tf_device_type, s->name);
        tf_op_builder *op = tf.NewOpDefinitionBuilder(name);
        for (const char *const *attr = s->attrs; *attr; attr++)
            tf.OpDefinitionBuilderAddAttr(op, *attr);
        if (s->input)
            tf.OpDefinitionBuilderAddInput(op, s->input);
        if (s->output)
            tf.OpDefinitionBuilderAddOutput(op, s->output);
        tf.OpDefinitionBuilderSetIsStateful(op, true);
        tf.OpDefinitionBuilderSetShapeInferenceFunction(op,
                                                        tf.ShapeInferenceContextSetUnknownShape);
        tf.RegisterOpDefinition(op, status);
        register_kernel(name, s->on_host ? "CPU" : tf_device_type, status);
    }
}

void services_refuse(const char *op, const char *attr, int type, tf_status *status)
{
    tf_kernel_builder *builder = tf.NewKernelBuilder(op, tf_device_type, create, compute, destroy);
    if (attr)
        tf.KernelBuilder_TypeConstraint(builder, attr, type, status);
    tf.RegisterKernelBuilder(op, builder, status);
}
