/*
 * What the programs here share. Each is a function `run` that makes one mistake, unless `fixed` is
 * true: that is its corrected twin, which the argument "fixed" selects.
 */
#ifndef EXAMPLES_MISTAKES_MISTAKE_H
#define EXAMPLES_MISTAKES_MISTAKE_H

#include <acl/acl_op_compiler.h>
#include <stdbool.h>
#include <string.h>

#include "../common.h"

enum { COUNT = 256, BYTES = COUNT * sizeof(float) };

static void run(bool fixed, aclrtStream stream);

static inline void *device_memory(size_t bytes)
{
    void *data;
    CHECK(aclrtMalloc(&data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    return data;
}

static inline void *device_zeros(size_t bytes)
{
    void *data = device_memory(bytes);
    CHECK(aclrtMemset(data, bytes, 0, bytes));
    return data;
}

/* Queues y = x + x, on COUNT elements. */
static inline void twice(aclDataType type, void *x, void *y, aclrtStream stream)
{
    aclTensorDesc *desc = aclCreateTensorDesc(type, 1, (int64_t[]){COUNT}, ACL_FORMAT_ND);
    aclDataBuffer *in = aclCreateDataBuffer(x, aclGetTensorDescSize(desc));
    aclDataBuffer *out = aclCreateDataBuffer(y, aclGetTensorDescSize(desc));
    aclopCompileAndExecuteV2("Add", 2, (aclTensorDesc *[]){desc, desc}, (aclDataBuffer *[]){in, in},
                             1, &desc, &out, NULL, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, stream);
    CHECK(aclDestroyDataBuffer(in));
    CHECK(aclDestroyDataBuffer(out));
    aclDestroyTensorDesc(desc);
}

int main(int argc, char **argv)
{
    aclrtStream stream;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    run(argc > 1 && strcmp(argv[1], "fixed") == 0, stream);
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return 0;
}

#endif
