/* Where products go that the cube unit cannot take. */
#ifndef DRIVER_KERNELS_PRODUCT_UNITS_H
#define DRIVER_KERNELS_PRODUCT_UNITS_H

#include "driver/kernels/product/cube.h"

/* fp32 or int32 throughout, with A along k and B along n, and with no bias or ReLU. */
aclsim_status product_on_vector(planner *p, const cube_job *job, aclsim_error *error);

/* float64 or int64 throughout. The factors' batches are already broadcast. */
aclsim_status product_on_cpu(planner *p, const plan_tensor *c, const plan_tensor *a,
                             const plan_tensor *b, aclsim_error *error);

#endif
