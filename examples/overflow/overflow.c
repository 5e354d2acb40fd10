/* 60000 + 60000 in fp16, in both overflow modes, with the device's overflow status. */
#include <acl/acl_op_compiler.h>

#include "../common.h"

static void add_in_mode(aclrtFloatOverflowMode mode, const char *name)
{
    if (aclrtSetDeviceSatMode(mode) == ACL_ERROR_RT_FEATURE_NOT_SUPPORT) {
        printf("%s: %s lacks this mode\n", name, aclrtGetSocName());
        return;
    }
    aclrtStream stream; /* the mode holds for streams that are created after it is set */
    CHECK(aclrtCreateStream(&stream));
    bool has_status = aclrtSetStreamOverflowSwitch(stream, 1) == ACL_SUCCESS;

    aclFloat16 big = aclFloatToFloat16(60000), sum;
    uint32_t status[16] = {0};
    matrix x = matrix_new(ACL_FLOAT16, 1, 1, &big);
    matrix z = matrix_new(ACL_FLOAT16, 1, 1, NULL);
    matrix flags = matrix_new(ACL_UINT32, 1, 16, status);
    aclTensorDesc *descs[] = {x.desc, x.desc};
    aclDataBuffer *buffers[] = {x.buffer, x.buffer};
    CHECK(aclopCompileAndExecuteV2("Add", 2, descs, buffers, 1, &z.desc, &z.buffer, NULL,
                                   ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, stream));
    if (has_status) {
        CHECK(aclrtGetOverflowStatus(flags.data, flags.bytes, stream));
        CHECK(aclrtResetOverflowStatus(stream));
    }
    CHECK(aclrtSynchronizeStream(stream));
    matrix_read(z, &sum);
    matrix_read(flags, status);
    printf("%s: 60000 + 60000 = %g%s\n", name, aclFloat16ToFloat(sum),
           status[0] ? ", and the overflow status is set" : "");

    matrix_free(x);
    matrix_free(z);
    matrix_free(flags);
    CHECK(aclrtDestroyStream(stream));
}

int main(void)
{
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    add_in_mode(ACL_RT_OVERFLOW_MODE_SATURATION, "saturate");
    add_in_mode(ACL_RT_OVERFLOW_MODE_INFNAN, "infnan");
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return 0;
}
