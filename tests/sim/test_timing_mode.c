/* The values pass without tensor data. */
#include <stdio.h>

#include "tests/sim/fixture.h"

#define LARGE (1 << 20)

/* r1 points to a small range that starts with 100, and r2 to a large one. */
static fixture *run(sim_mode mode, const char *body)
{
    char text[1024];
    snprintf(text, sizeof text, ".kernel k vector\narg r1, 0\narg r2, 1\n%s\nend", body);
    sim_config config = fixture_split();
    config.mode = mode;
    fixture *f = fixture_open(config);
    uint64_t small = fixture_alloc(f, (int32_t[16]){100}, 64),
             large = fixture_alloc(f, NULL, LARGE);
    assert_true(sim_memory_fill(f->machine, large, 1, LARGE));
    assert_true((sim_memory_data(f->machine, large, 1) == NULL) == (mode == SIM_MODE_TIMING));
    assert_runs(f, fixture_assemble(text), 1, FIXTURE_ARGS(small, large));
    return f;
}

#define LOOP_R3 "\nagain: barrier\nsub r3, r3, 1\nblt 0, r3, again"

static void kept_data_gives_the_records_of_full_mode(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        "load dst=0, src=r2, bytes=4096\nvexp.f16 dst=0, src=0, count=2048\nstore dst=r2, src=0, "
        "bytes=4096",
        "ld_gm.i32 r3, r1" LOOP_R3,
        "load dst=64, src=r1, bytes=4\nld_ub.i32 r3, 64" LOOP_R3,
        "vdup.i32 dst=0\nst_ub.i32 4, 30\nld_ub.i32 r3, 4" LOOP_R3,
        "store dst=r1+4, src=0, bytes=60\nld_gm.i32 r3, r1" LOOP_R3,
        "st_gm.i32 r1, 40\nld_gm.i32 r3, r1" LOOP_R3,
        /* Missing values that reach only data, or are overwritten. */
        "ld_gm.f32 r3, r2\nfdiv r3, 1.0, r3\nvmuls.f32 dst=0, src=0, value=r3\nmov r3, 5" LOOP_R3,
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        fixture *full = run(SIM_MODE_FULL, bodies[i]), *timing = run(SIM_MODE_TIMING, bodies[i]);
        assert_false(timing->stats.estimated);
        assert_memory_equal(&timing->stats, &full->stats, sizeof full->stats);
        assert_int_equal(timing->event_count, full->event_count);
        assert_memory_equal(timing->events, full->events, full->event_count * sizeof(sim_event));
        fixture_close(full);
        fixture_close(timing);
    }
}

static void missing_data_is_guessed_and_marked(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        "ld_gm.i32 r3, r2" LOOP_R3,
        "load dst=0, src=r2, bytes=4\nld_ub.i32 r4, 0\nadd r3, r4, 1" LOOP_R3,
        "vdup.i32 dst=0, value=3\nld_ub.i32 r3, 0" LOOP_R3,
        "store dst=r1, src=0, bytes=4\nload dst=0, src=r1, bytes=4\nld_ub.i32 r3, 0" LOOP_R3,
        "ld_gm.i32 r4, r2\nst_ub.i32 0, r4\nld_ub.i32 r3, 0" LOOP_R3,
        /* A guess must cause no fault. */
        "ld_gm.i32 r3, r2\nadd r3, r3, r1\nload dst=0, src=r3+64, bytes=4",
        "ld_gm.i32 r3, r2\nmul r3, r3, 0\ndiv r3, 1, r3" LOOP_R3,
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        fixture *first = run(SIM_MODE_TIMING, bodies[i]), *again = run(SIM_MODE_TIMING, bodies[i]);
        assert_true(first->stats.estimated);
        assert_memory_equal(&first->stats, &again->stats, sizeof first->stats);
        fixture_close(first);
        fixture_close(again);
    }
}

static void copies_carry_what_is_missing(void **state)
{
    (void)state;
    fixture *f = run(SIM_MODE_TIMING, "");
    aclsim_kernel *kernel =
        fixture_assemble(".kernel k vector\narg r1, 0\nld_gm.i32 r3, r1" LOOP_R3 "\nend");
    uint64_t large = fixture_alloc(f, NULL, LARGE), a = fixture_alloc(f, NULL, 4),
             b = fixture_alloc(f, NULL, 4);
    assert_true(sim_memory_copy(f->machine, a, large, 4) && sim_memory_copy(f->machine, b, a, 4));
    assert_true(fixture_launch(f, kernel, 1, FIXTURE_ARGS(b)) && f->stats.estimated);
    assert_true(sim_memory_write(f->machine, a, &(int32_t){20}, 4) &&
                sim_memory_copy(f->machine, b, a, 4));
    assert_true(fixture_launch(f, kernel, 1, FIXTURE_ARGS(b)) && !f->stats.estimated);
    assert_int_equal(f->event_count, 21);
    aclsim_kernel_release(kernel);
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kept_data_gives_the_records_of_full_mode),
        cmocka_unit_test(missing_data_is_guessed_and_marked),
        cmocka_unit_test(copies_carry_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
