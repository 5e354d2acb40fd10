/* Takes the steps that its arguments name, and prints what each gave. Usage: steps KERNELS STEP...
 */
#include <acl/acl.h>
#include <stdio.h>
#include <string.h>

static aclrtStream stream;
static aclrtBinHandle binary;
static void *counter;

static int open_device(void)
{
    return aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
           aclrtMallocAlign32(&counter, 4, ACL_MEM_MALLOC_HUGE_FIRST);
}

static int take(const char *step)
{
    int32_t value;
    void *memory;
    aclrtFuncHandle function;
    int64_t args[] = {(intptr_t)counter, 1};
    if (!strcmp(step, "malloc")) {
        aclError code = aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST);
        return code ? code : aclrtFree(memory);
    }
    if (!strcmp(step, "bump") || !strcmp(step, "cube_trap"))
        return aclrtBinaryGetFunction(binary, step, &function)
                   ? -1
                   : aclrtLaunchKernel(function, 1, args, sizeof args, stream);
    if (!strcmp(step, "zero"))
        return aclrtMemsetAsync(counter, 4, 0, 4, stream);
    if (!strcmp(step, "read")) {
        aclError code = aclrtMemcpy(&value, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST);
        return code ? code : value;
    }
    if (!strcmp(step, "sync"))
        return aclrtSynchronizeStream(stream);
    if (!strcmp(step, "sync-5s"))
        return aclrtSynchronizeStreamWithTimeout(stream, 5000);
    if (!strcmp(step, "limit-3s"))
        return aclrtSetOpExecuteTimeOut(3);
    if (!strcmp(step, "reset"))
        return aclrtResetDevice(0) || open_device();
    return -1;
}

int main(int argc, char **argv)
{
    if (aclInit(NULL) || open_device() || aclrtBinaryLoadFromFile(argv[1], NULL, &binary))
        return 1;
    for (int i = 2; i < argc; i++)
        printf("%d ", take(argv[i]));
    return aclrtBinaryUnLoad(binary) || aclrtDestroyStream(stream) || aclrtFree(counter) ||
           aclFinalize();
}
