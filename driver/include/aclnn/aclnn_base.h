/* What every aclnn operator's header needs. */
#ifndef ACLSIM_ACLNN_BASE_H
#define ACLSIM_ACLNN_BASE_H

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Neither is needed. `configPath` may be NULL; a file must be readable, and its settings are
 * unused. */
aclnnStatus aclnnInit(const char *configPath);
aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
