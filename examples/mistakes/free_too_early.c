/* use-after-free: a buffer is freed while a queued task still needs it. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    void *x = device_zeros(BYTES), *y = device_memory(BYTES);
    twice(ACL_FLOAT, x, y, stream);
    if (fixed)
        CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x)); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(y));
}
