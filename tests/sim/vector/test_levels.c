/*
 * Every SIMD level against a plain model of the manual's addressing, which applies the reference
 * semantics: the whole buffer, the overflow status and the ranges shown to the observer must match.
 */
#include "tests/sim/vector/rig.h"

#include <math.h>

#include "isa/numbers/lanes.h"

#define SMALL 16384 /* random instructions stay below it */

static struct {
    uint8_t ub[RIG_BYTES], touched[RIG_BYTES];
    num_env env;
} model;
static uint8_t input[RIG_BYTES];

static uint64_t get(aclsim_dtype type, int64_t at)
{
    for (size_t i = 0; i < dtype_bytes(type); i++)
        model.touched[at + i] |= SIM_READ;
    return num_load(type, model.ub + at);
}

static void put(aclsim_dtype type, int64_t at, uint64_t bits)
{
    for (size_t i = 0; i < dtype_bytes(type); i++)
        model.touched[at + i] |= SIM_WRITE;
    num_store(type, model.ub + at, bits);
}

static int64_t given(rig_instruction *in, const char *name, const char *suffix, int64_t fallback)
{
    const int64_t *value = rig_operand(in, name, suffix);
    return value ? *value : fallback;
}

typedef struct operand {
    aclsim_dtype type;
    int64_t address, block, repeat; /* address is -1 if the instruction has no such operand */
} operand;

static operand operand_of(rig_instruction *in, const char *name, aclsim_dtype type, int64_t lanes)
{
    operand o = {type, given(in, name, "", -1), given(in, name, "_block", 1),
                 given(in, name, "_repeat", -1)};
    if (o.repeat == -1)
        o.repeat = lanes * (int64_t)dtype_bytes(type) / 32 * o.block;
    return o;
}

static int64_t address_of(const operand *o, int64_t repeat, int64_t lane)
{
    int64_t byte = lane * (int64_t)dtype_bytes(o->type);
    return o->address + 32 * (repeat * o->repeat + byte / 32 * o->block) + byte % 32;
}

static uint64_t lane_of(const operand *o, int64_t repeat, int64_t lane, uint64_t fallback)
{
    return o->address < 0 ? fallback : get(o->type, address_of(o, repeat, lane));
}

static void model_reduce(rig_instruction *in, int64_t repeat, int lanes, const uint64_t *values,
                         const bool *active)
{
    static const aclsim_opcode steps[] = {ACLSIM_OP_vadd, ACLSIM_OP_vmax, ACLSIM_OP_vmin};
    const aclsim_vreduce_format *o = &in->operands.vreduce;
    aclsim_opcode step = steps[(in->opcode - ACLSIM_OP_vcadd) % 3];
    int groups = in->opcode >= ACLSIM_OP_vcgadd ? 8 : 1, size = lanes / groups;
    for (int g = 0; g < groups; g++) {
        uint32_t tree[128];
        bool some = false;
        for (int i = 0; i < size; i++) {
            some |= active[g * size + i];
            tree[i] = active[g * size + i] ? values[g * size + i]
                                           : num_neutral(step, o->type, &model.env);
        }
        int64_t index = repeat * (o->dst_stride < 0 ? groups : o->dst_stride) + g;
        if (some)
            put(o->type, o->dst + index * 256 / lanes,
                num_reduce(step, o->type, tree, size, &model.env));
    }
}

static void model_repeats(rig_instruction *in)
{
    aclsim_opcode op = in->opcode;
    aclsim_dtype type = given(in, "type", "", 0), from = given(in, "src_type", "", type);
    int lanes = 256 / (int)dtype_table[dtype_bytes(type) > dtype_bytes(from) ? type : from].bytes;
    int64_t count = given(in, "count", "", 0), first_lanes = given(in, "lanes", "", 0);
    int64_t cond = given(in, "cond", "", -1), value = given(in, "value", "", 0);
    int64_t repeats = count < 0 ? given(in, "repeat", "", 0) : (count + lanes - 1) / lanes;
    operand dst = operand_of(in, "dst", cond < 0 ? type : ACLSIM_BOOL, lanes);
    operand a = operand_of(in, rig_operand(in, "src", "") ? "src" : "src0", from, lanes);
    operand b = operand_of(in, "src1", type, lanes);
    operand pick = operand_of(in, "pick", ACLSIM_BOOL, lanes);
    bool accumulates = op == ACLSIM_OP_vmla || op == ACLSIM_OP_vmadd || op == ACLSIM_OP_vaxpy ||
                       op == ACLSIM_OP_vhorner;
    bool reduces = isa_table[op].format == ISA_FORMAT_vreduce;
    uint64_t scalar = num_from_register(type, value, NULL);
    for (int64_t r = 0; r < repeats; r++) {
        uint64_t out[256] = {0};
        bool active[256] = {0};
        for (int i = 0; i < lanes; i++) {
            bool masked = rig.core.mask[i / 64 % 2] >> i % 64 & 1;
            active[i] =
                count >= 0 ? r * lanes + i < count : (first_lanes >= 0 ? i < first_lanes : masked);
            if (!active[i])
                continue;
            uint64_t x = lane_of(&a, r, i, 0), y = lane_of(&b, r, i, scalar);
            if (reduces || op == ACLSIM_OP_vdup)
                out[i] = reduces ? x : y;
            else if (op == ACLSIM_OP_viota)
                out[i] = num_iota(type, y, r * lanes + i, &model.env);
            else if (op == ACLSIM_OP_vcast)
                out[i] = num_convert(type, from, x, in->operands.vconvert.round,
                                     in->operands.vconvert.wrap, &model.env);
            else if (op == ACLSIM_OP_vsel)
                out[i] = lane_of(&pick, r, i, 0) ? x : y;
            else if (cond >= 0)
                out[i] = num_compare(cond, type, x, y);
            else
                out[i] =
                    num_lane(op, type, x, y, accumulates ? lane_of(&dst, r, i, 0) : 0, &model.env);
        }
        if (reduces)
            model_reduce(in, r, lanes, out, active);
        for (int i = 0; i < lanes && !reduces; i++)
            if (active[i])
                put(dst.type, address_of(&dst, r, i), out[i]);
    }
}

static void move(aclsim_dtype type, int64_t to, int64_t from)
{
    get(type, from);
    put(type, to, num_load(type, input + from));
}

static void model_run(rig_instruction *in)
{
    aclsim_dtype type = given(in, "type", "", 0);
    int64_t size = (int64_t)dtype_bytes(type), dst = given(in, "dst", "", 0);
    int64_t src = given(in, "src", "", 0), count = given(in, "count", "", 0);
    const aclsim_vtranspose_format *t = &in->operands.vtranspose;
    switch (isa_table[in->opcode].format) {
    case ISA_FORMAT_vspread:
        for (int64_t i = 0; i < count; i++)
            for (int64_t at = 0; at < 32; at += size)
                move(type, dst + i * 32 * in->operands.vspread.dst_block + at, src + i * size);
        break;
    case ISA_FORMAT_vindexed:
        for (int64_t i = 0; i < count; i++) {
            int64_t j = (int32_t)num_load(ACLSIM_I32, input + in->operands.vindexed.index + 4 * i);
            bool gathers = in->opcode == ACLSIM_OP_vgather;
            move(type, dst + (gathers ? i : j) * size, src + (gathers ? j : i) * size);
        }
        break;
    case ISA_FORMAT_vtranspose:
        for (int64_t r = 0; r < t->rows; r++)
            for (int64_t c = 0; c < t->cols; c++)
                move(type,
                     dst + c * (t->dst_stride < 0 ? t->rows * size : t->dst_stride) + r * size,
                     src + r * (t->src_stride < 0 ? t->cols * size : t->src_stride) + c * size);
        break;
    default:
        model_repeats(in);
    }
}

static void check(rig_instruction *in, size_t bytes)
{
    model.env = (num_env){rig.core.saturate, rig.params.saturate_fp32, false};
    memcpy(model.ub, input, bytes);
    memset(model.touched, 0, bytes);
    model_run(in);
    bool exact_ranges = isa_table[in->opcode].format != ISA_FORMAT_vindexed;
    for (sim_simd simd = SIM_SIMD_AVX512; simd <= SIM_SIMD_PORTABLE; simd++) {
        if (!rig_has(simd))
            continue;
        rig.core.simd = simd;
        memcpy(rig.ub, input, bytes);
        memset(rig.touched, 0, bytes);
        if (rig_run(in) && memcmp(rig.ub, model.ub, bytes) == 0 &&
            rig.core.overflowed == model.env.overflowed &&
            (!exact_ranges || memcmp(rig.touched, model.touched, bytes) == 0))
            continue;
        const isa_format_info *format = isa_format_of(in->opcode);
        for (int i = 0; i < format->count; i++)
            print_error("%s=%lld ", format->operands[i].name, (long long)in->operands.values[i]);
        size_t at = 0;
        while (at < bytes && rig.ub[at] == model.ub[at] && rig.touched[at] == model.touched[at])
            at++;
        fail_msg("%s at level %d: fault %d, status %d, first difference at %zu",
                 isa_table[in->opcode].mnemonic, simd, rig.fault, rig.core.overflowed, at);
    }
}

static void fill_input(aclsim_dtype type)
{
    /* Every other time nearly all values are tame, so that a single overflow shows. */
    bool tame = random_below(2);
    for (size_t at = 0; at < SMALL; at += dtype_bytes(type))
        num_store(type, input + at,
                  tame && random_below(300)
                      ? num_from_double(type, (double)random_below(64) / 8, NULL)
                      : sample(type));
}

static void set(rig_instruction *in, const char *name, const char *suffix, int64_t value)
{
    int64_t *found = rig_operand(in, name, suffix);
    if (found)
        *found = value;
}

static void randomise_repeats(rig_instruction *in, aclsim_dtype type, aclsim_dtype from)
{
    static const char *const names[] = {"dst", "src", "src0", "src1", "pick"};
    int64_t lanes =
        256 / (int64_t)dtype_table[dtype_bytes(type) > dtype_bytes(from) ? type : from].bytes;
    int64_t repeats = 1 + random_below(random_below(4) ? 3 : 18), mode = random_below(5);
    bool plain = random_below(3) == 0, alike = random_below(4) == 0;
    int64_t places = random_below(2) ? 200 : 6, address = 0, block = 1, repeat = -1;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i == 0 || !alike || random_below(3) == 0) {
            address = 32 * random_below(places);
            block = plain || random_below(2) ? 1 : random_below(2 + (i > 0)) + (i == 0);
            repeat = plain || random_below(2) ? -1 : random_below(12);
        }
        set(in, names[i], "", address);
        set(in, names[i], "_block", block);
        set(in, names[i], "_repeat", repeat);
    }
    set(in, "count", "", mode < 2 ? random_below(repeats * lanes + 1) : -1);
    set(in, "repeat", "", repeats);
    set(in, "lanes", "", mode == 2 ? random_below(lanes + 1) : -1);
    for (int i = 0; i < 2; i++)
        rig.core.mask[i] = mode == 3 ? UINT64_MAX : random_pattern(64);
    set(in, "dst_stride", "", random_below(12) - 1);
    set(in, "cond", "", random_below(ACLSIM_COND_GE + 1));
    set(in, "round", "", random_below(ACLSIM_ROUND_ODD + 1));
    set(in, "wrap", "", random_below(2));
    set(in, "src_type", "", from);
    bool shifts = in->opcode == ACLSIM_OP_vshl || in->opcode == ACLSIM_OP_vshr;
    set(in, "value", "", shifts ? random_below(40) - 2 : num_to_register(type, sample(type)));
}

static void randomise_move(rig_instruction *in, int64_t size)
{
    int64_t rows = random_below(size > 2 ? 24 : 50), cols = random_below(size > 2 ? 24 : 50);
    int64_t count = random_below(100), index = 4 * random_below(1500);
    set(in, "dst", "", 1024 + (in->opcode == ACLSIM_OP_vbrcb ? 32 : size) * random_below(150));
    set(in, "src", "", 1024 + size * random_below(4096 / size));
    set(in, "count", "", count);
    set(in, "dst_block", "", 1 + random_below(3));
    set(in, "index", "", index);
    set(in, "rows", "", rows);
    set(in, "cols", "", cols);
    set(in, "dst_stride", "", random_below(2) ? -1 : (rows + random_below(5)) * size);
    set(in, "src_stride", "", random_below(2) ? -1 : random_below(cols + 5) * size);
    for (int64_t i = 0; i < count; i++)
        num_store(ACLSIM_I32, input + index + 4 * i, random_below(200) - 20);
}

static void try_random(aclsim_opcode opcode, aclsim_dtype type, aclsim_dtype from, int times)
{
    for (int n = 0; n < times; n++) {
        if (n % 16 == 0)
            fill_input(from);
        rig_instruction in = rig_make(opcode, type, "");
        if (rig_operand(&in, "repeat", ""))
            randomise_repeats(&in, type, from);
        else
            randomise_move(&in, dtype_table[type].bytes);
        rig.core.saturate = random_below(2);
        rig.params.saturate_fp32 = random_below(2);
        check(&in, SMALL + 1024);
    }
}

static void random_instructions(void **state)
{
    (void)state;
    rig_reset();
    for (aclsim_opcode opcode = 0; opcode < ISA_OPCODES; opcode++)
        for (aclsim_dtype type = 0; type < DTYPE_LIMIT; type++)
            if (isa_table[opcode].group == ISA_GROUP_VECTOR && opcode != ACLSIM_OP_vcast &&
                dtype_in_set(type, isa_table[opcode].types))
                try_random(opcode, type, type, 128);
}

static void random_casts(void **state)
{
    (void)state;
    rig_reset();
    for (size_t to = 0; to < COUNT_OF(cast_types); to++)
        for (size_t from = 0; from < COUNT_OF(cast_types); from++)
            try_random(ACLSIM_OP_vcast, cast_types[to], cast_types[from],
                       dtype_is_float(cast_types[from]) ? 192 : 48);
}

static void every_fp16_input(void **state)
{
    (void)state;
    rig_reset();
    for (uint32_t bits = 0; bits <= 0xffff; bits++)
        num_store(ACLSIM_F16, input + 2 * bits, bits);
    for (int saturate = 0; saturate < 2; saturate++)
        for (aclsim_opcode opcode = ACLSIM_OP_vabs; opcode <= ACLSIM_OP_vcopy; opcode++) {
            rig_instruction in = rig_make(opcode, ACLSIM_F16, "count=65536");
            rig.core.saturate = saturate;
            check(&in, RIG_BYTES);
        }
    for (aclsim_round round = 0; round <= ACLSIM_ROUND_ODD; round++) {
        rig_instruction in = rig_make(ACLSIM_OP_vcast, ACLSIM_F16, "src_type=1 count=65536");
        set(&in, "round", "", round);
        check(&in, RIG_BYTES);
    }
}

static void exp_and_long_reductions_in_fp32(void **state)
{
    (void)state;
    rig_reset();
    for (int i = 0; i < RIG_BYTES / 4; i++)
        num_store(ACLSIM_F32, input + 4 * i, num_f32_bits(-106 + (float)i * 0.004F));
    static const aclsim_opcode opcodes[] = {ACLSIM_OP_vexp, ACLSIM_OP_vcadd, ACLSIM_OP_vcgmax};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++) {
        rig_instruction in = rig_make(opcodes[i], ACLSIM_F32, "count=49001");
        check(&in, RIG_BYTES);
    }
}

/* The fast loops take ordinary values by the stretch, and must stop at each rare one. */
static void rare_values_among_ordinary_ones(void **state)
{
    (void)state;
    rig_reset();
    static const float rare[] = {3e38F, -3e38F, INFINITY, NAN};
    static const aclsim_opcode opcodes[] = {ACLSIM_OP_vadd, ACLSIM_OP_vsub, ACLSIM_OP_vmul,
                                            ACLSIM_OP_vcadd, ACLSIM_OP_vcgadd};
    for (int run = 0; run < 100; run++) {
        for (int i = 0; i < SMALL / 4; i++)
            num_store(ACLSIM_F32, input + 4 * i, num_f32_bits((float)random_below(9999) / 7 - 700));
        for (int64_t i = 0, at = random_below(600); i < run % 3; i++)
            num_store(ACLSIM_F32, input + 4 * (at + i), num_f32_bits(rare[run % COUNT_OF(rare)]));
        rig_instruction in = rig_make(opcodes[run % COUNT_OF(opcodes)], ACLSIM_F32, "count=700");
        set(&in, "src1", "", 32 * random_below(2));
        rig.core.saturate = rig.params.saturate_fp32 = random_below(2);
        check(&in, SMALL + 1024);
    }
}

static void gathers_of_near_elements(void **state)
{
    (void)state;
    rig_reset();
    for (int spread = 1; spread < 20; spread++) {
        fill_input(ACLSIM_I32);
        for (int i = 0; i < 200; i++)
            num_store(ACLSIM_I32, input + 4 * i, i / 16 + (i % 8 ? random_below(spread) : 0));
        rig_instruction in = rig_make(ACLSIM_OP_vgather, ACLSIM_F32, "src=1024 dst=2048 count=200");
        check(&in, SMALL + 1024);
    }
}

static void scalars_beyond_fp16(void **state)
{
    (void)state;
    static const struct {
        aclsim_opcode opcode;
        float value;
        uint16_t result;
        bool overflowed;
    } cases[] = {{ACLSIM_OP_vdup, -INFINITY, 0xfc00, false},
                 {ACLSIM_OP_vdup, -1e30F, 0xfbff, false},
                 {ACLSIM_OP_vadds, 1e6F, 0x7bff, true}};
    rig_reset();
    rig.core.saturate = true;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_instruction in = rig_make(cases[i].opcode, ACLSIM_F16, "count=1");
        set(&in, "value", "", num_f32_bits(cases[i].value));
        num_store(ACLSIM_F16, rig.ub, 0);
        assert_true(rig_run(&in));
        assert_int_equal(num_load(ACLSIM_F16, rig.ub), cases[i].result);
        assert_int_equal(rig.core.overflowed, cases[i].overflowed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_instructions),
        cmocka_unit_test(random_casts),
        cmocka_unit_test(every_fp16_input),
        cmocka_unit_test(exp_and_long_reductions_in_fp32),
        cmocka_unit_test(rare_values_among_ordinary_ones),
        cmocka_unit_test(gathers_of_near_elements),
        cmocka_unit_test(scalars_beyond_fp16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
