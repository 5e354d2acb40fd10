/* out-of-bounds: a copy leaves no room for a string's final zero. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    static const char text[] = "hello";
    void *x = device_memory(fixed ? sizeof text : strlen(text));
    aclrtMemcpy(x, sizeof text, text, sizeof text, ACL_MEMCPY_HOST_TO_DEVICE); /* the mistake */
    CHECK(aclrtFree(x));
}
