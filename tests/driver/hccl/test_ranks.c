/* Ranks as threads: their simulated times, their progress, and misuse. */
#include <hccl/hccl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "tests/driver/runtime/fixture.h"

#define MAX_RANKS 4
#define BYTES 1000000 /* a millisecond on a link, and two on the network */
#define MS 1000000

typedef struct rank {
    int id, size;
    HcclComm comm, other_comm;
    aclrtStream stream, other_stream;
    char *data;
    aclrtEvent start, end;
    int64_t took_ns;
    void (*scene)(struct rank *self);
} rank;

static rank ranks[MAX_RANKS];
static HcclRootInfo roots[2];
static int dawdler; /* the rank whose host is slow */
static sem_t word;

static void *run_rank(void *argument)
{
    rank *r = argument;
    float ms = 0;
    OK(aclrtSetDevice(r->id));
    OK(aclrtCreateStream(&r->stream));
    OK(aclrtCreateStream(&r->other_stream));
    OK(aclrtCreateEvent(&r->start));
    OK(aclrtCreateEvent(&r->end));
    r->data = device_zeros((size_t)8 * BYTES);
    OK(HcclCommInitRootInfo(r->size, &roots[0], r->id, &r->comm));
    OK(HcclCommInitRootInfo(r->size, &roots[1], r->id, &r->other_comm));
    if (r->id == dawdler)
        usleep(50000);
    OK(aclrtRecordEvent(r->start, r->stream));
    r->scene(r);
    OK(aclrtRecordEvent(r->end, r->other_stream));
    OK(aclrtStreamWaitEvent(r->stream, r->end));
    OK(aclrtRecordEvent(r->end, r->stream));
    OK(aclrtSynchronizeStream(r->stream));
    OK(aclrtEventElapsedTime(&ms, r->start, r->end));
    r->took_ns = (int64_t)(ms * 1e6);
    OK(HcclCommDestroy(r->comm));
    OK(HcclCommDestroy(r->other_comm));
    OK(aclrtResetDevice(r->id));
    return NULL;
}

/* Gives rank 0's time. The profile has two devices in a server. */
static int64_t play(int size, void (*scene)(rank *))
{
    pthread_t threads[MAX_RANKS];
    OK(HcclGetRootInfo(&roots[0]));
    OK(HcclGetRootInfo(&roots[1]));
    for (int id = 0; id < size; id++) {
        ranks[id] = (rank){.id = id, .size = size, .scene = scene};
        OK(pthread_create(&threads[id], NULL, run_rank, &ranks[id]));
    }
    for (int id = 0; id < size; id++)
        OK(pthread_join(threads[id], NULL));
    return ranks[0].took_ns;
}

static void assert_takes(int64_t took_ns, int64_t ms)
{
    assert_in_range(took_ns, ms * MS, ms * MS + MS / 5);
}

static void move(rank *r, int from, int to, HcclComm comm, aclrtStream on)
{
    char *data = r->data + (size_t)(from + (on == r->stream ? 0 : MAX_RANKS)) * BYTES;
    if (r->id == from)
        OK(HcclSend(data, BYTES, HCCL_DATA_TYPE_INT8, to, comm, on));
    if (r->id == to)
        OK(HcclRecv(data, BYTES, HCCL_DATA_TYPE_INT8, from, comm, on));
}

static void both_ways(rank *r)
{
    move(r, 0, 1, r->comm, r->id ? r->stream : r->other_stream);
    move(r, 1, 0, r->comm, r->id ? r->other_stream : r->stream);
}

static void twice_one_way(rank *r)
{
    move(r, 1, 0, r->comm, r->stream);
    move(r, 1, 0, r->other_comm, r->other_stream);
}

static void link_and_network(rank *r)
{
    move(r, 1, 0, r->comm, r->stream);
    move(r, 2, 0, r->comm, r->other_stream);
}

static void two_into_one_port(rank *r)
{
    move(r, 2, 0, r->comm, r->stream);
    move(r, 3, 0, r->comm, r->other_stream);
}

static void links_have_a_rate_and_are_shared(void **state)
{
    (void)state;
    assert_takes(play(2, both_ways), 1);
    assert_takes(play(2, twice_one_way), 2);
    assert_takes(play(3, link_and_network), 2);
    assert_takes(play(4, two_into_one_port), 4);
}

static void sum(rank *r, HcclComm comm, aclrtStream on)
{
    char *data = r->data + (on == r->stream ? 0 : BYTES);
    OK(HcclAllReduce(data, data, BYTES / 4, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, on));
}

static void copy_for_a_while(rank *r, aclrtStream on)
{
    for (int i = 0; i < 4 + r->id; i++)
        OK(aclrtMemsetAsync(r->data + (size_t)7 * BYTES, BYTES, 1, BYTES / 2, on));
}

static void only_copy(rank *r)
{
    copy_for_a_while(r, r->stream);
}

static void only_sum(rank *r)
{
    sum(r, r->comm, r->stream);
}

static void copy_beside_a_send(rank *r)
{
    move(r, 0, 1, r->comm, r->stream);
    copy_for_a_while(r, r->other_stream);
}

static void communication_overlaps_other_streams(void **state)
{
    (void)state;
    assert_takes(play(2, only_copy), 2);
    assert_takes(play(2, copy_beside_a_send), 2);
}

static void sum_after_rank_1_has_copied(rank *r)
{
    if (r->id == 1)
        only_copy(r); /* for 2.5 ms */
    only_sum(r);
}

static void a_straggler_holds_the_others(void **state)
{
    (void)state;
    int64_t alone_ns = play(2, only_sum);
    assert_takes(play(2, sum_after_rank_1_has_copied) - alone_ns + MS / 2, 3);
}

/* Each rank first waits in the collective that its neighbour has yet to reach. */
static void crossed(rank *r)
{
    copy_for_a_while(r, r->id % 2 ? r->stream : r->other_stream);
    sum(r, r->comm, r->stream);
    sum(r, r->other_comm, r->other_stream);
}

static void times_do_not_depend_on_the_hosts_speed(void **state)
{
    (void)state;
    int64_t first_ns[MAX_RANKS];
    play(MAX_RANKS, crossed);
    for (int id = 0; id < MAX_RANKS; id++)
        first_ns[id] = ranks[id].took_ns;
    for (dawdler = 0; dawdler < MAX_RANKS; dawdler++) {
        play(MAX_RANKS, crossed);
        for (int id = 0; id < MAX_RANKS; id++)
            assert_int_equal(ranks[id].took_ns, first_ns[id]);
    }
    dawdler = -1;
}

static void copy_after_a_send(rank *r, int64_t compute_ms)
{
    move(r, 0, 1, r->comm, r->stream);
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / MS < compute_ms);
    copy_for_a_while(r, r->other_stream);
}

static void compute_between_launches(rank *r)
{
    copy_after_a_send(r, r->id == 0 ? 900 : 0);
}

static void times_do_not_depend_on_how_long_a_host_computes(void **state)
{
    (void)state;
    int64_t prompt_ns = play(2, copy_beside_a_send);
    assert_int_equal(play(2, compute_between_launches), prompt_ns);
}

static void sum_while_the_host_is_away(rank *r)
{
    sum(r, r->comm, r->stream);
    if (r->id == 1) {
        OK(sem_wait(&word));
    } else {
        OK(aclrtSynchronizeStream(r->stream));
        OK(sem_post(&word));
    }
}

static void work_beside_a_receive_that_waits_for_us(rank *r)
{
    if (r->id == 1)
        OK(sem_wait(&word));
    move(r, 1, 0, r->comm, r->stream);
    if (r->id == 0) {
        copy_for_a_while(r, r->other_stream);
        OK(aclrtSynchronizeStream(r->other_stream));
        OK(sem_post(&word));
    }
}

static void a_busy_host_stops_no_peer(void **state)
{
    (void)state;
    OK(sem_init(&word, 0, 0));
    assert_true(play(2, sum_while_the_host_is_away) > MS);
    assert_true(play(2, work_beside_a_receive_that_waits_for_us) > (int64_t)2 * MS);
}

static void copy_to_a_peer(rank *r)
{
    if (r->id == 0) {
        OK(aclrtDeviceEnablePeerAccess(r->size - 1, 0));
        OK(aclrtMemcpyAsync(ranks[r->size - 1].data, BYTES, r->data, BYTES,
                            ACL_MEMCPY_DEVICE_TO_DEVICE, r->stream));
    }
    OK(HcclBarrier(r->comm, r->stream));
}

static void copy_to_a_peer_on_two_streams(rank *r)
{
    for (int i = 0; r->id == 0 && i < 2; i++) {
        OK(aclrtDeviceEnablePeerAccess(1, 0));
        OK(aclrtMemcpyAsync(ranks[1].data + (size_t)i * BYTES, BYTES, r->data, BYTES,
                            ACL_MEMCPY_DEVICE_TO_DEVICE, i ? r->stream : r->other_stream));
    }
    OK(HcclBarrier(r->comm, r->stream));
}

static void copy_to_a_peer_beside_other_work(rank *r)
{
    copy_to_a_peer(r);
    if (r->id == 0)
        copy_for_a_while(r, r->other_stream);
}

static void a_peer_copy_takes_the_links_time(void **state)
{
    (void)state;
    assert_takes(play(2, copy_to_a_peer_on_two_streams), 2);
    assert_takes(play(2, copy_to_a_peer_beside_other_work), 2);
    assert_takes(play(2, copy_to_a_peer), 1);
    assert_takes(play(3, copy_to_a_peer), 2);
}

static void bad_arguments_queue_nothing(void **state)
{
    (void)state;
    HcclComm comm, pair[2];
    HcclCommConfig config;
    HcclRootInfo blank = {{0}};
    uint32_t size = 0;
    float host[1] = {0};
    HcclCommConfigInit(&config);
    strcpy(config.hcclAlgo, "level0:NA;level1:spiral");
    OK(HcclGetRootInfo(&roots[0]));
    FAILS(HCCL_E_PARA, HcclCommInitRootInfoConfig(1, &roots[0], 0, &config, &comm));
    assert_message_has("\"spiral\" is not an algorithm");
    FAILS(HCCL_E_PARA, HcclCommInitRootInfo(1, &blank, 0, &comm));
    FAILS(HCCL_E_PARA, HcclCommInitRootInfo(1, &roots[0], 1, &comm));
    FAILS(HCCL_E_PARA, HcclCommInitAll(2, (int32_t[]){0, 0}, pair));
    FAILS(HCCL_E_OPEN_FILE_FAILURE, HcclCommInitClusterInfo("no-such-table.json", 0, &comm));
    OK(HcclCommInitRootInfo(1, &roots[0], 0, &comm));

    const HcclDataType f32 = HCCL_DATA_TYPE_FP32;
    FAILS(HCCL_E_PTR, HcclAllReduce(NULL, counter, 1, f32, HCCL_REDUCE_SUM, comm, stream));
    FAILS(HCCL_E_PARA, HcclAllReduce(host, counter, 1, f32, HCCL_REDUCE_SUM, comm, stream));
    FAILS(HCCL_E_PARA, HcclAllGather(counter, counter, 100, f32, comm, stream));
    assert_message_has("sendBuf: 400 bytes at offset 0 overrun");
    FAILS(HCCL_E_PARA, HcclAllGather(counter, counter, UINT64_MAX, f32, comm, stream));
    FAILS(HCCL_E_PARA, HcclBroadcast((char *)counter + 1, 1, f32, 0, comm, stream));
    FAILS(HCCL_E_PARA, HcclBroadcast(counter, 1, f32, 1, comm, stream));
    FAILS(HCCL_E_PARA, HcclSend(counter, 1, f32, 0, comm, stream));
    FAILS(HCCL_E_NOT_SUPPORT,
          HcclAllReduce(counter, counter, 1, HCCL_DATA_TYPE_FP64, HCCL_REDUCE_SUM, comm, stream));
    OK(HcclBarrier(comm, stream));
    OK(HcclCommDestroy(comm));
    FAILS(HCCL_E_PARA, HcclGetRankSize(comm, &size));
}

static void a_disagreement_is_found_with_no_wait(void **state)
{
    (void)state;
    HcclComm comms[2];
    HcclResult result = HCCL_SUCCESS;
    OK(HcclCommInitAll(2, (int32_t[]){0, 1}, comms));
    OK(HcclBroadcast(counter, 1, HCCL_DATA_TYPE_INT8, 0, comms[0], stream));
    OK(aclrtSetDevice(1));
    OK(HcclBarrier(comms[1], NULL));
    while (result == HCCL_SUCCESS) {
        OK(HcclGetCommAsyncError(comms[1], &result));
        usleep(1000);
    }
    FAILS(HCCL_E_PARA, result);
    FAILS(HCCL_E_PARA, HcclBarrier(comms[1], NULL));
    assert_message_has("rank 0: HcclBroadcast(count 1, int8, root 0)\n  rank 1: HcclBarrier()");
    OK(HcclCommDestroy(comms[1]));
    OK(aclrtResetDevice(1));
    OK(aclrtSetDevice(0));
    FAILS(ACL_ERROR_RT_PARAM_INVALID, aclrtSynchronizeStream(stream));
    OK(HcclCommDestroy(comms[0]));
    OK(aclrtResetDevice(0));
}

int main(void)
{
    setenv("ACLSIM_SET",
           "server_devices=2,link_gb_per_s=1,network_gb_per_s=0.5,device_copy_gb_per_s=1,"
           "host_launch_ns=1000,message_start_ns=1000,collective_start_ns=10000",
           1);
    dawdler = -1;
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(bad_arguments_queue_nothing),
        DEVICE_TEST(a_disagreement_is_found_with_no_wait),
        cmocka_unit_test(links_have_a_rate_and_are_shared),
        cmocka_unit_test(communication_overlaps_other_streams),
        cmocka_unit_test(a_straggler_holds_the_others),
        cmocka_unit_test(times_do_not_depend_on_the_hosts_speed),
        cmocka_unit_test(times_do_not_depend_on_how_long_a_host_computes),
        cmocka_unit_test(a_peer_copy_takes_the_links_time),
        cmocka_unit_test(a_busy_host_stops_no_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
