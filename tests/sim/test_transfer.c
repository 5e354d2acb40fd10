/* Global memory and the transfer instructions. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/fixture.h"

#define GIB (INT64_C(1) << 30)

static uint64_t alloc_pattern(fixture *f, size_t bytes)
{
    uint64_t address = fixture_alloc(f, NULL, bytes);
    uint8_t *data = fixture_data(f, address);
    for (size_t i = 0; i < bytes; i++)
        data[i] = i % 251 + 1;
    return address;
}

static void bursts_of_every_length_and_stride_arrive(void **state)
{
    (void)state;
    enum { SIZE = 8192, START = 4096, ROWS = 11, PLANES = 2, PLANE = 1600 };
    aclsim_kernel *kernel = fixture_assemble(
        ".kernel k vector\narg r1, 0\narg r2, 1\narg r3, 2\narg r4, 3\narg r5, 4\n"
        "load dst=3, src=r1, bytes=r3, rows=11, dst_stride=r5, src_stride=r4, planes=2,"
        "dst_plane=1600, src_plane=-7, packed=1\n"
        "store dst=r2, src=0, bytes=8192\nend");
    fixture *f = fixture_open(fixture_split());
    uint64_t in = alloc_pattern(f, SIZE), out = fixture_alloc(f, NULL, SIZE);
    const uint8_t *source = fixture_data(f, in);
    for (int64_t bytes = 0; bytes <= 130; bytes++)
        for (int variant = 0; variant < 4; variant++) {
            int64_t from = (int64_t[]){bytes, 0, -200, 333}[variant], to = bytes + variant;
            uint8_t expected[SIZE] = {0};
            for (int plane = 0; plane < PLANES; plane++)
                for (int row = 0; row < ROWS; row++)
                    for (int i = 0; i < bytes; i++)
                        expected[3 + plane * PLANE + row * to + i] =
                            source[START - plane * 7 + row * from + i];
            assert_true(
                fixture_launch(f, kernel, 1, FIXTURE_ARGS(in + START, out, bytes, from, to)));
            assert_memory_equal(fixture_data(f, out), expected, SIZE);
            assert_int_equal(f->stats.bytes_read, bytes * ROWS * PLANES);
            assert_int_equal(f->stats.bursts, bytes ? ROWS * PLANES + 1 : 1);
        }
    aclsim_kernel_release(kernel);
    fixture_close(f);
}

static void records_hold_offsets_and_routes(void **state)
{
    (void)state;
    fixture *f = fixture_open(fixture_split());
    uint64_t data = alloc_pattern(f, 1024);
    assert_runs(
        f,
        fixture_assemble(
            ".kernel k vector\narg r1, 0\n"
            "load dst=0, src=r1, bytes=64\n"
            "store dst=r1+700, src=0, bytes=5, rows=2, dst_stride=-100, src_stride=32\nend"),
        1, FIXTURE_ARGS(data));
    const uint8_t *bytes = fixture_data(f, data);
    assert_memory_equal(bytes + 700, ((uint8_t[]){1, 2, 3, 4, 5, 705 % 251 + 1}), 6);
    assert_memory_equal(bytes + 600, ((uint8_t[]){33, 34, 35, 36, 37}), 5);
    const sim_event *load = fixture_event(f, 1), *store = fixture_event(f, 2);
    assert_true(load->kind == SIM_EVENT_READ && load->id == SIM_ROUTE_GM_TO_UB);
    assert_true(store->kind == SIM_EVENT_WRITE && store->pipe == ACLSIM_PIPE_MTE3);
    assert_int_equal(store->global.address, data + 700 - sim_memory_base(f->machine));
    assert_int_equal(store->global.row_stride, -100);
    fixture_close(f);
}

/* L1 has no way out but the cube, so a product with the identity shows what it holds. */
static void l1_takes_loads_moves_and_fills(void **state)
{
    (void)state;
    int8_t identity[32][32] = {{0}};
    for (int i = 0; i < 32; i++)
        identity[i][i] = 1;
    fixture *f = fixture_open(fixture_coupled());
    uint64_t in = alloc_pattern(f, 128), unit = fixture_alloc(f, identity, sizeof identity);
    uint64_t out = fixture_alloc(f, NULL, 16 * 32 * sizeof(int32_t));
    assert_runs(f,
                fixture_assemble(".kernel k cube\narg r1, 0\narg r2, 1\narg r3, 2\n"
                                 "fill_l1.i8 dst=0, bytes=512, value=-3\n"
                                 "load dst=0, src=r1+64, bytes=32\n"
                                 "move_l1 dst=64, src=0, bytes=8, rows=2, dst_stride=32\n"
                                 "load_l1 dst=0, src=r1, bytes=64\n"
                                 "load_l1 dst=1024, src=r2, bytes=1024\n"
                                 "load_a.i8 dst=0, src=0, rows=16, cols=32, pitch=16\n"
                                 "load_b.i8 dst=0, src=1024, rows=32, cols=32, pitch=32\n"
                                 "mmad.i8 dst=0, a=0, b=0, m=16, k=32, n=32\n"
                                 "move_c.i32 dst=0, src=0, rows=16, cols=32, dst_stride=128\n"
                                 "store dst=r3, src=0, bytes=2048\nend"),
                1, FIXTURE_ARGS(in, unit, out));
    const int32_t *result = fixture_data(f, out);
    for (int i = 0; i < 512; i++)
        assert_int_equal(result[i], i < 64 ? i + 1 : i < 128 && i % 32 < 8 ? 65 + i % 32 : -3);
    assert_int_equal(fixture_event(f, 3)->work.cycles, 512 / 256);
    assert_int_equal(fixture_event(f, 5)->work.cycles, 1);
    assert_int_equal(fixture_event(f, 6)->id, SIM_ROUTE_GM_TO_L1);
    fixture_close(f);
}

static void atomic_stores_combine(void **state)
{
    (void)state;
    static const struct {
        const char *type, *atomic;
        uint64_t before, stored, after;
    } cases[] = {
        {"f32", "add", 0x7f7fffff3f800000, 0x7f7fffff40000000, 0x7f80000040400000},
        {"f16", "add", 0x3c00, 0x4000, 0x4200},
        {"bf16", "max", 0xbf803f80, 0x3f80bf80, 0x3f803f80},
        {"f32", "min", 0x3f800000, 0xc0000000, 0xc0000000},
        {"i32", "add", 0xffffffff, 3, 2},
        {"i16", "min", 0x0001ffff, 0xffff0001, 0xffffffff},
        {"i8", "max", 0x01ff, 0xff01, 0x0101},
        {"u8", "max", 0x01ff, 0xff01, 0xffff},
        {"i64", "add", 0xffffffff, 1, 0x100000000},
    };
    fixture *f = fixture_open(fixture_split());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[512];
        snprintf(text, sizeof text,
                 ".kernel k vector\narg r1, 0\narg r2, 1\nst_ub.u64 0, r2\n"
                 "store.%s dst=r1, src=0, bytes=64, atomic=%s\n"
                 "ld_gm.u64 r3, r1\nst_gm.u64 r1 + 64, r3\nend",
                 cases[i].type, cases[i].atomic);
        uint64_t data = fixture_alloc(f, (uint64_t[9]){cases[i].before}, 72);
        assert_runs(f, fixture_assemble(text), 1, FIXTURE_ARGS(data, cases[i].stored));
        const uint64_t *words = fixture_data(f, data);
        assert_int_equal(words[0], cases[i].after);
        assert_int_equal(words[8], cases[i].after); /* the block itself saw it */
        assert_int_equal(f->stats.overflowed, i == 0);
        assert_int_not_equal(fixture_event(f, 3)->atomic, ACLSIM_ATOMIC_NONE);
    }
    fixture_close(f);
}

static void mappings_are_checked_and_start_as_zeros(void **state)
{
    (void)state;
    fixture *f = fixture_open(fixture_split());
    sim_machine *m = f->machine;
    uint64_t at = sim_memory_base(m) + 100;
    assert_int_equal(sim_memory_base(m) % GIB, 0);
    assert_int_equal(sim_memory_map(m, at - 101, 8, NULL), ACLSIM_INVALID);
    assert_int_equal(sim_memory_map(m, at, 64 * GIB, NULL), ACLSIM_INVALID);
    for (uint64_t bytes = 1000; bytes < 20000000; bytes *= 100) {
        uint8_t got[3] = {9, 9, 9};
        assert_int_equal(sim_memory_map(m, at, bytes, NULL), ACLSIM_OK);
        assert_int_equal(sim_memory_map(m, at + bytes - 1, 8, NULL), ACLSIM_INVALID);
        assert_int_equal(sim_memory_map(m, at + bytes, 8, NULL), ACLSIM_OK);
        assert_true(sim_memory_fill(m, at, 7, bytes) && sim_memory_write(m, at + bytes, "abc", 3));
        assert_false(sim_memory_read(m, at + bytes - 1, got, 2)); /* spans two mappings */
        assert_true(sim_memory_copy(m, at + bytes + 1, at, 1));
        sim_memory_unmap(m, at);
        assert_null(sim_memory_data(m, at, 1));
        assert_true(sim_memory_read(m, at + bytes, got, 3));
        assert_memory_equal(got, "a\7c", 3);
        assert_int_equal(sim_memory_map(m, at, bytes, NULL), ACLSIM_OK);
        assert_null(memchr(sim_memory_data(m, at, bytes), 7, bytes));
        sim_memory_unmap(m, at);
        sim_memory_unmap(m, at + bytes);
    }
    fixture_close(f);
}

static void untouched_memory_costs_nothing(void **state)
{
    (void)state;
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    fixture *f = fixture_open(fixture_split());
    uint64_t all = fixture_alloc(f, NULL, 63 * GIB);
    assert_true(sim_memory_fill(f->machine, all, 0, 63 * GIB));
    assert_true(sim_memory_write(f->machine, all + 62 * GIB, "x", 1));
    sim_memory_unmap(f->machine, all);
    fixture_close(f);
    getrusage(RUSAGE_SELF, &after);
    assert_in_range(after.ru_maxrss - before.ru_maxrss, 0, 16 * 1024);
}

static void the_host_faults_on_a_device_pointer(void **state)
{
    (void)state;
    fixture *f = fixture_open(fixture_split());
    uint64_t address = alloc_pattern(f, 64);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, SIG_DFL);
        _exit(*(volatile uint8_t *)address);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(untouched_memory_costs_nothing),
        cmocka_unit_test(bursts_of_every_length_and_stride_arrive),
        cmocka_unit_test(records_hold_offsets_and_routes),
        cmocka_unit_test(l1_takes_loads_moves_and_fills),
        cmocka_unit_test(atomic_stores_combine),
        cmocka_unit_test(mappings_are_checked_and_start_as_zeros),
        cmocka_unit_test(the_host_faults_on_a_device_pointer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
