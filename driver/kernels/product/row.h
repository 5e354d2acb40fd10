/* One row times a matrix of a narrower type, which is read once and never copied. */
#ifndef DRIVER_KERNELS_PRODUCT_ROW_H
#define DRIVER_KERNELS_PRODUCT_ROW_H

#include "driver/kernels/product/product.h"

typedef struct row_product {
    plan_tensor row, matrix;   /* [1, k] and [k, n], after any axes of 1 */
    const plan_tensor *scales; /* [groups, n], for each `group` rows of the matrix; or NULL */
    int64_t group;
} row_product;

/* Whether all three run along k, and a column fits the unified buffer. */
bool row_product_fits(const dev_chip *chip, const row_product *x);

/* In float32, on the vector unit. */
aclsim_status plan_row_product(planner *p, const plan_tensor *c, const row_product *x,
                               const product_ending *ending, aclsim_error *error);

#endif
