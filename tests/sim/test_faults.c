/* What a wrong kernel is told. */
#include <stdio.h>
#include <string.h>

#include "sim/core.h"
#include "tests/sim/fixture.h"

#define BUDGET 200000

typedef struct mistake {
    const char *engine, *body; /* r1 points to 1024 bytes */
    sim_fault_kind kind;
    const char *cause;
    uint32_t blocks; /* 0 for one */
} mistake;

static aclsim_kernel *assemble(const char *engine, const char *body)
{
    char text[1024];
    snprintf(text, sizeof text, ".kernel wrong %s\narg r1, 0\n%s\nend", engine, body);
    return fixture_assemble(text);
}

/* Every mode finds the same fault, and the machine works afterwards. */
static void expect_faults(sim_config config, const mistake *mistakes, size_t count)
{
    config.params.budget_instructions = BUDGET;
    config.threads = 3;
    for (config.mode = SIM_MODE_FULL; config.mode <= SIM_MODE_TIMING; config.mode++) {
        fixture *f = fixture_open(config);
        uint64_t data = fixture_alloc(f, NULL, 1024);
        for (const mistake *m = mistakes; m < mistakes + count; m++) {
            if (fixture_run(f, assemble(m->engine, m->body), m->blocks ? m->blocks : 1,
                            FIXTURE_ARGS(data)))
                fail_msg("`%s` ran", m->body);
            if (f->fault.kind != m->kind || !strstr(f->fault.message, m->cause))
                fail_msg("`%s` gave %d: %s", m->body, f->fault.kind, f->fault.message);
            assert_int_equal(f->event_count, 0);
            assert_runs(f, assemble("vector", "load dst=0, src=r1, bytes=1024"), 2,
                        FIXTURE_ARGS(data));
        }
        fixture_close(f);
    }
}

static void bad_addresses_and_operands(void **state)
{
    (void)state;
    static const mistake mistakes[] = {
        {"vector", "load dst=196608-32, src=r1, bytes=33", SIM_FAULT_RANGE,
         "UB, which holds 196608", 0},
        {"vector", "load dst=-32, src=r1, bytes=32", SIM_FAULT_RANGE, "from byte -32", 0},
        {"vector", "load dst=0, src=r1+1000, bytes=25", SIM_FAULT_RANGE, "1025 of the 1024", 0},
        {"vector", "store dst=r1, src=0, bytes=1, rows=2, dst_stride=-1", SIM_FAULT_RANGE,
         "from byte -1", 0},
        {"vector", "store dst=0, src=0, bytes=1", SIM_FAULT_RANGE, "0x0 is not in allocated", 0},
        {"vector", "ld_gm.u8 r2, -1", SIM_FAULT_RANGE, "not in allocated", 0},
        {"vector", "st_ub.u8 196608, 1", SIM_FAULT_RANGE, "UB", 0},
        {"vector", "arg r2, 1", SIM_FAULT_RANGE, "8 bytes of arguments", 0},
        {"vector", "ld_arg.u32 r2, 8", SIM_FAULT_RANGE, "8 bytes of arguments", 0},
        {"cube", "fill_l1.u8 dst=524288, bytes=32", SIM_FAULT_RANGE, "L1", 0},
        {"vector", "load dst=16, src=r1, bytes=32", SIM_FAULT_ALIGNMENT, "multiples of 32", 0},
        {"vector", "store dst=r1, src=0, bytes=4, rows=2, src_stride=4", SIM_FAULT_ALIGNMENT,
         "`src`", 0},
        {"vector", "ld_gm.i32 r2, r1 + 2", SIM_FAULT_ALIGNMENT, "multiple of 4", 0},
        {"vector", "store.f32 dst=r1, src=0, bytes=6, atomic=add", SIM_FAULT_ALIGNMENT, "atomic",
         0},
        {"cube", "fill_l1.u8 dst=0, bytes=33", SIM_FAULT_ALIGNMENT, "`bytes` is 33", 0},
        {"vector", "load dst=0, src=r1, bytes=-1", SIM_FAULT_OPERAND, "negative", 0},
        {"vector", "load dst=0, src=r1, bytes=1, rows=1000000, planes=1000000", SIM_FAULT_OPERAND,
         "bursts", 0},
        {"vector", "shl r2, 1, 62\nload dst=0, src=r1, bytes=1, rows=5, src_stride=r2",
         SIM_FAULT_OPERAND, "stride", 0},
        {"vector", "div r2, 1, r3", SIM_FAULT_OPERAND, "division by zero", 0},
        {"vector", "rem r2, 1, r3", SIM_FAULT_OPERAND, "division by zero", 0},
        {"cube", "trap 42", SIM_FAULT_OPERAND, "code 42", 0},
    };
    expect_faults(fixture_split(), mistakes, COUNT_OF(mistakes));
}

static void what_a_core_lacks(void **state)
{
    (void)state;
    static const mistake split[] = {
        {"cube", "vdup.f16 dst=0", SIM_FAULT_UNSUPPORTED, "cube core cannot run `vdup`", 0},
        {"cube", "ld_ub.u8 r2, 0", SIM_FAULT_UNSUPPORTED, "cannot run", 0},
        {"cube", "move_l1 dst=0, src=0, bytes=32", SIM_FAULT_UNSUPPORTED, "cannot run", 0},
        {"vector", "load_l1 dst=0, src=r1, bytes=32", SIM_FAULT_UNSUPPORTED, "cannot run", 0},
        {"vector", "set_flag m, v, 0", SIM_FAULT_UNSUPPORTED, "no pipe m", 0},
        {"cube", "barrier v", SIM_FAULT_UNSUPPORTED, "no pipe v", 0},
        {"vector", "set_cross group, v, 0", SIM_FAULT_UNSUPPORTED, "mixed kernel", 0},
        {"vector", "store.bool dst=r1, src=0, bytes=4, atomic=add", SIM_FAULT_UNSUPPORTED, "bool",
         0},
    };
    static const mistake coupled[] = {
        {"vector", "wait_cross 0", SIM_FAULT_UNSUPPORTED, "coupled core", 0},
        {"cube", "barrier fix", SIM_FAULT_UNSUPPORTED, "no pipe fix", 0},
        {"cube", "set_flag mte2, v, 4", SIM_FAULT_FLAG, "0 to 3", 0},
    };
    expect_faults(fixture_split(), split, COUNT_OF(split));
    expect_faults(fixture_coupled(), coupled, COUNT_OF(coupled));
}

static void flags_that_never_come(void **state)
{
    (void)state;
    static const mistake mistakes[] = {
        {"vector", "set_flag mte2, v, -1", SIM_FAULT_FLAG, "0 to 7", 0},
        {"vector", "wait_cross 16", SIM_FAULT_FLAG, "0 to 15", 0},
        {"mixed", "again: set_cross group, fix, 0\njmp again\n.vector_part", SIM_FAULT_FLAG,
         "15 sets", 0},
        {"vector", "set_flag mte2, v, 1\nset_flag mte2, v, 0\nwait_flag v, mte2, 0",
         SIM_FAULT_DEADLOCK, "pc 3", 0},
        {"vector", "wait_flag mte2, v, 1", SIM_FAULT_DEADLOCK, "v waits for flag 1 from mte2", 0},
        {"mixed", "end\n.vector_part\nwait_cross 3", SIM_FAULT_DEADLOCK, "vector core 0", 100},
        {"mixed",
         "wait_cross 0\nend\n.vector_part\nsub_id r2\nbeq r2, 1, out\nset_cross group, v, 0\nout:",
         SIM_FAULT_DEADLOCK, "cube core", 0},
        {"vector", "block_id r2\nbeq r2, 0, out\nset_cross all, v, 0\nwait_cross 0\nout:",
         SIM_FAULT_DEADLOCK, "block 1,", 4},
        {"vector", "set_cross all, v, 0\nwait_cross 0", SIM_FAULT_DEADLOCK, "only 48 at once", 49},
    };
    expect_faults(fixture_split(), mistakes, COUNT_OF(mistakes));
}

static void endless_loops(void **state)
{
    (void)state;
    static const mistake mistakes[] = {
        {"vector", "again: jmp again", SIM_FAULT_BUDGET, "block 0, pc 1 `jmp L1`", 65535},
        {"vector", "again: store dst=r1, src=0, bytes=1024\njmp again", SIM_FAULT_BUDGET, "endless",
         0},
        {"vector", "again: store.f32 dst=r1, src=0, bytes=1024, atomic=add\njmp again",
         SIM_FAULT_BUDGET, "block 0", 48},
        {"cube", "again: mmad.f16 dst=0, a=0, b=0, m=128, k=128, n=128\njmp again",
         SIM_FAULT_BUDGET, "endless", 24},
        {"vector", "again: set_cross all, v, 0\nwait_cross 0\njmp again", SIM_FAULT_BUDGET,
         "endless", 48},
        {"mixed",
         "again: set_cross group, m, 0\njmp again\n.vector_part\nmore: wait_cross 0\njmp more",
         SIM_FAULT_BUDGET, "endless", 24},
    };
    expect_faults(fixture_split(), mistakes, COUNT_OF(mistakes));
}

static void new_data_renews_the_budget(void **state)
{
    (void)state;
    sim_config config = fixture_split();
    config.params.budget_instructions = 1000;
    fixture *f = fixture_open(config);
    const char *body = "again: add r2, r1, r3\nstore dst=r2, src=0, bytes=256\n"
                       "add r3, r3, 256\nblt r3, 1048576, again";
    assert_runs(f, assemble("vector", body), 1, FIXTURE_ARGS(fixture_alloc(f, NULL, 1 << 20)));
    assert_int_equal(f->stats.transfers, 4096);
    fixture_close(f);
}

static bool runs_on(sim_simd simd, const char *engine, const char *body)
{
    sim_config config = fixture_split();
    config.simd = simd;
    config.params.budget_instructions = BUDGET;
    fixture *f = fixture_open(config);
    bool ran = fixture_run(f, assemble(engine, body), 1, FIXTURE_ARGS(0));
    assert_true(ran || f->fault.kind == SIM_FAULT_BUDGET);
    fixture_close(f);
    return ran;
}

static void the_budget_follows_the_speed_of_the_host_path(void **state)
{
    (void)state;
    const char *sums = "again: vadd.f16 dst=0, src0=0, src1=0, count=16384\n"
                       "add r2, r2, 1\nblt r2, 32, again";
    const char *product = "mmad.bf16 dst=0, a=0, b=0, m=128, k=128, n=128";
    assert_false(runs_on(SIM_SIMD_PORTABLE, "vector", sums));
    assert_false(runs_on(SIM_SIMD_PORTABLE, "cube", product));
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2"))
        return;
    assert_true(runs_on(SIM_SIMD_AVX2, "vector", sums));
    assert_true(runs_on(SIM_SIMD_AVX2, "cube", product));
#endif
}

/* Later blocks fault sooner, so other threads find theirs first. */
static void the_lowest_block_is_named(void **state)
{
    (void)state;
    const char *body = "block_id r2\nsub r3, 9, r2\nmul r3, r3, 100000\n"
                       "again: sub r3, r3, 1\nblt 0, r3, again\nblt r2, 5, out\ntrap r2\nout:";
    sim_config config = fixture_split();
    for (config.threads = 1; config.threads <= 8; config.threads *= 2) {
        fixture *f = fixture_open(config);
        assert_false(fixture_run(f, assemble("vector", body), 10, FIXTURE_ARGS(0)));
        assert_true(f->fault.block == 5 && f->fault.pc == 7 && f->fault.vector_core);
        assert_string_equal(
            f->fault.message,
            "kernel wrong, block 5, pc 7 `trap r2`: the kernel trapped with code 5");
        fixture_close(f);
    }
}

static bool refuse(void *context, sim_core *core, const uint64_t *instruction,
                   const isa_operands *operands, sim_event *event)
{
    if (isa_opcode(instruction) == ACLSIM_OP_vdup)
        return sim_vector_execute(core, instruction, operands, event);
    return sim_raise(core, SIM_FAULT_VECTOR_UNIT, "%s", (const char *)context);
}

static void another_vector_unit_takes_over(void **state)
{
    (void)state;
    const mistake refused = {"vector", "vdup.f16 dst=0\nvabs.f16 dst=0, src=0",
                             SIM_FAULT_VECTOR_UNIT, "`: not here", 0};
    sim_config config = fixture_split();
    config.vector_unit = &(sim_vector_unit){refuse, "not here"};
    expect_faults(config, &refused, 1);
}

static void impossible_launches_are_refused(void **state)
{
    (void)state;
    fixture *f = fixture_open(fixture_coupled());
    aclsim_kernel *plain = assemble("vector", ""), *mixed = assemble("mixed", "end\n.vector_part");
    sim_launch *launch;
    assert_int_equal(
        sim_launch_start(f->machine, &(sim_launch_spec){.kernel = plain}, &launch, NULL),
        ACLSIM_INVALID);
    assert_int_equal(sim_launch_start(f->machine, &(sim_launch_spec){.kernel = mixed, .blocks = 1},
                                      &launch, NULL),
                     ACLSIM_UNSUPPORTED);
    aclsim_kernel_release(plain);
    aclsim_kernel_release(mixed);
    fixture_close(f);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_addresses_and_operands),
        cmocka_unit_test(what_a_core_lacks),
        cmocka_unit_test(flags_that_never_come),
        cmocka_unit_test(endless_loops),
        cmocka_unit_test(new_data_renews_the_budget),
        cmocka_unit_test(the_budget_follows_the_speed_of_the_host_path),
        cmocka_unit_test(the_lowest_block_is_named),
        cmocka_unit_test(another_vector_unit_takes_over),
        cmocka_unit_test(impossible_launches_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
