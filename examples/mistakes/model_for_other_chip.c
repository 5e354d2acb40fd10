/* not-on-hardware: a model for the 310P is loaded on the 910B2. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    (void)stream;
    CHECK(aclopSetModelDir(fixed ? "out/Ascend910B2" : "out/Ascend310P3")); /* the mistake */
}
