/* The host's part in a function: what it decides, when it waits, and what fell back to it. */
#ifndef DRIVER_TENSORFLOW_HOST_H
#define DRIVER_TENSORFLOW_HOST_H

#include "driver/tensorflow/flow.h"

/* Moves and adds nodes, so the flow must be built again. False if memory runs out. */
bool host_prepare(const flow *f, Pb__Graph *graph);

/* Why an operator ran on the host, or NULL if the host is its place: input, saving, control. */
const char *aclsim_tf_host_reason(const char *op, bool has_floats);

#endif
