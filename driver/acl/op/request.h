/* A call of a single operator, as every entry point hands it on. It owns nothing. */
#ifndef DRIVER_ACL_OP_REQUEST_H
#define DRIVER_ACL_OP_REQUEST_H

#include <acl/acl_op.h>

#include "driver/acl/op/objects.h"

typedef enum op_lookup {
    LOOKUP_MODEL,      /* a loaded model must fit the call */
    LOOKUP_ANY_ATTRS,  /* the same, whatever its attributes */
    LOOKUP_OR_COMPILE, /* the library serves a call that no model fits */
} op_lookup;

typedef struct op_operand {
    const om_tensor *tensor;
    data_buffer buffer;
    bool on_host;
    tensor_desc *desc; /* or NULL */
} op_operand;

typedef struct op_request {
    const char *type;
    const om_attrs *attrs;
    op_lookup lookup;
    bool updates_outputs; /* their descriptors take the shapes that were inferred */
    size_t input_count, count;
    op_operand operands[OM_MAX_TENSORS]; /* the inputs, then the outputs */
} op_request;

/* A list of handles, as the ABI passes it. */
typedef struct handle_list {
    int count;
    const void *items;
} handle_list;

/* These two start a request for LOOKUP_MODEL, with no buffers. `attr` may be NULL. */
aclsim_status request_describe(acl_call *call, op_request *request, const char *type,
                               handle_list inputs, handle_list outputs, const aclopAttr *attr);
void request_from_signature(op_request *request, const om_signature *signature);
aclsim_status request_add_buffers(acl_call *call, op_request *request, handle_list inputs,
                                  handle_list outputs);

void request_encode(const op_request *request, byte_buffer *out);

/* Copies what the request describes. The caller frees the signature, even after a failure. */
aclsim_status request_signature(const op_request *request, om_signature *signature,
                                aclsim_error *error);

/* Refuses a buffer that cannot hold `bytes`. */
aclsim_status request_check_buffer(acl_call *call, const op_request *request, size_t index,
                                   uint64_t bytes);

/*
 * Turns each input whose values the plan depends on into a constant, read from its buffer. The
 * request then points into `*constants`, which the caller frees after its last use. Values in
 * device memory first wait for `stream`, if there is one.
 */
aclsim_status request_read_values(acl_call *call, op_request *request, rt_stream *stream,
                                  om_signature *constants);

/* Queues the operator on the stream. */
aclsim_status request_execute(acl_call *call, op_request *request, aclrtStream stream);

/* Copies the request into a new aclopHandle, if a model fits it. */
aclsim_status request_make_handle(acl_call *call, const op_request *request, aclopHandle **handle);

#endif
