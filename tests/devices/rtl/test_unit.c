/* Holds the fast model to the RTL. An argument picks tests by name, for test_planted_faults.py. */
#include "tests/devices/rtl/referee.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "isa/base/shape.h"
#include "isa/numbers/formats.h"

#define SLICE 65536
#define RANDOM_LANES 10000000
#define SEQUENCES 1000
#define TOLERANCE_MILLIONTHS 20000

static int open_lockstep(void **state)
{
    *state = referee_open(DEV_VECTOR_LOCKSTEP);
    return 0;
}

static int open_rtl(void **state)
{
    *state = referee_open(DEV_VECTOR_RTL);
    return 0;
}

static int close_unit(void **state)
{
    rtl_unit_close(*state);
    return 0;
}

static void must_run(const sim_vector_unit *unit, const rig_instruction *in)
{
    int64_t before = dev_rtl_totals().instructions;
    if (!referee_run(unit, in)) {
        fprintf(stderr, "%s.%s: %s\n", isa_table[in->opcode].mnemonic,
                dtype_name((aclsim_dtype)in->operands.vunary.type), rig.message);
        fail();
    }
    assert_int_equal(dev_rtl_totals().instructions, before + 1);
}

static void set_mode(int64_t mode)
{
    rig.core.saturate = mode > 0;
    rig.params.saturate_fp32 = mode > 1;
}

/* Slice 0 and slice 1 hold the sources, and slice 2 takes the result. */
static void put(aclsim_dtype type, int64_t index, uint64_t a, uint64_t b)
{
    num_store(type, rig.ub + index * dtype_table[type].bytes, a);
    num_store(type, rig.ub + SLICE + index * dtype_table[type].bytes, b);
}

static void run_packed(const sim_vector_unit *unit, referee_case what, int64_t count)
{
    rig_instruction in = referee_make(what, "dst=0x20000");
    *rig_operand(&in, "count", "") = count;
    if (rig_operand(&in, "src1", ""))
        *rig_operand(&in, "src1", "") = SLICE;
    must_run(unit, &in);
}

#define F16(name)                                                                                  \
    {                                                                                              \
        ACLSIM_OP_##name, ACLSIM_F16, ACLSIM_F16                                                   \
    }
#define F32(name)                                                                                  \
    {                                                                                              \
        ACLSIM_OP_##name, ACLSIM_F32, ACLSIM_F32                                                   \
    }
#define I32(name)                                                                                  \
    {                                                                                              \
        ACLSIM_OP_##name, ACLSIM_I32, ACLSIM_I32                                                   \
    }

static void values_by_hand(void **state)
{
    static const struct {
        referee_case what;
        int mode;
        uint32_t a, b, result;
        bool overflows;
    } cases[] = {
        {F16(vadd), 0, 0x6800, 0x3c00, 0x6800, false}, /* 2048 + 1 ties down */
        {F16(vadd), 0, 0x6801, 0x3c00, 0x6802, false}, /* 2050 + 1 ties up */
        {F16(vadd), 0, 0x7bff, 0x4c00, 0x7c00, true},  /* 65504 + 16 */
        {F16(vadd), 1, 0x7bff, 0x4c00, 0x7bff, true},
        {F16(vadd), 1, 0xfbff, 0x7c00, 0x7bff, false},
        {F16(vsub), 0, 0x7c00, 0x7c00, 0x7e00, false},
        {F16(vsub), 1, 0x7c00, 0x7c00, 0, false},
        {F16(vmul), 0, 0x0003, 0x3800, 0x0002, false}, /* a subnormal tie */
        {F16(vmin), 0, 0x0000, 0x8000, 0x8000, false},
        {F32(vmul), 1, 0x7f000000, 0xc0000000, 0xff800000, true},
        {F32(vmul), 2, 0x7f000000, 0xc0000000, 0xff7fffff, true},
        {I32(vadd), 0, 0x7fffffff, 1, 0x80000000, true},
        {I32(vsub), 1, 0x80000000, 1, 0x80000000, true},
        {{ACLSIM_OP_vcast, ACLSIM_F16, ACLSIM_F32}, 0, 0x33000001, 0, 0x0001, false},
        {{ACLSIM_OP_vcast, ACLSIM_F32, ACLSIM_F16}, 2, 0xfc00, 0, 0xff800000, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set_mode(cases[i].mode);
        put(cases[i].what.source_type, 0, cases[i].a, cases[i].b);
        run_packed(*state, cases[i].what, 1);
        assert_int_equal(num_load(cases[i].what.type, rig.ub + 2 * SLICE), cases[i].result);
        assert_int_equal(rig.core.overflowed, cases[i].overflows);
    }
}

static void cycles_by_hand(void **state)
{
    static const struct {
        referee_case what;
        const char *operands;
        uint32_t cycles;
    } cases[] = {
        {F16(vadd), "dst=0x10000 src0=0 src1=0x4100 repeat=10", 10},
        {F16(vadd), "dst=0x10000 src0=0 src1=0x4000 repeat=10", 20},
        {F16(vadd), "dst=0x8000 src0=0 src1=0x4100 repeat=10", 20},
        {F16(vadd), "dst=0x8000 src0=0 src1=0x4000 repeat=10", 30},
        {F16(vabs), "dst=0x10000 src=0 src_block=16", 8},
        {F16(vabs), "dst=0x10000 src=0 src_block=8", 4},
        {F16(vabs), "dst=0x8000 src=0 src_block=16 dst_block=16", 16},
        {F32(vabs), "dst=0x10000 src=0 src_block=0", 1},
        {F32(vabs), "repeat=0", 0},
        /* An accumulation costs its bank conflict, and no more. */
        {F16(vadd), "dst=0 src0=0x10100 src1=0 dst_repeat=0 src1_repeat=0 repeat=10", 20},
        /* Each repeat reads the last one's result. */
        {F16(vabs), "dst=0x100 src=0 repeat=10", 10},
        {F16(vabs), "dst=0x300 src=0 repeat=10", 10},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        rig.core.compute = i % 2;
        rig_instruction in = referee_make(cases[i / 2].what, cases[i / 2].operands);
        must_run(*state, &in);
        assert_int_equal(rig.event.work.cycles, cases[i / 2].cycles);
    }
}

static int boundaries(aclsim_dtype type, uint64_t *values)
{
    int width = 8 * dtype_table[type].bytes, fraction = type == ACLSIM_F16 ? 10 : 23, count = 0;
    uint64_t top = ones(width - 1 - fraction), bias = top / 2, half = ones(fraction - 1) + 1;
    const uint64_t fields[] = {0, 1, 2, bias - fraction - 1, bias - 1, bias, top - 1, top};
    const uint64_t fractions[] = {0, 1, half, half + 1, ones(fraction) - 1, ones(fraction)};
    for (uint64_t sign = 0; sign < 2; sign++)
        for (size_t e = 0; e < COUNT_OF(fields); e++)
            for (size_t f = 0; f < COUNT_OF(fractions); f++)
                values[count++] = sign << (width - 1) | fields[e] << fraction | fractions[f];
    return count;
}

static void values_agree_on_boundaries(void **state)
{
    for (int n = 0; n < 3 * REFEREE_CASES; n++) {
        referee_case what = referee_cases[n / 3];
        uint64_t values[96];
        int count = boundaries(what.source_type, values);
        set_mode(n % 3);
        for (int i = 0; i < count * count; i++)
            put(what.source_type, i, values[i / count], values[i % count]);
        run_packed(*state, what, count * count);
        /* One lane at a time, as the status is for the whole instruction. */
        for (int i = 0; i < count; i++) {
            put(what.source_type, 0, values[i], values[random_below(count)]);
            run_packed(*state, what, 1);
        }
    }
}

static void values_agree_on_random_operands(void **state)
{
    enum { BATCH = SLICE / 4 };
    for (int n = 0; n < ceil_div(RANDOM_LANES, BATCH); n++) {
        referee_case what = referee_cases[n % REFEREE_CASES];
        set_mode(random_below(3));
        for (int i = 0; i < BATCH; i++) {
            uint64_t a = i % 2 ? sample(what.source_type) : random_bits();
            put(what.source_type, i, a, i % 4 ? sample(what.source_type) : a ^ random_pattern(32));
        }
        run_packed(*state, what, BATCH);
    }
}

/* A valid instruction whose operands often share groups, banks and blocks, or cross slices. */
static rig_instruction random_instruction(void)
{
    static const int64_t strides[] = {1, 1, 1, 1, 1, 0, 2, 3, 4, 8, 16, 17, 64, 320};
    referee_case what = referee_cases[random_below(REFEREE_CASES)];
    rig_instruction in = referee_make(what, "");
    int64_t lanes = what.type == ACLSIM_F16 && what.source_type == ACLSIM_F16 ? 128 : 64;
    int64_t repeats = 1 + random_below(random_below(8) ? 6 : 32), extent = random_below(3);
    *rig_operand(&in, "repeat", "") = repeats;
    if (extent == 0)
        *rig_operand(&in, "count", "") = repeats * lanes - random_below(lanes);
    else if (extent == 1)
        *rig_operand(&in, "lanes", "") = random_below(lanes + 1);
    for (int i = 0; i < 2; i++)
        rig.core.mask[i] = random_below(2) ? UINT64_MAX : random_pattern(64);

    static const char *const names[] = {"dst", "src", "src0", "src1"};
    int64_t first = 0, block = 1, step = -1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!rig_operand(&in, names[i], ""))
            continue;
        if (i == 0 || random_below(6)) { /* else the operand before, again */
            block = max_i64(strides[random_below(COUNT_OF(strides))], i == 0);
            step = block <= 17 && random_below(2) ? -1 : random_below(40);
            int64_t room = RIG_BYTES / 32 - 7 * block - repeats * (step < 0 ? 8 * block : step);
            int64_t places[] = {random_below(room), random_below(room) & ~15,
                                2048 - random_below(40), first + random_below(24)};
            first = min_i64(places[random_below(4)], room - 1);
        }
        *rig_operand(&in, names[i], "") = 32 * first;
        *rig_operand(&in, names[i], "_block") = block;
        *rig_operand(&in, names[i], "_repeat") = step;
    }
    return in;
}

static void fill_buffer(void)
{
    for (int64_t at = 0; at < RIG_BYTES; at += 8)
        num_store(ACLSIM_U64, rig.ub + at, random_bits());
}

static void values_agree_for_any_mask_stride_and_overlap(void **state)
{
    for (int n = 0; n < 3000; n++) {
        if (n % 50 == 0)
            fill_buffer();
        set_mode(random_below(3));
        rig_instruction in = random_instruction();
        must_run(*state, &in);
    }
}

/* Each repeat reads results that are still in the pipeline, at every distance and pace. */
static void values_agree_when_repeats_depend_on_each_other(void **state)
{
    fill_buffer();
    for (int64_t ahead = 0; ahead <= 7 * 8; ahead++)
        for (int n = 0; n < 8; n++) {
            int64_t stride = n & 1 ? 4 : 1;
            rig_instruction in = referee_make((referee_case)I32(vadd), "src1=0x10100 repeat=12");
            *rig_operand(&in, "dst", "") = 32 * ahead * stride;
            *rig_operand(&in, "dst", "_block") = *rig_operand(&in, "src0", "_block") = stride;
            if (n & 2)
                *rig_operand(&in, "dst", "_repeat") = *rig_operand(&in, "src0", "_repeat") = stride;
            rig.core.mask[0] = n & 4 ? random_bits() : UINT64_MAX;
            must_run(*state, &in);
        }
}

static void cycles_agree_on_random_sequences(void **state)
{
    rig.core.compute = false;
    int64_t all = 0, conflicts = 0, worst_millionths = 0;
    for (int n = 0; n < SEQUENCES && worst_millionths <= TOLERANCE_MILLIONTHS; n++) {
        rig.params.vector[SIM_VECTOR_SIMPLE].repeat_cycles[1] = n % 8 ? 1 : 3;
        int64_t rtl = 0, fast = 0;
        for (int length = 0; length < 10; length++) {
            rig_instruction in = random_instruction();
            must_run(*state, &in);
            rtl += rig.event.work.cycles;
            assert_true(rig_run(&in));
            fast += rig.event.work.cycles;
            conflicts += rig.event.work.conflict_cycles;
        }
        all += rtl;
        worst_millionths = max_i64(worst_millionths, llabs(fast - rtl) * 1000000 / rtl);
    }
    fprintf(stderr, "# %lld cycles, %lld of them conflicts; the worst sequence is off by %.2f%%\n",
            (long long)all, (long long)conflicts, (double)worst_millionths / 10000);
    assert_in_range(worst_millionths, 0, TOLERANCE_MILLIONTHS);
    assert_true(conflicts > all / 4);
}

static void other_instructions_fall_to_the_model(void **state)
{
    static const struct {
        referee_case what;
        const char *operands;
    } cases[] = {
        {F16(vexp), ""},
        {F16(vdup), "value=0x40000000"},
        {I32(vmul), ""},
        {{ACLSIM_OP_vadd, ACLSIM_I16, ACLSIM_I16}, ""},
        {{ACLSIM_OP_vcast, ACLSIM_F16, ACLSIM_F32}, "round=3"},
        {{ACLSIM_OP_vcast, ACLSIM_F32, ACLSIM_BF16}, ""},
        {F16(vtranspose), "dst=0x1000 rows=16 cols=16"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        dev_rtl_counts before = dev_rtl_totals();
        rig_instruction in = referee_make(cases[i].what, cases[i].operands);
        assert_true(referee_run(*state, &in));
        assert_int_equal(dev_rtl_totals().fallbacks, before.fallbacks + 1);
        assert_int_equal(dev_rtl_totals().instructions, before.instructions);
        assert_int_not_equal(rig.event.work.cycles, 0);
    }
    rig_instruction bad = referee_make((referee_case)F16(vadd), "src1=16");
    assert_false(referee_run(*state, &bad));
    assert_int_equal(rig.fault, SIM_FAULT_ALIGNMENT);
}

int main(int argc, char **argv)
{
#define ON(open, test) cmocka_unit_test_setup_teardown(test, open, close_unit)
    const struct CMUnitTest tests[] = {
        ON(open_rtl, values_by_hand),
        ON(open_rtl, cycles_by_hand),
        ON(open_lockstep, values_agree_on_boundaries),
        ON(open_lockstep, values_agree_on_random_operands),
        ON(open_lockstep, values_agree_for_any_mask_stride_and_overlap),
        ON(open_lockstep, values_agree_when_repeats_depend_on_each_other),
        ON(open_rtl, cycles_agree_on_random_sequences),
        ON(open_rtl, other_instructions_fall_to_the_model),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
