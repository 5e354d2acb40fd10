#include "driver/tensorflow/settings.h"

#include <stdlib.h>
#include <string.h>

#include "driver/tensorflow/abi.h"

struct tf_settings tf_settings;

static const struct {
    const char *name;
    int *value;
} numbers[] = {
    {"first-device", &tf_settings.first_device},
    {"device-count", &tf_settings.device_count},
    {"synchronous", &tf_settings.synchronous},
};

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
        return ACLSIM_OK;
    }
    if (!tf_settings.graph_options)
        TRY(aclsim_options_new(&tf_settings.graph_options, error));
    return aclsim_options_set(tf_settings.graph_options, name, value, error);
}
