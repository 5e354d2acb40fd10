/*
 * The gather and scatter template. It pairs each element of a dense tensor with one of a table,
 * whose position follows from the element's own and from tensors of indices.
 */
#ifndef DRIVER_KERNELS_MOVE_INDEXED_H
#define DRIVER_KERNELS_MOVE_INDEXED_H

#include "driver/kernels/plan.h"

/* In the order of the `reduction` attribute's values. */
typedef enum scatter_mode {
    SCATTER_REPLACE,
    SCATTER_ADD,
    SCATTER_MUL,
    SCATTER_MAX,
    SCATTER_MIN
} scatter_mode;

typedef struct index_axis {
    int axis;            /* of the table */
    plan_tensor indices; /* integers, of the dense tensor's rank; a length of 1 broadcasts */
} index_axis;

typedef struct indexed {
    plan_tensor dense, table;              /* of one type */
    int64_t table_strides[SHAPE_MAX_RANK]; /* how far each dense axis moves in the table */
    int count;
    index_axis picks[SHAPE_MAX_RANK];
    scatter_mode mode;
    bool skips_negative; /* a scatter drops such an index; by default it counts from the end */
} indexed;

/* For two tensors of one rank, whose other axes go side by side. */
indexed indexed_along(const plan_tensor *dense, const plan_tensor *table, int axis,
                      const plan_tensor *indices);

aclsim_status plan_gather(planner *p, const indexed *job, aclsim_error *error);

/* Leaves the rest of the table as it is. Equal indices apply in a fixed order. */
aclsim_status plan_scatter(planner *p, const indexed *job, aclsim_error *error);

#endif
