/* Whether a call fits a single-operator model, and if not, why. */
#ifndef DRIVER_GRAPH_OM_MATCH_H
#define DRIVER_GRAPH_OM_MATCH_H

#include "driver/graph/om/signature.h"

/*
 * For two signatures of one type: 0 if the call fits the model, and more the further apart they
 * are. `why`, which may be NULL, receives the first difference in words.
 */
size_t om_distance(const om_signature *model, const om_signature *call, bool compare_attrs,
                   aclsim_error *why);

#endif
