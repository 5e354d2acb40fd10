/* Allocation, copies and fills. */
#include "tests/driver/runtime/fixture.h"

#define MIB ((size_t)1 << 20)
#define ANY ACL_MEM_MALLOC_HUGE_FIRST

static size_t free_bytes(void)
{
    size_t free, total;
    OK(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
    return free;
}

static int32_t *pinned_int(int32_t value)
{
    int32_t *pointer = NULL;
    OK(aclrtMallocHost((void **)&pointer, 4));
    assert_int_equal((uintptr_t)pointer % 64, 0);
    *pointer = value;
    return pointer;
}

static void allocations_are_aligned_and_padded(void **state)
{
    (void)state;
    void *a, *b;
    size_t before = free_bytes(), free, total;
    OK(aclrtMalloc(&a, 33, (aclrtMemMallocPolicy)77));
    assert_int_equal(before - free_bytes(), 96);
    OK(aclrtMallocAlign32(&b, 33, ANY));
    assert_int_equal(((uintptr_t)a | (uintptr_t)b) % 64, 0);
    OK(aclrtMemset(a, 999, 0, 96));
    FAILS(107000, aclrtMemset(a, 999, 0, 97));
    FAILS(107000, aclrtMemset(b, 999, 0, 65));
    assert_message_has("allocation of 33 bytes");
    OK(aclrtGetMemInfo(ACL_DDR_MEM, &free, &total));
    assert_int_equal(free + total, 0);
}

static void running_out_changes_nothing(void **state)
{
    (void)state;
    void *big, *more = NULL;
    size_t before = free_bytes();
    FAILS(100000, aclrtMalloc(&more, 0, ANY));
    FAILS(207001, aclrtMalloc(&more, SIZE_MAX, ANY));
    FAILS(207001, aclrtMallocHost(&more, SIZE_MAX));
    OK(aclrtMalloc(&big, before - MIB, ANY));
    FAILS(207001, aclrtMalloc(&more, MIB, ANY));
    assert_null(more);

    OK(launch("bump", big, 1, stream)); /* keeps it alive past the free */
    OK(aclrtFree(big));
    assert_int_equal(free_bytes(), before);
    OK(aclrtMalloc(&big, before - MIB, ANY));
    OK(aclrtSynchronizeStream(stream));
}

static void freed_gaps_are_reused_without_overlap(void **state)
{
    (void)state;
    void *blocks[64] = {0};
    uint32_t seed = 1;
    for (int step = 0; step < 2000; step++) {
        seed = seed * 1664525 + 1013904223;
        size_t at = seed >> 26, bytes = 4 + at * 100;
        if (blocks[at]) {
            assert_int_equal(read_int((char *)blocks[at] + bytes - 4), at * 0x01010101);
            OK(aclrtFree(blocks[at]));
            blocks[at] = NULL;
        } else {
            OK(aclrtMalloc(&blocks[at], bytes, ANY));
            OK(aclrtMemset(blocks[at], bytes, (int)at, bytes));
            assert_in_range((char *)blocks[at] - (char *)counter, 0, MIB);
        }
    }
}

static void bad_frees_are_refused(void **state)
{
    (void)state;
    int32_t *host = pinned_int(0), local;
    FAILS(100000, aclrtFree(NULL));
    FAILS(100000, aclrtFreeHost(NULL));
    FAILS(107000, aclrtFree(host));
    FAILS(107000, aclrtFree((char *)counter + 8));
    FAILS(107000, aclrtFreeHost(counter));
    FAILS(107000, aclrtFreeHost(&local));
    OK(aclrtFreeHost(host));
    FAILS(107000, aclrtFreeHost(host));
    OK(aclrtFree(counter));
    FAILS(107000, aclrtFree(counter));
    FAILS(107000, aclrtMemset(counter, 4, 0, 4));
}

static void memcpy_goes_by_addresses_and_checks_sizes(void **state)
{
    (void)state;
    int32_t in = 42, out = 0, *host = pinned_int(0);
    void *other = device_zeros(4);
    OK(aclrtMemcpy(counter, 4, &in, 4, ACL_MEMCPY_DEVICE_TO_HOST));
    OK(aclrtMemcpy(other, 4, counter, 4, ACL_MEMCPY_HOST_TO_HOST));
    OK(aclrtMemcpy(host, 4, other, 4, ACL_MEMCPY_DEFAULT));
    OK(aclrtMemcpy(&out, 4, host, 4, ACL_MEMCPY_HOST_TO_DEVICE));
    assert_int_equal(out, 42);

    OK(aclrtMemcpy(NULL, 0, NULL, 0, ACL_MEMCPY_DEFAULT));
    OK(aclrtMemcpyAsync(NULL, 0, NULL, 0, ACL_MEMCPY_DEFAULT, stream));
    OK(aclrtMemset(NULL, 0, 0, 0));
    OK(aclrtMemcpy(counter, 4, counter, 4, ACL_MEMCPY_DEFAULT));
    FAILS(100000, aclrtMemcpy(NULL, 4, &in, 4, ACL_MEMCPY_DEFAULT));
    FAILS(100000, aclrtMemcpy(counter, 4, &in, 4, (aclrtMemcpyKind)8));
    FAILS(107000, aclrtMemcpy(counter, 3, &in, 4, ACL_MEMCPY_DEFAULT));
    FAILS(107000, aclrtMemcpy(host, 8, counter, 8, ACL_MEMCPY_DEFAULT));
    FAILS(107000, aclrtMemcpy(counter, 4, (void *)64, 4, ACL_MEMCPY_DEFAULT));
    FAILS(107000, aclrtMemcpyAsync(other, SIZE_MAX, counter, SIZE_MAX, ACL_MEMCPY_DEFAULT, stream));
    FAILS(207000, aclrtMemcpyAsync(&out, 4, host, 4, ACL_MEMCPY_HOST_TO_HOST, stream));
    assert_int_equal(read_int(counter), 42);
    OK(aclrtFreeHost(host));
}

static void pinned_copies_queue_and_pageable_ones_finish_first(void **state)
{
    (void)state;
    int32_t *host = pinned_int(-1), pageable = -1;
    OK(launch("bump", counter, 7, stream));
    OK(aclrtMemcpyAsync(host, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_int_equal(read_int(counter), 0);
    assert_int_equal(*host, -1);
    OK(aclrtMemcpyAsync(&pageable, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_int_equal(pageable, 7);
    assert_int_equal(*host, 7);
    OK(aclrtFreeHost(host));
}

static void queued_tasks_keep_freed_memory(void **state)
{
    (void)state;
    int32_t *host = pinned_int(20);
    void *early = device_zeros(4);
    OK(aclrtMemcpyAsync(early, 4, host, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    OK(launch("bump", early, 1, stream));
    OK(aclrtMemcpyAsync(counter, 4, early, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
    OK(aclrtFreeHost(host));
    OK(aclrtFree(early));
    assert_int_equal(read_int(counter), 0);
    assert_ptr_not_equal(device_zeros(4), early);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(read_int(counter), 21);
}

static void freed_pinned_memory_does_not_pile_up(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        int32_t *host = NULL;
        OK(aclrtMallocHost((void **)&host, 600 * MIB));
        *host = i + 1;
        OK(aclrtMemcpyAsync(counter, 4, host, 4, ACL_MEMCPY_HOST_TO_DEVICE, stream));
        OK(aclrtFreeHost(host));
    }
    assert_int_equal(read_int(counter), 2);
}

static void memset_takes_device_or_pinned_memory(void **state)
{
    (void)state;
    int32_t *host = pinned_int(0), pageable = 0;
    OK(aclrtMemsetAsync(host, 4, 0x107, 4, stream));
    OK(aclrtMemsetAsync(counter, 4, 2, 3, stream));
    assert_int_equal(*host, 0);
    OK(aclrtSynchronizeStream(stream));
    assert_int_equal(*host, 0x07070707);
    assert_int_equal(read_int(counter), 0x020202);
    FAILS(107000, aclrtMemset(&pageable, 4, 1, 4));
    FAILS(107000, aclrtMemset(counter, 3, 1, 4));
    OK(aclrtFreeHost(host));
}

static void rows_are_copied_between_host_and_device(void **state)
{
    (void)state;
    char text[10] = ".........";
    OK(aclrtMemcpy2d(counter, 8, "ab-cd-ef", 3, 2, 3, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtMemcpy2dAsync(text, 3, counter, 8, 1, 3, ACL_MEMCPY_DEVICE_TO_HOST, stream));
    assert_string_equal(text, "a..c..e..");
    FAILS(100000, aclrtMemcpy2d(text, 1, counter, 8, 2, 3, ACL_MEMCPY_DEVICE_TO_HOST));
    FAILS(100000,
          aclrtMemcpy2d(device_zeros(64), 8, counter, 8, 2, 3, ACL_MEMCPY_DEVICE_TO_DEVICE));
    FAILS(107000, aclrtMemcpy2d(counter, SIZE_MAX, text, 2, 2, 3, ACL_MEMCPY_HOST_TO_DEVICE));
}

static void peer_access_is_one_way(void **state)
{
    (void)state;
    int32_t can = 0;
    OK(aclrtMemset(counter, 4, 1, 4));
    OK(aclrtSetDevice(1));
    void *remote = device_zeros(4);
    OK(aclrtDeviceCanAccessPeer(&can, 1, 0));
    assert_int_equal(can, 1);
    FAILS(107000, aclrtMemcpy(remote, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE));
    FAILS(100000, aclrtDeviceEnablePeerAccess(0, 1));
    OK(aclrtDeviceEnablePeerAccess(0, 0));
    OK(aclrtMemcpyAsync(remote, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
    assert_int_not_equal(read_int(remote), 0x01010101);
    OK(aclrtSynchronizeDevice());
    assert_int_equal(read_int(remote), 0x01010101);

    /* The other device's end may be freed while a copy is queued, and its place used again. */
    for (int pulls = 0; pulls < 2; pulls++) {
        void *early, *again;
        OK(aclrtSetDevice(0));
        OK(aclrtMalloc(&early, 1 << 20, 0));
        OK(aclrtMemset(early, 4, 7, 4));
        OK(aclrtSetDevice(1));
        OK(aclrtMemcpyAsync(pulls ? remote : early, 4, pulls ? early : remote, 4,
                            ACL_MEMCPY_DEVICE_TO_DEVICE, NULL));
        OK(aclrtSetDevice(0));
        OK(aclrtFree(early));
        OK(aclrtMalloc(&again, 1 << 20, 0));
        OK(aclrtMemset(again, 4, 9, 4));
        OK(aclrtSetDevice(1));
        OK(aclrtSynchronizeDevice());
        assert_int_equal(read_int(remote), pulls ? 0x07070707 : 0x01010101);
        assert_int_equal(read_int(again), 0x09090909);
    }
    OK(aclrtSetDevice(0));
    FAILS(107000, aclrtMemcpy(remote, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE));
    OK(aclrtSetDevice(1));
    OK(aclrtDeviceDisablePeerAccess(0));
    FAILS(107000, aclrtMemcpy(remote, 4, counter, 4, ACL_MEMCPY_DEVICE_TO_DEVICE));
}

static void physical_memory_keeps_its_contents_between_mappings(void **state)
{
    (void)state;
    aclrtPhysicalMemProp prop = {.location = {0, ACL_MEM_LOCATION_TYPE_DEVICE}};
    aclrtDrvMemHandle first, second;
    size_t page, before = free_bytes();
    char *base;
    OK(aclrtMemGetAllocationGranularity(&prop, ACL_RT_MEM_ALLOC_GRANULARITY_MINIMUM, &page));
    OK(aclrtReserveMemAddress((void **)&base, before, 0, NULL, 1));
    OK(aclrtMallocPhysical(&first, page, &prop, 0));
    OK(aclrtMallocPhysical(&second, page, &prop, 0));
    assert_int_equal(before - free_bytes(), 2 * page);
    OK(aclrtMapMem(base, page, 0, first, 0));
    FAILS(107000, aclrtMemset(base, 2 * page, 3, 2 * page));
    FAILS(107000, aclrtMapMem(base, page, 0, second, 0));
    OK(aclrtMapMem(base + page, page, 0, second, 0));
    OK(aclrtMemsetAsync(base, 2 * page, 3, 2 * page, stream));
    OK(aclrtUnmapMem(base));
    OK(aclrtMapMem(base + 5 * page, page, 0, first, 0));
    OK(aclrtFreePhysical(first));
    assert_int_equal(read_int(base + 5 * page), 0x03030303);
    FAILS(107000, aclrtReleaseMemAddress(base));
    OK(aclrtUnmapMem(base + page));
    OK(aclrtUnmapMem(base + 5 * page));
    OK(aclrtFreePhysical(second));
    FAILS(107000, aclrtFreePhysical(second));
    OK(aclrtReleaseMemAddress(base));
    assert_int_equal(free_bytes(), before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(allocations_are_aligned_and_padded),
        DEVICE_TEST(running_out_changes_nothing),
        DEVICE_TEST(freed_gaps_are_reused_without_overlap),
        DEVICE_TEST(bad_frees_are_refused),
        DEVICE_TEST(memcpy_goes_by_addresses_and_checks_sizes),
        DEVICE_TEST(pinned_copies_queue_and_pageable_ones_finish_first),
        DEVICE_TEST(queued_tasks_keep_freed_memory),
        DEVICE_TEST(freed_pinned_memory_does_not_pile_up),
        DEVICE_TEST(memset_takes_device_or_pinned_memory),
        DEVICE_TEST(rows_are_copied_between_host_and_device),
        DEVICE_TEST(peer_access_is_one_way),
        DEVICE_TEST(physical_memory_keeps_its_contents_between_mappings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
