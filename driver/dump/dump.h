/*
 * Tensor dumps. What is dumped is decided as work is queued, and the files are written as it runs.
 * Thread-safe.
 */
#ifndef DRIVER_DUMP_DUMP_H
#define DRIVER_DUMP_DUMP_H

#include "driver/dump/config.h"
#include "driver/kernels/op.h"

/* Takes over `config`, which then stands in for the `dump` option. NULL goes back to the option. */
aclsim_status dump_configure(dump_config *config, aclsim_error *error);

/* One run of a model. `session` is NULL if it is not dumped. */
typedef struct dump_run {
    struct dump_session *session;
    const char *model;
    int64_t step, next_layer;
} dump_run;

aclsim_status dump_run_start(dump_run *run, rt_stream *stream, const char *model,
                             aclsim_error *error);
void dump_run_end(dump_run *run);

/* As op_launch, in a run that is dumped. `tensors` names the inputs, then the outputs. */
aclsim_status dump_launch_layer(dump_run *run, const char *layer, const char *const *tensors,
                                rt_stream *stream, const op_plan *plan, const op_buffers *buffers,
                                aclsim_error *error);

/* As op_launch, for an operator that the program calls by itself. */
aclsim_status dump_launch_operator(rt_stream *stream, const op_plan *plan,
                                   const op_buffers *buffers, aclsim_error *error);

#endif
