#include "driver/tensorflow/collective.h"

#include <aclsim/graph.h>
#include <hccl/hccl.h>

#include "driver/tensorflow/settings.h"

typedef struct offer {
    HcclComm comm;
    tf_tensor *input, *output;
} offer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the offers */
static offer offers[MAX_QUEUES];

static const char *const reductions[] = {[HCCL_REDUCE_SUM] = "sum",
                                         [HCCL_REDUCE_PROD] = "prod",
                                         [HCCL_REDUCE_MAX] = "max",
                                         [HCCL_REDUCE_MIN] = "min"};

static const struct {
    aclsim_dtype ours;
    HcclDataType theirs;
    int shift; /* from bytes to elements */
} types[] = {
    {ACLSIM_I8, HCCL_DATA_TYPE_INT8, 0},    {ACLSIM_I16, HCCL_DATA_TYPE_INT16, 1},
    {ACLSIM_I64, HCCL_DATA_TYPE_INT64, 3},  {ACLSIM_F16, HCCL_DATA_TYPE_FP16, 1},
    {ACLSIM_BF16, HCCL_DATA_TYPE_BFP16, 1}, {ACLSIM_F32, HCCL_DATA_TYPE_FP32, 2},
};

static void withdraw(offer *gone)
{
    if (gone->input)
        tf.DeleteTensor(gone->input);
    if (gone->output)
        tf.DeleteTensor(gone->output);
    *gone = (offer){0};
}

static aclsim_status make_offer(offer *made, tf_context *context, tf_status *status,
                                aclsim_error *error)
{
    int64_t dims[ACLSIM_MAX_RANK];
    tf.GetInput(context, 0, &made->input, status);
    TRY(tf_take_error(status, error));
    int rank = tf.NumDims(made->input), type = tf.TensorType(made->input);
    if (rank > ACLSIM_MAX_RANK || type_from_tf(type) == ACLSIM_NO_TYPE || type == TF_INT32)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the tensor has over %d dimensions, or a type that the device lacks",
                         ACLSIM_MAX_RANK);
    for (int i = 0; i < rank; i++)
        dims[i] = tf.Dim(made->input, i);
    made->output =
        tf.AllocateOutput(context, 0, type, dims, rank, tf.TensorByteSize(made->input), status);
    return tf_take_error(status, error);
}

/* For a thread that has entered the queue. */
static aclsim_status queue_part(const Pb__Node *node, const offer *part, tf_stream *queue,
                                aclsim_error *error)
{
    void *input = tf.TensorData(part->input), *output = tf.TensorData(part->output);
    size_t bytes = tf.TensorByteSize(part->input), op = 0, type = 0;
    if (!bytes)
        return ACLSIM_OK;
    if (node_text_is(node, "kind", "broadcast")) {
        TRY(queue_copy_within(queue, output, input, bytes, error));
        return acl_result((aclError)HcclBroadcast(output, bytes, HCCL_DATA_TYPE_UINT8,
                                                  node_int(node, "root"), part->comm,
                                                  queue->stream),
                          error);
    }
    while (op < COUNT_OF(reductions) && !node_text_is(node, "kind", reductions[op]))
        op++;
    while (type < COUNT_OF(types) && type_to_tf(types[type].ours) != tf.TensorType(part->input))
        type++;
    if (op == COUNT_OF(reductions) || type == COUNT_OF(types))
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "HCCL takes the sum, prod, max or min of float32, float16, bfloat16 or "
                         "signed integers; cast the tensor first");
    return acl_result((aclError)HcclAllReduce(input, output, bytes >> types[type].shift,
                                              types[type].theirs, (HcclReduceOp)op, part->comm,
                                              queue->stream),
                      error);
}

static aclsim_status queue_parts(const Pb__Node *node, const Pb__List *members, size_t bytes,
                                 aclsim_error *error)
{
    const int64_t *end = members->ints + members->n_ints;
    for (const int64_t *at = members->ints; at < end; at++)
        if (*at < 0 || *at >= MAX_QUEUES || !offers[*at].output ||
            tf.TensorByteSize(offers[*at].input) != bytes)
            return set_error(error, ACLSIM_INVALID, "%s:%d gave no tensor, or one of another size",
                             tf_device_type, (int)*at);
    for (const int64_t *at = members->ints; at < end; at++) {
        tf_stream *queue = queue_at((int)*at);
        TRY(queue_enter(queue, error));
        aclsim_status result = queue_part(node, &offers[*at], queue, error);
        queue_leave(queue);
        withdraw(&offers[*at]);
        TRY(result);
    }
    return ACLSIM_OK;
}

aclsim_status collective_run(const Pb__Node *node, tf_context *context, tf_status *status,
                             aclsim_error *error)
{
    const tf_stream *queue = tf.GetStream(context, status);
    TRY(tf_take_error(status, error));
    const Pb__List *members = node_attr(node, "members")->list;
    offer *own = &offers[queue->ordinal];
    pthread_mutex_lock(&lock);
    withdraw(own);
    own->comm = (HcclComm)(uintptr_t)node_int(node, "comm");
    aclsim_status result = make_offer(own, context, status, error);
    if (result == ACLSIM_OK && members && members->n_ints)
        result = queue_parts(node, members, tf.TensorByteSize(own->input), error);
    pthread_mutex_unlock(&lock);
    return result;
}
