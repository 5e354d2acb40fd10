/* Callbacks, host functions, and many threads at once. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "tests/driver/runtime/fixture.h"

typedef struct sighting {
    int calls;
    int32_t counter;
    pthread_t thread;
} sighting;

static void look(void *argument)
{
    sighting *seen = argument;
    seen->calls++;
    seen->thread = pthread_self();
    aclrtMemcpy(&seen->counter, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST);
}

static uint64_t self(void)
{
    return (uint64_t)pthread_self();
}

static void subscriptions_are_checked(void **state)
{
    (void)state;
    FAILS(100000, aclrtProcessReport(0));
    FAILS(100000, aclrtProcessReport(-2));
    FAILS(107012, aclrtProcessReport(1));
    FAILS(107015, aclrtLaunchCallback(look, NULL, ACL_CALLBACK_BLOCK, stream));
    OK(aclrtSubscribeReport(self(), stream));
    OK(aclrtSubscribeReport(self(), NULL));
    FAILS(107011, aclrtSubscribeReport(1, stream));
    FAILS(107011, aclrtLaunchHostFunc(stream, look, NULL));
    FAILS(100000, aclrtLaunchCallback(NULL, NULL, ACL_CALLBACK_BLOCK, stream));
    FAILS(507012, aclrtProcessReport(1));
    FAILS(107011, aclrtUnSubscribeReport(1, stream));
    OK(aclrtUnSubscribeReport(self(), stream));
    OK(aclrtSetDevice(1));
    FAILS(107012, aclrtSubscribeReport(self(), NULL));
}

static void a_callback_runs_in_process_report_and_may_hold_the_stream(void **state)
{
    (void)state;
    sighting seen = {0};
    OK(aclrtSubscribeReport(self(), stream));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtLaunchCallback(look, &seen, ACL_CALLBACK_BLOCK, stream));
    OK(launch("bump", counter, 1, stream));
    FAILS(107019, aclrtSynchronizeStream(stream));
    assert_message_has("only this thread");
    assert_int_equal(seen.calls, 0);
    OK(aclrtProcessReport(-1));
    assert_int_equal(seen.counter, 1);

    OK(aclrtLaunchCallback(look, &seen, ACL_CALLBACK_NO_BLOCK, stream));
    OK(launch("bump", counter, 1, stream));
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtProcessReport(-1));
    assert_int_equal(seen.counter, 3);
    FAILS(507012, aclrtProcessReport(1));
    assert_int_equal(seen.calls, 2);
}

static atomic_bool stop_polling;

static void *poll_reports(void *context)
{
    aclrtSetCurrentContext(context);
    while (!stop_polling)
        aclrtProcessReport(5);
    return NULL;
}

static void another_thread_serves_callbacks_in_order(void **state)
{
    (void)state;
    static sighting seen[1500]; /* more than a queue holds */
    aclrtContext context;
    pthread_t thread;
    OK(aclrtGetCurrentContext(&context));
    OK(pthread_create(&thread, NULL, poll_reports, context));
    OK(aclrtSubscribeReport((uint64_t)thread, stream));
    for (int i = 0; i < 1500; i++) {
        OK(launch("bump", counter, 1, stream));
        OK(aclrtLaunchCallback(look, &seen[i], ACL_CALLBACK_BLOCK, stream));
    }
    OK(aclrtSynchronizeStream(stream));
    stop_polling = true;
    OK(pthread_join(thread, NULL));
    for (int i = 0; i < 1500; i++) {
        assert_int_equal(seen[i].counter, i + 1);
        assert_true(seen[i].calls == 1 && seen[i].thread == thread);
    }
}

static sem_t entered, allowed;

static void pause_stream(void *unused)
{
    (void)unused;
    sem_post(&entered);
    sem_wait(&allowed);
}

static void a_host_function_runs_unasked_and_holds_only_its_stream(void **state)
{
    (void)state;
    sem_init(&entered, 0, 0);
    sem_init(&allowed, 0, 0);
    OK(aclrtLaunchHostFunc(stream, pause_stream, NULL));
    OK(launch("bump", counter, 1, stream));
    sem_wait(&entered);
    FAILS(107011, aclrtSubscribeReport(self(), stream));
    FAILS(507046, aclrtSynchronizeStreamWithTimeout(stream, 2));
    OK(launch("bump", counter, 10, NULL));
    OK(aclrtSynchronizeStream(NULL));
    assert_int_equal(read_int(counter), 10);
    sem_post(&allowed);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 11);
}

typedef struct timing {
    int32_t device;
    float ms;
} timing;

static void *time_some_work(void *argument)
{
    timing *t = argument;
    aclrtEvent start, end;
    aclrtSetDevice(t->device);
    aclrtCreateEvent(&start);
    aclrtCreateEvent(&end);
    aclrtRecordEvent(start, NULL);
    for (int i = 0; i < 300; i++) {
        launch("spin", NULL, 40 * i, NULL);
        if (i % 7 == 0)
            aclrtSynchronizeDevice();
    }
    aclrtRecordEvent(end, NULL);
    aclrtSynchronizeDevice();
    aclrtEventElapsedTime(&t->ms, start, end);
    return NULL;
}

static void devices_keep_their_own_time(void **state)
{
    (void)state;
    timing alone = {3, 0}, together[] = {{4, 0}, {5, 0}};
    pthread_t threads[2];
    time_some_work(&alone);
    for (int i = 0; i < 2; i++)
        OK(pthread_create(&threads[i], NULL, time_some_work, &together[i]));
    for (int i = 0; i < 2; i++)
        OK(pthread_join(threads[i], NULL));
    assert_true(alone.ms > 1 && together[0].ms == alone.ms && together[1].ms == alone.ms);
}

/* Threads use and destroy each other's handles and memory. */
static void *_Atomic pool[4][4];
static atomic_int successes;

static void do_nothing(void *unused)
{
    (void)unused;
}

static aclError random_call(uint32_t choice, uint32_t at)
{
    void *on = pool[0][at], *event = pool[1][at], *memory = pool[2][at], *made = NULL;
    aclrtStreamStatus status;
    aclError code;
    switch (choice) {
    case 0:
        code = aclrtCreateStream(&made);
        break;
    case 1:
        code = aclrtCreateEventExWithFlag(&made, ACL_EVENT_SYNC);
        break;
    case 2:
        code = aclrtMalloc(&made, 100, ACL_MEM_MALLOC_HUGE_FIRST);
        break;
    case 3:
        code = aclrtCreateContext(&made, (int32_t)at % 2);
        break;
    case 4:
        return at % 2 ? aclrtDestroyStream(on) : aclrtDestroyStreamForce(on);
    case 5:
        return aclrtDestroyEvent(event);
    case 6:
        return aclrtFree(memory);
    case 7:
        return aclrtDestroyContext(pool[3][at]);
    case 8:
        return aclrtResetDeviceForce((int32_t)at);
    case 9:
        return aclrtRecordEvent(event, on);
    case 10:
        return aclrtStreamWaitEvent(NULL, event);
    case 11:
        return aclrtSynchronizeEvent(event);
    case 12:
        return aclrtSynchronizeStream(on);
    case 13:
        return aclrtSynchronizeDevice();
    case 14:
        return aclrtStreamQuery(on, &status);
    case 15:
        return aclrtMemsetAsync(memory, 100, 0, 100, on);
    case 16:
        return aclrtLaunchHostFunc(on, do_nothing, NULL);
    case 17:
    case 18:
    case 19:
        return launch("bump", memory, 1, at % 2 ? on : NULL);
    default:
        return aclrtSetDevice(at == 3);
    }
    pool[choice][at] = made;
    if (choice == 3)
        aclrtDestroyContext(pool[3][(at + 1) % 4]);
    return code;
}

static void *call_at_random(void *argument)
{
    uint32_t seed = (uint32_t)(uintptr_t)argument;
    for (int i = 0; i < 3000; i++) {
        seed = seed * 1664525 + 1013904223;
        successes += random_call((seed >> 8) % 23, seed >> 30) == ACL_SUCCESS;
    }
    return NULL;
}

static void random_calls_from_many_threads_leave_it_working(void **state)
{
    (void)state;
    pthread_t threads[8];
    for (uintptr_t i = 0; i < 8; i++)
        OK(pthread_create(&threads[i], NULL, call_at_random, (void *)i));
    for (int i = 0; i < 8; i++)
        OK(pthread_join(threads[i], NULL));
    assert_true(successes > 5000);
    OK(aclrtSetDevice(0));
    aclrtSynchronizeDevice(); /* takes the faults of kernels that were given stale memory */
    void *fresh = device_zeros(4);
    OK(launch("bump", fresh, 2, NULL));
    OK(aclrtSynchronizeStream(NULL));
    assert_int_equal(read_int(fresh), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(subscriptions_are_checked),
        DEVICE_TEST(a_callback_runs_in_process_report_and_may_hold_the_stream),
        DEVICE_TEST(another_thread_serves_callbacks_in_order),
        DEVICE_TEST(a_host_function_runs_unasked_and_holds_only_its_stream),
        DEVICE_TEST(devices_keep_their_own_time),
        DEVICE_TEST(random_calls_from_many_threads_leave_it_working),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
