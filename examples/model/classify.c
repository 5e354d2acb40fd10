/* Runs the model of make_onnx.py on four striped images. Usage: classify MODEL.om */
#include "../common.h"

enum { KINDS = 4, SIDE = 96 };

static const struct {
    const char *name;
    int a, b;
} kinds[KINDS] = {{"across", 0, 1}, {"down", 1, 0}, {"rising", 1, 1}, {"falling", 1, -1}};

static aclmdlDataset *dataset_new(size_t bytes, void **data)
{
    aclmdlDataset *dataset = aclmdlCreateDataset();
    CHECK(aclrtMalloc(data, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK(aclmdlAddDatasetBuffer(dataset, aclCreateDataBuffer(*data, bytes)));
    return dataset;
}

static void dataset_free(aclmdlDataset *dataset)
{
    aclDataBuffer *buffer = aclmdlGetDatasetBuffer(dataset, 0);
    CHECK(aclrtFree(aclGetDataBufferAddr(buffer)));
    CHECK(aclDestroyDataBuffer(buffer));
    CHECK(aclmdlDestroyDataset(dataset));
}

int main(int argc, char **argv)
{
    static float images[KINDS][SIDE][SIDE];
    float shares[KINDS][KINDS];
    for (int k = 0; k < KINDS; k++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++)
                images[k][y][x] = (kinds[k].a * x + kinds[k].b * y) % 3 == 0 ? 1.0F : 0.0F;

    uint32_t model;
    CHECK(aclInit(NULL));
    CHECK(aclrtSetDevice(0));
    CHECK(aclmdlLoadFromFile(argc > 1 ? argv[1] : "stripes.om", &model));
    aclmdlDesc *desc = aclmdlCreateDesc();
    CHECK(aclmdlGetDesc(desc, model));

    void *input, *output;
    size_t input_bytes = aclmdlGetInputSizeByIndex(desc, 0);
    aclmdlDataset *inputs = dataset_new(input_bytes, &input);
    aclmdlDataset *outputs = dataset_new(aclmdlGetOutputSizeByIndex(desc, 0), &output);
    CHECK(aclrtMemcpy(input, input_bytes, images, sizeof images, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK(aclmdlExecute(model, inputs, outputs));
    CHECK(aclrtMemcpy(shares, sizeof shares, output, sizeof shares, ACL_MEMCPY_DEVICE_TO_HOST));

    int right = 0;
    for (int k = 0; k < KINDS; k++) {
        int best = 0;
        for (int i = 1; i < KINDS; i++)
            best = shares[k][i] > shares[k][best] ? i : best;
        printf("image %d: %s (%.0f%%)\n", k, kinds[best].name, 100 * shares[k][best]);
        right += best == k;
    }
    printf("Stripes on %s: %d of %d images are right\n", aclrtGetSocName(), right, KINDS);

    dataset_free(inputs);
    dataset_free(outputs);
    CHECK(aclmdlDestroyDesc(desc));
    CHECK(aclmdlUnload(model));
    CHECK(aclrtResetDevice(0));
    CHECK(aclFinalize());
    return right != KINDS;
}
