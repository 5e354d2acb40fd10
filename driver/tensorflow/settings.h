/* What the Python packages tell the plug-in. */
#ifndef DRIVER_TENSORFLOW_SETTINGS_H
#define DRIVER_TENSORFLOW_SETTINGS_H

#include <aclsim/graph.h>

/* "NPU" or "XPU": the plug-in is built once for each. */
extern const char tf_device_type[];

extern struct tf_settings {
    int first_device; /* the ACL device that TensorFlow calls 0; the others follow, in a ring */
    int device_count; /* 0 for all */
    int synchronous;  /* waits after every launch */
    aclsim_options *graph_options; /* for clusters; single operators keep their types */
} tf_settings;

/*
 * Takes `first-device`, `device-count`, `synchronous`, or an option of the graph compiler. The
 * first call, with any name, must precede TensorFlow's loading of the plug-in; NULL sets nothing.
 */
aclsim_status aclsim_tf_configure(const char *name, const char *value, aclsim_error *error);

#endif
