/* Runs a kernel of one of the .s files here on two cores. Usage: launch FILE.s [fixed] */
#include "../common.h"

int main(int argc, char **argv)
{
    static const float zeros[256];
    aclrtBinHandle binary;
    aclrtFuncHandle kernel;
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtBinaryLoadFromFile(argc > 1 ? argv[1] : "missing_flag.s", NULL, &binary));
    CHECK(aclrtBinaryGetFunction(binary, argc > 2 ? argv[2] : "mistake", &kernel));
    matrix x = matrix_new(ACL_FLOAT, 2, 128, zeros);
    CHECK(aclrtLaunchKernel(kernel, 2, (void *)&x.data, sizeof x.data, NULL));
    aclrtSynchronizeStream(NULL);
    matrix_free(x);
    CHECK(aclrtBinaryUnLoad(binary));
    CHECK(aclrtResetDevice(0));
    return 0;
}
