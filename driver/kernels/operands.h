#ifndef DRIVER_KERNELS_OPERANDS_H
#define DRIVER_KERNELS_OPERANDS_H

#include "driver/kernels/op.h"

/* The call that a plan was made for, without its attributes and constants. It lives as the plan. */
op_call op_plan_call(const op_plan *plan);

#endif
