/* The RTL behind the core's vector-unit interface (see docs/rtl.md). */
#ifndef DEVICES_RTL_UNIT_H
#define DEVICES_RTL_UNIT_H

#include "devices/device.h"
#include "sim/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives NULL for DEV_VECTOR_FAST. Refuses what dev_rtl_check does. */
aclsim_status rtl_unit_open(const dev_rtl_config *config, const dev_profile *profile,
                            sim_vector_unit **unit, aclsim_error *error);
void rtl_unit_close(sim_vector_unit *unit);

#ifdef __cplusplus
}
#endif

#endif
