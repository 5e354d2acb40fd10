/* Stream capture and replay. */

#include "driver/runtime/stream.h"
#include "tests/driver/runtime/fixture.h"

#define GLOBAL ACL_MODEL_RI_CAPTURE_MODE_GLOBAL
#define RELAXED ACL_MODEL_RI_CAPTURE_MODE_RELAXED
#define THREAD_LOCAL ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL

static aclmdlRI model;
static aclrtContext context;

static void begin(void)
{
    OK(aclmdlRICaptureBegin(stream, GLOBAL));
}

static void end(void)
{
    OK(aclmdlRICaptureEnd(stream, &model));
}

static aclmdlRICaptureStatus status_of(aclrtStream on)
{
    aclmdlRICaptureStatus status;
    OK(aclmdlRICaptureGetInfo(on, &status, NULL));
    return status;
}

static aclrtEvent recorded_on(aclrtStream on)
{
    aclrtEvent event = NULL;
    OK(aclrtCreateEvent(&event));
    OK(aclrtRecordEvent(event, on));
    return event;
}

static void follow(aclrtStream later, aclrtStream earlier)
{
    aclrtEvent event = recorded_on(earlier);
    OK(aclrtStreamWaitEvent(later, event));
    OK(aclrtDestroyEvent(event));
}

static float replay_ms(void)
{
    float ms;
    aclrtEvent start = recorded_on(stream);
    OK(aclmdlRIExecuteAsync(model, stream));
    aclrtEvent stop = recorded_on(stream);
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtEventElapsedTime(&ms, start, stop));
    return ms;
}

static void tasks_run_at_each_replay_and_not_before(void **state)
{
    (void)state;
    aclmdlRI seen;
    OK(launch("bump", counter, 100, stream));
    begin();
    OK(launch("bump", counter, 1, stream));
    OK(aclmdlRICaptureGetInfo(stream, NULL, &seen));
    assert_int_equal(status_of(stream), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
    end();
    assert_ptr_equal(seen, model);
    assert_int_equal(status_of(stream), ACL_MODEL_RI_CAPTURE_STATUS_NONE);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 100);

    OK(aclmdlRIExecute(model, -1));
    assert_int_equal(read_int(counter), 101);
    OK(aclmdlRIExecuteAsync(model, stream));
    OK(aclmdlRIExecuteAsync(model, NULL));
    OK(aclmdlRIDestroy(model));
    assert_int_equal(read_int(counter), 101);
    OK(aclrtSynchronizeDevice());
    assert_int_equal(read_int(counter), 103);
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclmdlRIExecuteAsync(model, stream));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclmdlRIDestroy(model));
    FAILS(ACL_ERROR_INVALID_PARAM, aclmdlRIDestroy(NULL));
}

static void triple(void *number)
{
    *(int32_t *)number *= 3;
}

static void copies_and_host_functions_see_new_data(void **state)
{
    (void)state;
    int32_t *host;
    OK(aclrtMallocHost((void **)&host, 4));
    begin();
    OK(aclrtMemcpyAsync(counter, 4, host, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtMemcpyAsync(host, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    OK(aclrtLaunchHostFunc(stream, triple, host));
    end();
    for (int32_t i = 0; i < 3; i++) {
        *host = i;
        OK(aclmdlRIExecuteAsync(model, stream));
        OK(aclrtSynchronizeStream(stream));
        assert_int_equal(*host, (i + 1) * 3);
    }
    OK(aclrtFreeHost(host));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclmdlRIExecuteAsync(model, stream));
    assert_message_has("captured task 0");
}

static void a_replay_costs_the_host_one_launch(void **state)
{
    (void)state;
    begin();
    int64_t start_ns = rt_now_ns();
    for (int i = 0; i < 3000; i++) /* more than a queue holds */
        OK(launch("bump", counter, 1, stream));
    int64_t launch_ns = (rt_now_ns() - start_ns) / 3000;
    end();
    start_ns = rt_now_ns();
    OK(aclmdlRIExecuteAsync(model, stream));
    assert_in_range(rt_now_ns() - start_ns, launch_ns / 2, launch_ns * 3 / 2);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 3000);
}

static void branches_overlap_and_keep_their_order(void **state)
{
    (void)state;
    aclrtStream side = new_stream(), far = new_stream();
    void *copy = device_zeros(4);
    begin();
    keep_busy(stream);
    end();
    float alone_ms = replay_ms();

    begin();
    follow(side, stream);
    assert_int_equal(status_of(side), ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
    keep_busy(stream);
    keep_busy(side);
    OK(launch("bump", counter, 1, side));
    follow(far, side);
    OK(launch("bump", counter, 10, far));
    follow(stream, far);
    OK(aclrtMemcpyAsync(copy, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    end();
    OK(aclrtDestroyStream(side));
    OK(aclrtDestroyStream(far));
    for (int i = 1; i < 3; i++) {
        assert_true(replay_ms() < 1.2F * alone_ms);
        assert_int_equal(read_int(copy), 11 * i);
    }
    OK(aclmdlRIExecuteAsync(model, stream));
    OK(aclmdlRIDestroy(model));
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(copy), 33);
}

static void replays_of_one_capture_take_turns(void **state)
{
    (void)state;
    aclrtStream other = new_stream();
    begin();
    OK(launch("bump", counter, 1, stream));
    end();
    keep_busy(stream);
    OK(aclmdlRIExecuteAsync(model, stream));
    OK(aclmdlRIExecuteAsync(model, other));
    OK(aclrtSynchronizeStream(other));
    assert_int_equal(read_int(counter), 2);
}

static void a_fault_in_a_branch_reaches_the_stream(void **state)
{
    (void)state;
    aclrtStream side = new_stream();
    begin();
    follow(side, stream);
    OK(launch("cube_trap", NULL, 0, side));
    follow(stream, side);
    end();
    OK(aclmdlRIExecuteAsync(model, stream));
    FAILS(ACL_ERROR_RT_AICORE_EXCEPTION, aclrtSynchronizeStream(stream));
    OK(aclrtSynchronizeDevice());
}

static void a_branch_must_come_back(void **state)
{
    (void)state;
    aclrtStream side = new_stream();
    for (int rejoins = 0; rejoins < 2; rejoins++) {
        begin();
        follow(side, stream);
        if (rejoins)
            follow(stream, side);
        OK(launch("bump", counter, 1, side));
        FAILS(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, aclmdlRICaptureEnd(side, &model));
        FAILS(ACL_ERROR_RT_STREAM_UNJOINED, aclmdlRICaptureEnd(stream, &model));
        assert_null(model);
        OK(aclrtSynchronizeDevice());
    }
    assert_int_equal(read_int(counter), 0);
}

static void refused_calls_leave_the_capture_whole(void **state)
{
    (void)state;
    int32_t pageable = 0;
    aclrtStreamStatus stream_status;
    aclrtEventRecordedStatus event_status;
    aclmdlRI open;
    FAILS(ACL_ERROR_RT_STREAM_NOT_CAPTURED, aclmdlRICaptureEnd(stream, &model));
    FAILS(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, aclmdlRICaptureBegin(NULL, GLOBAL));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclmdlRICaptureBegin(stream, 3));
    begin();
    end();
    begin();
    aclrtEvent event = recorded_on(stream);
    OK(aclmdlRICaptureGetInfo(stream, NULL, &open));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclmdlRICaptureBegin(stream, GLOBAL));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclrtSynchronizeStream(stream));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclrtSynchronizeDevice());
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclrtStreamQuery(stream, &stream_status));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclrtDestroyStream(stream));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURED, aclmdlRIExecuteAsync(model, stream));
    FAILS(ACL_ERROR_RT_EVENT_CAPTURED, aclrtSynchronizeEvent(event));
    FAILS(ACL_ERROR_RT_EVENT_CAPTURED, aclrtQueryEventStatus(event, &event_status));
    FAILS(ACL_ERROR_RT_MODEL_CAPTURED, aclmdlRIExecuteAsync(open, NULL));
    FAILS(ACL_ERROR_RT_MODEL_CAPTURED, aclmdlRIDestroy(open));
    FAILS(ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, aclrtMemset(counter, 4, 1, 4));
    FAILS(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
          aclrtMemcpyAsync(counter, 4, &pageable, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    FAILS(ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC,
          aclrtMemcpyAsync(counter, 4, &pageable, 4, ACL_MEMCPY_HOST_TO_DEVICE, NULL));
    FAILS(ACL_ERROR_RT_FEATURE_NOT_SUPPORT,
          aclrtLaunchCallback(triple, &pageable, ACL_CALLBACK_BLOCK, stream));
    OK(launch("bump", counter, 1, stream));
    end();
    OK(aclmdlRIExecute(model, -1));
    assert_int_equal(read_int(counter), 1);
}

static void a_wait_across_the_edge_spoils_the_capture(void **state)
{
    (void)state;
    aclrtStream other = new_stream();
    aclrtEvent outside = recorded_on(other);
    begin();
    FAILS(ACL_ERROR_RT_CAPTURE_DEPENDENCY, aclrtStreamWaitEvent(stream, outside));
    assert_int_equal(status_of(stream), ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
    FAILS(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, launch("bump", counter, 1, stream));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, aclmdlRICaptureEnd(stream, &model));

    begin();
    aclrtEvent inside = recorded_on(stream);
    OK(aclmdlRICaptureBegin(other, GLOBAL));
    FAILS(ACL_ERROR_RT_STREAM_CAPTURE_IMPLICIT, aclrtStreamWaitEvent(NULL, inside));
    FAILS(ACL_ERROR_STREAM_CAPTURE_CONFLICT, aclrtStreamWaitEvent(other, inside));
    /* The fixture's reset finds both captures open. */
}

static aclError blocking_fill(void)
{
    aclrtSetCurrentContext(context);
    return aclrtMemset(counter, 4, 0, 4);
}

static aclError thread_local_fill(void)
{
    aclmdlRICaptureThreadExchangeMode(&(aclmdlRICaptureMode){THREAD_LOCAL});
    return blocking_fill();
}

static aclError end_capture(void)
{
    aclrtSetCurrentContext(context);
    return aclmdlRICaptureEnd(stream, &model);
}

static void modes_decide_who_may_block(void **state)
{
    (void)state;
    const aclError refused = ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT;
    OK(aclrtGetCurrentContext(&context));
    for (aclmdlRICaptureMode mode = GLOBAL; mode <= RELAXED; mode++) {
        OK(aclmdlRICaptureBegin(stream, mode));
        FAILS(mode == RELAXED ? 0 : refused, blocking_fill());
        FAILS(mode == GLOBAL ? refused : 0, on_new_thread(blocking_fill));
        OK(on_new_thread(thread_local_fill));

        aclmdlRICaptureMode own = RELAXED;
        OK(aclmdlRICaptureThreadExchangeMode(&own));
        assert_int_equal(own, GLOBAL);
        OK(blocking_fill());
        OK(aclmdlRICaptureThreadExchangeMode(&own));
        FAILS(mode == RELAXED ? 0 : ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD,
              on_new_thread(end_capture));
        if (mode != RELAXED)
            end();
    }
}

static size_t free_bytes(void)
{
    size_t available, total;
    OK(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
    return available;
}

static void the_drivers_memory_lasts_as_long_as_the_capture(void **state)
{
    (void)state;
    rt_stream *inner = handle_pin(&rt_stream_kind, stream, NULL);
    uint64_t small, large, constant, later;
    size_t before = free_bytes();
    begin();
    OK(rt_workspace(inner, 64, &small, NULL));
    OK(rt_workspace(inner, 4096, &large, NULL));
    OK(rt_internal_alloc(inner, 64, &constant, NULL));
    rt_internal_free(inner, constant);
    end();
    size_t held = free_bytes();
    OK(rt_workspace(inner, 64, &later, NULL));
    size_t own = held - free_bytes();
    assert_true(later != small && later != large && later != constant);
    assert_true(before - held >= 64 + 4096 + 64);
    OK(aclmdlRIDestroy(model));
    assert_int_equal(free_bytes(), before - own);
    handle_unpin(stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(tasks_run_at_each_replay_and_not_before),
        DEVICE_TEST(copies_and_host_functions_see_new_data),
        DEVICE_TEST(a_replay_costs_the_host_one_launch),
        DEVICE_TEST(branches_overlap_and_keep_their_order),
        DEVICE_TEST(replays_of_one_capture_take_turns),
        DEVICE_TEST(a_fault_in_a_branch_reaches_the_stream),
        DEVICE_TEST(a_branch_must_come_back),
        DEVICE_TEST(refused_calls_leave_the_capture_whole),
        DEVICE_TEST(a_wait_across_the_edge_spoils_the_capture),
        DEVICE_TEST(modes_decide_who_may_block),
        DEVICE_TEST(the_drivers_memory_lasts_as_long_as_the_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
