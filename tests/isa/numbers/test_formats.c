/* Conversions against MPFR. */
#include "tests/isa/numbers/oracle.h"

#include <fenv.h>
#include <math.h>

#include "isa/numbers/formats.h"

static uint64_t expected_integer(mpfr_t x, aclsim_dtype type, aclsim_round round, bool wrap)
{
    if (type == ACLSIM_BOOL || mpfr_nan_p(x))
        return type == ACLSIM_BOOL && !mpfr_zero_p(x);
    int width = 8 * (int)dtype_bytes(type), digits = width - dtype_is_signed(type);
    oracle_to_integer(x, round);
    if (wrap && !mpfr_inf_p(x)) {
        MPFR_DECL_INIT(modulus, 8);
        mpfr_set_ui_2exp(modulus, 1, 64, MPFR_RNDN);
        mpfr_fmod(x, x, modulus, MPFR_RNDN);
        if (mpfr_sgn(x) < 0)
            mpfr_add(x, x, modulus, MPFR_RNDN);
        return mpfr_get_uj(x, MPFR_RNDN) & ones(width);
    }
    int64_t value = mpfr_get_sj(x, MPFR_RNDN), most = (int64_t)ones(digits);
    int64_t least = dtype_is_signed(type) ? -most - 1 : 0;
    return (uint64_t)(value > most ? most : (value < least ? least : value)) & ones(width);
}

static void check_cast(aclsim_dtype to, aclsim_dtype from, uint64_t bits, aclsim_round round)
{
    MPFR_DECL_INIT(x, 128);
    num_env env = {random_below(2), random_below(2), false};
    bool wrap = random_below(2), too_large = false;
    bool widens = to == ACLSIM_F32 && (from == ACLSIM_F16 || from == ACLSIM_BF16);
    bool saturate = env.saturate && !widens && (to != ACLSIM_F32 || env.saturate_fp32);
    oracle_read(x, from, to == from && to == ACLSIM_F32 && bits == 0x80000000 ? 0 : bits);
    if (to == from)
        oracle_to_integer(x, round);
    uint64_t expected = dtype_is_float(to) ? oracle_write(x, to, round, saturate, &too_large)
                                           : expected_integer(x, to, round, wrap);
    uint64_t got = num_convert(to, from, bits, round, wrap, &env);
    if (got != expected || env.overflowed != too_large)
        fail_msg("%s %#jx to %s, round %d, wrap %d, saturate %d: %#jx, not %#jx", dtype_name(from),
                 (uintmax_t)bits, dtype_name(to), round, wrap, saturate, (uintmax_t)got,
                 (uintmax_t)expected);
}

static void every_pair_in_every_mode(void **state)
{
    (void)state;
    for (size_t to = 0; to < COUNT_OF(cast_types); to++)
        for (size_t from = 0; from < COUNT_OF(cast_types); from++)
            for (aclsim_round round = 0; round <= ACLSIM_ROUND_ODD; round++)
                for (int i = dtype_is_float(cast_types[from]) ? 1500 : 200; i > 0; i--)
                    check_cast(cast_types[to], cast_types[from], sample(cast_types[from]), round);
}

static void every_fp16_to_every_type(void **state)
{
    (void)state;
    for (uint32_t bits = 0; bits <= 0xffff; bits++) {
        for (size_t to = 0; to < COUNT_OF(cast_types); to++)
            check_cast(cast_types[to], ACLSIM_F16, bits, random_below(ACLSIM_ROUND_ODD + 1));
        for (aclsim_round round = 0; round <= ACLSIM_ROUND_ODD; round++)
            check_cast(ACLSIM_F16, ACLSIM_F16, bits, round);
    }
}

static void shortcuts_match_the_oracle(void **state)
{
    (void)state;
    MPFR_DECL_INIT(x, 64);
    for (uint32_t bits = 0; bits <= 0xffff; bits++) {
        oracle_read(x, ACLSIM_F16, bits);
        float value = mpfr_get_flt(x, MPFR_RNDN);
        if (isnan(value)) {
            assert_true(isnan(num_f16_to_f32(bits)));
            continue;
        }
        assert_int_equal(num_f32_bits(num_f16_to_f32(bits)), num_f32_bits(value));
        assert_int_equal(num_to_register(ACLSIM_F16, bits), num_f32_bits(value));
        assert_true(num_to_double(ACLSIM_F16, bits) == value);
        assert_int_equal(num_f32_to_f16(value, NULL), bits);
        assert_int_equal(num_from_double(ACLSIM_F16, value, NULL), bits);
        assert_int_equal(num_from_register(ACLSIM_F16, num_f32_bits(value), NULL), bits);
    }
    assert_int_equal(num_to_register(ACLSIM_I8, 0xfe), -2);
    assert_int_equal(num_from_register(ACLSIM_U8, -2, NULL), 0xfe);
    assert_int_equal(num_from_double(ACLSIM_I8, -1e300, NULL), 0x80);
    assert_int_equal(num_from_double(ACLSIM_F16, 1 + 0x1p-11 + 0x1p-40, NULL), 0x3c01);
}

static void host_rounding_mode_does_not_leak_in(void **state)
{
    (void)state;
    volatile float tie = 1 + 0x1p-11F;
    fesetround(FE_UPWARD);
    uint16_t bits = num_f32_to_f16(tie, NULL);
    fesetround(FE_TONEAREST);
    assert_int_equal(bits, 0x3c00);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_in_every_mode),
        cmocka_unit_test(every_fp16_to_every_type),
        cmocka_unit_test(shortcuts_match_the_oracle),
        cmocka_unit_test(host_rounding_mode_does_not_leak_in),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
