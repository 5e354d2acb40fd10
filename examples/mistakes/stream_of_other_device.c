/* wrong-context: a stream is used under another device's context. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    aclrtContext own;
    void *x = device_memory(BYTES);
    CHECK(aclrtGetCurrentContext(&own));
    CHECK(aclrtSetDevice(1));
    if (fixed)
        CHECK(aclrtSetCurrentContext(own));
    aclrtMemsetAsync(x, BYTES, 0, BYTES, stream); /* the mistake */
    CHECK(aclrtResetDevice(1));
    CHECK(aclrtSetCurrentContext(own));
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x));
}
