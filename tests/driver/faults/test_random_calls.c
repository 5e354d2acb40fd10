/*
 * Eight threads make seeded random calls, valid and not, and use and destroy each other's objects.
 * The sanitizers judge it. Only what a program may not share, such as host buffers, is private.
 */
#include <acl/acl_op_compiler.h>
#include <aclnnop/aclnn_neg.h>
#include <aclsim/graph.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "isa/base/file.h"
#include "tests/driver/runtime/fixture.h"

#define THREADS 8
#define CALLS 2000
#define SLOTS 3
#define BYTES 64
#define POLICY ACL_MEM_MALLOC_HUGE_FIRST

enum { STREAM, EVENT, MEMORY, CONTEXT, DESC, BUFFER, TENSOR, MODEL, PHYSICAL, CAPTURE, KINDS };

static void *_Atomic pool[KINDS][SLOTS];
static const int64_t dims[] = {BYTES / 4};
static char folder[] = "random-calls-XXXXXX", model_path[64], dump_path[64];
static char *own_path;
static uint64_t base_seed;
static _Thread_local uint64_t seed;

static uint32_t roll(uint32_t sides)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(seed >> 33) % sides;
}

/* Now and then a handle of another kind, or NULL. */
static void *any(int kind)
{
    uint32_t luck = roll(32);
    return luck ? pool[luck == 1 ? (int)roll(KINDS) : kind][roll(SLOTS)] : NULL;
}

static aclrtStream any_stream(void)
{
    return roll(2) ? any(STREAM) : NULL;
}

/* A copy would take NULL for a mistake, and anything else that is not the device's for the host's.
 */
static void *any_memory(void)
{
    return pool[MEMORY][roll(SLOTS)];
}

static size_t any_size(void)
{
    static const size_t odd[] = {0, 1, BYTES + 4096, SIZE_MAX};
    return roll(8) ? BYTES : odd[roll(4)];
}

static aclError destroy(int kind, void *handle)
{
    switch (kind) {
    case STREAM:
        return roll(2) ? aclrtDestroyStream(handle) : aclrtDestroyStreamForce(handle);
    case EVENT:
        return aclrtDestroyEvent(handle);
    case MEMORY:
        return aclrtFree(handle);
    case CONTEXT:
        return aclrtDestroyContext(handle);
    case DESC:
        aclDestroyTensorDesc(handle);
        return ACL_SUCCESS;
    case BUFFER:
        return aclDestroyDataBuffer(handle);
    case TENSOR:
        return aclDestroyTensor(handle);
    case MODEL:
        return aclmdlUnload((uint32_t)(uintptr_t)handle);
    case CAPTURE:
        return aclmdlRIDestroy(handle);
    default:
        return aclrtFreePhysical(handle);
    }
}

/* Other threads may queue on the stream meanwhile. */
static void *capture(aclrtStream on)
{
    aclmdlRI made = NULL;
    if (aclmdlRICaptureBegin(on, (aclmdlRICaptureMode)roll(3)))
        return NULL;
    launch("bump", any_memory(), 1, on);
    aclrtMemsetAsync(any_memory(), BYTES, 0, BYTES, on);
    return aclmdlRICaptureEnd(on, &made) ? NULL : made;
}

static void *make(int kind)
{
    void *made = NULL;
    uint32_t id = 0;
    aclrtPhysicalMemProp where = {.memAttr = ACL_HBM_MEM_HUGE,
                                  .location.type = ACL_MEM_LOCATION_TYPE_DEVICE};
    switch (kind) {
    case STREAM:
        return aclrtCreateStream(&made) ? NULL : made;
    case EVENT:
        return aclrtCreateEventExWithFlag(&made, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE) ? NULL
                                                                                       : made;
    case MEMORY:
        return aclrtMalloc(&made, any_size(), POLICY) ? NULL : made;
    case CONTEXT:
        return aclrtCreateContext(&made, roll(4) == 0) ? NULL : made;
    case DESC:
        return aclCreateTensorDesc(roll(8) ? ACL_FLOAT : ACL_INT8, 1, dims, ACL_FORMAT_ND);
    case BUFFER:
        return aclCreateDataBuffer(any_memory(), any_size());
    case TENSOR:
        return aclCreateTensor(dims, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, dims, 1, any_memory());
    case MODEL:
        return aclmdlLoadFromFile(model_path, &id) ? NULL : (void *)(uintptr_t)id;
    case CAPTURE:
        return capture(any(STREAM));
    default:
        return aclrtMallocPhysical(&made, 2 << 20, &where, 0) ? NULL : made;
    }
}

/* ---- The actions. Each gives its main call's code. ---- */

static aclError replace_one(void)
{
    int kind = (int)roll(KINDS);
    void *made = make(kind);
    if (made)
        destroy(kind, atomic_exchange(&pool[kind][roll(SLOTS)], made));
    return !made;
}

static aclError destroy_one(void)
{
    int kind = (int)roll(KINDS);
    return destroy(kind, any(kind));
}

static aclError choose_context(void)
{
    return roll(16) ? aclrtSetDevice(roll(16) ? 0 : (int32_t)roll(3) * 4 - 3)
                    : aclrtSetCurrentContext(any(CONTEXT));
}

static aclError start_over(void)
{
    switch (roll(32)) {
    case 0:
        return aclFinalize();
    case 1:
        return aclrtResetDeviceForce((int32_t)roll(3));
    default:
        return roll(2) ? aclInit(NULL) : aclrtResetDevice((int32_t)roll(2));
    }
}

static aclError use_event(void)
{
    aclrtEventRecordedStatus status;
    float ms;
    switch (roll(6)) {
    case 0:
        return aclrtStreamWaitEvent(any_stream(), any(EVENT));
    case 1:
        return aclrtQueryEventStatus(any(EVENT), &status);
    case 2:
        return aclrtEventElapsedTime(&ms, any(EVENT), any(EVENT));
    case 3:
        return aclrtSynchronizeEvent(any(EVENT));
    default:
        return aclrtRecordEvent(any(EVENT), any_stream());
    }
}

static aclError wait_for_work(void)
{
    aclrtStreamStatus status;
    switch (roll(4)) {
    case 0:
        return aclrtSynchronizeDevice();
    case 1:
        return aclrtStreamQuery(any_stream(), roll(8) ? &status : NULL);
    default:
        return aclrtSynchronizeStreamWithTimeout(any_stream(), (int32_t)roll(4) - 2);
    }
}

static aclError copy(void)
{
    char pageable[BYTES] = {0};
    void *pinned;
    switch (roll(4)) {
    case 0:
        return aclrtMemcpy(any_memory(), BYTES, pageable, any_size(), ACL_MEMCPY_HOST_TO_DEVICE);
    case 1:
        return aclrtMemcpyAsync(any_memory(), any_size(), any_memory(), any_size(),
                                ACL_MEMCPY_DEVICE_TO_DEVICE, any_stream());
    case 2:
        return aclrtMemsetAsync(any_memory(), any_size(), 0, any_size(), any_stream());
    default:
        if (aclrtMallocHost(&pinned, BYTES))
            return 1;
        aclError code = aclrtMemcpyAsync(pinned, BYTES, any_memory(), any_size(),
                                         ACL_MEMCPY_DEVICE_TO_HOST, any_stream());
        aclrtFreeHost(pinned);
        return code;
    }
}

static aclError map_memory(void)
{
    void *address;
    if (aclrtReserveMemAddress(&address, 2 << 20, 0, NULL, 1))
        return 1;
    aclError code = aclrtMapMem(address, 2 << 20, 0, any(PHYSICAL), 0);
    aclrtMemsetAsync(address, BYTES, 1, BYTES, any_stream());
    aclrtUnmapMem(address);
    aclrtReleaseMemAddress(address);
    return code;
}

static aclError run_kernel(void)
{
    static const char *const bad[] = {"vector_trap", "stuck", "none"};
    return launch(roll(8) ? "bump" : bad[roll(3)], any(MEMORY), 1, any_stream());
}

static void call_back(void *unused)
{
    (void)unused;
    aclrtGetDeviceCount(&(uint32_t){0});
}

static aclError queue_host_code(void)
{
    aclrtStream on = any_stream();
    uint64_t self = (uint64_t)pthread_self();
    if (roll(2))
        return aclrtLaunchHostFunc(on, call_back, NULL);
    aclrtSubscribeReport(self, on);
    aclError code = aclrtLaunchCallback(call_back, NULL, ACL_CALLBACK_NO_BLOCK, on);
    aclrtProcessReport(1);
    aclrtUnSubscribeReport(self, on);
    return code;
}

static aclError run_operator(void)
{
    aclTensorDesc *descs[] = {any(DESC), any(DESC)};
    aclDataBuffer *buffers[] = {any(BUFFER), any(BUFFER)};
    return aclopCompileAndExecuteV2(roll(8) ? "Abs" : "Add", 1, descs, buffers, 1, descs + 1,
                                    buffers + 1, NULL, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL,
                                    any_stream());
}

static aclError run_two_phases(void)
{
    uint64_t bytes;
    aclOpExecutor *executor;
    return aclnnNegGetWorkspaceSize(any(TENSOR), any(TENSOR), &bytes, &executor) ||
           aclnnNeg(NULL, bytes, executor, any_stream());
}

static aclError run_model(void)
{
    aclmdlDataset *in = aclmdlCreateDataset(), *out = aclmdlCreateDataset();
    aclDataBuffer *buffer = aclCreateDataBuffer(any_memory(), BYTES);
    uint32_t id = (uint32_t)(uintptr_t)any(MODEL);
    aclmdlAddDatasetBuffer(in, roll(4) ? buffer : any(BUFFER));
    aclmdlAddDatasetBuffer(out, buffer);
    aclError code =
        roll(2) ? aclmdlExecute(id, in, out) : aclmdlExecuteAsync(id, in, out, any_stream());
    aclDestroyDataBuffer(buffer);
    aclmdlDestroyDataset(in);
    aclmdlDestroyDataset(out);
    return code;
}

static aclError replay(void)
{
    return roll(2) ? aclmdlRIExecute(any(CAPTURE), -1)
                   : aclmdlRIExecuteAsync(any(CAPTURE), any_stream());
}

static aclError change_settings(void)
{
    size_t free_bytes, total_bytes;
    switch (roll(8)) {
    case 0:
        return aclmdlInitDump();
    case 1:
        return aclmdlSetDump(dump_path);
    case 2:
        return aclmdlFinalizeDump();
    case 3:
        return aclrtSetDeviceSatMode((aclrtFloatOverflowMode)roll(3));
    case 4:
        return aclrtSetStreamOverflowSwitch(any_stream(), roll(3));
    case 5:
        return aclrtGetOverflowStatus(any_memory(), any_size(), any_stream());
    case 6:
        return aclrtGetMemInfo(ACL_HBM_MEM, &free_bytes, &total_bytes);
    default:
        return aclGetRecentErrMsg() != NULL;
    }
}

static struct {
    aclError (*run)(void);
    uint32_t weight;
    atomic_int successes, failures;
} actions[] = {
    {replace_one, 24, 0, 0},
    {destroy_one, 2, 0, 0},
    {choose_context, 10, 0, 0},
    {start_over, 1, 0, 0},
    {use_event, 6, 0, 0},
    {wait_for_work, 6, 0, 0},
    {copy, 6, 0, 0},
    {map_memory, 2, 0, 0},
    {run_kernel, 4, 0, 0},
    {queue_host_code, 1, 0, 0},
    {run_operator, 6, 0, 0},
    {run_two_phases, 6, 0, 0},
    {run_model, 6, 0, 0},
    {change_settings, 4, 0, 0},
    {replay, 4, 0, 0},
};

static void *call_at_random(void *number)
{
    uint32_t total = 0;
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        total += actions[i].weight;
    seed = base_seed * THREADS + (uintptr_t)number;
    for (int call = 0; call < CALLS; call++) {
        size_t i = 0;
        for (uint32_t left = roll(total); left >= actions[i].weight; i++)
            left -= actions[i].weight;
        atomic_fetch_add(actions[i].run() ? &actions[i].failures : &actions[i].successes, 1);
    }
    return NULL;
}

/* ---- The tests ---- */

static void write_files(void)
{
    aclsim_graph *graph;
    aclsim_model *model;
    aclsim_tensor x, e, y;
    char text[200];
    snprintf(model_path, sizeof model_path, "%s/model.om", folder);
    snprintf(dump_path, sizeof dump_path, "%s/dump.json", folder);
    OK(aclsim_graph_new("pair", &graph, NULL));
    OK(aclsim_graph_input(graph, &(aclsim_tensor_info){"x", ACLSIM_F32, 1, {dims[0]}}, &x, NULL));
    OK(aclsim_graph_node(graph, &(aclsim_node){"Abs", .inputs = &x, .input_count = 1}, &e, 1,
                         NULL));
    OK(aclsim_graph_node(graph, &(aclsim_node){"SoftmaxV2", .inputs = &e, .input_count = 1}, &y, 1,
                         NULL));
    OK(aclsim_graph_output(graph, "y", y, NULL));
    OK(aclsim_graph_compile(graph, NULL, &model, NULL));
    OK(aclsim_model_save(model, model_path, NULL));
    aclsim_model_free(model);
    aclsim_graph_free(graph);
    snprintf(text, sizeof text, "{\"dump\": {\"dump_path\": \"%s\", \"dump_op_switch\": \"on\"}}",
             folder);
    OK(file_write(dump_path, text, strlen(text), NULL));
}

static void random_calls_leave_it_working(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    write_files();
    fixture_load_kernels();
    for (uintptr_t i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, call_at_random, (void *)i));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (!actions[i].successes || !actions[i].failures)
            fail_msg("action %zu succeeded %d times and failed %d times", i, actions[i].successes,
                     actions[i].failures);

    aclFinalize();
    OK(fixture_open(NULL));
    OK(launch("bump", counter, 2, stream));
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 2);
    OK(fixture_close(NULL));
}

/* The checker starts as the library loads, and so needs a process of its own. */
static int start_again(void)
{
    char log[64];
    snprintf(log, sizeof log, "%s/log", folder);
    int file = open(log, O_WRONLY | O_CREAT, 0666);
    dup2(file, STDOUT_FILENO);
    dup2(file, STDERR_FILENO);
    snprintf(log, sizeof log, "%s/trace.db", folder);
    setenv("ACLSIM_TRACE", log, 1);
    execl(own_path, own_path, "1", NULL);
    return 127;
}

static void also_with_the_checker_a_trace_and_faults(void **state)
{
    (void)state;
    int status = in_child(start_again, "ACLSIM_CHECK=1",
                          "ACLSIM_INJECT=kernel-fault:9,kernel-hang:19,dma-fault:9,device-lost:200,"
                          "acl*:5000,acl*:9000");
    char log[64];
    byte_buffer text = {0};
    snprintf(log, sizeof log, "%s/log", folder);
    OK(file_read(log, 1 << 30, &text, NULL));
    const char *report = strstr(text.data, "Sanitizer");
    bool injected = strstr(text.data, "injecting device-lost");
    if (status)
        fprintf(stderr, "%.20000s\n",
                report ? report : text.data + (text.size > 2000 ? text.size - 2000 : 0));
    buffer_free(&text);
    assert_int_equal(status, 0);
    assert_true(injected);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind, (void)place;
    return remove(path);
}

/* With a seed as its argument, it makes only the calls. */
int main(int argc, char **argv)
{
    const struct CMUnitTest both[] = {
        cmocka_unit_test(also_with_the_checker_a_trace_and_faults),
        cmocka_unit_test(random_calls_leave_it_working),
    };
    const struct CMUnitTest one[] = {cmocka_unit_test(random_calls_leave_it_working)};
    own_path = argv[0];
    base_seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    if (!mkdtemp(folder))
        return 1;
    int failures = argc > 1 ? cmocka_run_group_tests(one, NULL, NULL)
                            : cmocka_run_group_tests(both, NULL, NULL);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures;
}
