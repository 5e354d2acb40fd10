/* Padding with one value, for operators that need a border. */
#ifndef DRIVER_KERNELS_MOVE_PAD_H
#define DRIVER_KERNELS_MOVE_PAD_H

#include "driver/kernels/plan.h"

/*
 * Copies x into y, leaving the rest of y as it is. Along each axis, element i goes to position
 * before + i * (interior + 1), if y has that position. `interior` may be NULL.
 */
aclsim_status plan_place(planner *p, plan_tensor y, plan_tensor x, const int64_t *before,
                         const int64_t *interior, aclsim_error *error);

#endif
