/* The scalar instructions, against values worked out by hand. */
#include <stdio.h>
#include <string.h>

#include "tests/sim/fixture.h"

#define ONE 0x3f800000U
#define TWO 0x40000000U
#define THREE 0x40400000U
#define MINUS 0x80000000U
#define INF 0x7f800000U
#define NAN_BITS 0x7fc00000U
#define LARGEST 0x7f7fffffU

/* Runs `body` with r1 = a, r2 = b and r4 = some global memory, and gives r3. */
static int64_t evaluate(fixture *f, const char *body, int64_t a, int64_t b)
{
    char text[1024];
    snprintf(text, sizeof text,
             ".kernel k vector\narg r1, 0\narg r2, 1\narg r4, 2\n%s\nst_gm.i64 r4, r3\nend", body);
    uint64_t out = fixture_alloc(f, NULL, 64);
    assert_runs(f, fixture_assemble(text), 1, FIXTURE_ARGS(a, b, out));
    return *(int64_t *)fixture_data(f, out);
}

static void instructions_give_their_results(void **state)
{
    (void)state;
    static const struct {
        const char *body;
        int64_t a, b, result;
    } cases[] = {
        {"mov r3, r1 + 5", -7, 0, -2},
        {"add r3, r1, r2", INT64_MAX, 1, INT64_MIN},
        {"sub r3, r1, r2", INT64_MIN, 1, INT64_MAX},
        {"mul r3, r1, r2", INT64_C(1) << 62, 6, INT64_MIN},
        {"div r3, r1, r2", -7, 2, -3},
        {"div r3, r1, r2", INT64_MIN, -1, INT64_MIN},
        {"rem r3, r1, r2", -7, 2, -1},
        {"rem r3, r1, r2", INT64_MIN, -1, 0},
        {"min r3, r1, r2", -1, 1, -1},
        {"max r3, r1, r2", -1, 1, 1},
        {"band r3, r1, r2", 12, 10, 8},
        {"bor r3, r1, r2", 12, 10, 14},
        {"bxor r3, r1, r2", 12, 10, 6},
        {"shl r3, r1, r2", 3, 66, 12},
        {"shr r3, r1, r2", -16, 66, -4},
        {"slt r3, r1, r2", -1, 0, 1},
        {"slt r3, r1, r2", 0, 0, 0},
        {"seq r3, r1, r2", 5, 5, 1},
        {"seq r3, r1, r2", 5, 6, 0},
        {"pack r3, r1, r2", 0x700000001, -1, 0x1ffffffff},
        {"fadd r3, r1, r2", ONE, TWO, THREE},
        {"fadd r3, r1, r2", LARGEST, LARGEST, INF},
        {"fsub r3, r1, r2", ONE, THREE, MINUS | TWO},
        {"fsub r3, r1, r2", INF, INF, NAN_BITS},
        {"fmul r3, r1, r2", TWO, THREE, 0x40c00000},
        {"fdiv r3, r1, r2", ONE, THREE, 0x3eaaaaab},
        {"fslt r3, r1, r2", MINUS | TWO, MINUS | ONE, 1},
        {"fslt r3, r1, r2", NAN_BITS, ONE, 0},
        {"fsqrt r3, r1", TWO, 0, 0x3fb504f3},
        {"fsqrt r3, r1", MINUS | ONE, 0, NAN_BITS},
        {"ftoi r3, r1", MINUS | 0x40300000, 0, -2},
        {"ftoi r3, r1", INF, 0, INT64_MAX},
        {"ftoi r3, r1", MINUS | LARGEST, 0, INT64_MIN},
        {"ftoi r3, r1", NAN_BITS, 0, 0},
        {"itof r3, r1", (1 << 24) + 3, 0, 0x4b800002},
        {"jmp over\nmov r3, 1\nover:", 0, 0, 0},
        {"beq r1, r2, a\nmov r3, 1\na: beq r1, 9, b\nadd r3, r3, 2\nb:", 4, 4, 2},
        {"bne r1, r2, a\nmov r3, 1\na: bne r1, 9, b\nadd r3, r3, 2\nb:", 4, 4, 1},
        {"blt r1, r2, a\nmov r3, 1\na: blt r1, r1, b\nadd r3, r3, 2\nb:", -4, 4, 2},
        {"bge r1, r2, a\nmov r3, 1\na: bge r1, r1, b\nadd r3, r3, 2\nb:", -4, 4, 1},
        {"again: add r3, r3, r1\nsub r1, r1, 1\nblt 0, r1, again", 100000, 0, 5000050000},
        {"ld_arg.i8 r3, 9", 0, 0x8000, -128},
        {"ld_arg.u16 r3, 8", 0, 0x8000, 0x8000},
        {"ld_arg.f16 r3, 0", 0x4200, 0, THREE},
        {"st_ub.i64 64, r1\nld_ub.i32 r3, 68", -(INT64_C(1) << 33), 0, -2},
        {"st_ub.f16 2, r1\nld_ub.u32 r3, 0", THREE, 0, 0x42000000},
        {"st_ub.bf16 0, r1\nld_ub.bf16 r3, 0", 0x3f818000, 0, 0x3f820000},
        {"st_gm.u8 r4 + 9, r1\nld_gm.i16 r3, r4 + 8", 0x1ff, 0, -256},
        {"set_mask 1, 0\nvdup.i32 dst=0, value=7\nld_ub.i64 r3, 0", 0, 0, 7},
    };
    fixture *f = fixture_open(fixture_split());
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t result = evaluate(f, cases[i].body, cases[i].a, cases[i].b);
        if (result != cases[i].result)
            fail_msg("`%s` gave %#llx", cases[i].body, (long long)result);
    }
    fixture_close(f);
}

static void scalar_floats_follow_the_overflow_mode(void **state)
{
    (void)state;
    const char *store = "st_ub.f16 0, r1\nld_ub.u16 r3, 0";
    fixture *f = fixture_open(fixture_coupled());
    assert_int_equal(evaluate(f, store, LARGEST, 0), 0x7c00);
    assert_true(f->stats.overflowed);
    assert_int_equal(evaluate(f, store, ONE, 0), 0x3c00);
    assert_false(f->stats.overflowed);
    f->saturate = true;
    assert_int_equal(evaluate(f, store, LARGEST, 0), 0x7bff);
    assert_int_equal(evaluate(f, "fmul r3, r1, r2", LARGEST, TWO), LARGEST);
    assert_true(f->stats.overflowed);
    fixture_close(f);
}

static void each_core_knows_its_place(void **state)
{
    (void)state;
    const char *text = ".kernel k mixed\nend\n.vector_part\n"
                       "block_id r1\nsub_id r2\nblock_count r3\narg r4, 0\n"
                       "mul r5, r1, 2\nadd r5, r5, r2\nadd r4, r4, r5\n"
                       "mul r3, r3, 10\nadd r3, r3, r5\nst_gm.u8 r4, r3\nend";
    fixture *f = fixture_open(fixture_split());
    uint64_t out = fixture_alloc(f, NULL, 6);
    assert_runs(f, fixture_assemble(text), 3, FIXTURE_ARGS(out));
    assert_memory_equal(fixture_data(f, out), ((uint8_t[]){30, 31, 32, 33, 34, 35}), 6);
    assert_int_equal(f->stats.instructions, 3 * (1 + 2 * 11));
    assert_int_equal(f->stats.blocks, 3);
    fixture_close(f);
}

static void tracing_scalars_changes_no_time(void **state)
{
    (void)state;
    const char *text = ".kernel k vector\narg r1, 0\nagain: add r2, r2, 1\nblt r2, 500, again\n"
                       "ld_ub.u8 r3, 0\nld_gm.u8 r3, r1\nbarrier\nend";
    fixture *f = fixture_open(fixture_split());
    uint64_t in = fixture_alloc(f, NULL, 1);
    for (int traced = 0; traced < 2; traced++) {
        f->record_scalars = traced;
        assert_runs(f, fixture_assemble(text), 1, FIXTURE_ARGS(in));
        int64_t cycles = 0;
        for (size_t i = 0; i < f->event_count; i++)
            cycles += f->events[i].scalar_cycles;
        assert_int_equal(cycles, 1 + 1000 + 10 + 100 + 2);
        assert_int_equal(f->event_count, traced ? 1005 : 2);
        assert_int_equal(f->events[f->event_count - 1].kind, SIM_EVENT_END);
    }
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instructions_give_their_results),
        cmocka_unit_test(scalar_floats_follow_the_overflow_mode),
        cmocka_unit_test(each_core_knows_its_place),
        cmocka_unit_test(tracing_scalars_changes_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
