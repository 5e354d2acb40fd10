#include "sim/memory.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/base/shape.h"
#include "sim/state.h"

#define BASE_ALIGNMENT (INT64_C(1) << 30)
#define MAX_MEMORY_BYTES (INT64_C(1) << 42)
#define HUGE_PAGE_BYTES (INT64_C(2) << 20)
#define CLEARED_BYTES (128 << 10) /* up to here, clearing is cheaper than returning pages */

static void *reserve(uint64_t bytes, int protection)
{
    void *start = mmap(NULL, bytes + BASE_ALIGNMENT, protection,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    madvise(start, bytes + BASE_ALIGNMENT, MADV_DONTDUMP);
    madvise(start, bytes + BASE_ALIGNMENT, MADV_NOHUGEPAGE);
    return start;
}

aclsim_status sim_memory_open(sim_memory *memory, int64_t bytes, bool keeps_all,
                              aclsim_error *error)
{
    if (bytes <= 0 || bytes > MAX_MEMORY_BYTES)
        return set_error(error, ACLSIM_INVALID,
                         "device memory must be from 1 byte to 4 TiB, not %" PRId64 " bytes",
                         bytes);
    *memory = (sim_memory){.fence = reserve(bytes, PROT_NONE),
                           .store = reserve(bytes, PROT_READ | PROT_WRITE),
                           .bytes = bytes,
                           .page_bytes = sysconf(_SC_PAGESIZE),
                           .keeps_all = keeps_all};
    if (!memory->fence || !memory->store)
        return set_error(error, ACLSIM_NO_MEMORY,
                         "the host refuses twice %" PRId64 " MiB of address space for device "
                         "memory; check `ulimit -v` and vm.overcommit_memory",
                         bytes >> 20);
    memory->base = round_up((intptr_t)memory->fence, BASE_ALIGNMENT);
    return ACLSIM_OK;
}

static void mapping_free(void *item)
{
    sim_mapping *mapping = item;
    free(mapping->missing);
    free(mapping);
}

void sim_memory_close(sim_memory *memory)
{
    tdestroy(memory->mappings, mapping_free);
    if (memory->fence)
        munmap(memory->fence, memory->bytes + BASE_ALIGNMENT);
    if (memory->store)
        munmap(memory->store, memory->bytes + BASE_ALIGNMENT);
}

/* Ranges that overlap are equal. */
static int compare_mappings(const void *left, const void *right)
{
    const sim_mapping *a = left, *b = right;
    return a->end <= b->begin ? -1 : a->begin >= b->end;
}

sim_mapping *sim_memory_find(const sim_memory *memory, uint64_t address)
{
    const sim_mapping key = {.begin = address, .end = address + 1};
    sim_mapping **node = tfind(&key, &memory->mappings, compare_mappings);
    return node ? *node : NULL;
}

uint8_t *sim_mapping_missing(sim_mapping *mapping)
{
    if (!mapping->missing)
        mapping->missing = calloc(mapping->end - mapping->begin, 1);
    return mapping->missing;
}

uint64_t sim_memory_base(const sim_machine *machine)
{
    return machine->memory.base;
}

static void advise_huge_pages(const sim_mapping *mapping, int advice)
{
    int64_t bytes = (int64_t)(mapping->end - mapping->begin);
    if (!mapping->data || bytes < HUGE_PAGE_BYTES)
        return;
    int64_t first = round_up((intptr_t)mapping->data, HUGE_PAGE_BYTES);
    int64_t last = round_down((intptr_t)mapping->data + bytes, HUGE_PAGE_BYTES);
    if (first < last)
        madvise((void *)first, last - first, advice);
}

aclsim_status sim_memory_map(sim_machine *machine, uint64_t address, uint64_t bytes,
                             aclsim_error *error)
{
    sim_memory *memory = &machine->memory;
    uint64_t offset = address - memory->base;
    if (bytes == 0 || offset >= memory->bytes || bytes > memory->bytes - offset)
        return set_error(error, ACLSIM_INVALID,
                         "%" PRIu64 " bytes at 0x%" PRIx64 " are not a range of device memory",
                         bytes, address);
    sim_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return out_of_memory(error);
    *mapping = (sim_mapping){.begin = address, .end = address + bytes};
    if (memory->keeps_all || bytes <= SIM_KEPT_BYTES)
        mapping->data = (uint8_t *)round_up((intptr_t)memory->store, HUGE_PAGE_BYTES) + offset;
    sim_mapping **node = tsearch(mapping, &memory->mappings, compare_mappings);
    if (!node || *node != mapping) {
        free(mapping);
        return !node ? out_of_memory(error)
                     : set_error(error, ACLSIM_INVALID,
                                 "%" PRIu64 " bytes at 0x%" PRIx64 " overlap a mapped range", bytes,
                                 address);
    }
    advise_huge_pages(mapping, MADV_HUGEPAGE);
    return ACLSIM_OK;
}

static void clear(const sim_memory *memory, uint8_t *data, int64_t bytes)
{
    int64_t page = (int64_t)memory->page_bytes;
    int64_t head = round_up((intptr_t)data, page) - (intptr_t)data;
    int64_t whole = bytes > CLEARED_BYTES ? round_down(bytes - head, page) : 0;
    if (whole > 0 && madvise(data + head, whole, MADV_DONTNEED) == 0) {
        memset(data, 0, head);
        memset(data + head + whole, 0, bytes - head - whole);
    } else {
        memset(data, 0, bytes);
    }
}

void sim_memory_unmap(sim_machine *machine, uint64_t address)
{
    sim_memory *memory = &machine->memory;
    sim_mapping *mapping = sim_memory_find(memory, address);
    if (!mapping)
        return;
    if (mapping->data && mapping->written)
        clear(memory, mapping->data, (int64_t)(mapping->end - mapping->begin));
    advise_huge_pages(mapping, MADV_NOHUGEPAGE);
    tdelete(mapping, &memory->mappings, compare_mappings);
    mapping_free(mapping);
    memory->unmapped++;
}

static sim_mapping *find_whole(const sim_machine *machine, uint64_t address, uint64_t bytes)
{
    sim_mapping *mapping = sim_memory_find(&machine->memory, address);
    return sim_mapping_holds(mapping, address, bytes) ? mapping : NULL;
}

/* Where to put bytes that are then no longer missing; NULL if they are not kept. */
static uint8_t *overwrite(sim_mapping *mapping, uint64_t address, uint64_t bytes)
{
    if (!mapping->data)
        return NULL;
    sim_mapping_touch(mapping);
    if (mapping->missing)
        memset(mapping->missing + (address - mapping->begin), 0, bytes);
    return mapping->data + (address - mapping->begin);
}

bool sim_memory_write(sim_machine *machine, uint64_t address, const void *data, uint64_t bytes)
{
    sim_mapping *mapping = find_whole(machine, address, bytes);
    uint8_t *target = mapping && bytes ? overwrite(mapping, address, bytes) : NULL;
    if (target)
        memmove(target, data, bytes);
    return mapping || !bytes;
}

bool sim_memory_fill(sim_machine *machine, uint64_t address, uint8_t value, uint64_t bytes)
{
    sim_mapping *mapping = find_whole(machine, address, bytes);
    if (mapping && value == 0 && !mapping->written && !mapping->missing)
        return true;
    uint8_t *target = mapping ? overwrite(mapping, address, bytes) : NULL;
    if (target)
        memset(target, value, bytes);
    return mapping || !bytes;
}

bool sim_memory_read(sim_machine *machine, uint64_t address, void *data, uint64_t bytes)
{
    const sim_mapping *mapping = find_whole(machine, address, bytes);
    if (mapping && mapping->data && bytes)
        memmove(data, mapping->data + (address - mapping->begin), bytes);
    return mapping || !bytes;
}

bool sim_memory_copy(sim_machine *machine, uint64_t dst, uint64_t src, uint64_t bytes)
{
    sim_mapping *to = find_whole(machine, dst, bytes), *from = find_whole(machine, src, bytes);
    if (!to || !from || !to->data)
        return (to && from) || !bytes;
    uint64_t to_offset = dst - to->begin, from_offset = src - from->begin;
    if (from->data && !from->missing)
        return sim_memory_write(machine, dst, from->data + from_offset, bytes);
    if (!sim_mapping_missing(to))
        return false;
    if (!from->data) {
        memset(to->missing + to_offset, 1, bytes);
        return true;
    }
    sim_mapping_touch(to);
    memmove(to->data + to_offset, from->data + from_offset, bytes);
    memmove(to->missing + to_offset, from->missing + from_offset, bytes);
    return true;
}

void *sim_memory_data(sim_machine *machine, uint64_t address, uint64_t bytes)
{
    sim_mapping *mapping = find_whole(machine, address, bytes);
    if (!mapping || !mapping->data)
        return NULL;
    sim_mapping_touch(mapping);
    return mapping->data + (address - mapping->begin);
}
