/* op-mismatch: the model is for int32, and the call for float32. */
#include "mistake.h"

static void run(bool fixed, aclrtStream stream)
{
    static const int32_t zeros[8 * 16];
    matrix x = matrix_new(fixed ? ACL_INT32 : ACL_FLOAT, 8, 16, zeros);
    CHECK(aclopSetModelDir("out/Ascend910B2"));
    aclTensorDesc *descs[] = {x.desc, x.desc};
    aclDataBuffer *data[] = {x.buffer, x.buffer};
    aclopExecuteV2("Add", 2, descs, data, 1, descs, data, NULL, stream); /* the mistake */
    CHECK(aclrtSynchronizeStream(stream));
    matrix_free(x);
}
