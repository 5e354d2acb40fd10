#include "driver/tensorflow/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "driver/tensorflow/rules/rules.h"

const char *const aclsim_tf_version = PACKAGE_VERSION;
#ifdef __clang__
const char *const aclsim_tf_compiler = __VERSION__;
#else
const char *const aclsim_tf_compiler = "gcc-" __VERSION__;
#endif

struct tf_settings tf_settings;

static const struct {
    const char *name;
    _Atomic int *value;
} numbers[] = {
    {"first-device", &tf_settings.first_device},
    {"device-count", &tf_settings.device_count},
    {"synchronous", &tf_settings.synchronous},
    {"loop-size", &tf_settings.loop_size},
};

/* Operators whose translators choose ours themselves. */
static const struct {
    const char *theirs, *ours;
} translations[] = {
    {"BiasAdd", "Add"},
    {"BiasAddGrad", "ReduceSum"},
    {"L2Loss", "ReduceSumSquare"},
    {"Select", "SelectV2"},
    {"ConcatV2", "ConcatD"},
    {"FusedBatchNormV3", "BatchNorm"},
    {"FusedBatchNormV3", "BNInfer"},
    {"FusedBatchNormGradV3", "BatchNormGrad"},
};

static aclsim_status add_to_list(const char *list, const char *item, aclsim_error *error)
{
    int removes = item[0] == '-';
    const rule *row = rule_find(item + removes);
    char items[256];
    int length = 0;
    for (size_t i = 0; i < COUNT_OF(translations); i++)
        if (strcmp(item + removes, translations[i].theirs) == 0)
            length += sprintf(items + length, "%.*s%s,", removes, item, translations[i].ours);
    if (!length && row && row->type)
        length = sprintf(items, "%.*s%s", removes, item, row->type);
    return aclsim_options_set(tf_settings.graph_options, list, length ? items : item, error);
}

aclsim_status aclsim_tf_configure(const char *name, const char *value, aclsim_error *error)
{
    TRY(tf_bind(error));
    if (!name)
        return ACLSIM_OK;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (strcmp(name, numbers[i].name) != 0)
            continue;
        char *end;
        long number = strtol(value, &end, 10);
        if (end == value || *end || number < 0 || number > INT32_MAX)
            return set_error(error, ACLSIM_INVALID, "%s is '%s', not a count", name, value);
        *numbers[i].value = (int)number;
        tf_settings.loop_steps = 0;
        return ACLSIM_OK;
    }
    if (strcmp(name, "log-path") == 0) {
        free(tf_settings.log_path);
        return (tf_settings.log_path = strdup(value)) ? ACLSIM_OK : out_of_memory(error);
    }
    if (!tf_settings.graph_options)
        TRY(aclsim_options_new(&tf_settings.graph_options, error));
    if (strstr(name, "precision-") == name && strcmp(name, "precision-mode") != 0)
        return add_to_list(name, value, error);
    return aclsim_options_set(tf_settings.graph_options, name, value, error);
}
