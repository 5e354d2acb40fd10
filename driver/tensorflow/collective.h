/*
 * The kernel of NPUCollective. A device that waits while its peer's part is not yet queued may hold
 * the very thread that would queue it. So each device only offers its tensors, and the last one,
 * whose `members` name them all, queues every part. The graph orders the offers, and lets nothing
 * read a result before the last.
 */
#ifndef DRIVER_TENSORFLOW_COLLECTIVE_H
#define DRIVER_TENSORFLOW_COLLECTIVE_H

#include "driver/tensorflow/nodes.h"
#include "driver/tensorflow/queue.h"

aclsim_status collective_run(const Pb__Node *node, tf_context *context, tf_status *status,
                             aclsim_error *error);

#endif
