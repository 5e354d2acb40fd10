/*
 * Turns a row into an operator call. A profiler records shapes but no attributes, so whatever the
 * row's settings leave out (transposes, axes, windows) is inferred from its shapes.
 */
#ifndef DRIVER_PREDICT_INFER_H
#define DRIVER_PREDICT_INFER_H

#include "driver/kernels/op.h"
#include "driver/predict/table.h"

typedef enum op_family {
    FAMILY_PRODUCT_LOOP, /* products with `rotate` */
    FAMILY_PRODUCT,
    FAMILY_CONVOLUTION,
    FAMILY_ELEMENTWISE,
    FAMILY_REDUCTION,
    FAMILY_NORMALISATION,
    FAMILY_MOVEMENT,
    FAMILY_POOLING,
    FAMILY_COLLECTIVE,
    FAMILIES
} op_family;

#define ROW_MAX_LISTS 8

/* `call` points into the rest, so it cannot be copied. */
typedef struct row_call {
    op_call call;
    bool channels_last; /* the outputs are images, laid out so */
    op_tensor inputs[ROW_MAX_TENSORS], outputs[ROW_MAX_TENSORS];
    op_attr attrs[ROW_MAX_LISTS];
    int64_t lists[ROW_MAX_LISTS][SHAPE_MAX_RANK]; /* the values of attributes and constant inputs */
    size_t list_count;
} row_call;

op_family row_family(const kernel_row *row);
aclsim_status infer_call(const kernel_row *row, row_call *call, aclsim_error *error);

#endif
