/*
 * Turns a row of our own export back into its call. The Attributes column holds all that the
 * shapes leave out, so nothing is inferred: see driver/kernels/label.c.
 */
#ifndef DRIVER_PREDICT_RECORDED_H
#define DRIVER_PREDICT_RECORDED_H

#include "driver/kernels/fusion.h"
#include "driver/predict/infer.h"

#define RECORDED_MAX_TEXT 8192
#define RECORDED_MAX_VALUES 1024

/* `call` points into the rest, so it cannot be copied. */
typedef struct recorded_call {
    op_call call;
    int64_t kernel, kernels; /* the row is this one, from 1, of the operator's kernels */
    op_tensor inputs[ROW_MAX_TENSORS], outputs[ROW_MAX_TENSORS];
    op_attr attrs[FUSION_MAX_ATTRS];
    char text[RECORDED_MAX_TEXT];
    int64_t ints[RECORDED_MAX_VALUES];
    float floats[RECORDED_MAX_VALUES];
    size_t value_count;
} recorded_call;

aclsim_status recorded_read(const kernel_row *row, const char *attributes, recorded_call *call,
                            aclsim_error *error);

#endif
