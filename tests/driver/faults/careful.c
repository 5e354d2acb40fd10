/*
 * Runs a model and two operators, and releases all that it has after any failure: what leaks then
 * is the driver's. Usage: careful MODEL, or `careful flawed` for a run with four bad error paths.
 */
#include <acl/acl.h>
#include <acl/acl_op_compiler.h>
#include <aclnnop/aclnn_neg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTES 64 /* of the model's input and output, 16 floats */

static const int64_t dims[] = {16};
static aclrtStream stream;
static void *memory[2], *pinned;
static aclDataBuffer *buffers[2];
static aclmdlDataset *datasets[2];
static aclTensor *tensors[2];
static aclTensorDesc *desc;

static int make_side(int i)
{
    return aclrtMalloc(&memory[i], BYTES, ACL_MEM_MALLOC_HUGE_FIRST) ||
           !(buffers[i] = aclCreateDataBuffer(memory[i], BYTES)) ||
           !(datasets[i] = aclmdlCreateDataset()) ||
           aclmdlAddDatasetBuffer(datasets[i], buffers[i]) ||
           !(tensors[i] =
                 aclCreateTensor(dims, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, dims, 1, memory[i]));
}

static void free_side(int i)
{
    aclDestroyTensor(tensors[i]);
    if (datasets[i])
        aclmdlDestroyDataset(datasets[i]);
    if (buffers[i])
        aclDestroyDataBuffer(buffers[i]);
    if (memory[i])
        aclrtFree(memory[i]);
}

static int run_model(const char *path)
{
    uint32_t model;
    if (aclmdlLoadFromFile(path, &model))
        return 1;
    int failed = aclmdlExecute(model, datasets[0], datasets[1]);
    return aclmdlUnload(model) || failed;
}

static int run_operators(void)
{
    uint64_t workspace_bytes;
    aclOpExecutor *executor;
    return !(desc = aclCreateTensorDesc(ACL_FLOAT, 1, dims, ACL_FORMAT_ND)) ||
           aclopCompileAndExecuteV2("Abs", 1, &desc, &buffers[1], 1, &desc, &buffers[0], NULL,
                                    ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL, stream) ||
           aclnnNegGetWorkspaceSize(tensors[0], tensors[1], &workspace_bytes, &executor) ||
           aclnnNeg(NULL, workspace_bytes, executor, stream);
}

static int run(const char *model)
{
    int failed =
        aclrtCreateStream(&stream) || make_side(0) || make_side(1) ||
        aclrtMallocHost(&pinned, BYTES) || aclrtMemset(memory[0], BYTES, 0, BYTES) ||
        run_model(model) || run_operators() ||
        aclrtMemcpyAsync(pinned, BYTES, memory[1], BYTES, ACL_MEMCPY_DEVICE_TO_HOST, stream);
    if (stream)
        failed |= aclrtSynchronizeStream(stream) | aclrtDestroyStream(stream);
    aclDestroyTensorDesc(desc);
    if (pinned)
        aclrtFreeHost(pinned);
    for (int i = 0; i < 2; i++)
        free_side(i);
    return failed;
}

static int run_flawed(void)
{
    if (aclrtMalloc(&memory[0], BYTES, ACL_MEM_MALLOC_HUGE_FIRST))
        return 1;
    aclrtMallocHost(&pinned, BYTES); /* crash */
    memset(pinned, 0, BYTES);
    aclrtFreeHost(pinned);
    if (aclrtMalloc(&memory[1], BYTES, ACL_MEM_MALLOC_HUGE_FIRST)) /* leak */
        return 1;
    aclrtFree(memory[0]);
    if (aclrtGetDeviceCount(&(uint32_t){0})) /* mistake */
        aclrtFree(memory[1]);
    aclrtFree(memory[1]);
    while (aclrtSynchronizeDevice()) /* hang */
        pause();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2 || aclInit(NULL))
        return 1;
    int failed = aclrtSetDevice(0);
    if (!failed) {
        failed = strcmp(argv[1], "flawed") ? run(argv[1]) : run_flawed();
        failed |= aclrtResetDevice(0);
    }
    return aclFinalize() || failed;
}
