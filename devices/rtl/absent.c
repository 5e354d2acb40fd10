/* Stands in for unit.c in a build without Verilator. */
#include "devices/rtl/unit.h"

aclsim_status dev_rtl_check(const dev_rtl_config *config, const dev_profile *profile,
                            aclsim_error *error)
{
    (void)profile;
    if (config->unit == DEV_VECTOR_FAST && !config->waveform)
        return ACLSIM_OK;
    return set_error(error, ACLSIM_UNSUPPORTED,
                     "this aclsim was built without Verilator, so it has no RTL vector unit; "
                     "install Verilator 5 and configure again");
}

aclsim_status rtl_unit_open(const dev_rtl_config *config, const dev_profile *profile,
                            sim_vector_unit **unit, aclsim_error *error)
{
    *unit = NULL;
    return dev_rtl_check(config, profile, error);
}

void rtl_unit_close(sim_vector_unit *unit)
{
    (void)unit;
}

dev_rtl_counts dev_rtl_totals(void)
{
    return (dev_rtl_counts){0};
}
