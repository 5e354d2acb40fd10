/* Transfers, L2 and HBM. Each sum runs: issue, start-up, streaming, latency. */
#include "devices/soc/l2.h"
#include "tests/devices/rig.h"

#define LOAD "load dst=0, src=GM, bytes=65536\n"
#define OWN_LOAD "block_id a\nmul a, a, 65536\nload dst=0, src=a+GM, bytes=65536\n"
#define SWEEP(instruction, from, to)                                                               \
    "mov a, " #from "*1024\nnext: " instruction "\nadd a, a, 65536\nblt a, " #to "*1024, next\n"
#define READ_KIB(from, to) SWEEP("load dst=0, src=a+GM, bytes=65536", from, to)
#define WRITE_KIB(from, to) SWEEP("store dst=a+GM, src=0, bytes=65536", from, to)

static int64_t warm_cycles(const char *overrides, uint32_t blocks, const char *body)
{
    rig *chip = rig_open(DEV_MODE_TIMING, overrides);
    rig_run(chip, blocks, body);
    int64_t cycles = rig_run(chip, blocks, body)->cycles;
    rig_close(chip);
    return cycles;
}

static void one_core_has_its_own_rates(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 1, LOAD), 1 + 10 + 65536 / 64 + 150);
    assert_int_equal(warm_cycles("", 1, LOAD), 1 + 10 + 65536 / 128 + 50);
    assert_int_equal(warm_cycles("l2_mib=0", 1, LOAD), 1 + 10 + 65536 / 64 + 150);
    assert_int_equal(rig_cycles("", 1, "store dst=GM, src=0, bytes=65536\n"),
                     1 + 10 + 65536 / 64 + 50);
}

static void queued_transfers_each_start_up_but_share_latency(void **state)
{
    (void)state;
    assert_int_equal(warm_cycles("", 1, LOAD LOAD LOAD), 1 + 3 * (10 + 512) + 50);
}

static void cores_share_hbm_and_l2(void **state)
{
    (void)state;
    assert_int_equal(rig_cycles("", 4, OWN_LOAD), 3 + 4 * 65536 / 128 + 150);
    assert_int_equal(rig_cycles("hbm_efficiency=0.5", 4, OWN_LOAD), 3 + 4 * 65536 / 64 + 150);
    assert_int_equal(warm_cycles("", 4, OWN_LOAD), 3 + 10 + 512 + 50);
    assert_int_equal(warm_cycles("l2_gb_per_s=256", 4, OWN_LOAD), 3 + 4 * 65536 / 256 + 50);
}

static void short_bursts_cost_more(void **state)
{
    (void)state;
    const char *body = "load dst=0, src=GM, bytes=32, rows=200, dst_stride=32, src_stride=2048\n";
    assert_int_equal(warm_cycles("", 1, body), 1 + 10 + 200 * 2 + 50);
    assert_int_equal(rig_cycles("", 1, body), 1 + 200 * 512 / 128 + 150);
    assert_int_equal(rig_cycles("hbm_burst_overhead_bytes=128", 1, body),
                     1 + 200 * 640 / 128 + 150);
    assert_int_equal(
        warm_cycles("", 1,
                    "load dst=0, src=GM, bytes=32, rows=200, dst_stride=32, src_stride=32\n"),
        1 + 10 + 6400 / 128 + 50);
}

static void misaligned_bursts_cost_more(void **state)
{
    (void)state;
    assert_int_equal(warm_cycles("", 1, "load dst=0, src=GM+32, bytes=65536\n"),
                     1 + 10 + 2 * 512 + 50);
}

static void l2_holds_what_earlier_kernels_used_last(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_TIMING, "");
    assert_int_equal(rig_run(chip, 1, WRITE_KIB(0, 512))->hbm_bytes, 0);
    assert_int_equal(rig_run(chip, 1, READ_KIB(256, 768))->hbm_bytes, 256 << 10);
    assert_int_equal(rig_run(chip, 1, READ_KIB(0, 1024))->hbm_bytes, 256 << 10);
    /* A loop over twice the capacity misses throughout, from its second turn on. */
    rig_run(chip, 1, READ_KIB(0, 2048));
    assert_int_equal(rig_run(chip, 1, READ_KIB(0, 2048))->hbm_bytes, 2048 << 10);
    assert_int_equal(rig_run(chip, 1, READ_KIB(1024, 2048))->hbm_bytes, 0);
    rig_close(chip);
}

static void only_mixed_traffic_pays_for_turning_the_bus(void **state)
{
    (void)state;
    /* With no L2 all of it reaches HBM, which at 16 bytes a cycle is the only limit. */
    const char *chip = "l2_mib=0 hbm_gb_per_s=16 hbm_turnaround_fraction=0.5";
    const char *free_turns = "l2_mib=0 hbm_gb_per_s=16";
    assert_int_equal(rig_cycles(chip, 1, READ_KIB(0, 256)),
                     rig_cycles(free_turns, 1, READ_KIB(0, 256)));
    assert_int_equal(rig_cycles(chip, 1, WRITE_KIB(0, 256)),
                     rig_cycles(free_turns, 1, WRITE_KIB(0, 256)));
    const char *mixed = LOAD "barrier\n" WRITE_KIB(64, 256);
    assert_int_equal(rig_cycles(chip, 1, mixed), rig_cycles(free_turns, 1, mixed) + 65536 / 2 / 16);
}

static void an_unbalanced_l2_loses_hits_gradually(void **state)
{
    (void)state;
    /* The eight slices hold 72, 88, ... 184 KiB, and each gets an eighth of the data. */
    rig *chip = rig_open(DEV_MODE_TIMING, "l2_imbalance=0.5");
    rig_run(chip, 1, READ_KIB(0, 512));
    assert_int_equal(rig_run(chip, 1, READ_KIB(0, 512))->hbm_bytes, 0);
    rig_run(chip, 1, READ_KIB(0, 1024));
    assert_int_equal(rig_run(chip, 1, READ_KIB(0, 1024))->hbm_bytes, 4 * 128 << 10);
    rig_close(chip);
}

static void a_hit_waits_for_the_miss_before_it(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_TIMING, "");
    const trace_kernel_stats *stats = rig_run(chip, 2, LOAD);
    assert_int_equal(stats->hbm_bytes, 65536);
    assert_int_equal(stats->core_cycles[0], (1 + 10 + 1024 + 150) + (1 + 1024 + 150));
    rig_close(chip);
}

static void readers_of_a_line_in_flight_fetch_it_again(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_TIMING, "l2_fetches_per_line=2.5 hbm_gb_per_s=32");
    const trace_kernel_stats *stats = rig_run(chip, 4, LOAD);
    assert_int_equal(stats->hbm_bytes, 65536 + 65536 + 32768);
    assert_int_equal(stats->cycles, 1 + (65536 + 65536 + 32768) / 32 + 150);
    assert_int_equal(rig_run(chip, 4, LOAD)->hbm_bytes, 0);
    rig_close(chip);
}

static void dirty_lines_are_written_back_when_they_leave(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_TIMING, "");
    assert_int_equal(rig_run(chip, 1, WRITE_KIB(0, 3072))->hbm_bytes, 2048 << 10);
    rig_close(chip);
}

static void host_copies_and_unmapping_evict(void **state)
{
    (void)state;
    rig *chip = rig_open(DEV_MODE_TIMING, "");
    rig_run(chip, 1, LOAD);
    int64_t duration_ns;
    dev_copy copy = {.kind = DEV_COPY_HOST_TO_DEVICE,
                     .dst = chip->memory,
                     .bytes = 16384,
                     .rows = 1,
                     .skip_data = true};
    assert_true(dev_copy_now(chip->device, &copy, &duration_ns));
    assert_int_equal(duration_ns, 1000 + 16384 / 16);
    assert_int_equal(rig_run(chip, 1, LOAD)->hbm_bytes, 16384);
    dev_unmap(chip->device, chip->memory);
    assert_int_equal(dev_map(chip->device, chip->memory, 65536, NULL), ACLSIM_OK);
    assert_int_equal(rig_run(chip, 1, LOAD)->hbm_bytes, 65536);
    rig_close(chip);
}

static void ranges_touch_just_their_lines(void **state)
{
    (void)state;
    l2_cache *cache = l2_new(1 << 20, 0, 512, 1 << 30);
    l2_traffic down = l2_access(cache, &(sim_range){8192, 600, 3, -4096, 1, 0}, false);
    assert_int_equal(down.missed_lines, 6);
    assert_int_equal(down.missed_bursts, 3);
    assert_int_equal(l2_access(cache, &(sim_range){0, 9216, 1, 0, 1, 0}, false).missed_lines,
                     18 - 6);
    assert_int_equal(l2_access(cache, &(sim_range){65536, 4, 1000, 0, 1000, 0}, false).lines, 1);
    /* Lines far apart take no more room than lines side by side. */
    l2_access(cache, &(sim_range){0, 512, 1000, 1 << 20, 1, 0}, false);
    assert_int_equal(l2_access(cache, &(sim_range){0, 512, 999, 1 << 20, 1, 0}, false).missed_lines,
                     0);
    l2_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_core_has_its_own_rates),
        cmocka_unit_test(queued_transfers_each_start_up_but_share_latency),
        cmocka_unit_test(cores_share_hbm_and_l2),
        cmocka_unit_test(short_bursts_cost_more),
        cmocka_unit_test(misaligned_bursts_cost_more),
        cmocka_unit_test(l2_holds_what_earlier_kernels_used_last),
        cmocka_unit_test(only_mixed_traffic_pays_for_turning_the_bus),
        cmocka_unit_test(an_unbalanced_l2_loses_hits_gradually),
        cmocka_unit_test(a_hit_waits_for_the_miss_before_it),
        cmocka_unit_test(readers_of_a_line_in_flight_fetch_it_again),
        cmocka_unit_test(dirty_lines_are_written_back_when_they_leave),
        cmocka_unit_test(host_copies_and_unmapping_evict),
        cmocka_unit_test(ranges_touch_just_their_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
