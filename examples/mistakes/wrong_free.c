/* bad-free: device memory is given to aclrtFreeHost. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    void *x = device_memory(BYTES);
    if (!fixed)
        aclrtFreeHost(x); /* the mistake */
    CHECK(aclrtFree(x));
}
