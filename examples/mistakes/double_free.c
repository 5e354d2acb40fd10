/* bad-free: a buffer is freed twice. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    void *x = device_memory(BYTES);
    CHECK(aclrtFree(x));
    if (!fixed)
        aclrtFree(x); /* the mistake */
}
