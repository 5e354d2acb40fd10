/* What a program can ask about the toolkit, a device, a failure and a pointer. */
#include "tests/driver/runtime/fixture.h"

static void the_chip_describes_itself(void **state)
{
    (void)state;
    const aclCannAttr *attributes;
    size_t count;
    int32_t answer;
    int64_t cores;
    OK(aclGetCannAttributeList(&attributes, &count));
    assert_int_equal(count, 3);
    for (size_t i = 0; i < count; i++) {
        OK(aclGetCannAttribute(attributes[i], &answer));
        assert_int_equal(answer, 1);
    }
    FAILS(ACL_ERROR_INVALID_PARAM, aclGetCannAttribute(ACL_CANN_ATTR_UNDEFINED, &answer));
    OK(aclGetDeviceCapability(0, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &cores));
    assert_int_equal(cores, 48);
    FAILS(ACL_ERROR_INVALID_PARAM, aclGetDeviceCapability(0, ACL_DEVICE_INFO_UNDEFINED, &cores));
    OK(aclrtGetDeviceCapability(0, ACL_FEATURE_TSCPU_TASK_UPDATE_SUPPORT_AIC_AIV, &answer));
    assert_int_equal(answer, ACL_DEV_FEATURE_NOT_SUPPORT);
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclrtGetDeviceCapability(0, 2, &answer));
    FAILS(ACL_ERROR_RT_INVALID_DEVICEID, aclrtGetDeviceCapability(99, 1, &answer));
}

static void chips_of_one_family_are_compatible(void **state)
{
    (void)state;
    const char *names[] = {aclrtGetSocName(), "Ascend910B4", "Ascend310P3", "/etc", ""};
    for (int i = 0; i < 5; i++) {
        int32_t compatible = -1;
        OK(aclrtCheckArchCompatibility(names[i], &compatible));
        assert_int_equal(compatible, i < 2);
    }
}

static void a_fault_has_details_until_the_reset(void **state)
{
    (void)state;
    aclrtErrorInfo info;
    assert_int_equal(sizeof info, 8 + 8 + 20 * 128);
    FAILS(ACL_ERROR_INVALID_PARAM, aclrtGetErrorVerbose(0, NULL));
    OK(aclrtGetErrorVerbose(0, &info));
    assert_int_equal(info.errorType, ACL_RT_NO_ERROR);
    OK(launch("vector_trap", NULL, 0, stream));
    FAILS(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, aclrtSynchronizeStream(stream));
    OK(aclrtGetErrorVerbose(0, &info));
    assert_int_equal(info.errorType, ACL_RT_ERROR_AICORE);
    assert_true(info.hasDetail && !info.tryRepair);
    assert_int_equal(info.detail.aicoreErrType, ACL_RT_AICORE_ERROR_SW);
    OK(aclrtResetDeviceForce(0));
    OK(aclrtGetErrorVerbose(0, &info));
    assert_int_equal(info.errorType, ACL_RT_NO_ERROR);
}

static aclrtMemLocation location_of(const void *pointer)
{
    aclrtPtrAttributes attributes;
    OK(aclrtPointerGetAttributes(pointer, &attributes));
    return attributes.location;
}

static void a_pointer_tells_where_it_leads(void **state)
{
    char *pinned;
    OK(aclrtSetDevice(3));
    char *device = device_zeros(64);
    OK(aclrtMallocHost((void **)&pinned, 64));
    assert_int_equal(location_of(device + 63).type, ACL_MEM_LOCATION_TYPE_DEVICE);
    assert_int_equal(location_of(device).id, 3);
    assert_int_equal(location_of(pinned + 63).type, ACL_MEM_LOCATION_TYPE_HOST);
    assert_int_equal(location_of((void *)&state).type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    OK(aclrtFree(device));
    OK(aclrtFreeHost(pinned));
    assert_int_equal(location_of(device).type, ACL_MEM_LOCATION_TYPE_UNREGISTERED);
    FAILS(ACL_ERROR_INVALID_PARAM, aclrtPointerGetAttributes(NULL, &(aclrtPtrAttributes){0}));
}

/* As clients' pools do: reserve the size of all free memory, and map pieces as they are needed. */
static void a_pool_grows_inside_one_reservation(void **state)
{
    (void)state;
    aclrtPhysicalMemProp prop = {.memAttr = ACL_HBM_MEM_HUGE,
                                 .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    aclrtDrvMemHandle pieces[2];
    size_t page, available, left, total;
    char *pool;
    OK(aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED, &page));
    OK(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    OK(aclrtReserveMemAddress((void **)&pool, available, 0, NULL, 1));
    OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < 2; i++) {
        OK(aclrtMallocPhysical(&pieces[i], page, &prop, 0));
        OK(aclrtMapMem(pool + i * page, page, 0, pieces[i], 0));
    }
    aclmdlRI model;
    OK(aclrtMemsetAsync(pool + page - 4, 8, 1, 8, stream));
    OK(launch("bump", pool + page, 1, stream));
    OK(aclmdlRICaptureEnd(stream, &model));
    OK(aclmdlRIExecute(model, -1));
    assert_int_equal(read_int(pool + page), 0x01010102);
    OK(aclrtGetMemInfo(ACL_HBM_MEM, &left, &total));
    assert_int_equal(available - left, 2 * page);
    for (size_t i = 0; i < 2; i++) {
        OK(aclrtUnmapMem(pool + i * page));
        OK(aclrtFreePhysical(pieces[i]));
    }
    OK(aclrtReleaseMemAddress(pool));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(the_chip_describes_itself),
        DEVICE_TEST(chips_of_one_family_are_compatible),
        DEVICE_TEST(a_fault_has_details_until_the_reset),
        DEVICE_TEST(a_pointer_tells_where_it_leads),
        DEVICE_TEST(a_pool_grows_inside_one_reservation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
