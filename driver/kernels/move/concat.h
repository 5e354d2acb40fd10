/* Lays tensors side by side along an axis. */
#ifndef DRIVER_KERNELS_MOVE_CONCAT_H
#define DRIVER_KERNELS_MOVE_CONCAT_H

#include "driver/kernels/plan.h"

/*
 * The inputs have the output's type and rank. Those that lie in rows as the output does share one
 * kernel; any other takes a copy of its own.
 */
aclsim_status plan_concat(planner *p, const plan_tensor *inputs, size_t count, int axis,
                          const plan_tensor *y, aclsim_error *error);

#endif
