/* The axes that an operator works along, as a set: bit N for axis N. */
#ifndef DRIVER_KERNELS_MATH_AXES_H
#define DRIVER_KERNELS_MATH_AXES_H

#include "driver/kernels/plan.h"

/* From input 1 if the row takes it as a constant and it is there; else from the attribute. */
aclsim_status read_axes(const op_def *def, const op_call *call, const char *attribute,
                        unsigned *axes, aclsim_error *error);

/* The same, for exactly one axis. */
aclsim_status read_axis(const op_def *def, const op_call *call, const char *attribute, int *axis,
                        aclsim_error *error);

tensor_shape reduced_shape(const tensor_shape *shape, unsigned axes, bool keep_dims);

/* Puts back, as 1, the axes that a reduced tensor lacks. */
plan_tensor with_kept_dims(const plan_tensor *tensor, int rank, unsigned axes);

#endif
