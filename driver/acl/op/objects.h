/* What lies behind the handles of data buffers, tensor descriptors and attribute sets. */
#ifndef DRIVER_ACL_OP_OBJECTS_H
#define DRIVER_ACL_OP_OBJECTS_H

#include "driver/acl/call.h"
#include "driver/graph/om/signature.h"

typedef struct data_buffer {
    void *data;
    size_t size;
} data_buffer;

typedef struct tensor_desc {
    om_tensor stored; /* as it lies in memory: what operators see */
    tensor_shape origin_shape;
    int32_t origin_format;
    bool shape_differs, format_differs; /* the stored one was set apart from the origin */
    bool on_host;
    bool inferred; /* its shape came from an operator */
    char *name;
} tensor_desc;

extern const handle_kind data_buffer_kind, tensor_desc_kind;
extern const handle_kind attrs_kind; /* an om_attrs */

/* Gives an object its handle. A NULL object, or one that gets no handle, means no host memory. */
static inline aclsim_status open_object(acl_call *call, const handle_kind *kind, void *object,
                                        void **handle)
{
    *handle = object ? handle_open(kind, object) : NULL;
    if (*handle)
        return ACLSIM_OK;
    if (object)
        kind->destroy(object);
    return out_of_memory(&call->error);
}

/* Takes the shape and type that an operator gave its output. */
void tensor_desc_update(tensor_desc *desc, const om_tensor *output);

#endif
