/* What aclInit needs of the profiler. */
#ifndef DRIVER_ACL_PROFILER_H
#define DRIVER_ACL_PROFILER_H

#include <jansson.h>

#include "driver/acl/call.h"

/* Acts on acl.json's "profiler" section, which may be NULL. */
aclsim_status profiler_configure(acl_call *call, const json_t *section);

#endif
