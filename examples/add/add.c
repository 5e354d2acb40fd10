/* C = A + B, by the model that atc makes from add.json. Usage: add MODEL_FOLDER */
#include "../common.h"

enum { ROWS = 8, COLS = 16, COUNT = ROWS * COLS };

int main(int argc, char **argv)
{
    int32_t a[COUNT], b[COUNT], c[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] = i;
        b[i] = 1000 * (i / COLS);
    }

    aclrtStream stream;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclrtCreateStream(&stream));
    CHECK(aclopSetModelDir(argc > 1 ? argv[1] : "op_models"));

    matrix x = matrix_new(ACL_INT32, ROWS, COLS, a);
    matrix y = matrix_new(ACL_INT32, ROWS, COLS, b);
    matrix z = matrix_new(ACL_INT32, ROWS, COLS, NULL);
    aclTensorDesc *descs[] = {x.desc, y.desc};
    aclDataBuffer *buffers[] = {x.buffer, y.buffer};
    CHECK(aclopExecuteV2("Add", 2, descs, buffers, 1, &z.desc, &z.buffer, NULL, stream));
    CHECK(aclrtSynchronizeStream(stream));
    matrix_read(z, c);

    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        printf("%5d%s", c[i], (i + 1) % COLS ? "" : "\n");
        wrong += c[i] != a[i] + b[i];
    }
    printf("Add on %s: %d of %d sums are right\n", aclrtGetSocName(), COUNT - wrong, COUNT);

    matrix_free(x);
    matrix_free(y);
    matrix_free(z);
    CHECK(aclrtDestroyStream(stream));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return wrong != 0;
}
