#include "tests/devices/rig.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/asm/assemble.h"

static void check(aclsim_status status, const aclsim_error *error)
{
    if (status != ACLSIM_OK)
        fail_msg("%s", error->message);
}

const char *rig_data_path(const char *name)
{
    static _Thread_local char path[4096];
    const char *root = getenv("ACLSIM_SOURCE_DIR");
    snprintf(path, sizeof path, "%s/tests/devices/data/%s", root ? root : ".", name);
    return path;
}

static void finished(void *context, dev_task *task, const dev_result *result)
{
    (void)context;
    rig_job *job = (rig_job *)task;
    job->finished = true;
    job->outcome = result->outcome;
    job->start_ns = result->start_ns;
    job->end_ns = result->end_ns;
    if (result->stats)
        job->stats = *result->stats;
    snprintf(job->message, sizeof job->message, "%s", result->message ? result->message : "");
    if (job->raises)
        *job->raises = (dev_signal){true, result->end_ns};
    if (job->cancels)
        dev_stream_cancel(job->cancels);
}

static void instructions(void *context, dev_task *task, const trace_instruction *rows, size_t count)
{
    (void)task;
    rig *chip = context;
    for (size_t i = 0; i < count; i++, chip->row_count++)
        if (chip->row_count < COUNT_OF(chip->rows))
            chip->rows[chip->row_count] = rows[i];
}

rig *rig_open(dev_mode mode, const char *overrides)
{
    char text[256], *rest = text;
    const char *settings[16];
    size_t count = 0;
    snprintf(text, sizeof text, "%s", overrides);
    while (rest && *rest)
        settings[count++] = strsep(&rest, " ");

    aclsim_error error;
    rig *chip = calloc(1, sizeof *chip);
    check(dev_profile_load(rig_data_path("plain.profile"), settings, count, &chip->profile, &error),
          &error);
    dev_config config = {.profile = chip->profile,
                         .mode = mode,
                         .threads = 1,
                         .finished = finished,
                         .instructions = instructions,
                         .context = chip};
    check(dev_open(&config, &chip->device, &error), &error);
    chip->memory = dev_memory_base(chip->device);
    check(dev_map(chip->device, chip->memory, RIG_MEMORY_BYTES, &error), &error);
    for (int i = 0; i < RIG_STREAMS; i++)
        chip->streams[i] = dev_stream_new(chip->device);
    return chip;
}

void rig_close(rig *chip)
{
    for (int i = 0; i < RIG_STREAMS; i++)
        dev_stream_free(chip->streams[i]);
    dev_close(chip->device);
    isa_module_free(&chip->module);
    dev_profile_free(chip->profile);
    free(chip);
}

rig_job *rig_submit(rig *chip, int stream, dev_task task)
{
    assert_true(chip->job_count < COUNT_OF(chip->jobs));
    rig_job *job = &chip->jobs[chip->job_count++];
    job->task = task;
    dev_submit(chip->streams[stream], &job->task);
    return job;
}

rig_job *rig_launch(rig *chip, int stream, const char *engine, uint32_t blocks, const char *body)
{
    char text[4096];
    snprintf(text, sizeof text, ".kernel k%zu %s\n.const GM = %" PRIu64 "\n.reg a, i\n%s\nend\n",
             chip->job_count, engine, chip->memory, body);
    aclsim_error error;
    isa_module module = {0};
    check(isa_assemble(text, "test", &module, &error), &error);
    aclsim_kernel *kernel = isa_kernel_retain(module.kernels[0]);
    isa_module_free(&module);
    check(isa_module_add(&chip->module, kernel, &error), &error);
    return rig_submit(
        chip, stream,
        (dev_task){.kind = DEV_TASK_KERNEL, .kernel = {.kernel = kernel, .blocks = blocks}});
}

const trace_kernel_stats *rig_run(rig *chip, uint32_t blocks, const char *body)
{
    rig_job *job = rig_launch(chip, 0, "vector", blocks, body);
    assert_int_equal(dev_run(chip->device, NULL, DEV_NO_DEADLINE), DEV_RUN_IDLE);
    assert_true(job->finished);
    assert_string_equal(job->message, "");
    return &job->stats;
}

int64_t rig_cycles(const char *overrides, uint32_t blocks, const char *body)
{
    rig *chip = rig_open(DEV_MODE_TIMING, overrides);
    int64_t cycles = rig_run(chip, blocks, body)->cycles;
    rig_close(chip);
    return cycles;
}
