/* A model made ready for one chip: each node's plan, and a place for each value. Immutable. */
#ifndef DRIVER_GRAPH_PROGRAM_H
#define DRIVER_GRAPH_PROGRAM_H

#include "driver/graph/model.h"
#include "driver/runtime/runtime.h"

typedef struct graph_program graph_program;

/* Retains the model. The caller has decided that it may run on this chip. */
aclsim_status program_new(const aclsim_model *model, const dev_chip *chip, graph_program **program,
                          aclsim_error *error);
void program_free(graph_program *program);

/* The device memory that it needs beside inputs and outputs, for all gears. */
uint64_t program_weight_bytes(const graph_program *program);
uint64_t program_work_bytes(const graph_program *program);
size_t program_steps(const graph_program *program, size_t gear); /* the tasks of one run */

/* Computes the weights and copies them to the device. `timing` mode skips the large ones. */
aclsim_status program_upload(const graph_program *program, rt_device *device, uint64_t weights,
                             aclsim_error *error);

/* Device pointers. Each tensor is packed, in the shape of the gear. */
typedef struct program_memory {
    const uint64_t *inputs, *outputs;
    uint64_t weights, work;
} program_memory;

/* Queues one run. */
aclsim_status program_launch(const graph_program *program, size_t gear, rt_stream *stream,
                             const program_memory *memory, aclsim_error *error);

/* ---- What the public runner offers inside aclsim ---- */

rt_device *runner_device(const aclsim_runner *runner);
const graph_program *runner_program(const aclsim_runner *runner);
void runner_select_gear(aclsim_runner *runner, size_t gear);

#endif
