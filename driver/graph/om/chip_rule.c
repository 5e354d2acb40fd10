#include "driver/graph/om/chip_rule.h"

#include "driver/check/finding.h"
#include <stdatomic.h>
#include <strings.h>

aclsim_status om_check_chip(const om_file *file, const run_options *options, const dev_chip *chip,
                            aclsim_error *error)
{
    static atomic_flag noted = ATOMIC_FLAG_INIT;
    if (!strcasecmp(file->chip, chip->soc_name))
        return ACLSIM_OK;
    if (*options->soc)
        return set_error(error, ACLSIM_UNSUPPORTED,
                         "the model is for %s and the device is %s; run atc with --soc_version=%s",
                         file->chip, chip->soc_name, chip->soc_name);
    if (check_on)
        check_report(
            &(check_finding){.kind = CHECK_NOT_ON_HARDWARE,
                             .fix = "name the model's chip with --soc, or compile it again "
                                    "with atc --soc_version"},
            "a model for %s is loaded on %s, which would refuse it", file->chip, chip->soc_name);
    else if (!atomic_flag_test_and_set(&noted))
        fprintf(stderr,
                "aclsim: note: a model for %s runs on the default chip, %s; "
                "set ACLSIM_SOC=%s to simulate its own\n",
                file->chip, chip->soc_name, file->chip);
    return ACLSIM_OK;
}
