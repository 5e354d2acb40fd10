/* The parts of `aclsim infer`. */
#ifndef DRIVER_CLI_INFER_H
#define DRIVER_CLI_INFER_H

#include "driver/cli/input_shapes.h"
#include "driver/graph/program.h"
#include "isa/base/npy.h"

/* ---- Inputs ---- */

/* What the command line says of one input: its values, or only its shape. */
typedef struct given_input {
    char *name;
    const char *path; /* NULL with no values */
    npy_array array;
} given_input;

/* Starts as all zeros. */
typedef struct given_inputs {
    given_input *items;
    size_t count, capacity;
} given_inputs;

/* `flag` is NAME=FILE, or a bare FILE for `only_name`, which is NULL unless there is one input. */
aclsim_status given_add_file(given_inputs *given, const char *flag, const char *only_name,
                             aclsim_error *error);
aclsim_status given_add_shape(given_inputs *given, const input_shape *shape, aclsim_error *error);
given_input *given_find(const given_inputs *given, const char *name); /* or NULL */
void given_free(given_inputs *given);

/* Refuses values of another type, except that float32 rounds to bfloat16, which NumPy lacks. */
aclsim_status given_match_type(given_input *input, aclsim_dtype type, aclsim_error *error);

/* Floats are uniform from -1 to 1. Integers are 0 or 1, which suits indices and masks alike. */
void fill_at_random(const npy_array *array, uint64_t seed);

/* ---- Watching a run ---- */

typedef struct run_watch run_watch;

/* Sums each layer's time, and shows progress if stderr is a terminal. NULL: out of memory. */
run_watch *watch_start(rt_device *device, size_t steps);
void watch_stop(run_watch *watch);
void watch_print_layers(run_watch *watch, size_t limit);
void watch_free(run_watch *watch);

/* Replaces the line of progress on a terminal; "" clears it. */
void show_progress(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
