/* What a build without Verilator answers. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "devices/rtl/unit.h"

static void only_the_fast_model_opens(void **state)
{
    (void)state;
    sim_vector_unit *unit;
    aclsim_error error;
    dev_rtl_config config = {DEV_VECTOR_FAST, NULL};
    assert_int_equal(rtl_unit_open(&config, NULL, &unit, &error), ACLSIM_OK);
    assert_null(unit);
    config.unit = DEV_VECTOR_LOCKSTEP;
    assert_int_equal(rtl_unit_open(&config, NULL, &unit, &error), ACLSIM_UNSUPPORTED);
    assert_non_null(strstr(error.message, "built without Verilator"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_fast_model_opens)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
