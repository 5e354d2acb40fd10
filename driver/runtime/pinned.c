#include "driver/runtime/pinned.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/check/calls.h"
#include "driver/check/memory.h"
#include "driver/runtime/thread.h"

#define ALIGNMENT 64

struct rt_pinned {
    void *data;
    uint64_t bytes;
    atomic_uint references;
    bool is_checkers;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t retired_bytes;
static void *blocks; /* a search tree of the live ones */

/* Ranges that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const rt_pinned *a = left, *b = right;
    if ((uintptr_t)a->data + a->bytes <= (uintptr_t)b->data)
        return -1;
    return (uintptr_t)b->data + b->bytes <= (uintptr_t)a->data;
}

static rt_pinned *find(uint64_t address)
{
    rt_pinned **node = tfind(&(rt_pinned){.data = (void *)address, .bytes = 1}, &blocks, compare);
    return node ? *node : NULL;
}

static bool allocate_data(rt_pinned *block)
{
    block->is_checkers = check_on && (block->data = check_pinned_allocate(block->bytes));
    return block->is_checkers || posix_memalign(&block->data, ALIGNMENT, block->bytes) == 0;
}

static void free_block(rt_pinned *block)
{
    if (block && block->is_checkers)
        check_memory_dropped((uintptr_t)block->data);
    else if (block)
        free(block->data);
    free(block);
}

aclsim_status rt_pinned_alloc(uint64_t bytes, void **pointer, aclsim_error *error)
{
    rt_pinned *block = calloc(1, sizeof *block);
    bool added = false;
    if (block)
        *block = (rt_pinned){.bytes = bytes, .references = 1};
    if (block && bytes < UINT64_C(1) << 40 && allocate_data(block)) {
        pthread_mutex_lock(&lock);
        added = tsearch(block, &blocks, compare);
        pthread_mutex_unlock(&lock);
    }
    if (!added) {
        free_block(block);
        return rt_fail_as(error, ACLSIM_NO_MEMORY, ACL_ERROR_RT_MEMORY_ALLOCATION,
                          "the host has no room for %" PRIu64 " bytes", bytes);
    }
    *pointer = block->data;
    return ACLSIM_OK;
}

aclsim_status rt_pinned_free(void *pointer, aclsim_error *error)
{
    pthread_mutex_lock(&lock);
    rt_pinned *block = find((uintptr_t)pointer);
    bool found = block && block->data == pointer;
    if (found)
        tdelete(block, &blocks, compare);
    pthread_mutex_unlock(&lock);
    if (!found)
        return rt_invalid(error, "%p did not come from aclrtMallocHost, or was already freed",
                          pointer);
    if (block->is_checkers)
        check_memory_freed((uintptr_t)pointer);
    retired_bytes += block->bytes;
    rt_host_release(block);
    return ACLSIM_OK;
}

bool rt_is_pinned(uint64_t address)
{
    pthread_mutex_lock(&lock);
    bool found = find(address) != NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

uint64_t rt_pinned_retired_bytes(void)
{
    return retired_bytes;
}

/* msync changes nothing here, and fails on a range with holes. */
static bool is_mapped(uint64_t address, uint64_t bytes)
{
    uint64_t offset = address % (uint64_t)getpagesize();
    return bytes <= INT64_MAX &&
           (msync((void *)(address - offset), offset + bytes, MS_ASYNC) == 0 || errno != ENOMEM);
}

aclsim_status rt_host_hold(uint64_t address, uint64_t bytes, rt_pinned **result,
                           aclsim_error *error)
{
    aclsim_status status = ACLSIM_OK;
    *result = NULL;
    pthread_mutex_lock(&lock);
    rt_pinned *block = find(address);
    if (block && bytes > (uintptr_t)block->data + block->bytes - address) {
        status = rt_invalid(error,
                            "%" PRIu64 " bytes at offset %" PRIu64
                            " overrun the pinned allocation of %" PRIu64 " bytes at %p",
                            bytes, address - (uintptr_t)block->data, block->bytes, block->data);
    } else if (block) {
        block->references++;
        *result = block;
    }
    pthread_mutex_unlock(&lock);
    if (!block && !is_mapped(address, bytes))
        status = rt_invalid(error,
                            "%" PRIu64 " bytes at 0x%" PRIx64 " are neither host nor device memory",
                            bytes, address);
    if (status != ACLSIM_OK)
        check_blame_range(address);
    return status;
}

void rt_host_release(rt_pinned *block)
{
    if (block && --block->references == 0) {
        retired_bytes -= block->bytes;
        free_block(block);
    }
}
