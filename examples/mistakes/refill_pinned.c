/* race: the host refills pinned memory while its copy is pending. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    void *staging, *x = device_memory(BYTES);
    CHECK(aclrtMallocHost(&staging, BYTES));
    for (int batch = 0; batch < 3; batch++) {
        memset(staging, batch, BYTES); /* the mistake */
        CHECK(aclrtMemcpyAsync(x, BYTES, staging, BYTES, ACL_MEMCPY_HOST_TO_DEVICE, stream));
        if (fixed)
            CHECK(aclrtSynchronizeStream(stream));
    }
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFreeHost(staging));
    CHECK(aclrtFree(x));
}
