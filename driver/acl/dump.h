#ifndef DRIVER_ACL_DUMP_H
#define DRIVER_ACL_DUMP_H

#include <jansson.h>

#include "driver/acl/call.h"

/* Applies the `dump` section of acl.json, which may be NULL, until aclFinalize. */
aclsim_status acl_configure_dump(acl_call *call, const json_t *section);

#endif
