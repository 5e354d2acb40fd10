/*
 * The process's single-operator models, and a cache from calls to their plans. Thread-safe;
 * aclFinalize empties both.
 */
#ifndef DRIVER_ACL_OP_REGISTRY_H
#define DRIVER_ACL_OP_REGISTRY_H

#include <stdatomic.h>

#include "driver/acl/op/request.h"
#include "driver/graph/om/operator.h"

/* A call, resolved. Immutable and shared by reference count. */
typedef struct op_binding {
    atomic_uint references;
    op_lookup lookup;
    uint64_t hash;
    byte_buffer key;
    om_signature call; /* with the outputs' real shapes */
    op_plan *plan;     /* NULL if it awaits the values of an input */
    bool inferred;     /* the outputs' shapes came from the operator */
    bool custom;
} op_binding;

/* Takes over the models if it succeeds. It accepts one folder until aclFinalize. */
aclsim_status registry_add(acl_call *call, om_operators *models, bool from_folder);
aclsim_status registry_check_no_folder(acl_call *call);

/* Only checks that a model fits; the request may have dynamic shapes. */
aclsim_status registry_match(acl_call *call, const op_request *request);

aclsim_status registry_bind(acl_call *call, const op_request *request, op_binding **binding);
void binding_release(op_binding *binding);

#endif
