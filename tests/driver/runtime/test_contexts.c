/* Initialisation, devices, contexts and error reports. */
#include <math.h>

#include "tests/driver/runtime/fixture.h"

static void init_counts_references(void **state)
{
    (void)state;
    uint64_t left = 9;
    OK(aclInit(NULL));
    FAILS(100002, aclInit("never-read.json"));
    OK(aclFinalizeReference(&left));
    assert_int_equal(left, 1);
    FAILS(100002, aclInit(NULL));
    OK(aclFinalize());
    FAILS(100037, aclFinalize());
    FAILS(100037, aclFinalizeReference(NULL));
}

static aclError use_device(void)
{
    void *pointer = NULL;
    return aclrtMalloc(&pointer, 8, ACL_MEM_MALLOC_NORMAL_ONLY);
}

static aclError ask_device(void)
{
    int32_t id;
    return aclrtGetDevice(&id);
}

static void a_new_thread_has_no_context(void **state)
{
    (void)state;
    FAILS(107002, on_new_thread(use_device));
    FAILS(107002, on_new_thread(ask_device));
    FAILS(107002, on_new_thread(aclrtSynchronizeDevice));
}

static aclError set_device_and_launch(void)
{
    return aclrtSetDevice(0) || launch("bump", counter, 3, stream);
}

static void threads_share_the_default_context_and_each_adds_a_reference(void **state)
{
    (void)state;
    OK(on_new_thread(set_device_and_launch));
    OK(aclrtResetDevice(0));
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 3);
    OK(aclrtResetDevice(0));
    FAILS(107002, use_device());
    assert_message_has("reset");
    FAILS(107002, aclrtResetDevice(0));
}

static void reset_finishes_work_then_frees_streams_events_and_memory(void **state)
{
    (void)state;
    int32_t *host = NULL;
    aclrtEvent event;
    size_t free_bytes, total;
    OK(aclrtCreateEvent(&event));
    OK(aclrtMallocHost((void **)&host, 4));
    OK(launch("bump", counter, 5, stream));
    OK(aclrtMemcpyAsync(host, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(aclrtSetDevice(0));
    OK(aclrtResetDeviceForce(0));
    assert_int_equal(*host, 5);
    OK(aclrtFreeHost(host));
    FAILS(107002, aclrtResetDeviceForce(0));

    OK(aclrtSetDevice(0));
    FAILS(107003, aclrtSynchronizeStream(stream));
    FAILS(107000, aclrtDestroyEvent(event));
    FAILS(107000, aclrtFree(counter));
    OK(aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total));
    assert_int_equal(free_bytes, total);
}

static aclrtContext shared_context;

static aclError adopt_context(void)
{
    int32_t id = -1;
    return aclrtSetCurrentContext(shared_context) || aclrtGetDevice(&id) || id != 2;
}

static void explicit_contexts_switch_device_and_alone_can_be_destroyed(void **state)
{
    (void)state;
    aclrtContext first, current;
    OK(aclrtGetCurrentContext(&first));
    OK(aclrtCreateContext(&shared_context, 2));
    OK(aclrtGetCurrentContext(&current));
    assert_ptr_equal(current, shared_context);
    OK(on_new_thread(adopt_context));
    FAILS(107002, aclrtDestroyContext(first));
    OK(aclrtDestroyContext(shared_context));
    FAILS(107002, ask_device());
    FAILS(107002, aclrtSetCurrentContext(shared_context));
    OK(aclrtResetDevice(2));
    OK(aclrtSetCurrentContext(first));
}

static void streams_belong_to_their_context(void **state)
{
    (void)state;
    aclrtContext first, second;
    OK(aclrtGetCurrentContext(&first));
    OK(aclrtCreateContext(&second, 0));
    FAILS(107003, launch("bump", counter, 1, stream));
    FAILS(107003, aclrtDestroyStream(stream));
    OK(aclrtSetCurrentContext(first));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtSetCurrentContext(second));
    OK(aclrtSynchronizeDevice());
    assert_int_equal(read_int(counter), 0);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 1);
}

static void device_facts_are_the_profiles(void **state)
{
    (void)state;
    uint32_t count;
    int64_t value;
    aclrtRunMode mode;
    assert_string_equal(aclrtGetSocName(), "Ascend910B2");
    OK(aclrtGetDeviceCount(&count));
    assert_int_equal(count, 8);
    OK(aclrtGetRunMode(&mode));
    assert_int_equal(mode, ACL_HOST);
    OK(aclrtGetDeviceInfo(7, ACL_DEV_ATTR_VECTOR_CORE_NUM, &value));
    assert_int_equal(value, 48);
    FAILS(107000, aclrtGetDeviceInfo(0, (aclrtDevAttr)9999, &value));
    FAILS(107001, aclrtSetDevice(8));
    FAILS(107001, aclrtSetDevice(-1));
}

static void null_stale_and_foreign_handles_are_refused(void **state)
{
    (void)state;
    aclrtEvent event;
    aclrtStream gone = new_stream();
    OK(aclrtDestroyStream(gone));
    OK(aclrtCreateEvent(&event)); /* takes the stream's place in the table */
    FAILS(100000, aclrtDestroyStream(NULL));
    FAILS(100000, aclrtCreateStream(NULL));
    FAILS(100000, aclrtSetCurrentContext(NULL));
    FAILS(107003, aclrtDestroyStream(gone));
    assert_message_has("destroyed");
    void *foreign[] = {event, &event, counter, (void *)1, (void *)-16, (char *)stream + 1};
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        FAILS(107003, aclrtSynchronizeStream(foreign[i]));
        FAILS(107002, aclrtDestroyContext(foreign[i]));
    }
    FAILS(107000, aclrtRecordEvent(stream, NULL));
    OK(aclrtRecordEvent(event, stream));
}

static aclError peek(void)
{
    return aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL) || aclGetRecentErrMsg();
}

static void the_last_error_and_message_are_per_thread(void **state)
{
    (void)state;
    FAILS(107001, aclrtSetDevice(99));
    OK(aclrtSynchronizeDevice());
    OK(on_new_thread(peek));
    FAILS(107001, aclrtPeekAtLastError(ACL_RT_THREAD_LEVEL));
    FAILS(107001, aclrtGetLastError(ACL_RT_THREAD_LEVEL));
    OK(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
    assert_message_has("aclrtSetDevice failed with 107001: there is no device 99");
    assert_null(aclGetRecentErrMsg());
}

static void host_helpers(void **state)
{
    (void)state;
    char version[ACL_PKG_VERSION_MAX_SIZE];
    assert_int_equal(aclFloatToFloat16(1.5F), 0x3e00);
    assert_int_equal(aclFloatToFloat16(-1e9F), 0xfbff);
    assert_int_equal(aclFloatToFloat16(NAN), 0x7bff);
    assert_true(aclFloat16ToFloat(0xc100) == -2.5F);
    assert_int_equal(aclDataTypeSize(ACL_BF16), 2);
    assert_int_equal(aclDataTypeSize(ACL_COMPLEX128), 16);
    assert_int_equal(aclDataTypeSize(ACL_DT_UNDEFINED), 0);
    OK(aclsysGetVersionStr("runtime", version));
    assert_string_equal(version, "1.17.0");
    FAILS(100000, aclrtGetVersion(NULL, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(init_counts_references),
        DEVICE_TEST(a_new_thread_has_no_context),
        DEVICE_TEST(threads_share_the_default_context_and_each_adds_a_reference),
        DEVICE_TEST(reset_finishes_work_then_frees_streams_events_and_memory),
        DEVICE_TEST(explicit_contexts_switch_device_and_alone_can_be_destroyed),
        DEVICE_TEST(streams_belong_to_their_context),
        DEVICE_TEST(device_facts_are_the_profiles),
        DEVICE_TEST(null_stale_and_foreign_handles_are_refused),
        DEVICE_TEST(the_last_error_and_message_are_per_thread),
        cmocka_unit_test(host_helpers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
