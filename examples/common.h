/* What the C examples share: stopping at a failed call, and matrices in device memory. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <acl/acl.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static inline void check(aclError code, const char *call)
{
    if (code == ACL_SUCCESS)
        return;
    const char *message = aclGetRecentErrMsg();
    fprintf(stderr, "%s gave %d\n%s\n", call, code, message ? message : "");
    exit(1);
}

typedef struct matrix {
    aclTensorDesc *desc;
    aclDataBuffer *buffer;
    void *data; /* on the device */
    size_t bytes;
} matrix;

/* `values` may be NULL for a result. */
static inline matrix matrix_new(aclDataType type, int64_t rows, int64_t cols, const void *values)
{
    const int64_t dims[] = {rows, cols};
    matrix m = {.desc = aclCreateTensorDesc(type, 2, dims, ACL_FORMAT_ND)};
    m.bytes = aclGetTensorDescSize(m.desc);
    CHECK(aclrtMalloc(&m.data, m.bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    if (values)
        CHECK(aclrtMemcpy(m.data, m.bytes, values, m.bytes, ACL_MEMCPY_HOST_TO_DEVICE));
    m.buffer = aclCreateDataBuffer(m.data, m.bytes);
    return m;
}

static inline void matrix_read(matrix m, void *values)
{
    CHECK(aclrtMemcpy(values, m.bytes, m.data, m.bytes, ACL_MEMCPY_DEVICE_TO_HOST));
}

static inline void matrix_free(matrix m)
{
    CHECK(aclDestroyDataBuffer(m.buffer));
    CHECK(aclrtFree(m.data));
    aclDestroyTensorDesc(m.desc);
}

#endif
