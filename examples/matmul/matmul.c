/* An fp16 matrix product, compiled as the program runs and timed with events. */
#include <acl/acl_op_compiler.h>

#include "../common.h"

enum { N = 512 };

/* Small integers, so that every sum is exact in fp16. */
static int a_at(int row, int col)
{
    return (row + 2 * col) % 5 - 2;
}

static int b_at(int row, int col)
{
    return (row * col) % 3 - 1;
}

int main(void)
{
    static aclFloat16 a[N][N], b[N][N], c[N][N];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            a[i][j] = aclFloatToFloat16((float)a_at(i, j));
            b[i][j] = aclFloatToFloat16((float)b_at(i, j));
        }

    aclrtEvent start, end;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateEvent(&start));
    CHECK(aclrtCreateEvent(&end));

    matrix x = matrix_new(ACL_FLOAT16, N, N, a);
    matrix y = matrix_new(ACL_FLOAT16, N, N, b);
    matrix z = matrix_new(ACL_FLOAT16, N, N, NULL);
    aclTensorDesc *descs[] = {x.desc, y.desc};
    aclDataBuffer *buffers[] = {x.buffer, y.buffer};
    CHECK(aclrtRecordEvent(start, NULL));
    CHECK(aclopCompileAndExecuteV2("MatMul", 2, descs, buffers, 1, &z.desc, &z.buffer, NULL,
                                   ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, NULL));
    CHECK(aclrtRecordEvent(end, NULL));
    CHECK(aclrtSynchronizeStream(NULL));
    matrix_read(z, c);

    int right = 0;
    for (int i = 0; i < N; i++) {
        int sum = 0;
        for (int k = 0; k < N; k++)
            sum += a_at(i, k) * b_at(k, i);
        right += aclFloat16ToFloat(c[i][i]) == (float)sum;
    }
    float ms;
    CHECK(aclrtEventElapsedTime(&ms, start, end));
    printf("MatMul on %s: %.1f simulated us; %d of %d diagonal elements are right\n",
           aclrtGetSocName(), ms * 1000, right, N);

    matrix_free(x);
    matrix_free(y);
    matrix_free(z);
    CHECK(aclrtDestroyEvent(start));
    CHECK(aclrtDestroyEvent(end));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return right != N;
}
