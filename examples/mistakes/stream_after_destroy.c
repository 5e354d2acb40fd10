/* stale-handle: a stream is used after it was destroyed. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    CHECK(aclrtCreateStream(&stream));
    if (!fixed)
        CHECK(aclrtDestroyStream(stream));
    aclrtSynchronizeStream(stream); /* the mistake */
    if (fixed)
        CHECK(aclrtDestroyStream(stream));
}
