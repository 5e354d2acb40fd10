/* What the Python packages tell the plug-in. */
#ifndef DRIVER_TENSORFLOW_SETTINGS_H
#define DRIVER_TENSORFLOW_SETTINGS_H

#include <aclsim/graph.h>

/* "NPU" or "XPU": the plug-in is built once for each. */
extern const char tf_device_type[];

extern const char *const aclsim_tf_version, *const aclsim_tf_compiler;

extern struct tf_settings {
    _Atomic int first_device; /* the ACL device that TensorFlow calls 0; others follow, in a ring */
    _Atomic int device_count;
    _Atomic int synchronous;       /* waits after every launch */
    _Atomic int loop_size;         /* steps of a loop between waits; 0 for no waits */
    _Atomic int loop_steps;        /* since the last */
    char *log_path;                /* a folder for each cluster, before and after compiling */
    aclsim_options *graph_options; /* for clusters; single operators keep their types */
} tf_settings;

/*
 * Takes `first-device`, `device-count`, `synchronous`, `loop-size`, `log-path`, or an option of the
 * graph compiler. A precision list takes one operator at a time, under TensorFlow's name or ours.
 * The first call, with any name, must precede TensorFlow's loading of the plug-in; NULL sets
 * nothing.
 */
aclsim_status aclsim_tf_configure(const char *name, const char *value, aclsim_error *error);

#endif
