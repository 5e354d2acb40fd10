/* uninitialized-read: an input is filled by its count of elements, not of bytes. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    static const float values[COUNT];
    void *x = device_memory(BYTES), *y = device_memory(BYTES);
    CHECK(aclrtMemcpy(x, BYTES, values, fixed ? BYTES : COUNT, ACL_MEMCPY_HOST_TO_DEVICE));
    twice(ACL_FLOAT, x, y, stream); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
