/* What is fixed for a whole process: its environment, acl.json, trace, exit and forks. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/driver/runtime/fixture.h"

/* This process never calls ACL itself, so each child starts afresh. */
#define CONFIG "test_process.json"
#define TRACE "test_process.db"

static aclError init_with(const char *text)
{
    FILE *file = fopen(CONFIG, "w");
    if (!file)
        return -1;
    fputs(text, file);
    fclose(file);
    aclError code = aclInit(CONFIG);
    unlink(CONFIG);
    return code;
}

static int count_devices(void)
{
    uint32_t count = 0;
    return aclrtGetDeviceCount(&count) ? 100 : (int)count;
}

static void variables_choose_the_visible_devices(void **state)
{
    (void)state;
    assert_int_equal(in_child(count_devices, "ACLSIM_DEVICES=3", NULL), 3);
    assert_int_equal(in_child(count_devices, "ASCEND_RT_VISIBLE_DEVICES=1,4,7", NULL), 3);
    assert_int_equal(in_child(count_devices, "ASCEND_RT_VISIBLE_DEVICES=1,2, 3", NULL), 2);
    assert_int_equal(in_child(count_devices, "ASCEND_RT_VISIBLE_DEVICES=2,1", NULL), 1);
    assert_int_equal(in_child(count_devices, "ASCEND_RT_VISIBLE_DEVICES=0,2", "ACLSIM_DEVICES=2"),
                     1);
}

static int refuses_to_start(void)
{
    EXPECT(aclInit(NULL) == 100000);
    const char *words = getenv("WORDS");
    EXPECT(words && strstr(aclGetRecentErrMsg(), words));
    EXPECT(aclrtSetDevice(0) == 100000 && !aclrtGetSocName());
    return 0;
}

static void bad_options_are_named(void **state)
{
    (void)state;
    OK(in_child(refuses_to_start, "ACLSIM_MODE=fast", "WORDS=ACLSIM_MODE: 'fast' is not one of"));
    OK(in_child(refuses_to_start, "ACLSIM_THREADS=0", "WORDS=ACLSIM_THREADS"));
    OK(in_child(refuses_to_start, "ACLSIM_VECTOR_UNIT=vhdl", "WORDS=is not one of"));
    OK(in_child(refuses_to_start, "ACLSIM_SET=no_such_key=1", "WORDS=no_such_key"));
    OK(in_child(refuses_to_start, "ACLSIM_SOC=Pentium", "WORDS=Pentium"));
}

static int start_kernels(void)
{
    EXPECT(aclrtSetDevice(0) == 0);
    fixture_load_kernels();
    counter = device_zeros(64);
    return launch("bump", counter, 6, NULL);
}

static int read_without_waiting(void)
{
    return start_kernels() ? 100 : read_int(counter);
}

static void the_eager_schedule_hides_a_missing_synchronise(void **state)
{
    (void)state;
    assert_int_equal(in_child(read_without_waiting, NULL, NULL), 0);
    assert_int_equal(in_child(read_without_waiting, "ACLSIM_SCHEDULE=Eager", NULL), 6);
    assert_int_equal(in_child(read_without_waiting, "ASCEND_LAUNCH_BLOCKING=1", NULL), 6);
}

static int act_as_a_310p(void)
{
    size_t free, total;
    EXPECT(strcmp(aclrtGetSocName(), "Ascend310P3") == 0);
    EXPECT(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_INFNAN) == 207000);
    EXPECT(aclrtSetDevice(0) == 0);
    EXPECT(aclrtSetStreamOverflowSwitch(NULL, 1) == 207000);
    EXPECT(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total) == 0 && total == 100 << 20);
    EXPECT(aclrtGetMemInfo(ACL_DDR_MEM, &free, &total) == 0 && total == 100 << 20);
    return 0;
}

static int mode_set_before_the_device(void)
{
    aclrtFloatOverflowMode mode;
    EXPECT(aclrtGetDeviceSatMode(&mode) == 0 && mode == ACL_RT_OVERFLOW_MODE_SATURATION);
    EXPECT(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_INFNAN) == 0 && aclrtSetDevice(0) == 0);
    EXPECT(aclrtGetDeviceSatMode(&mode) == 0 && mode == ACL_RT_OVERFLOW_MODE_INFNAN);
    return 0;
}

static int outlast_the_limit(void)
{
    EXPECT(start_kernels() == 0 && aclrtSetOpExecuteTimeOut(1) == 0);
    EXPECT(launch("spin", NULL, 6000000, NULL) == 0);
    EXPECT(aclrtSynchronizeDevice() == 507034);
    return 0;
}

static void the_profile_sets_what_the_chip_can_do(void **state)
{
    (void)state;
    OK(in_child(act_as_a_310p, "ACLSIM_SOC=ascend310p3", "ACLSIM_SET=l2_mib=4,hbm_mib=100"));
    OK(in_child(mode_set_before_the_device, "ACLSIM_OVERFLOW=saturate", NULL));
    OK(in_child(outlast_the_limit, "ACLSIM_SET=clock_mhz=10", NULL));
}

static int read_configs(void)
{
    const char *config = "\xef\xbb\xbf{\"defaultDevice\": {\"default_device\": \"3\"}}\r\n";
    int32_t id = -1;
    EXPECT(aclInit("missing.json") == 100003);
    EXPECT(init_with("{\n\"dump\": ") == 100006 && strstr(aclGetRecentErrMsg(), CONFIG ":2:"));
    EXPECT(init_with("{\"dump\": 1}") == 100009);
    EXPECT(init_with("{\"profiler\": []}") == 100010);
    EXPECT(init_with(config) == 0);
    EXPECT(aclrtGetDevice(&id) == 0 && id == 3);
    EXPECT(aclFinalize() == 0 && aclrtGetDevice(&id) == 107002);
    EXPECT(init_with("{}") == 100000);
    EXPECT(init_with(config) == 0);
    return 0;
}

static void acl_json_is_read_and_must_not_change(void **state)
{
    (void)state;
    OK(in_child(read_configs, NULL, NULL));
}

static int use_parents_device(void)
{
    EXPECT(aclrtSynchronizeDevice() == 507899 && strstr(aclGetRecentErrMsg(), "forked"));
    EXPECT(aclrtSetDevice(1) == 507899 && aclrtFree(counter) == 507899);
    return 0;
}

static int fork_before_and_after(void)
{
    EXPECT(aclInit(NULL) == 0);
    EXPECT(in_child(start_kernels, NULL, NULL) == 0);
    EXPECT(start_kernels() == 0);
    EXPECT(in_child(use_parents_device, NULL, NULL) == 0);
    EXPECT(aclrtSynchronizeDevice() == 0 && read_int(counter) == 6);
    return 0;
}

static void a_child_can_use_devices_only_if_its_parent_opened_none(void **state)
{
    (void)state;
    OK(in_child(fork_before_and_after, NULL, NULL));
}

static void late_destructor(void)
{
    if (launch("bump", counter, 1, NULL) || aclrtSynchronizeDevice() || read_int(counter) != 7 ||
        aclrtFree(counter) || aclrtResetDevice(0))
        _exit(2);
}

static int leave_work_queued(void)
{
    atexit(late_destructor);
    EXPECT(start_kernels() == 0);
    EXPECT(aclrtSetDevice(9) == 107001);
    return aclrtMemsetAsync((char *)counter + 8, 8, 0, 8, NULL);
}

static int32_t *pinned;

static void read_pinned_late(void)
{
    _exit(aclrtSynchronizeDevice() ? 100 : *pinned);
}

static int leave_a_copy_queued(void)
{
    atexit(read_pinned_late);
    EXPECT(start_kernels() == 0 && aclrtMallocHost((void **)&pinned, 4) == 0);
    *pinned = 0;
    return aclrtMemcpyAsync(pinned, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST, NULL);
}

static void a_late_destructor_gets_the_results_that_it_waits_for(void **state)
{
    (void)state;
    assert_int_equal(in_child(leave_a_copy_queued, NULL, NULL), 6);
}

static void assert_query(const char *sql, const char *expected)
{
    sqlite3 *db;
    sqlite3_stmt *query;
    OK(sqlite3_open_v2(TRACE, &db, SQLITE_OPEN_READONLY, NULL));
    OK(sqlite3_prepare_v2(db, sql, -1, &query, NULL));
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    assert_non_null(sqlite3_column_text(query, 0));
    assert_string_equal((const char *)sqlite3_column_text(query, 0), expected);
    sqlite3_finalize(query);
    sqlite3_close(db);
}

static void exit_finishes_the_work_and_the_trace(void **state)
{
    (void)state;
    unlink(TRACE);
    OK(in_child(start_kernels, "ACLSIM_TRACE=" TRACE, "ACLSIM_TRACE_LEVEL=instruction"));
    assert_query("SELECT count(*) FROM instructions WHERE text LIKE 'st_gm%'", "1");
    unlink(TRACE);
    OK(in_child(leave_work_queued, "ACLSIM_TRACE=" TRACE, NULL));
    assert_query("SELECT group_concat(k.name || ' ' || c.name) FROM kernels k JOIN api_calls c"
                 " ON c.id = k.api_call_id WHERE k.start_ns > c.start_ns AND k.duration_ns > 0",
                 "bump aclrtLaunchKernel,bump aclrtLaunchKernel");
    assert_query("SELECT group_concat(kind || bytes) FROM (SELECT * FROM copies ORDER BY id)",
                 "memset64,memset8,device_to_host4");
    assert_query("SELECT group_concat(name || result) FROM api_calls WHERE result",
                 "aclrtSetDevice107001");
    unlink(TRACE);
}

static int write_log(void)
{
    char path[64], line[200] = "";
    ACL_APP_LOG(ACL_INFO, "too quiet");
    ACL_APP_LOG(ACL_WARNING, "%d apples", 3);
    snprintf(path, sizeof path, "test_process.logs/plog-%d.log", (int)getpid());
    FILE *file = fopen(path, "r");
    EXPECT(file);
    bool found =
        fgets(line, sizeof line, file) && strstr(line, "[WARNING]") && strstr(line, "3 apples");
    fclose(file);
    EXPECT(found && unlink(path) == 0 && rmdir("test_process.logs") == 0);
    return 0;
}

static void the_log_follows_its_variables(void **state)
{
    (void)state;
    OK(in_child(write_log, "ASCEND_GLOBAL_LOG_LEVEL=2",
                "ASCEND_PROCESS_LOG_PATH=test_process.logs"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_choose_the_visible_devices),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(the_eager_schedule_hides_a_missing_synchronise),
        cmocka_unit_test(the_profile_sets_what_the_chip_can_do),
        cmocka_unit_test(acl_json_is_read_and_must_not_change),
        cmocka_unit_test(a_child_can_use_devices_only_if_its_parent_opened_none),
        cmocka_unit_test(exit_finishes_the_work_and_the_trace),
        cmocka_unit_test(a_late_destructor_gets_the_results_that_it_waits_for),
        cmocka_unit_test(the_log_follows_its_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
