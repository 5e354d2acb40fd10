#include "driver/runtime/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "driver/check/calls.h"
#include "driver/check/memory.h"
#include "driver/runtime/capture.h"
#include "driver/runtime/device.h"
#include "driver/runtime/faults.h"
#include "driver/runtime/peer.h"
#include "driver/runtime/pinned.h"
#include "driver/runtime/virtual.h"
#include "driver/runtime/wait.h"

#define ALIGNMENT 512
#define RETIRED_LIMIT_BYTES (UINT64_C(1) << 30) /* beyond it, queued work runs to release them */

typedef struct rt_retired {
    uint64_t address;
    uint64_t last_task; /* the sequence number of the last task that may use it */
} rt_retired;

static uint64_t align(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static uint64_t block_end(const rt_block *block)
{
    return align(block->address + block->bytes, ALIGNMENT);
}

static uint64_t charged_bytes(const rt_block *block)
{
    return block->kind == RT_BLOCK_RESERVED ? 0 : block->bytes;
}

rt_block *rt_heap_find(rt_device *device, uint64_t address)
{
    rt_heap *heap = &device->heap;
    size_t low = 0, high = heap->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        rt_block *block = &heap->blocks[middle];
        if (address < block->address)
            high = middle;
        else if (address - block->address >= block->bytes)
            low = middle + 1;
        else
            return block;
    }
    return NULL;
}

static void drop_block(rt_device *device, rt_block *block)
{
    rt_heap *heap = &device->heap;
    size_t index = (size_t)(block - heap->blocks);
    if (check_on)
        check_memory_dropped(block->address);
    rt_peer_copies_leave(block->address, block->bytes);
    dev_unmap(device->hardware, block->address);
    rt_mappings_drop(block);
    heap->used_bytes -= charged_bytes(block);
    if (block->retired)
        heap->retired_bytes -= charged_bytes(block);
    memmove(block, block + 1, (--heap->count - index) * sizeof *block);
    if (heap->packed > index)
        heap->packed = index;
}

void rt_heap_reclaim(rt_device *device)
{
    rt_heap *heap = &device->heap;
    const rt_task *oldest = TAILQ_FIRST(&device->pending);
    size_t done = 0;
    while (done < heap->retired_count &&
           (!oldest || oldest->sequence > heap->retired[done].last_task))
        drop_block(device, rt_heap_find(device, heap->retired[done++].address));
    heap->retired_count -= done;
    if (done)
        memmove(heap->retired, heap->retired + done, heap->retired_count * sizeof(rt_retired));
}

static aclsim_status device_full(const rt_device *device, uint64_t bytes, aclsim_error *error)
{
    uint64_t total = (uint64_t)device->chip->memory_bytes;
    return set_error(error, ACLSIM_NO_DEVICE_MEMORY,
                     "device %d has no room for %" PRIu64 " bytes: %" PRIu64 " of its %" PRIu64
                     " are free",
                     device->id, bytes, total - device->heap.used_bytes, total);
}

aclsim_status rt_heap_charge(rt_device *device, uint64_t bytes, aclsim_error *error)
{
    rt_heap *heap = &device->heap;
    uint64_t total = (uint64_t)device->chip->memory_bytes;
    if (heap->retired_bytes > RETIRED_LIMIT_BYTES ||
        (bytes > total - heap->used_bytes &&
         bytes <= total - heap->used_bytes + heap->retired_bytes))
        rt_run_all(device);
    if (bytes > total - heap->used_bytes)
        return device_full(device, bytes, error);
    heap->used_bytes += bytes;
    return ACLSIM_OK;
}

void rt_heap_refund(rt_device *device, uint64_t bytes)
{
    device->heap.used_bytes -= bytes;
}

/* Under the checker a freed block's addresses rest, so that a stale pointer finds no new owner. */
static bool find_fresh(rt_device *device, rt_block *block)
{
    rt_heap *heap = &device->heap;
    uint64_t start = heap->count ? block_end(&heap->blocks[heap->count - 1]) : device->base;
    block->address = start > heap->fresh ? start : heap->fresh;
    if (block->address + block->bytes > device->base + device->address_bytes / 2)
        return false;
    heap->fresh = block_end(block);
    return true;
}

/* First fit. Gives the block its address, and returns its place in the array, or -1. */
static ptrdiff_t find_gap(rt_device *device, rt_block *block)
{
    rt_heap *heap = &device->heap;
    uint64_t alignment = block->kind == RT_BLOCK_RESERVED ? RT_LARGE_PAGE_BYTES : ALIGNMENT;
    if (check_on && block->kind != RT_BLOCK_RESERVED && find_fresh(device, block))
        return (ptrdiff_t)heap->count;
    for (size_t i = heap->packed; i <= heap->count; i++) {
        uint64_t start = i ? block_end(&heap->blocks[i - 1]) : device->base;
        uint64_t end =
            i < heap->count ? heap->blocks[i].address : device->base + device->address_bytes;
        if (start == end && i == heap->packed && i < heap->count)
            heap->packed++;
        block->address = align(start, alignment);
        if (block->address + block->bytes <= end)
            return (ptrdiff_t)i;
    }
    return -1;
}

static aclsim_status place_block(rt_device *device, rt_block *block, aclsim_error *error)
{
    rt_heap *heap = &device->heap;
    /* Room for its retirement too, so that a free cannot fail. */
    if (!RESERVE(heap->blocks, heap->capacity, heap->count + 1) ||
        !RESERVE(heap->retired, heap->retired_capacity, heap->count + 1))
        return out_of_memory(error);
    ptrdiff_t index = find_gap(device, block);
    if (index < 0)
        return set_error(error, ACLSIM_NO_DEVICE_MEMORY,
                         "device %d has no unbroken range of %" PRIu64 " free addresses",
                         device->id, block->bytes);
    TRY(dev_map(device->hardware, block->address, block->bytes, error));
    rt_block *place = &heap->blocks[index];
    memmove(place + 1, place, (heap->count++ - (size_t)index) * sizeof *place);
    *place = *block;
    return ACLSIM_OK;
}

static void trace_block(const rt_device *device, const rt_block *block, int64_t sign)
{
    const rt_thread *self = rt_self();
    if (charged_bytes(block))
        trace_add_memory(rt_trace_of(device), device->id, block->address,
                         sign * (int64_t)block->bytes, self->now_ns, self->call_id);
}

aclsim_status rt_heap_alloc(rt_device *device, rt_block_kind kind, uint64_t bytes, uint64_t padding,
                            uint64_t *address, aclsim_error *error)
{
    TRY(rt_check_not_lost(device, error));
    if (bytes > device->address_bytes)
        return device_full(device, bytes, error);
    rt_block block = {
        .bytes = align(bytes ? bytes : 1, 32) + padding, .asked_bytes = bytes, .kind = kind};
    TRY(rt_heap_charge(device, charged_bytes(&block), error));
    aclsim_status status = place_block(device, &block, error);
    if (status != ACLSIM_OK) {
        rt_heap_refund(device, charged_bytes(&block));
        return status;
    }
    trace_block(device, &block, 1);
    if (check_on)
        check_device_allocated(block.address, bytes, block.bytes, kind != RT_BLOCK_RESERVED);
    *address = block.address;
    return ACLSIM_OK;
}

static aclsim_status find_live(rt_device *device, uint64_t address, rt_block **block,
                               aclsim_error *error)
{
    if (!rt_device_holds(device, address))
        return rt_invalid(error, "0x%" PRIx64 " is not an address in the memory of device %d",
                          address, device->id);
    *block = rt_heap_find(device, address);
    if (!*block || (*block)->retired)
        return rt_invalid(error, "device memory at 0x%" PRIx64 " was freed, or never allocated",
                          address);
    return ACLSIM_OK;
}

aclsim_status rt_heap_free(rt_device *device, uint64_t address, rt_block_kind kind,
                           aclsim_error *error)
{
    rt_heap *heap = &device->heap;
    rt_block *block = NULL;
    TRY(find_live(device, address, &block, error));
    if (block->address != address)
        return rt_invalid(error,
                          "0x%" PRIx64 " is %" PRIu64 " bytes into an allocation, not its start",
                          address, address - block->address);
    if (block->kind != kind)
        return rt_invalid(error, "0x%" PRIx64 " was not allocated by the matching call", address);
    trace_block(device, block, -1);
    if (check_on)
        check_memory_freed(address);
    block->retired = true;
    heap->retired_bytes += charged_bytes(block);
    heap->retired[heap->retired_count++] = (rt_retired){address, device->tasks_submitted};
    rt_heap_reclaim(device);
    return ACLSIM_OK;
}

static aclsim_status check_range(rt_device *device, uint64_t address, uint64_t bytes,
                                 aclsim_error *error)
{
    rt_block *block = NULL;
    if (bytes == 0)
        return ACLSIM_OK;
    TRY(find_live(device, address, &block, error));
    if (bytes > block->bytes - (address - block->address))
        return rt_invalid(error,
                          "%" PRIu64 " bytes at offset %" PRIu64
                          " overrun the device allocation of %" PRIu64 " bytes at 0x%" PRIx64,
                          bytes, address - block->address, block->asked_bytes, block->address);
    if (block->kind == RT_BLOCK_RESERVED && !rt_mappings_cover(block, address, bytes))
        return rt_invalid(error,
                          "%" PRIu64 " bytes at 0x%" PRIx64 " are reserved, but not all mapped",
                          bytes, address);
    return ACLSIM_OK;
}

aclsim_status rt_heap_check(rt_device *device, uint64_t address, uint64_t bytes,
                            aclsim_error *error)
{
    aclsim_status status = check_range(device, address, bytes, error);
    if (status != ACLSIM_OK && rt_device_holds(device, address))
        check_blame_range(address);
    else if (status != ACLSIM_OK)
        check_blame(CHECK_WRONG_MEMORY, address);
    return status;
}

/* No task is queued, so each free takes effect at once. */
void rt_heap_free_programs_blocks(rt_device *device)
{
    for (size_t i = device->heap.count; i-- > 0;) {
        const rt_block *block = &device->heap.blocks[i];
        if (block->kind != RT_BLOCK_INTERNAL)
            rt_heap_free(device, block->address, block->kind, NULL);
    }
}

void rt_heap_destroy(rt_device *device)
{
    while (device->heap.count)
        drop_block(device, &device->heap.blocks[device->heap.count - 1]);
    free(device->heap.blocks);
    free(device->heap.retired);
}

aclsim_status rt_alloc_padded(rt_device *device, uint64_t bytes, uint64_t padding,
                              uint64_t *address, aclsim_error *error)
{
    rt_self()->now_ns += device->costs.malloc_ns;
    rt_lock(device);
    return rt_unlock_with(device,
                          rt_heap_alloc(device, RT_BLOCK_PROGRAM, bytes, padding, address, error));
}

aclsim_status rt_alloc(rt_device *device, uint64_t bytes, uint64_t *address, aclsim_error *error)
{
    return rt_alloc_padded(device, bytes, 32, address, error);
}

aclsim_status rt_alloc_pinned(rt_device *device, uint64_t bytes, void **pointer,
                              aclsim_error *error)
{
    rt_self()->now_ns += device->costs.malloc_ns;
    if (rt_pinned_retired_bytes() > RETIRED_LIMIT_BYTES) {
        rt_lock(device);
        rt_run_all(device);
        rt_unlock(device);
    }
    return rt_pinned_alloc(bytes, pointer, error);
}

aclsim_status rt_free(rt_device *device, uint64_t address, aclsim_error *error)
{
    rt_self()->now_ns += device->costs.malloc_ns;
    rt_lock(device);
    return rt_unlock_with(device, rt_heap_free(device, address, RT_BLOCK_PROGRAM, error));
}

aclsim_status rt_check_range(rt_device *device, uint64_t address, uint64_t bytes,
                             aclsim_error *error)
{
    rt_lock(device);
    return rt_unlock_with(device, rt_heap_check(device, address, bytes, error));
}

bool rt_is_allocated(rt_device *device, uint64_t address)
{
    rt_lock(device);
    const rt_block *block = rt_heap_find(device, address);
    bool is_live = block && !block->retired;
    rt_unlock(device);
    return is_live;
}

uint64_t rt_free_bytes(rt_device *device)
{
    rt_lock(device);
    uint64_t live = device->heap.used_bytes - device->heap.retired_bytes;
    rt_unlock(device);
    return (uint64_t)device->chip->memory_bytes - live;
}

aclsim_status rt_internal_alloc(rt_stream *stream, uint64_t bytes, uint64_t *address,
                                aclsim_error *error)
{
    rt_device *device = stream->device;
    rt_lock(device);
    return rt_unlock_with(device,
                          rt_heap_alloc(device, RT_BLOCK_INTERNAL, bytes, 32, address, error));
}

void rt_internal_free(rt_stream *stream, uint64_t address)
{
    rt_lock(stream->device);
    rt_capture_free_block(stream, address);
    rt_unlock(stream->device);
}

static aclsim_status grow_workspace(rt_stream *stream, uint64_t bytes, aclsim_error *error)
{
    if (stream->closed)
        return rt_fail(error, ACL_ERROR_RT_STREAM_CONTEXT, "the stream has been destroyed");
    if (bytes <= stream->workspace_bytes)
        return ACLSIM_OK;
    if (stream->workspace)
        rt_capture_free_block(stream, stream->workspace);
    stream->workspace = stream->workspace_bytes = 0;
    TRY(rt_heap_alloc(stream->device, RT_BLOCK_INTERNAL, bytes, 32, &stream->workspace, error));
    stream->workspace_bytes = bytes;
    return ACLSIM_OK;
}

aclsim_status rt_workspace(rt_stream *stream, uint64_t bytes, uint64_t *address,
                           aclsim_error *error)
{
    rt_lock(stream->device);
    aclsim_status status = grow_workspace(stream, bytes, error);
    *address = stream->workspace;
    return rt_unlock_with(stream->device, status);
}
