/* What happens to a model that was compiled for another chip. */
#ifndef DRIVER_GRAPH_OM_CHIP_RULE_H
#define DRIVER_GRAPH_OM_CHIP_RULE_H

#include "driver/graph/om/container.h"
#include "driver/options/options.h"

/*
 * If the user chose the chip, such a model is refused with ACLSIM_UNSUPPORTED, as on hardware.
 * Otherwise it loads, and the first one in the process gets a note on stderr.
 */
aclsim_status om_check_chip(const om_file *file, const run_options *options, const dev_chip *chip,
                            aclsim_error *error);

#endif
