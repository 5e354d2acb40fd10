/* `make check-exhaustive`: lockstep on all 2^32 fp16 pairs, for add and multiply. */
#include "tests/devices/rtl/referee.h"

#include "isa/numbers/formats.h"

#define HALF 32768 /* of all fp16 values: those that fit a slice */

static void every_pair(aclsim_opcode opcode)
{
    sim_vector_unit *unit = referee_open(DEV_VECTOR_LOCKSTEP);
    rig_instruction in = referee_make((referee_case){opcode, ACLSIM_F16, ACLSIM_F16},
                                      "dst=0x20000 src1=0x10000 src1_block=0 count=32768");
    int64_t before = dev_rtl_totals().instructions;
    for (uint64_t sign = 0; sign < 2; sign++) {
        for (uint64_t a = 0; a < HALF; a++)
            num_store(ACLSIM_F16, rig.ub + 2 * a, sign * HALF + a);
        for (uint64_t b = 0; b < 2 * HALF; b++) {
            for (int i = 0; i < ACLSIM_BLOCK_BYTES; i += 2)
                num_store(ACLSIM_F16, rig.ub + 0x10000 + i, b);
            if (!referee_run(unit, &in))
                fail_msg("%s", rig.message);
        }
    }
    assert_int_equal((dev_rtl_totals().instructions - before) * HALF, INT64_C(1) << 32);
    rtl_unit_close(unit);
}

static void every_fp16_sum(void **state)
{
    (void)state;
    every_pair(ACLSIM_OP_vadd);
}

static void every_fp16_product(void **state)
{
    (void)state;
    every_pair(ACLSIM_OP_vmul);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_fp16_sum),
                                       cmocka_unit_test(every_fp16_product)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
