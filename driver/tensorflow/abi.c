#include "driver/tensorflow/abi.h"

#include <dlfcn.h>
#include <string.h>

struct tf_functions tf;

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
#define TF_FUNCTION(result, name, ...) {"TF_" #name, offsetof(struct tf_functions, name)},
#include "driver/tensorflow/functions.def"
#undef TF_FUNCTION
};

aclsim_status tf_bind(aclsim_error *error)
{
    /* A search in this library also covers libtensorflow_framework, which it depends on. */
    void *library = dlopen("libtensorflow_cc.so.2", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return set_error(error, ACLSIM_UNSUPPORTED, "TensorFlow 2 is not loaded");
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return set_error(error, ACLSIM_UNSUPPORTED, "this build of TensorFlow lacks %s",
                             functions[i].name);
        memcpy((char *)&tf + functions[i].offset, &function, sizeof function);
    }
    return ACLSIM_OK;
}

aclsim_status tf_give_error(tf_status *status, aclsim_status result, const aclsim_error *error)
{
    static const int codes[ACLSIM_INTERNAL + 1] = {
        [ACLSIM_INVALID] = TF_INVALID,
        [ACLSIM_UNSUPPORTED] = TF_UNIMPLEMENTED,
        [ACLSIM_NO_MEMORY] = TF_EXHAUSTED,
        [ACLSIM_NO_DEVICE_MEMORY] = TF_EXHAUSTED,
    };
    if (result != ACLSIM_OK)
        tf.SetStatus(status, codes[result] ? codes[result] : TF_INTERNAL, error->message);
    return result;
}

aclsim_status tf_take_error(const tf_status *status, aclsim_error *error)
{
    int code = tf.GetCode(status);
    if (!code)
        return ACLSIM_OK;
    aclsim_status result = code == TF_EXHAUSTED ? ACLSIM_NO_DEVICE_MEMORY : ACLSIM_INVALID;
    return set_error(error, result, "%s", tf.Message(status));
}
