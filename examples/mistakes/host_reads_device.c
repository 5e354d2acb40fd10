/* wrong-memory: the host dereferences a device pointer, and crashes as on hardware. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    float first, *x = device_zeros(BYTES);
    if (fixed)
        CHECK(aclrtMemcpy(&first, sizeof first, x, sizeof first, ACL_MEMCPY_DEVICE_TO_HOST));
    else
        first = x[0]; /* the mistake */
    printf("%g\n", first);
    CHECK(aclrtFree(x));
}
