/* The dimensions over which a product repeats, and how each of its tensors moves along them. */
#ifndef DRIVER_KERNELS_PRODUCT_BATCH_H
#define DRIVER_KERNELS_PRODUCT_BATCH_H

#include "driver/kernels/plan.h"

/* Also the order of a product kernel's arguments. */
enum { PRODUCT_A, PRODUCT_B, PRODUCT_C, PRODUCT_BIAS, PRODUCT_TENSORS };

typedef struct batch_dim {
    int64_t size;
    int64_t strides[PRODUCT_TENSORS]; /* in bytes; 0 where a tensor is shared */
} batch_dim;

typedef struct batch_space {
    int rank;
    batch_dim dims[SHAPE_MAX_RANK];
} batch_space;

/* Adds an inner dimension, or merges it with the last one. */
void batch_append(batch_space *batch, batch_dim dim);
int64_t batch_count(const batch_space *batch);
int64_t batch_distinct(const batch_space *batch, int tensor); /* how many it has of its own */

/* Moves each tensor's address to that of batch number `index`. */
void batch_emit_addresses(aclsim_builder *b, const batch_space *batch, aclsim_value index,
                          aclsim_value addresses[PRODUCT_TENSORS]);

#endif
