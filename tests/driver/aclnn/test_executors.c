/* The lives of aclnn's objects and executors. */
#include <acl/acl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "driver/include/aclnnop/aclnn_argsort.h"
#include "driver/include/aclnnop/aclnn_cat.h"
#include "driver/include/aclnnop/aclnn_mul.h"
#include "driver/include/aclnnop/aclnn_trans_matmul_weight.h"

#define OK(call) assert_int_equal(call, ACLNN_SUCCESS)
#define REFUSED(call, code, words)                                                                 \
    do {                                                                                           \
        assert_int_equal(call, ACLNN_ERR_##code);                                                  \
        assert_non_null(strstr(aclGetRecentErrMsg(), words));                                      \
    } while (0)

enum { COUNT = 256 };
static float *memory; /* on the device; it starts as 0, 1, 2... */
static uint64_t size;
static aclOpExecutor *executor;

static int set_up(void **state)
{
    (void)state;
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i;
    return aclrtSetDevice(0) ||
           aclrtMalloc((void **)&memory, sizeof values, ACL_MEM_MALLOC_HUGE_FIRST) ||
           aclrtMemcpy(memory, sizeof values, values, sizeof values, ACL_MEMCPY_HOST_TO_DEVICE);
}

static int tear_down(void **state)
{
    (void)state;
    return aclrtFree(memory) || aclrtResetDevice(0);
}

static aclTensor *vector(int64_t length, aclDataType type, void *data)
{
    return aclCreateTensor(&length, 1, type, NULL, 0, ACL_FORMAT_ND, &length, 1, data);
}

static int at(int index)
{
    float value;
    OK(aclrtSynchronizeStream(NULL));
    OK(aclrtMemcpy(&value, sizeof value, memory + index, sizeof value, ACL_MEMCPY_DEVICE_TO_HOST));
    return (int)value;
}

static void a_tensor_tells_what_it_was_made_of(void **state)
{
    (void)state;
    aclTensor *tensor = aclCreateTensor((int64_t[]){2, 3}, 2, ACL_INT16, NULL, 5, ACL_FORMAT_NCHW,
                                        &(int64_t){11}, 1, memory);
    aclnnStatus (*const getters[])(const aclTensor *, int64_t **, uint64_t *) = {
        aclGetViewShape, aclGetViewStrides, aclGetStorageShape};
    const int64_t expected[][3] = {{2, 2, 3}, {2, 3, 1}, {1, 11}};
    for (int i = 0; i < 3; i++) {
        int64_t *values;
        OK(getters[i](tensor, &values, &size));
        assert_int_equal(size, expected[i][0]);
        assert_memory_equal(values, &expected[i][1], size * sizeof *values);
        free(values);
    }
    int64_t offset;
    aclFormat format = ACL_FORMAT_UNDEFINED;
    aclDataType type = ACL_DT_UNDEFINED;
    void *data;
    OK(aclGetViewOffset(tensor, &offset) || aclGetFormat(tensor, &format) ||
       aclGetDataType(tensor, &type));
    assert_true(offset == 5 && format == ACL_FORMAT_NCHW && type == ACL_INT16);
    OK(aclInitTensor(tensor, NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, memory + 1));
    OK(aclGetRawTensorAddr(tensor, &data));
    assert_ptr_equal(data, memory + 1);
    REFUSED(aclGetFormat(NULL, &format), PARAM_NULLPTR, "tensor");
    OK(aclDestroyTensor(tensor));
    REFUSED(aclGetFormat(tensor, &format), PARAM_INVALID, "tensor");
    REFUSED(aclDestroyTensor(tensor), PARAM_INVALID, "tensor");
    OK(aclDestroyTensor(NULL));
}

static void constructors_refuse_nonsense(void **state)
{
    (void)state;
    assert_null(vector(-1, ACL_FLOAT, memory));
    assert_null(
        aclCreateTensor((int64_t[9]){0}, 9, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
    assert_null(aclCreateTensor(NULL, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL));
    assert_null(aclCreateScalar(NULL, ACL_FLOAT));
    assert_null(aclCreateScalar(&size, ACL_STRING));
    assert_null(aclCreateIntArray(NULL, 1));
    assert_null(aclCreateIntArray(&(int64_t){0}, UINT64_MAX));
}

static void arrays_have_sizes_and_lists_own_their_members(void **state)
{
    (void)state;
    OK(aclnnInit(NULL));
    aclIntArray *ints = aclCreateIntArray((int64_t[]){17, 33}, 2);
    aclFloatArray *floats = aclCreateFloatArray((float[3]){0}, 3);
    aclBoolArray *bools = aclCreateBoolArray(NULL, 0);
    const aclScalar *scalar = aclCreateScalar(&(int32_t){1}, ACL_INT32);
    const aclTensor *tensor = vector(1, ACL_FLOAT, memory);
    aclScalarList *scalars = aclCreateScalarList(&scalar, 1);
    aclTensorList *tensors = aclCreateTensorList((const aclTensor *[]){tensor, tensor}, 2);
    uint64_t sizes[6];
    OK(aclGetIntArraySize(ints, &sizes[0]) || aclGetFloatArraySize(floats, &sizes[1]) ||
       aclGetBoolArraySize(bools, &sizes[2]) || aclGetScalarListSize(scalars, &sizes[3]) ||
       aclGetTensorListSize(tensors, &sizes[4]) || aclnnCalculateMatmulWeightSize(ints, &sizes[5]));
    assert_memory_equal(sizes, ((uint64_t[]){2, 3, 0, 1, 2, UINT64_C(32) * 48}), sizeof sizes);
    OK(aclnnCalculateMatmulWeightSizeV2(ints, ACL_INT8, &size));
    assert_int_equal(size, 32 * 64);
    OK(aclDestroyIntArray(ints) || aclDestroyFloatArray(floats) || aclDestroyBoolArray(bools) ||
       aclDestroyScalarList(scalars) || aclDestroyTensorList(tensors));
    REFUSED(aclDestroyScalar(scalar), PARAM_INVALID, "scalar");
    REFUSED(aclDestroyTensor(tensor), PARAM_INVALID, "tensor");
    OK(aclnnFinalize());
}

static void an_executor_runs_once(void **state)
{
    (void)state;
    aclTensor *x = vector(8, ACL_FLOAT, memory);
    REFUSED(aclnnInplaceMulGetWorkspaceSize(x, x, NULL, &executor), PARAM_NULLPTR, "workspaceSize");
    REFUSED(aclnnInplaceMulGetWorkspaceSize(x, x, &size, NULL), PARAM_NULLPTR, "executor");
    OK(aclnnInplaceMulGetWorkspaceSize(x, x, &size, &executor));
    assert_int_equal(size, 0);
    OK(aclDestroyTensor(x));
    OK(aclnnInplaceMul(NULL, 0, executor, NULL));
    REFUSED(aclnnInplaceMul(NULL, 0, executor, NULL), PARAM_INVALID, "runs once");
    REFUSED(aclnnInplaceMul(NULL, 0, NULL, NULL), PARAM_NULLPTR, "executor");
    assert_int_equal(at(3), 9);
}

static void a_bad_workspace_leaves_the_executor_usable(void **state)
{
    (void)state;
    aclTensor *x = vector(4, ACL_FLOAT, memory), *order = vector(4, ACL_INT64, memory + 8);
    OK(aclnnArgsortGetWorkspaceSize(x, 0, true, order, &size, &executor));
    assert_true(size > 0);
    void *workspace;
    OK(aclrtMalloc(&workspace, size, ACL_MEM_MALLOC_HUGE_FIRST));
    REFUSED(aclnnArgsort(workspace, size - 1, executor, NULL), PARAM_INVALID, "workspaceSize");
    REFUSED(aclnnArgsort(NULL, size, executor, NULL), PARAM_NULLPTR, "workspace");
    REFUSED(aclnnArgsort((char *)workspace + 64, size, executor, NULL), PARAM_INVALID, "workspace");
    REFUSED(aclnnArgsort(&size, size, executor, NULL), PARAM_INVALID, "workspace");
    REFUSED(aclnnArgsort(workspace, size, executor, x), RUNTIME_ERROR, "stream");
    OK(aclnnArgsort(workspace, size, executor, NULL));
    int64_t result[4];
    OK(aclrtSynchronizeStream(NULL));
    OK(aclrtMemcpy(result, sizeof result, memory + 8, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_memory_equal(result, ((int64_t[]){3, 2, 1, 0}), sizeof result);
    OK(aclrtFree(workspace) || aclDestroyTensor(x) || aclDestroyTensor(order));
}

static void memory_freed_between_the_phases_is_refused(void **state)
{
    (void)state;
    void *data;
    OK(aclrtMalloc(&data, 32, ACL_MEM_MALLOC_HUGE_FIRST));
    aclTensor *x = vector(8, ACL_FLOAT, memory), *other = vector(8, ACL_FLOAT, data);
    OK(aclnnInplaceMulGetWorkspaceSize(x, other, &size, &executor) || aclrtFree(data));
    REFUSED(aclnnInplaceMul(NULL, 0, executor, NULL), PARAM_INVALID, "other");
    OK(aclDestroyAclOpExecutor(executor) || aclDestroyTensor(x) || aclDestroyTensor(other));
}

static void a_repeatable_executor_takes_new_addresses(void **state)
{
    (void)state;
    aclTensor *x = vector(8, ACL_FLOAT, NULL), *y = vector(8, ACL_FLOAT, memory + 8);
    aclTensor *out = vector(8, ACL_FLOAT, memory + 100);
    OK(aclnnMulGetWorkspaceSize(x, y, out, &size, &executor));
    OK(aclSetAclOpExecutorRepeatable(executor));
    REFUSED(aclnnMul(NULL, 0, executor, NULL), PARAM_NULLPTR, "self");
    OK(aclSetInputTensorAddr(executor, 0, x, memory + 2) || aclnnMul(NULL, 0, executor, NULL));
    OK(aclSetOutputTensorAddr(executor, 0, out, memory + 110));
    OK(aclSetTensorAddr(executor, 1, y, memory + 20) || aclnnMul(NULL, 0, executor, NULL));
    OK(aclSetRawTensorAddr(out, memory + 120) || aclnnMul(NULL, 0, executor, NULL));
    assert_true(at(101) == 3 * 9 && at(111) == 3 * 21 && at(121) == 3 * 21);
    REFUSED(aclSetOutputTensorAddr(executor, 1, out, memory), PARAM_INVALID, "index 1");
    OK(aclSetOutputTensorAddr(executor, 0, out, memory + 21));
    REFUSED(aclnnMul(NULL, 0, executor, NULL), PARAM_INVALID, "other overlaps");
    OK(aclDestroyAclOpExecutor(executor));
    REFUSED(aclnnMul(NULL, 0, executor, NULL), PARAM_INVALID, "executor");
    OK(aclDestroyTensor(x) || aclDestroyTensor(y) || aclDestroyTensor(out));
}

static void the_members_of_a_list_take_new_addresses(void **state)
{
    (void)state;
    aclTensor *parts[] = {vector(2, ACL_FLOAT, memory), vector(2, ACL_FLOAT, memory)};
    aclTensorList *list = aclCreateTensorList((const aclTensor *const *)parts, 2);
    aclTensor *out = vector(4, ACL_FLOAT, memory + 100);
    OK(aclnnCatGetWorkspaceSize(list, 0, out, &size, &executor) ||
       aclSetAclOpExecutorRepeatable(executor));
    OK(aclSetDynamicInputTensorAddr(executor, 0, 0, list, memory + 30));
    OK(aclSetInputTensorAddr(executor, 1, parts[1], memory + 40));
    OK(aclSetTensorAddr(executor, 2, out, memory + 200) || aclnnCat(NULL, 0, executor, NULL));
    assert_true(at(201) == 31 && at(202) == 40);
    REFUSED(aclSetDynamicTensorAddr(executor, 0, 2, list, memory), PARAM_INVALID, "relativeIndex");
    OK(aclDestroyAclOpExecutor(executor) || aclDestroyTensorList(list) || aclDestroyTensor(out));
}

static void a_capture_outlives_the_executor_and_its_tensors(void **state)
{
    (void)state;
    aclrtStream stream;
    aclmdlRI model;
    aclTensor *x = vector(8, ACL_FLOAT, memory);
    void *workspace = memory + 128;
    OK(aclrtCreateStream(&stream));
    OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
    OK(aclnnInplaceMulGetWorkspaceSize(x, x, &size, &executor));
    OK(aclnnInplaceMul(workspace, size, executor, stream) || aclDestroyTensor(x));
    OK(aclmdlRICaptureEnd(stream, &model));
    assert_int_equal(at(3), 3);
    OK(aclmdlRIExecuteAsync(model, NULL));
    OK(aclmdlRIExecuteAsync(model, NULL));
    assert_int_equal(at(3), 81);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_tensor_tells_what_it_was_made_of),
        TEST(constructors_refuse_nonsense),
        TEST(arrays_have_sizes_and_lists_own_their_members),
        TEST(an_executor_runs_once),
        TEST(a_capture_outlives_the_executor_and_its_tensors),
        TEST(a_bad_workspace_leaves_the_executor_usable),
        TEST(memory_freed_between_the_phases_is_refused),
        TEST(a_repeatable_executor_takes_new_addresses),
        TEST(the_members_of_a_list_take_new_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
