#include "driver/check/memory.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/check/guards.h"
#include "driver/check/leaks.h"
#include "driver/check/traps.h"

#define MAX_PINNED 8192 /* each takes a few of the process's 65,530 mappings */

#define MAX_KEPT 1024
#define MAX_KEPT_BYTES (64 << 20)

static size_t pinned_count;

/* The latest freed pinned buffers keep their contents: programs read them, and get away with it. */
static struct {
    uint64_t address, bytes;
} kept[MAX_KEPT];
static uint64_t kept_first, kept_end, kept_bytes;

static void count(const check_buffer *buffer, int change)
{
    static const char *const nouns[] = {"device buffer", "pinned buffer"};
    if (buffer->is_programs)
        leaks_count(buffer->made, nouns[buffer->is_pinned], change, buffer->bytes);
}

static check_buffer *add(uint64_t address, uint64_t bytes, uint64_t padded_bytes, bool is_pinned)
{
    check_buffer *buffer = buffer_add(address, bytes, padded_bytes, is_pinned);
    if (buffer)
        count(buffer, 1);
    return buffer;
}

void check_device_allocated(uint64_t address, uint64_t bytes, uint64_t padded_bytes, bool is_blank)
{
    traps_start();
    check_lock();
    check_buffer *buffer = add(address, bytes, padded_bytes, false);
    if (buffer && !is_blank)
        buffer->written = (shadow){0};
    check_unlock();
}

/* With a closed page before it, where `free` would look for a header. */
static void *map_pinned(uint64_t padded, uint64_t page)
{
    char *start = mmap(NULL, page + padded, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return start;
    void *data = mmap(start + page, padded, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (data == MAP_FAILED)
        munmap(start, page + padded);
    return data;
}

void *check_pinned_allocate(uint64_t bytes)
{
    uint64_t page = (uint64_t)getpagesize(), padded = (bytes + page - 1) / page * page;
    traps_start();
    check_lock();
    void *data = pinned_count == MAX_PINNED ? MAP_FAILED : map_pinned(padded, page);
    void *alias = data == MAP_FAILED ? data : mremap(data, 0, padded, MREMAP_MAYMOVE);
    check_buffer *buffer = alias == MAP_FAILED ? NULL : add((uintptr_t)data, bytes, padded, true);
    if (buffer) {
        buffer->alias = (uintptr_t)alias;
        pinned_count++;
    }
    check_unlock();
    if (!buffer && alias != MAP_FAILED)
        munmap(alias, padded);
    if (!buffer && data != MAP_FAILED)
        munmap((char *)data - page, page + padded);
    return buffer ? data : NULL;
}

void check_memory_freed(uint64_t address)
{
    check_lock();
    check_buffer *buffer = buffer_at(address);
    if (buffer) {
        buffer->freed = check_host_act(buffer->is_programs ? check_here() : buffer->made);
        const char *function = check_site_function(buffer->freed.site);
        if (function && strstr(function, "Free")) /* what a reset takes back was still forgotten */
            count(buffer, -1);
        if (buffer->is_pinned)
            guards_lift_freed(buffer);
        else
            races_check_free(buffer);
    }
    check_unlock();
}

static int freed_protection(void)
{
    return guards_protect ? PROT_NONE : PROT_READ | PROT_WRITE;
}

/* Empty pages keep the addresses, so that a late use can be named. */
static void empty(const check_buffer *buffer)
{
    (void)mmap((void *)buffer->address, buffer->padded_bytes, freed_protection(),
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static void keep_contents(const check_buffer *buffer)
{
    while (kept_end - kept_first == MAX_KEPT ||
           kept_bytes + buffer->padded_bytes > MAX_KEPT_BYTES) {
        size_t oldest = kept_first++ % MAX_KEPT;
        const check_buffer *old = buffer_at(kept[oldest].address);
        kept_bytes -= kept[oldest].bytes;
        if (old && old->is_pinned && old->is_dropped)
            empty(old);
    }
    kept[kept_end % MAX_KEPT].address = buffer->address;
    kept[kept_end++ % MAX_KEPT].bytes = buffer->padded_bytes;
    kept_bytes += buffer->padded_bytes;
    mprotect((void *)buffer->address, buffer->padded_bytes, freed_protection());
}

void check_memory_dropped(uint64_t address)
{
    check_lock();
    check_buffer *buffer = buffer_at(address);
    if (buffer && buffer->alias) {
        munmap((void *)buffer->alias, buffer->padded_bytes);
        buffer->alias = 0;
        pinned_count--;
        if (buffer->padded_bytes <= MAX_KEPT_BYTES)
            keep_contents(buffer);
        else
            empty(buffer);
    }
    if (buffer)
        buffer_drop(buffer);
    check_unlock();
}

void check_memory_bounds(uint64_t address, uint64_t bytes, const char *what)
{
    check_lock();
    const check_buffer *buffer = buffer_at(address);
    uint64_t offset = buffer ? address - buffer->address : 0;
    if (buffer && buffer->is_programs &&
        (bytes > buffer->bytes || offset > buffer->bytes - bytes)) {
        check_finding finding = {.kind = CHECK_OUT_OF_BOUNDS};
        uint64_t excess = offset + bytes - buffer->bytes;
        buffer_explain(buffer, &finding, 0);
        check_report(&finding,
                     "%s, %" PRIu64 " bytes at offset %" PRIu64 ", ends %" PRIu64 " byte%s past %s",
                     what, bytes, offset, excess, excess == 1 ? "" : "s", buffer_name(buffer).text);
    }
    check_unlock();
}
