/* out-of-bounds: a tensor is one byte larger than its allocation. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    void *x = device_zeros(BYTES), *y = device_memory(fixed ? BYTES : BYTES - 1);
    twice(ACL_FLOAT, x, y, stream); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
