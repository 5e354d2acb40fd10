/* no-context: a second thread copies without having set a device. */
#include "mistake.h"

#include <pthread.h>

static void *buffer;

static void *upload(void *fixed)
{
    static const float values[COUNT];
    if (*(bool *)fixed)
        CHECK(aclrtSetDevice(0));
    aclrtMemcpy(buffer, BYTES, values, BYTES, ACL_MEMCPY_HOST_TO_DEVICE); /* the mistake */
    if (*(bool *)fixed)
        CHECK(aclrtResetDevice(0));
    return NULL;
}

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    pthread_t thread;
    buffer = device_memory(BYTES);
    pthread_create(&thread, NULL, upload, &fixed);
    pthread_join(thread, NULL);
    CHECK(aclrtFree(buffer));
}
