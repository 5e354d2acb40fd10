#include "tests/driver/runtime/fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

aclrtStream stream;
void *counter;
static aclrtBinHandle binary;

void fixture_load_kernels(void)
{
    char path[4096];
    const char *root = getenv("ACLSIM_SOURCE_DIR");
    snprintf(path, sizeof path, "%s/tests/driver/runtime/kernels.s", root ? root : ".");
    if (aclrtBinaryLoadFromFile(path, NULL, &binary) != ACL_SUCCESS)
        fail_msg("%s", aclGetRecentErrMsg());
}

int fixture_open(void **state)
{
    (void)state;
    OK(aclInit(NULL));
    OK(aclrtSetDevice(0));
    fixture_load_kernels();
    stream = new_stream();
    counter = device_zeros(64);
    return 0;
}

int fixture_close(void **state)
{
    (void)state;
    aclrtBinaryUnLoad(binary);
    return aclFinalize();
}

aclError launch(const char *kernel, void *pointer, int64_t number, aclrtStream on)
{
    aclrtFuncHandle function = NULL;
    int64_t args[] = {(intptr_t)pointer, number};
    aclError code = aclrtBinaryGetFunction(binary, kernel, &function);
    return code ? code : aclrtLaunchKernel(function, 1, args, sizeof args, on);
}

void *device_zeros(size_t bytes)
{
    void *pointer = NULL;
    OK(aclrtMalloc(&pointer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    OK(aclrtMemset(pointer, bytes, 0, bytes));
    return pointer;
}

int32_t read_int(const void *device_pointer)
{
    int32_t value = -1;
    OK(aclrtMemcpy(&value, 4, device_pointer, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    return value;
}

aclrtStream new_stream(void)
{
    aclrtStream created = NULL;
    OK(aclrtCreateStream(&created));
    return created;
}

void keep_busy(aclrtStream on)
{
    OK(launch("spin", NULL, 1800000, on));
}

void assert_message_has(const char *words)
{
    const char *message = aclGetRecentErrMsg();
    if (!message || !strstr(message, words))
        fail_msg("expected \"%s\" in \"%s\"", words, message ? message : "");
}

static void *call_function(void *function)
{
    return (void *)(intptr_t)(*(aclError(**)(void))function)();
}

aclError on_new_thread(aclError (*function)(void))
{
    pthread_t thread;
    void *result = NULL;
    OK(pthread_create(&thread, NULL, call_function, &function));
    OK(pthread_join(thread, &result));
    return (aclError)(intptr_t)result;
}

int in_child(int (*function)(void), const char *setting, const char *other_setting)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        if (setting)
            putenv((char *)setting);
        if (other_setting)
            putenv((char *)other_setting);
        exit(function());
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int child_failed(const char *condition, int line)
{
    const char *message = aclGetRecentErrMsg();
    fprintf(stderr, "line %d: not true: %s (%s)\n", line, condition, message ? message : "");
    return 1;
}
