/* aclDataBuffer: an address and a size. It does not own the memory. */
#include <stdlib.h>

#include "driver/acl/op/objects.h"

const handle_kind data_buffer_kind = {"data buffer", free};

static data_buffer *new_buffer(void *data, size_t size)
{
    data_buffer *buffer = malloc(sizeof *buffer);
    if (buffer)
        *buffer = (data_buffer){data, size};
    return buffer;
}

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size)
{
    acl_call call;
    void *handle = NULL;
    ACL_RUN(&call, open_object(&call, &data_buffer_kind, new_buffer(data, size), &handle));
    return handle;
}

aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer)
{
    acl_call call;
    return ACL_RUN(&call, acl_destroy(&call, &data_buffer_kind, dataBuffer));
}

static aclsim_status update(acl_call *call, const aclDataBuffer *handle, data_buffer value)
{
    data_buffer *buffer = acl_object(call, &data_buffer_kind, handle);
    if (!buffer)
        return ACLSIM_INVALID;
    *buffer = value;
    return ACLSIM_OK;
}

aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size)
{
    acl_call call;
    return ACL_RUN(&call, update(&call, dataBuffer, (data_buffer){data, size}));
}

/* All zeros for a bad handle. */
static data_buffer inspect(const char *function, const aclDataBuffer *handle)
{
    acl_call call;
    acl_enter(&call, function);
    const data_buffer *buffer = acl_object(&call, &data_buffer_kind, handle);
    data_buffer copy = buffer ? *buffer : (data_buffer){0};
    acl_leave(&call, buffer ? ACLSIM_OK : ACLSIM_INVALID);
    return copy;
}

void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer)
{
    return inspect(__func__, dataBuffer).data;
}

uint32_t aclGetDataBufferSize(const aclDataBuffer *dataBuffer)
{
    return (uint32_t)inspect(__func__, dataBuffer).size;
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer)
{
    return inspect(__func__, dataBuffer).size;
}
