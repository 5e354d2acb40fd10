/*
 * What a kernel computes: one of TensorFlow's nodes, or a cluster of them. Our graphs have static
 * shapes, so a body is compiled for each set of input shapes, and of values on the host, that it
 * meets.
 *
 * A cluster's `graph` attribute holds its nodes in an order in which they can run. The first node
 * only stands for the inputs, and the last takes the outputs. In both lists, those in device memory
 * come before those in host memory.
 */
#ifndef DRIVER_TENSORFLOW_BODY_H
#define DRIVER_TENSORFLOW_BODY_H

#include <aclsim/program.h>

#include "driver/tensorflow/queue.h"
#include "driver/tensorflow/rules/rules.h"

const char *cluster_op(void); /* "NPUCluster" or "XPUCluster" */

typedef struct body {
    arena memory;
    const Pb__Node *node;
    const rule *rule; /* NULL for a cluster */
    node_ports inputs, outputs;
    const Pb__Graph *graph; /* of a cluster */
    node_index index;
    size_t result_count;      /* the outputs, or the variables that it updates */
    struct variant *variants; /* the one used last comes first */
} body;

aclsim_status body_init(body *made, const tf_buffer *node_def, aclsim_error *error);
void body_free(body *gone);
bool body_input_on_host(const body *self, size_t input);
bool body_output_on_host(const body *self, size_t output);

typedef struct operand {
    aclsim_tensor_info info;
    void *values; /* if it is on the host; else NULL */
} operand;

typedef struct variant {
    struct variant *next;
    arena memory;
    tf_stream *queue;
    operand *inputs, *results;
    aclsim_program *program; /* of the operands in device memory; NULL if no result is */
    void *weights;
    size_t work_bytes;
} variant;

/* For a thread that has entered the queue. The variant lasts until the next call. */
aclsim_status body_compile(body *self, tf_stream *queue, const operand *inputs, size_t count,
                           const variant **found, aclsim_error *error);

size_t operand_bytes(const operand *item);

#endif
