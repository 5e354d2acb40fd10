/* wrong-memory: a host pointer is given to an operator. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    static float values[COUNT];
    void *x = device_zeros(BYTES), *y = device_memory(BYTES);
    twice(ACL_FLOAT, fixed ? x : values, y, stream); /* the mistake */
    aclrtSynchronizeStream(stream);
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
