/* leak: each request leaves its buffer behind. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    for (int request = 0; request < 10; request++) {
        void *x = device_memory(BYTES); /* the mistake */
        if (fixed)
            CHECK(aclrtFree(x));
    }
}
