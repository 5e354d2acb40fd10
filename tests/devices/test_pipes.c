/* Pipes, flags and queues. Every instruction takes the scalar unit one cycle, so the first issues
 * at 1. */
#include "tests/devices/rig.h"

#define FILL "vdup.f16 dst=0, count=12800\n" /* 100 repeats */
#define LOAD                                                                                       \
    "load dst=32768, src=GM, bytes=6400\n" /* cold: 10 + 100 cycles, and 150 of latency            \
                                            */

static void work_pays_start_up_only_after_idling(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 1, FILL), 1 + 10 + 100 + 20);
    assert_int_equal(rig_cycles("", 1, FILL FILL), 1 + 10 + 200 + 20);
    assert_int_equal(rig_cycles("", 1, FILL "barrier v\n" FILL), 1 + 2 * (10 + 100 + 20));
}

static void pipes_overlap_unless_a_flag_orders_them(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 1, LOAD FILL), 1 + 260);
    assert_int_equal(rig_cycles("", 1, LOAD "set_flag mte2, v, 0\nwait_flag mte2, v, 0\n" FILL),
                     1 + 260 + 5 + 130);
    assert_int_equal(rig_cycles("", 1, LOAD "barrier all\n" FILL), 1 + 260 + 1 + 130);
}

static void a_later_transfer_may_start_first(void **state)
{
    (void)state;
    /* The store waits for the fill until 136, but the load behind it in the program starts at 5. */
    assert_int_equal(rig_cycles("", 1,
                                FILL "set_flag v, mte3, 0\nwait_flag v, mte3, 0\n"
                                     "store dst=GM+65536, src=0, bytes=64\n" LOAD),
                     5 + 260);
}

static void a_full_queue_stalls_the_scalar_unit(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 1, FILL FILL FILL LOAD), 1 + 10 + 300 + 20);
    /* The third fill enters the queue when the second leaves it, at 111. */
    assert_int_equal(rig_cycles("queue_instructions=1", 1, FILL FILL FILL LOAD), 111 + 1 + 260);
}

static void statistics_say_who_waited_for_whom(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    const trace_kernel_stats *stats =
        rig_run(chip, 1, LOAD "set_flag mte2, v, 0\nwait_flag mte2, v, 0\n" FILL);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_MTE2].busy_cycles, 260);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_V].busy_cycles, 110);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_V].stall_cycles, 266 - 3);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_V].waited_cycles[ACLSIM_PIPE_MTE2], 266 - 3);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_S].busy_cycles, 5);
    assert_int_equal(stats->pipes[ACLSIM_PIPE_S].waited_cycles[ACLSIM_PIPE_V], 396 - 5);
    assert_int_equal(stats->core_cycles[0], 396);
    assert_int_equal(stats->cores_used, 1);
    assert_int_equal(stats->cores_available, 4);
    rig_close(chip);
}

static void instruction_rows_change_no_time(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    rig_job *job = rig_launch(chip, 0, "vector", 1, "mov a, 1\n" FILL);
    job->task.kernel.trace_instructions = true;
    dev_run(chip->device, NULL, DEV_NO_DEADLINE);
    assert_int_equal(job->stats.cycles, 2 + 130);
    assert_int_equal(chip->row_count, 3);
    assert_int_equal(chip->rows[0].opcode, ACLSIM_OP_mov);
    assert_int_equal(chip->rows[0].end_cycle, 1);
    const trace_instruction *fill = &chip->rows[1];
    assert_int_equal(fill->pc, 1);
    assert_int_equal(fill->pipe, ACLSIM_PIPE_V);
    assert_int_equal(fill->core, 2);
    assert_int_equal(fill->start_cycle, 2);
    assert_int_equal(fill->end_cycle, 112);
    rig_close(chip);
}

static void a_counter_rises_with_the_last_set(void **state)
{
    (void)state;
    /* Block 3 starts at 90, and its fill drains at 90 + 131. */
    assert_int_equal(
        rig_cycles("block_dispatch_cycles=30", 4, FILL "set_cross all, v, 0\nwait_cross 0\n"),
        221 + 100 + 1);
    assert_int_equal(rig_cycles("", 4, FILL "set_cross all, all, 0\nwait_cross 0\n"),
                     131 + 100 + 1);
}

static void cube_and_vector_cores_take_turns(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_FULL, "");
    rig_job *job = rig_launch(chip, 0, "mixed", 3,
                              "set_cross group, s, 0\nwait_cross 1\nend\n.vector_part\n"
                              "wait_cross 0\n" FILL "set_cross group, v, 1\n");
    dev_run(chip->device, NULL, DEV_NO_DEADLINE);
    assert_string_equal(job->message, "");
    /* Two waves of: set at 1, seen at 101, fill from 102 to 232, seen at 332, end. */
    assert_int_equal(job->stats.cycles, 2 * 333);
    assert_int_equal(job->stats.cores_used, 6);
    rig_close(chip);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_pays_start_up_only_after_idling),
        cmocka_unit_test(pipes_overlap_unless_a_flag_orders_them),
        cmocka_unit_test(a_later_transfer_may_start_first),
        cmocka_unit_test(a_full_queue_stalls_the_scalar_unit),
        cmocka_unit_test(statistics_say_who_waited_for_whom),
        cmocka_unit_test(instruction_rows_change_no_time),
        cmocka_unit_test(a_counter_rises_with_the_last_set),
        cmocka_unit_test(cube_and_vector_cores_take_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
