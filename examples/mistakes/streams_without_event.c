/* race: two streams share a buffer with no event between them. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    aclrtStream second;
    aclrtEvent done;
    void *x = device_zeros(BYTES), *y = device_zeros(BYTES);
    CHECK(aclrtCreateStream(&second));
    CHECK(aclrtCreateEvent(&done));
    twice(ACL_FLOAT, x, y, stream);
    CHECK(aclrtRecordEvent(done, stream));
    if (fixed)
        CHECK(aclrtStreamWaitEvent(second, done));
    twice(ACL_FLOAT, y, y, second); /* the mistake */
    CHECK(aclrtSynchronizeDevice());
    CHECK(aclrtDestroyEvent(done));
    CHECK(aclrtDestroyStream(second));
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
