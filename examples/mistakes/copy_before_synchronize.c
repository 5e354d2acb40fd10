/* race: a result is copied back before the synchronise. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    float result[COUNT];
    void *x = device_zeros(BYTES), *y = device_memory(BYTES);
    twice(ACL_FLOAT, x, y, stream);
    if (fixed)
        CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtMemcpy(result, BYTES, y, BYTES, ACL_MEMCPY_DEVICE_TO_HOST)); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
