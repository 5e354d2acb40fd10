/* What a program does with a capture that is over. */
#ifndef DRIVER_RUNTIME_REPLAY_H
#define DRIVER_RUNTIME_REPLAY_H

#include "driver/runtime/capture.h"

/* Queues every step, for the host's cost of one launch. Replays of a capture never overlap. */
aclsim_status rt_replay(rt_capture *capture, rt_stream *stream, aclsim_error *error);

/* Shows each step to `visit`, under the device's lock. */
typedef void rt_step_visitor(void *context, size_t index, const rt_step *step);
aclsim_status rt_replay_list(rt_capture *capture, rt_step_visitor *visit, void *context,
                             aclsim_error *error);

#endif
