/* The sets of input shapes that atc's flags ask for. */
#ifndef DRIVER_CLI_ATC_GEARS_H
#define DRIVER_CLI_ATC_GEARS_H

#include "driver/cli/atc.h"
#include "driver/cli/input_shapes.h"
#include "driver/graph/onnx/onnx.h"

#define GEAR_MAX_KEY 128

/* Starts as all zeros. */
typedef struct gear_plan {
    model_dynamism dynamism;
    int64_t keys[MODEL_MAX_GEARS][GEAR_MAX_KEY];
    size_t count, key_count;
    input_shapes shapes; /* an open dimension is ~N, where number N of the key gives its size */
} gear_plan;

aclsim_status gear_plan_read(const atc_flags *flags, const onnx_file *file, gear_plan *plan,
                             aclsim_error *error);

/* Fills one binding for each of the plan's shapes. */
void gear_plan_bind(const gear_plan *plan, size_t gear, onnx_binding *bindings);

uint8_t gear_plan_open_dims(const gear_plan *plan, const char *input); /* see aclsim_model */

#endif
