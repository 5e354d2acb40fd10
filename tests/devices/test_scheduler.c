/* Streams, block dispatch, DMA, AI CPUs, waits and failures. */
#include <pthread.h>
#include <string.h>
#include <time.h>

#include "tests/devices/rig.h"

#define FILL "vdup.f16 dst=0, count=12800\n" /* 131 cycles */

static dev_run_end run(rig *chip)
{
    return dev_run(chip->device, NULL, DEV_NO_DEADLINE);
}

#define assert_span(job, start, end)                                                               \
    do {                                                                                           \
        assert_true((job)->finished);                                                              \
        assert_int_equal((job)->start_ns, start);                                                  \
        assert_int_equal((job)->end_ns, end);                                                      \
    } while (0)

static dev_task copy(dev_copy_kind kind, uint64_t dst, uint64_t src, uint64_t bytes)
{
    return (dev_task){.kind = DEV_TASK_COPY,
                      .copy = {kind, dst, src, bytes, .rows = 1, .skip_data = true}};
}

static void blocks_go_in_waves(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 4, FILL), 131);
    assert_int_equal(rig_cycles("", 5, FILL), 2 * 131);
    assert_int_equal(rig_cycles("vector_cores_per_cube=0", 5, FILL), 3 * 131);
    assert_int_equal(rig_cycles("block_dispatch_cycles=30", 4, FILL), 3 * 30 + 131);
    assert_int_equal(rig_cycles("vector_block_start_cycles=70", 5, FILL), 2 * (70 + 131));
}

static void a_stream_runs_in_order(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "clock_mhz=1800");
    rig_job *first = rig_launch(chip, 0, "vector", 1, FILL),
            *second = rig_launch(chip, 0, "vector", 1, FILL);
    rig_job *late = rig_submit(chip, 0, (dev_task){.kind = DEV_TASK_MARK, .submit_ns = 9000});
    assert_int_equal(dev_run(chip->device, &first->finished, DEV_NO_DEADLINE), DEV_RUN_STOPPED);
    assert_span(first, 0, 1000 + 73); /* 131 / 1.8, rounded up */
    assert_int_equal(dev_now(chip->device), 1073);
    assert_int_equal(dev_run(chip->device, NULL, 2345), DEV_RUN_DEADLINE);
    assert_false(second->finished);
    assert_int_equal(dev_run(chip->device, NULL, 2346), DEV_RUN_DEADLINE);
    assert_span(second, 1273, 2346);
    assert_memory_equal(&first->stats, &second->stats, sizeof first->stats);
    assert_int_equal(run(chip), DEV_RUN_IDLE);
    assert_span(late, 9000, 9000);
    rig_close(chip);
}

static void streams_overlap_where_cores_are_free(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    rig_job *wide = rig_launch(chip, 0, "vector", 4, FILL),
            *queued = rig_launch(chip, 1, "vector", 1, FILL);
    rig_job *cube = rig_launch(chip, 2, "cube", 2, "");
    run(chip);
    assert_span(wide, 0, 1131);
    assert_span(queued, 1131, 2 * 1131);
    assert_span(cube, 0, 1001);
    rig_close(chip);
}

static void copies_share_their_direction_of_the_link(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    const int64_t mib = 1 << 20;
    rig_job *one = rig_submit(chip, 0, copy(DEV_COPY_HOST_TO_DEVICE, chip->memory, 0, mib));
    rig_job *two = rig_submit(chip, 1, copy(DEV_COPY_HOST_TO_DEVICE, chip->memory, 0, mib));
    rig_job *back = rig_submit(chip, 2, copy(DEV_COPY_DEVICE_TO_HOST, 0, chip->memory, mib));
    run(chip);
    assert_span(one, 0, 1000 + (2 * mib - mib / 4) / 16); /* their four chunks each take turns */
    assert_span(two, 0, 1000 + 2 * mib / 16);
    assert_span(back, 0, 1000 + mib / 16);

    rig_job *within =
        rig_submit(chip, 0, copy(DEV_COPY_DEVICE_TO_DEVICE, chip->memory + mib, chip->memory, mib));
    rig_job *kernel = rig_launch(chip, 1, "vector", 1, FILL);
    run(chip);
    assert_span(within, two->end_ns, two->end_ns + 500 + 2 * mib / 128);
    assert_span(kernel, two->end_ns, two->end_ns + 1131);
    rig_close(chip);
}

static void copies_move_rows_and_refuse_unmapped_memory(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    char text[] = "abcdef", back[8] = "";
    dev_copy rows = {DEV_COPY_HOST_TO_DEVICE, chip->memory,  (uintptr_t)text, 2, 2,
                     .dst_pitch = 2,          .src_pitch = 3};
    rig_submit(chip, 0, (dev_task){.kind = DEV_TASK_COPY, .copy = rows});
    rows.dst += RIG_MEMORY_BYTES - 3;
    rig_job *outside = rig_submit(chip, 0, (dev_task){.kind = DEV_TASK_COPY, .copy = rows});
    run(chip);
    assert_true(dev_read(chip->device, chip->memory, back, 4));
    assert_string_equal(back, "abde");
    assert_int_equal(outside->outcome, DEV_DMA_FAULT);
    rig_close(chip);
}

static aclsim_status count_work(void *context, dev_device *device, dev_cpu_work *work,
                                aclsim_error *error)
{
    (void)device;
    *work = *(const dev_cpu_work *)context;
    return work->operations ? ACLSIM_OK : set_error(error, ACLSIM_INVALID, "no work");
}

static void ai_cpus_charge_for_counted_work(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    dev_cpu_work work[] = {
        {.operations = 4000, .bytes_read = 100}, {.operations = 2, .bytes_written = 5000}, {0}};
    for (int i = 0; i < 3; i++)
        rig_submit(chip, i, (dev_task){.kind = DEV_TASK_AI_CPU, .cpu = {count_work, &work[i]}});
    run(chip);
    assert_span(&chip->jobs[0], 0, 1000 + 4000 / 2);
    assert_span(&chip->jobs[1], 3000, 3000 + 1000 + 5000 / 10);
    assert_int_equal(chip->jobs[2].outcome, DEV_AI_CPU_FAULT);
    assert_string_equal(chip->jobs[2].message, "no work");
    rig_close(chip);
}

static void waits_end_with_their_signal_or_timeout(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    dev_signal signal = {0}, silent = {0};
    rig_job *wait =
        rig_submit(chip, 0, (dev_task){.kind = DEV_TASK_WAIT, .wait = {&signal, 1000000}});
    rig_job *forever = rig_submit(chip, 2, (dev_task){.kind = DEV_TASK_WAIT, .wait = {&silent, 0}});
    rig_launch(chip, 1, "vector", 1, FILL)->raises = &signal;
    assert_int_equal(run(chip), DEV_RUN_IDLE);
    assert_span(wait, 0, 1131);
    assert_int_equal(dev_now(chip->device), 1131);

    rig_job *late = rig_submit(chip, 0, (dev_task){.kind = DEV_TASK_WAIT, .wait = {&silent, 500}});
    run(chip);
    assert_span(late, 1131, 1631);
    assert_int_equal(late->outcome, DEV_WAIT_TIMEOUT);
    assert_false(forever->finished);
    dev_stream_cancel(chip->streams[2]);
    assert_int_equal(forever->outcome, DEV_CANCELLED);
    rig_close(chip);
}

static void failures_free_the_cores(void **state)
{
    (void)state;
    for (dev_mode mode = DEV_MODE_FULL; mode <= DEV_MODE_TIMING; mode++) {
        rig *chip = rig_open(mode, "instruction_budget=10000");
        rig_job *trap =
            rig_launch(chip, 0, "vector", 9, "block_id a\nbne a, 6, fine\ntrap 7\nfine: " FILL);
        rig_job *dropped = rig_launch(chip, 0, "vector", 1, FILL);
        trap->cancels = chip->streams[0];
        rig_job *loop = rig_launch(chip, 1, "cube", 2, "again: jmp again\n");
        rig_job *crowd = rig_launch(chip, 1, "vector", 5, "set_cross all, v, 0\nwait_cross 0\n");
        rig_job *empty = rig_launch(chip, 1, "vector", 0, FILL),
                *fine = rig_launch(chip, 1, "vector", 4, FILL);
        assert_int_equal(run(chip), DEV_RUN_IDLE);
        assert_int_equal(trap->outcome, DEV_VECTOR_FAULT);
        assert_non_null(strstr(trap->message, "block 6"));
        assert_int_equal(dropped->outcome, DEV_CANCELLED);
        assert_int_equal(loop->outcome, DEV_CORE_HANG);
        assert_int_equal(crowd->outcome, DEV_VECTOR_HANG);
        assert_int_equal(empty->outcome, DEV_VECTOR_FAULT);
        assert_span(fine, fine->start_ns, fine->start_ns + (mode == DEV_MODE_VALUES ? 0 : 1131));
        rig_close(chip);
    }
}

static void *drive(void *context)
{
    rig *chip = context;
    for (int i = 0; i < 40; i++) {
        rig_launch(chip, i % 2, "vector", 3, "load dst=0, src=GM, bytes=65536\n" FILL);
        if (i % 4 == 3)
            run(chip);
    }
    return NULL;
}

static void devices_on_two_threads_keep_their_own_time(void **state)
{
    (void)state;
    rig *chips[3];
    pthread_t threads[2];
    for (int i = 0; i < 3; i++)
        chips[i] = rig_open(DEV_MODE_FULL, "");
    drive(chips[2]);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, drive, chips[i]);
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        for (size_t job = 0; job < 40; job++)
            assert_span(&chips[i]->jobs[job], chips[2]->jobs[job].start_ns,
                        chips[2]->jobs[job].end_ns);
    }
    for (int i = 0; i < 3; i++)
        rig_close(chips[i]);
}

/* Another device must get through a whole run while this one is in the middle of a task. */
static aclsim_status run_other_device(void *context, dev_device *device, dev_cpu_work *work,
                                      aclsim_error *error)
{
    (void)device, (void)work;
    pthread_t thread;
    pthread_create(&thread, NULL, drive, context);
    struct timespec limit = {.tv_sec = time(NULL) + 60};
    return pthread_timedjoin_np(thread, NULL, &limit) ? set_error(error, ACLSIM_INTERNAL, "held up")
                                                      : ACLSIM_OK;
}

static void a_busy_device_does_not_hold_up_another(void **state)
{
    (void)state;
    rig *busy = rig_open(DEV_MODE_FULL, ""), *other = rig_open(DEV_MODE_FULL, "");
    rig_job *job =
        rig_submit(busy, 0, (dev_task){.kind = DEV_TASK_AI_CPU, .cpu = {run_other_device, other}});
    run(busy);
    assert_string_equal(job->message, "");
    assert_span(job, 0, 1000);
    rig_close(busy);
    rig_close(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_go_in_waves),
        cmocka_unit_test(a_stream_runs_in_order),
        cmocka_unit_test(streams_overlap_where_cores_are_free),
        cmocka_unit_test(copies_share_their_direction_of_the_link),
        cmocka_unit_test(copies_move_rows_and_refuse_unmapped_memory),
        cmocka_unit_test(ai_cpus_charge_for_counted_work),
        cmocka_unit_test(waits_end_with_their_signal_or_timeout),
        cmocka_unit_test(failures_free_the_cores),
        cmocka_unit_test(devices_on_two_threads_keep_their_own_time),
        cmocka_unit_test(a_busy_device_does_not_hold_up_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
