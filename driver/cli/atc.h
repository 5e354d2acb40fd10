/* What `atc` hands to the compiler that its flags select. */
#ifndef DRIVER_CLI_ATC_H
#define DRIVER_CLI_ATC_H

#include "devices/device.h"

/* X(flag, value, help). A flag without help is the vendor's, accepted and without effect here. */
#define ATC_FLAGS(X)                                                                               \
    X(singleop, "FILE", "a JSON list of operators; each becomes one model")                        \
    X(output, "PATH", "the folder for the models; it is created if need be")                       \
    X(soc_version, "CHIP", "a name from `aclsim socs`, or a profile file")                         \
    X(model, NULL, NULL)                                                                           \
    X(framework, NULL, NULL)                                                                       \
    X(precision_mode, NULL, NULL)                                                                  \
    X(precision_mode_v2, NULL, NULL)                                                               \
    X(log, NULL, NULL)                                                                             \
    X(op_select_implmode, NULL, NULL)                                                              \
    X(optypelist_for_implmode, NULL, NULL)                                                         \
    X(op_precision_mode, NULL, NULL)                                                               \
    X(op_debug_level, NULL, NULL)                                                                  \
    X(debug_dir, NULL, NULL)                                                                       \
    X(op_compiler_cache_mode, NULL, NULL)                                                          \
    X(op_compiler_cache_dir, NULL, NULL)                                                           \
    X(buffer_optimize, NULL, NULL)                                                                 \
    X(enable_small_channel, NULL, NULL)                                                            \
    X(core_type, NULL, NULL)                                                                       \
    X(deterministic, NULL, NULL)                                                                   \
    X(host_env_os, NULL, NULL)                                                                     \
    X(host_env_cpu, NULL, NULL)

/* Each flag's value, or NULL. */
typedef struct atc_flags {
#define ATC_FIELD(flag, value, help) const char *flag;
    ATC_FLAGS(ATC_FIELD)
#undef ATC_FIELD
} atc_flags;

aclsim_status atc_singleop(const atc_flags *flags, const dev_chip *chip, aclsim_error *error);

#endif
