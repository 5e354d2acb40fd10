/* Streams, events, device faults and overflow. */
#include "tests/driver/runtime/fixture.h"

static aclrtEvent new_event(uint32_t flags)
{
    aclrtEvent event = NULL;
    OK(flags ? aclrtCreateEventWithFlag(&event, flags) : aclrtCreateEvent(&event));
    return event;
}

static bool is_complete(aclrtEvent event)
{
    aclrtEventRecordedStatus status;
    OK(aclrtQueryEventStatus(event, &status));
    return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

static void the_default_stream_waits_for_no_other(void **state)
{
    (void)state;
    keep_busy(stream);
    OK(launch("bump", counter, 1, stream));
    OK(launch("bump", counter, 10, NULL));
    OK(aclrtSynchronizeStream(NULL));
    assert_int_equal(read_int(counter), 10);
    OK(aclrtSynchronizeDevice());
    assert_int_equal(read_int(counter), 11);
}

static void destroy_waits_and_force_does_not(void **state)
{
    (void)state;
    aclrtStream other = new_stream();
    OK(launch("bump", counter, 10, other));
    OK(aclrtDestroyStreamForce(other));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtDestroyStream(stream));
    assert_int_equal(read_int(counter), 1);
}

static void a_full_queue_runs(void **state)
{
    (void)state;
    for (int i = 0; i < 5000; i++)
        OK(launch("bump", counter, 1, stream));
    assert_in_range(read_int(counter), 5000 - 2048, 4999);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 5000);
}

static void streams_and_events_are_limited(void **state)
{
    (void)state;
    void *handle;
    for (int i = 2; i < 1984; i++)
        new_stream();
    FAILS(207008, aclrtCreateStream(&handle));
    OK(aclrtDestroyStream(stream));
    OK(aclrtCreateStreamWithConfig(&handle, 0, ACL_STREAM_FAST_LAUNCH));
    for (int i = 0; i < 65536; i++)
        new_event(0);
    FAILS(207007, aclrtCreateEvent(&handle));
}

static void a_first_poll_looks_and_a_second_waits(void **state)
{
    (void)state;
    aclrtStreamStatus status;
    aclrtEvent event = new_event(0);
    keep_busy(stream);
    OK(aclrtStreamQuery(stream, &status));
    assert_int_equal(status, ACL_STREAM_STATUS_NOT_READY);
    OK(aclrtStreamQuery(stream, &status));
    assert_int_equal(status, ACL_STREAM_STATUS_COMPLETE);
    keep_busy(stream);
    OK(aclrtRecordEvent(event, stream));
    assert_false(is_complete(event));
    assert_true(is_complete(event));
}

static void timeouts_run_on_simulated_time(void **state)
{
    (void)state;
    aclrtEvent event = new_event(0);
    keep_busy(stream);
    keep_busy(stream);
    OK(aclrtRecordEvent(event, stream));
    FAILS(107000, aclrtSynchronizeStreamWithTimeout(stream, -2));
    FAILS(507046, aclrtSynchronizeStreamWithTimeout(stream, 1));
    FAILS(507047, aclrtSynchronizeEventWithTimeout(event, 1));
    FAILS(507046, aclrtSynchronizeDeviceWithTimeout(1));
    OK(aclrtSynchronizeStreamWithTimeout(stream, 100));
}

static void streams_wait_for_an_event(void **state)
{
    (void)state;
    aclrtEvent event = new_event(0);
    aclrtEventWaitStatus status;
    aclrtStream waiters[] = {new_stream(), new_stream()};
    void *copies[] = {device_zeros(4), device_zeros(4)};
    keep_busy(stream);
    OK(launch("bump", counter, 9, stream));
    OK(aclrtRecordEvent(event, stream));
    for (int i = 0; i < 2; i++) {
        OK(aclrtStreamWaitEvent(waiters[i], event));
        OK(aclrtMemcpyAsync(copies[i], 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, waiters[i]));
    }
    OK(aclrtQueryEventWaitStatus(event, &status));
    assert_int_equal(status, ACL_EVENT_WAIT_STATUS_NOT_READY);
    OK(aclrtDestroyEvent(event));
    assert_int_equal(read_int(counter), 0);
    for (int i = 0; i < 2; i++) {
        OK(aclrtSynchronizeStream(waiters[i]));
        assert_int_equal(read_int(copies[i]), 9);
    }
}

static void a_stream_waits_for_another_devices_event(void **state)
{
    (void)state;
    aclrtEvent event = new_event(0);
    OK(launch("bump", counter, 4, stream));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtSetDevice(1));
    FAILS(107003, aclrtRecordEvent(event, NULL));
    OK(aclrtStreamWaitEvent(NULL, event));
    OK(aclrtSynchronizeDevice());
    assert_int_equal(read_int(counter), 4);
}

static void an_ex_event_binds_to_its_latest_record(void **state)
{
    (void)state;
    aclrtEvent event;
    aclrtEventStatus status;
    OK(aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC));
    assert_true(is_complete(event));
    OK(aclrtStreamWaitEvent(NULL, event));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtStreamWaitEvent(NULL, event));
    keep_busy(stream);
    OK(launch("bump", counter, 1, stream));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtSynchronizeStream(NULL));
    assert_int_equal(read_int(counter), 0);
    OK(aclrtSynchronizeEvent(event));
    assert_int_equal(read_int(counter), 1);
    FAILS(207000, aclrtResetEvent(event, stream));
    FAILS(207000, aclrtQueryEvent(event, &status));
}

static void a_reset_event_holds_a_wait_until_the_next_record(void **state)
{
    (void)state;
    aclrtEvent event = new_event(ACL_EVENT_SYNC);
    FAILS(207000, aclrtStreamWaitEvent(stream, new_event(ACL_EVENT_TIME_LINE)));
    FAILS(207000, aclrtResetEvent(new_event(ACL_EVENT_TIME_LINE), stream));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtResetEvent(event, stream));
    OK(aclrtStreamWaitEvent(NULL, event));
    FAILS(507046, aclrtSynchronizeStreamWithTimeout(NULL, 1));
    OK(aclrtRecordEvent(event, stream));
    OK(aclrtSynchronizeStream(NULL));

    OK(aclrtResetEvent(event, stream));
    OK(aclrtSetOpWaitTimeout(3));
    OK(aclrtStreamWaitEvent(NULL, event));
    OK(aclrtSetOpWaitTimeout(0));
    FAILS(107019, aclrtSynchronizeStream(NULL));
}

static void a_wait_that_nothing_can_end_is_reported(void **state)
{
    (void)state;
    OK(aclrtStreamWaitEvent(stream, new_event(0)));
    FAILS(107019, aclrtSynchronizeStream(stream));
    assert_message_has("deadlock");
    OK(aclrtDestroyStreamForce(stream));
}

static void elapsed_time_needs_two_finished_records_on_one_stream(void **state)
{
    (void)state;
    aclrtEvent start = new_event(0), end = new_event(ACL_EVENT_TIME_LINE), apart = new_event(0);
    float once, twice;
    FAILS(507000, aclrtEventElapsedTime(&once, start, end));
    OK(aclrtRecordEvent(start, stream));
    keep_busy(stream);
    OK(aclrtRecordEvent(end, stream));
    FAILS(107006, aclrtEventElapsedTime(&once, start, end));
    OK(aclrtSynchronizeEvent(end));
    OK(aclrtEventElapsedTime(&once, start, end));
    FAILS(107007, aclrtEventElapsedTime(&twice, end, start));
    keep_busy(stream);
    OK(aclrtRecordEvent(end, stream));
    OK(aclrtRecordEvent(apart, NULL));
    OK(aclrtSynchronizeDevice());
    OK(aclrtEventElapsedTime(&twice, start, end));
    assert_true(once >= 2); /* 3.6 million instructions at 1.8 GHz */
    assert_float_equal(twice, 2 * once, 0.05);
    FAILS(107000, aclrtEventElapsedTime(&once, start, apart));
}

static uint32_t exceptions, exception_code, exception_stream;

static void note_exception(aclrtExceptionInfo *info)
{
    exceptions += aclrtGetDeviceIdFromExceptionInfo(info) == 0 && read_int(counter) >= 0;
    exception_code = aclrtGetErrorCodeFromExceptionInfo(info);
    exception_stream = aclrtGetStreamIdFromExceptionInfo(info);
}

static void a_fault_is_reported_once_and_later_tasks_run(void **state)
{
    (void)state;
    int32_t id;
    OK(aclrtSetExceptionInfoCallback(note_exception));
    OK(launch("cube_trap", NULL, 0, stream));
    OK(launch("vector_trap", NULL, 0, stream));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtSynchronizeStream(NULL));
    FAILS(507035, aclrtSynchronizeStream(stream));
    assert_message_has("trap");
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 1);
    OK(aclrtStreamGetId(stream, &id));
    assert_int_equal(exceptions, 2);
    assert_int_equal(exception_code, 507035);
    assert_int_equal(exception_stream, id);
    OK(aclrtSetExceptionInfoCallback(NULL));

    OK(launch("cube_trap", NULL, 0, stream));
    FAILS(507015, aclrtSynchronizeDevice());
    OK(launch("stuck", NULL, 0, stream));
    FAILS(507034, aclrtSynchronizeStream(stream));
    assert_message_has("wait_flag");
    OK(launch("bump", (char *)counter + 256, 1, stream));
    FAILS(507035, aclrtSynchronizeStream(stream));
    assert_message_has("ld_gm");
}

static void stop_on_failure_stops_the_whole_context(void **state)
{
    (void)state;
    OK(aclrtSetStreamFailureMode(stream, ACL_STOP_ON_FAILURE));
    FAILS(107000, aclrtSetStreamFailureMode(stream, ACL_CONTINUE_ON_FAILURE));
    keep_busy(NULL);
    OK(launch("bump", counter, 1, NULL));
    OK(launch("vector_trap", NULL, 0, stream));
    OK(launch("bump", counter, 1, stream));
    FAILS(507035, aclrtSynchronizeStream(stream));
    FAILS(507035, aclrtSynchronizeStream(stream));
    FAILS(507035, launch("bump", counter, 1, NULL));
    FAILS(507035, aclrtSynchronizeDevice());
    assert_int_equal(read_int(counter), 0);
    OK(aclrtDestroyStream(stream));
}

static int32_t double_60000(aclrtStream on)
{
    aclFloat16 value = 0x7b53;
    OK(aclrtMemcpy(counter, 2, &value, 2, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(launch("twice", counter, 0, on));
    OK(aclrtSynchronizeStream(on));
    return read_int(counter);
}

static void the_overflow_mode_is_for_later_streams(void **state)
{
    (void)state;
    aclrtFloatOverflowMode mode;
    FAILS(107000, aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_UNDEF));
    OK(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_SATURATION));
    OK(aclrtGetDeviceSatMode(&mode));
    assert_int_equal(mode, ACL_RT_OVERFLOW_MODE_SATURATION);
    assert_int_equal(double_60000(stream), 0x7c00);
    assert_int_equal(double_60000(new_stream()), 0x7bff);
    OK(aclrtSetDeviceSatMode(ACL_RT_OVERFLOW_MODE_INFNAN));
}

static int32_t overflow_status(void)
{
    void *block = device_zeros(64);
    OK(aclrtGetOverflowStatus(block, 64, NULL));
    assert_int_equal(read_int(block), 0);
    OK(aclrtSynchronizeStream(NULL));
    return read_int(block);
}

static void the_overflow_status_needs_the_switch_and_stays_until_reset(void **state)
{
    (void)state;
    uint32_t on = 1, host[16];
    OK(aclrtGetStreamOverflowSwitch(stream, &on));
    assert_int_equal(on, 0);
    double_60000(stream);
    assert_int_equal(overflow_status(), 0);
    FAILS(107000, aclrtSetStreamOverflowSwitch(stream, 2));
    OK(aclrtSetStreamOverflowSwitch(stream, 1));
    double_60000(stream);
    assert_int_equal(overflow_status(), 1);
    assert_int_equal(overflow_status(), 1);
    OK(aclrtResetOverflowStatus(NULL));
    assert_int_equal(overflow_status(), 0);
    FAILS(107000, aclrtGetOverflowStatus(host, 64, NULL));
    FAILS(107000, aclrtGetOverflowStatus(counter, 8, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(the_default_stream_waits_for_no_other),
        DEVICE_TEST(destroy_waits_and_force_does_not),
        DEVICE_TEST(a_full_queue_runs),
        DEVICE_TEST(streams_and_events_are_limited),
        DEVICE_TEST(a_first_poll_looks_and_a_second_waits),
        DEVICE_TEST(timeouts_run_on_simulated_time),
        DEVICE_TEST(streams_wait_for_an_event),
        DEVICE_TEST(a_stream_waits_for_another_devices_event),
        DEVICE_TEST(an_ex_event_binds_to_its_latest_record),
        DEVICE_TEST(a_reset_event_holds_a_wait_until_the_next_record),
        DEVICE_TEST(a_wait_that_nothing_can_end_is_reported),
        DEVICE_TEST(elapsed_time_needs_two_finished_records_on_one_stream),
        DEVICE_TEST(a_fault_is_reported_once_and_later_tasks_run),
        DEVICE_TEST(stop_on_failure_stops_the_whole_context),
        DEVICE_TEST(the_overflow_mode_is_for_later_streams),
        DEVICE_TEST(the_overflow_status_needs_the_switch_and_stays_until_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
