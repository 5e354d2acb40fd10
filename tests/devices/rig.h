/* A device of data/plain.profile with some memory, for tests that work times out by hand. */
#ifndef TESTS_DEVICES_RIG_H
#define TESTS_DEVICES_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "devices/device.h"
#include "isa/module.h"

#define RIG_MEMORY_BYTES (16 << 20)
#define RIG_STREAMS 3

typedef struct rig_job {
    dev_task task;
    bool finished;
    dev_outcome outcome;
    int64_t start_ns, end_ns;
    trace_kernel_stats stats;
    char message[1024];
    dev_signal *raises;  /* as it finishes; or NULL */
    dev_stream *cancels; /* likewise */
} rig_job;

typedef struct rig {
    dev_profile *profile;
    dev_device *device;
    dev_stream *streams[RIG_STREAMS];
    uint64_t memory;
    isa_module module;
    rig_job jobs[64];
    size_t job_count;
    trace_instruction rows[64];
    size_t row_count;
} rig;

const char *rig_data_path(const char *name); /* lasts until this thread's next call */

/* `overrides` are KEY=VALUE, with spaces between them. */
rig *rig_open(dev_mode mode, const char *overrides);
void rig_close(rig *chip);

rig_job *rig_submit(rig *chip, int stream, dev_task task);

/* `body` is assembly without the first `.kernel` and the last `end`. GM is the memory's address. */
rig_job *rig_launch(rig *chip, int stream, const char *engine, uint32_t blocks, const char *body);

/* Runs a vector kernel that must succeed, with whatever else is queued. */
const trace_kernel_stats *rig_run(rig *chip, uint32_t blocks, const char *body);

/* The cycles of one vector kernel on a fresh chip. */
int64_t rig_cycles(const char *overrides, uint32_t blocks, const char *body);

#endif
