/* The two phases of every operator. `function` is the name that the program called. */
#ifndef DRIVER_ACLNN_EXECUTOR_H
#define DRIVER_ACLNN_EXECUTOR_H

#include "driver/aclnn/request.h"

aclnnStatus nn_prepare(const char *function, const nn_operator *op, const nn_value *values,
                       uint64_t *workspaceSize, aclOpExecutor **executor);
aclnnStatus nn_execute(const char *function, void *workspace, uint64_t workspaceSize,
                       aclOpExecutor *executor, aclrtStream stream);

#endif
