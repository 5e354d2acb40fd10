/* What the operator library tells the checker about the tensors of an operator. */
#ifndef DRIVER_CHECK_OPERATORS_H
#define DRIVER_CHECK_OPERATORS_H

#include "devices/device.h"
#include "driver/check/finding.h"
#include "isa/base/shape.h"

typedef struct check_tensor {
    bool is_output;
    size_t index;
    aclsim_dtype type;
    tensor_shape shape;
    int64_t strides[SHAPE_MAX_RANK]; /* in elements */
    uint64_t address;                /* of its first element */
    uint64_t low, bytes;             /* all that it spans */
} check_tensor;

/*
 * Checks a tensor's place in memory. An output also goes with the tasks that this thread queues
 * before check_operator_end.
 */
void check_operand(const char *op_type, const check_tensor *tensor);
void check_operator_end(void);

/* ---- For tasks.c ---- */

const check_tensor *operator_outputs(size_t *count);

/* Appends the first element that is infinite, NaN or the largest of its type, if there is one. */
bool operator_find_overflow(dev_device *device, const check_tensor *tensor, byte_buffer *text);

#endif
