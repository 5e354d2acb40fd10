/* Runs twice_add as a bare kernel, then as an operator. Usage: run KERNEL_BINARY MODEL_FOLDER */
#include "../common.h"

enum { ROWS = 8, COLS = 1024, COUNT = ROWS * COLS };

static float a[COUNT], b[COUNT], c[COUNT];

static void launch_kernel(const char *path, matrix x, matrix y, matrix z)
{
    aclrtBinHandle binary;
    aclrtFuncHandle function;
    void *args[] = {x.data, y.data, z.data};
    CHECK(aclrtBinaryLoadFromFile(path, NULL, &binary));
    CHECK(aclrtBinaryGetFunction(binary, "twice_add", &function));
    CHECK(aclrtLaunchKernel(function, ROWS, args, sizeof args, NULL));
    CHECK(aclrtSynchronizeStream(NULL));
    CHECK(aclrtBinaryUnLoad(binary));
}

static void execute_operator(const char *folder, matrix x, matrix y, matrix z)
{
    aclTensorDesc *descs[] = {x.desc, y.desc};
    aclDataBuffer *buffers[] = {x.buffer, y.buffer};
    CHECK(aclopSetModelDir(folder));
    CHECK(aclopExecuteV2("TwiceAdd", 2, descs, buffers, 1, &z.desc, &z.buffer, NULL, NULL));
    CHECK(aclrtSynchronizeStream(NULL));
}

static int count_wrong(const char *way, matrix z)
{
    int wrong = 0;
    matrix_read(z, c);
    for (int i = 0; i < COUNT; i++)
        wrong += c[i] != 2 * a[i] + b[i];
    printf("%s: %d of %d results are right\n", way, COUNT - wrong, COUNT);
    return wrong;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: run KERNEL_BINARY MODEL_FOLDER\n", stderr);
        return 2;
    }
    for (int i = 0; i < COUNT; i++) {
        a[i] = (float)i;
        b[i] = (float)(i % 7) + 0.5F;
    }
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    matrix x = matrix_new(ACL_FLOAT, ROWS, COLS, a);
    matrix y = matrix_new(ACL_FLOAT, ROWS, COLS, b);
    matrix z = matrix_new(ACL_FLOAT, ROWS, COLS, NULL);

    launch_kernel(argv[1], x, y, z);
    int wrong = count_wrong("aclrtLaunchKernel", z);
    CHECK(aclrtMemset(z.data, z.bytes, 0, z.bytes));
    execute_operator(argv[2], x, y, z);
    wrong += count_wrong("aclopExecuteV2", z);

    matrix_free(x);
    matrix_free(y);
    matrix_free(z);
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return wrong != 0;
}
