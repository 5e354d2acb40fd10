/* Where failures go: each thread's last error and message, and the log. */
#ifndef DRIVER_ACL_MESSAGES_H
#define DRIVER_ACL_MESSAGES_H

#include "driver/acl/call.h"

void messages_report(const char *function, aclError code, const char *message);

/* Whether aclGetRecentErrMsg sees every thread's failures, as acl.json's err_msg_mode asks. */
void messages_share(bool shared);

#endif
