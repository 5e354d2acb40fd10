/* Cycles, conflicts, counts and faults. */
#include "tests/sim/vector/rig.h"

#include <string.h>

#include "isa/base/shape.h"

#define F16(name) ACLSIM_OP_##name, ACLSIM_F16
#define F32(name) ACLSIM_OP_##name, ACLSIM_F32

static void cycles_by_hand(void **state)
{
    (void)state;
    static const struct {
        aclsim_opcode opcode;
        aclsim_dtype type;
        const char *operands;
        uint32_t cycles, conflicts, drain, flops;
    } cases[] = {
        /* The sources take opposite halves of the groups, and dst another slice. */
        {F16(vadd), "dst=0x10000 src0=0 src1=0x4100 count=1280", 10, 0, 14, 1280},
        {F16(vadd), "dst=0x10000 src0=0 src1=0x4000 count=1280", 20, 10, 14, 1280},
        {F16(vadd), "dst=0x8000 src0=0 src1=0x4100 count=1280", 20, 10, 14, 1280},
        {F16(vadd), "dst=0x8000 src0=0 src1=0x4000 count=1280", 30, 20, 14, 1280},
        {F16(vmul), "dst=0x10000 src0=0 src1=0 count=129", 2, 0, 14, 129},
        {F16(vmla), "dst=0x10000 src0=0 src1=0x4000 repeat=2 lanes=3", 6, 4, 14, 12},
        {F16(vabs), "dst=0x10000 src=0 src_block=16", 8, 7, 14, 128},
        {F16(vabs), "dst=0x10000 src=0 src_block=8", 4, 3, 14, 128},
        {F16(vabs), "dst=0x10000 src=0 src_block=0", 1, 0, 14, 128},
        {F16(vdup), "dst_block=16 repeat=3", 24, 21, 14, 0},
        /* dst shares the source's slice for two repeats, then leaves it. */
        {F16(vabs), "dst=0xfe00 src=0 repeat=5", 7, 2, 14, 640},
        {F16(vexp), "count=256", 8, 0, 18, 256},
        {F32(vexp), "count=256", 8, 0, 18, 256},
        {F16(vcast), "src_type=0 dst=0x10000 count=256", 4, 0, 15, 0},
        {F16(vcadd), "repeat=3", 21, 0, 32, 384},
        {F32(vcgadd), "repeat=3", 3, 0, 24, 192},
        {F32(vbrcb), "src=0x10000 count=17 dst_block=8", 12, 9, 14, 0},
        {F32(vgather), "count=65", 16, 0, 20, 0},
        {F16(vtranspose), "dst=0x1000 rows=17 cols=16", 12, 0, 20, 0},
        {F16(vadd), "dst=-1 repeat=0", 0, 0, 0, 0},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        rig_reset();
        rig.core.compute = i % 2;
        memset(rig.ub, !rig.core.compute, RIG_BYTES);
        rig_instruction in =
            rig_make(cases[i / 2].opcode, cases[i / 2].type, cases[i / 2].operands);
        assert_true(rig_run(&in));
        assert_int_equal(rig.event.work.cycles, cases[i / 2].cycles);
        assert_int_equal(rig.event.work.conflict_cycles, cases[i / 2].conflicts);
        assert_int_equal(rig.event.work.start_cycles, cases[i / 2].cycles ? 10 : 0);
        assert_int_equal(rig.event.work.drain_cycles, cases[i / 2].drain);
        assert_int_equal(rig.core.vector_flops, cases[i / 2].flops);
        if (!rig.core.compute) /* `timing` mode leaves every byte as it was */
            assert_memory_equal(rig.ub, rig.ub + 1, RIG_BYTES - 1);
    }
}

/* The rule of sim/vector/cost.h, block by block, for one repeat of vsel.f32. */
static int64_t slow_cycles(int64_t operands[4][3], int64_t repeat)
{
    int64_t groups = rig.params.bank_groups, reads[64] = {0}, writes[64] = {0}, cycles = 1;
    int64_t visited[32][2], visits = 0;
    for (int o = 0; o < 4; o++) {
        int64_t first = operands[o][0] / 32 + repeat * operands[o][2];
        if (o == 2 && memcmp(operands[1], operands[2], sizeof operands[1]) == 0)
            continue;
        for (int b = 0; b < (operands[o][1] == 0 ? 1 : (o == 3 ? 2 : 8)); b++) {
            int64_t group = (first + b * operands[o][1]) % groups;
            cycles = max_i64(cycles, ++(o == 0 ? writes : reads)[group]);
            int64_t slice = (first + b * operands[o][1]) * 32 / rig.params.bank_slice_bytes;
            int64_t in_bank = 0;
            visited[visits][0] = group;
            visited[visits++][1] = slice;
            for (int v = 0; v < visits; v++)
                in_bank += visited[v][0] == group && visited[v][1] == slice;
            cycles = max_i64(cycles, in_bank);
        }
    }
    return cycles;
}

static void periods_match_a_count_of_every_block(void **state)
{
    (void)state;
    static const char *const names[] = {"dst", "src0", "src1", "pick"};
    rig_reset();
    rig.core.compute = false;
    for (int n = 0; n < 3000; n++) {
        rig.params.bank_groups = n % 2 ? 16 : 1 << random_below(7);
        rig.params.bank_slice_bytes = 256 << random_below(9);
        rig_instruction in = rig_make(F32(vsel), "lanes=1");
        int64_t operands[4][3], repeats = in.operands.vselect.repeat = random_below(100);
        for (int o = 0; o < 4; o++) {
            *rig_operand(&in, names[o], "") = operands[o][0] = 32 * random_below(2000);
            *rig_operand(&in, names[o], "_block") = operands[o][1] =
                random_below(3) ? 1 : random_below(18) + (o == 0);
            *rig_operand(&in, names[o], "_repeat") = operands[o][2] =
                random_below(2) ? 8 : random_below(33);
        }
        int64_t expected = 0;
        for (int64_t r = 0; r < repeats; r++)
            expected += slow_cycles(operands, r);
        assert_true(rig_run(&in));
        assert_int_equal(rig.event.work.cycles, expected);
    }
}

static void faults_name_the_operand(void **state)
{
    (void)state;
    static const struct {
        aclsim_opcode opcode;
        aclsim_dtype type;
        const char *operands, *name;
        sim_fault_kind kind;
    } cases[] = {
        {F16(vadd), "src1=16", "`src1`", SIM_FAULT_ALIGNMENT},
        {F16(vadd), "src1=16 src1_block=2", "`src1`", SIM_FAULT_ALIGNMENT},
        {F16(vadd), "dst=196576 count=17", "`dst`", SIM_FAULT_RANGE},
        {F16(vadd), "src0=-32 src0_block=2", "`src0`", SIM_FAULT_RANGE},
        {F16(vadd), "src0_repeat=65535 repeat=2", "`src0`", SIM_FAULT_RANGE},
        {F16(vadd), "repeat=256", "`repeat`", SIM_FAULT_OPERAND},
        {F16(vadd), "count=-2", "`count`", SIM_FAULT_OPERAND},
        {F16(vadd), "count=0x7fffffffffffffff", "`count`", SIM_FAULT_OPERAND},
        {F32(vadd), "lanes=65", "`lanes`", SIM_FAULT_OPERAND},
        {F16(vadd), "dst_block=0", "`dst_block`", SIM_FAULT_OPERAND},
        {F16(vadd), "src0_repeat=-2", "`src0_repeat`", SIM_FAULT_OPERAND},
        {F16(vcast), "src_type=11", "float64", SIM_FAULT_UNSUPPORTED},
        {F32(vcadd), "dst=2", "`dst`", SIM_FAULT_ALIGNMENT},
        {F32(vcgadd), "dst=196604", "`dst`", SIM_FAULT_RANGE},
        {F32(vbrcb), "count=6145", "`dst`", SIM_FAULT_RANGE},
        {F32(vgather), "count=1", "`src[index]`", SIM_FAULT_RANGE},
        {F32(vscatter), "count=1", "`dst[index]`", SIM_FAULT_RANGE},
        {F16(vtranspose), "rows=4 cols=4 dst_stride=6", "`dst_stride`", SIM_FAULT_OPERAND},
    };
    rig_reset();
    memset(rig.ub, 0x7f, RIG_BYTES);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_instruction in = rig_make(cases[i].opcode, cases[i].type, cases[i].operands);
        assert_false(rig_run(&in));
        assert_int_equal(rig.fault, cases[i].kind);
        assert_non_null(strstr(rig.message, cases[i].name));
    }
    assert_memory_equal(rig.ub, rig.ub + 1, RIG_BYTES - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_by_hand),
        cmocka_unit_test(periods_match_a_count_of_every_block),
        cmocka_unit_test(faults_name_the_operand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
