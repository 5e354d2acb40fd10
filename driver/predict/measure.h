/* Times one call on a device of its own, so that no row depends on another. */
#ifndef DRIVER_PREDICT_MEASURE_H
#define DRIVER_PREDICT_MEASURE_H

#include "driver/kernels/op.h"
#include "driver/options/options.h"

/*
 * With `rotate` 0, gives the device's time for the call when it has just run once. Otherwise gives
 * the time per launch of a loop that cycles through that many copies of the second input.
 */
aclsim_status measure_call(const run_options *options, const op_call *call, int64_t rotate,
                           int64_t *duration_ns, aclsim_error *error);

#endif
