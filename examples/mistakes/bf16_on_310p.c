/* not-on-hardware: bfloat16 on a chip without it. Run it with --soc Ascend310P3. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    void *x = device_zeros(BYTES), *y = device_memory(BYTES);
    twice(fixed ? ACL_FLOAT16 : ACL_BF16, x, y, stream); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    CHECK(aclrtFree(x));
    CHECK(aclrtFree(y));
}
