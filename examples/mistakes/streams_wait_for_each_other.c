/* deadlock: each stream waits for an event that the other records later. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    aclrtStream second;
    aclrtEvent first_done, second_done;
    CHECK(aclrtCreateStream(&second));
    CHECK(aclrtCreateEvent(&first_done));
    CHECK(aclrtCreateEvent(&second_done));
    if (!fixed)
        CHECK(aclrtStreamWaitEvent(stream, second_done));
    CHECK(aclrtStreamWaitEvent(second, first_done));
    CHECK(aclrtRecordEvent(first_done, stream));
    CHECK(aclrtRecordEvent(second_done, second));
    aclrtSynchronizeStream(second); /* the mistake */
    CHECK(aclrtDestroyStreamForce(second));
    CHECK(aclrtDestroyEvent(first_done));
    CHECK(aclrtDestroyEvent(second_done));
}
