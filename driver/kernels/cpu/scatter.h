/* Scatters whose arithmetic the AI cores lack: float64, and products of some integer types. */
#ifndef DRIVER_KERNELS_CPU_SCATTER_H
#define DRIVER_KERNELS_CPU_SCATTER_H

#include "driver/kernels/move/indexed.h"

aclsim_status plan_scatter_on_cpu(planner *p, const indexed *job, aclsim_error *error);

#endif
