/* overflow: one sum does not fit float16. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    aclFloat16 halves[COUNT] = {[7] = aclFloatToFloat16(60000)};
    float floats[COUNT] = {[7] = 60000};
    matrix x =
        fixed ? matrix_new(ACL_FLOAT, 1, COUNT, floats) : matrix_new(ACL_FLOAT16, 1, COUNT, halves);
    twice(fixed ? ACL_FLOAT : ACL_FLOAT16, x.data, x.data, stream); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    matrix_free(x);
}
