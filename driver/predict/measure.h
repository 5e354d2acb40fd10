/* Times one call on a device of its own, so that no row depends on another. */
#ifndef DRIVER_PREDICT_MEASURE_H
#define DRIVER_PREDICT_MEASURE_H

#include "driver/kernels/op.h"
#include "driver/options/options.h"

typedef struct measure_request {
    const op_call *call;
    int64_t rotate;   /* time a loop that cycles through so many copies of the second input; or 0 */
    bool cold;        /* outside a loop, L2 is full of other results; else the call has just run */
    bool has_weights; /* the second input, which that run took from elsewhere */
    int64_t kernel;   /* the one to time apart, from 1 */
} measure_request;

typedef struct measurement {
    int64_t duration_ns; /* of all its kernels, or of one turn of the loop */
    int64_t kernels, kernel_ns;
} measurement;

aclsim_status measure_call(const run_options *options, const measure_request *request,
                           measurement *result, aclsim_error *error);

#endif
