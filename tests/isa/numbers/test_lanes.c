/* The reference semantics against MPFR and against cases worked by hand. */
#include "tests/isa/numbers/oracle.h"

#include <math.h>

#include "isa/numbers/lanes.h"
#include "isa/table.h"

#define OP(name) ACLSIM_OP_##name
#define EXACT 1024 /* bits: enough for any sum of fp32 products */

static void oracle_apply(aclsim_opcode opcode, mpfr_t r, mpfr_t a, mpfr_t b, mpfr_t old)
{
    static int (*const unary[ISA_OPCODES])(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t) = {
        [OP(vabs)] = mpfr_abs,   [OP(vexp)] = mpfr_exp,    [OP(vln)] = mpfr_log,
        [OP(vsqrt)] = mpfr_sqrt, [OP(vrsqrt)] = mpfr_sqrt, [OP(vrec)] = mpfr_set};
    static int (*const binary[ISA_OPCODES])(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t) = {
        [OP(vadd)] = mpfr_add,  [OP(vadds)] = mpfr_add, [OP(vsub)] = mpfr_sub,
        [OP(vmul)] = mpfr_mul,  [OP(vmuls)] = mpfr_mul, [OP(vlrelu)] = mpfr_mul,
        [OP(vdiv)] = mpfr_div,  [OP(vmax)] = mpfr_max,  [OP(vmaxs)] = mpfr_max,
        [OP(vrelu)] = mpfr_max, [OP(vmin)] = mpfr_min,  [OP(vmins)] = mpfr_min};
    if (opcode == OP(vlrelu) && (mpfr_nan_p(a) || mpfr_sgn(a) >= 0))
        mpfr_set(r, a, MPFR_RNDN);
    else if (mpfr_nan_p(a) || mpfr_nan_p(b))
        mpfr_set_nan(r);
    else if (unary[opcode])
        unary[opcode](r, a, MPFR_RNDN);
    else if (binary[opcode])
        binary[opcode](r, a, b, MPFR_RNDN);
    else if (opcode == OP(vmla) || opcode == OP(vaxpy))
        mpfr_fma(r, a, b, old, MPFR_RNDN);
    else
        mpfr_fma(r, old, a, b, MPFR_RNDN);
    if (opcode == OP(vrsqrt) || opcode == OP(vrec))
        mpfr_ui_div(r, 1, r, MPFR_RNDN);
}

/* Wants the correctly rounded result, or one within `ulps` of the true value; in both modes. */
static void check(aclsim_opcode opcode, aclsim_dtype type, uint32_t x, uint32_t y, uint32_t z,
                  double ulps)
{
    MPFR_DECL_INIT(a, 32);
    MPFR_DECL_INIT(b, 32);
    MPFR_DECL_INIT(old, 32);
    MPFR_DECL_INIT(exact, EXACT);
    MPFR_DECL_INIT(rough, 60);
    MPFR_DECL_INIT(work, EXACT);
    oracle_read(a, type, x);
    oracle_read(b, type, y);
    oracle_read(old, type, z);
    mpfr_ptr truth = isa_table[opcode].format == ISA_FORMAT_vunary ? rough : exact;
    oracle_apply(opcode, truth, a, b, old);
    bool finite = mpfr_number_p(a) && mpfr_number_p(b) && mpfr_number_p(old);
    for (int saturate = 0; saturate < 2; saturate++) {
        num_env env = {saturate, true, false};
        bool too_large = finite && mpfr_inf_p(truth);
        mpfr_set(work, truth, MPFR_RNDN);
        uint64_t expected = oracle_write(work, type, ACLSIM_ROUND_RINT, saturate, &too_large);
        uint32_t got = num_lane(opcode, type, x, y, z, &env);
        bool good = got == expected;
        if (!good && ulps > 0 && mpfr_regular_p(truth)) {
            oracle_read(work, type, got);
            mpfr_sub(work, work, truth, MPFR_RNDN);
            mpfr_div_2si(work, work, oracle_last_place(truth, type), MPFR_RNDN);
            good = fabs(mpfr_get_d(work, MPFR_RNDN)) <= ulps;
        }
        if (!good || env.overflowed != too_large)
            fail_msg("%s %s of %#x %#x %#x, saturate %d: %#x and status %d, not %#x and %d",
                     isa_table[opcode].mnemonic, dtype_name(type), x, y, z, saturate, got,
                     env.overflowed, (unsigned)expected, too_large);
    }
}

/* The bounds of docs/numbers.md. */
static const struct {
    aclsim_opcode opcode;
    double f16_ulps, f32_ulps;
} unary_cases[] = {{OP(vabs), 0, 0},     {OP(vrelu), 0, 0},    {OP(vsqrt), 0, 0},  {OP(vrec), 0, 0},
                   {OP(vrsqrt), 0, 1.5}, {OP(vexp), 0.501, 1}, {OP(vln), 0.501, 1}};

static void every_fp16_input(void **state)
{
    (void)state;
    for (uint32_t x = 0; x <= 0xffff; x++) {
        for (size_t i = 0; i < COUNT_OF(unary_cases); i++)
            check(unary_cases[i].opcode, ACLSIM_F16, x, 0, 0, unary_cases[i].f16_ulps);
        assert_int_equal(num_lane(OP(vnot), ACLSIM_F16, x, 0, 0, NULL), 0xffff - x);
        assert_int_equal(num_lane(OP(vcopy), ACLSIM_F16, x, 0, 0, NULL), x);
    }
}

static void one_operand_fp32(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(unary_cases); i++)
        for (int n = 0; n < 30000; n++) {
            float in_range = (float)(random_below(1 << 24) - (1 << 23)) * (105.0F / (1 << 23));
            check(unary_cases[i].opcode, ACLSIM_F32,
                  n % 3 ? sample(ACLSIM_F32) : num_f32_bits(in_range), 0, 0,
                  unary_cases[i].f32_ulps);
        }
}

static void two_and_three_operands_are_exact(void **state)
{
    (void)state;
    static const aclsim_opcode opcodes[] = {
        OP(vmla), OP(vmadd), OP(vaxpy), OP(vhorner), OP(vadd),  OP(vsub),  OP(vmul),  OP(vdiv),
        OP(vmax), OP(vmin),  OP(vadds), OP(vmuls),   OP(vmaxs), OP(vmins), OP(vlrelu)};
    for (size_t i = 0; i < COUNT_OF(opcodes); i++)
        for (int n = 0; n < 20000; n++) {
            aclsim_dtype type = n % 2 ? ACLSIM_F16 : ACLSIM_F32;
            uint32_t a = sample(type), b = sample(type);
            check(opcodes[i], type, a, b, i < 4 ? sample(type) : 0, 0);
        }
}

static void comparisons(void **state)
{
    (void)state;
    static int (*const oracles[])(mpfr_srcptr, mpfr_srcptr) = {mpfr_equal_p,   mpfr_lessgreater_p,
                                                               mpfr_less_p,    mpfr_lessequal_p,
                                                               mpfr_greater_p, mpfr_greaterequal_p};
    static const aclsim_dtype types[] = {ACLSIM_F16, ACLSIM_F32, ACLSIM_I16, ACLSIM_I32};
    MPFR_DECL_INIT(a, 32);
    MPFR_DECL_INIT(b, 32);
    for (int n = 0; n < 20000; n++) {
        aclsim_dtype type = types[n % 4];
        uint32_t x = sample(type), y = n % 5 ? sample(type) : x;
        oracle_read(a, type, x);
        oracle_read(b, type, y);
        for (aclsim_cond cond = 0; cond <= ACLSIM_COND_GE; cond++)
            assert_int_equal(num_compare(cond, type, x, y), oracles[cond](a, b) != 0);
    }
}

static void cases_by_hand(void **state)
{
    (void)state;
    static const struct {
        aclsim_opcode opcode;
        aclsim_dtype type;
        uint32_t a, b, infnan, saturated;
        bool overflowed;
    } cases[] = {
        {OP(vadd), ACLSIM_F16, 0x7b53, 0x7b53, 0x7c00, 0x7bff, true}, /* 60000 + 60000 */
        {OP(vadd), ACLSIM_F16, 0xfbff, 0x7c00, 0x7c00, 0x7bff, false},
        {OP(vsub), ACLSIM_F16, 0x7c00, 0x7c00, 0x7e00, 0, false},
        {OP(vdiv), ACLSIM_F16, 0xbc00, 0, 0xfc00, 0xfbff, true},
        {OP(vrelu), ACLSIM_F16, 0xfe01, 0, 0x7e00, 0, false},
        {OP(vln), ACLSIM_F16, 0, 0, 0xfc00, 0xfbff, true},
        {OP(vmul), ACLSIM_F32, 0x7f000000, 0x7f000000, 0x7f800000, 0x7f800000, true},
        {OP(vadd), ACLSIM_BF16, 0x7f7f, 0x7f7f, 0x7f80, 0x7f7f, true},
        {OP(vadd), ACLSIM_I16, 0x7fff, 1, 0x8000, 0x7fff, true},
        {OP(vsub), ACLSIM_I32, 0x80000000, 1, 0x7fffffff, 0x80000000, true},
        {OP(vabs), ACLSIM_I16, 0x8000, 0, 0x8000, 0x7fff, true},
        {OP(vmul), ACLSIM_I16, 0x4001, 4, 4, 4, false},
        {OP(vdiv), ACLSIM_I32, -7U, 2, -3U, -3U, false},
        {OP(vdiv), ACLSIM_I32, 7, 0, 0, 0, false},
        {OP(vdiv), ACLSIM_I32, 0x80000000, -1U, 0x80000000, 0x80000000, false},
        {OP(vmax), ACLSIM_I16, 0xffff, 1, 1, 1, false},
        {OP(vmin), ACLSIM_I16, 0xffff, 1, 0xffff, 0xffff, false},
        {OP(vrelu), ACLSIM_I32, -5U, 0, 0, 0, false},
        {OP(vshr), ACLSIM_I16, 0x8000, 4, 0xf800, 0xf800, false},
        {OP(vshr), ACLSIM_U16, 0x8000, 4, 0x0800, 0x0800, false},
        {OP(vshr), ACLSIM_I32, 0x80000000, 40, -1U, -1U, false},
        {OP(vshl), ACLSIM_U32, 3, 32, 0, 0, false},
        {OP(vxor), ACLSIM_U8, 0x0f, 0x3c, 0x33, 0x33, false},
        {OP(vnot), ACLSIM_BOOL, 2, 0, 0, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int saturate = 0; saturate < 2; saturate++) {
            num_env env = {.saturate = saturate};
            assert_int_equal(
                num_lane(cases[i].opcode, cases[i].type, cases[i].a, cases[i].b, 0, &env),
                saturate ? cases[i].saturated : cases[i].infnan);
            assert_int_equal(env.overflowed, cases[i].overflowed);
        }
}

static void sums_go_by_pairs(void **state)
{
    (void)state;
    /* (2048 + 1) + (1 + 1) is 2050 in fp16; in order it would be 2048, and rounded once 2052. */
    uint32_t lanes[] = {0x6800, 0x3c00, 0x3c00, 0x3c00};
    assert_int_equal(num_reduce(OP(vadd), ACLSIM_F16, lanes, 4, NULL), 0x6801);
    assert_int_equal(num_neutral(OP(vadd), ACLSIM_F16, NULL), 0x8000);
    assert_int_equal(num_neutral(OP(vmax), ACLSIM_I32, NULL), 0x80000000);
    assert_int_equal(num_iota(ACLSIM_F16, 0x3800, 2, NULL), 0x4100); /* 0.5 + 2 */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fp16_input),
        cmocka_unit_test(one_operand_fp32),
        cmocka_unit_test(two_and_three_operands_are_exact),
        cmocka_unit_test(comparisons),
        cmocka_unit_test(cases_by_hand),
        cmocka_unit_test(sums_go_by_pairs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
