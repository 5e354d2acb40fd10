#include "driver/check/buffers.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver/check/races.h"

#define MAX_DROPPED 4096

static void *buffers; /* a search tree */
/* Taken to change the tree, and to read it without the checker's lock, maybe in a signal handler.
 */
static pthread_mutex_t tree_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static TAILQ_HEAD(, check_buffer) dropped = TAILQ_HEAD_INITIALIZER(dropped);
static size_t dropped_count;

/* Ranges that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const check_buffer *a = left, *b = right;
    if (a->address + a->padded_bytes <= b->address)
        return -1;
    return b->address + b->padded_bytes <= a->address;
}

static check_buffer *find(uint64_t address, uint64_t bytes)
{
    check_buffer key = {.address = address, .padded_bytes = bytes};
    check_buffer **node = (check_buffer **)tfind(&key, &buffers, compare);
    return node ? *node : NULL;
}

check_buffer *buffer_at(uint64_t address)
{
    return find(address, 1);
}

bool buffer_is_known(uint64_t address)
{
    if (pthread_mutex_lock(&tree_lock) != 0)
        return false;
    bool known = find(address, 1);
    pthread_mutex_unlock(&tree_lock);
    return known;
}

static void renew_lock(void)
{
    tree_lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void watch_fork(void)
{
    pthread_atfork(NULL, NULL, renew_lock);
}

static void forget(check_buffer *buffer)
{
    pthread_mutex_lock(&tree_lock);
    tdelete(buffer, &buffers, compare);
    pthread_mutex_unlock(&tree_lock);
    if (buffer->is_dropped) {
        TAILQ_REMOVE(&dropped, buffer, link);
        dropped_count--;
    }
    uint64_t page = (uint64_t)getpagesize();
    if (buffer->is_pinned) /* its addresses, and the page before, were kept from other uses */
        munmap((void *)(buffer->address - page), page + buffer->padded_bytes);
    shadow_free(&buffer->written);
    races_forget(buffer);
    free(buffer);
}

check_buffer *buffer_add(uint64_t address, uint64_t bytes, uint64_t padded_bytes, bool is_pinned)
{
    for (check_buffer *old; (old = find(address, padded_bytes));)
        forget(old);
    check_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    const check_site *site = check_here();
    const char *function = check_site_function(site);
    *buffer = (check_buffer){.address = address,
                             .bytes = bytes,
                             .padded_bytes = padded_bytes,
                             .is_pinned = is_pinned,
                             .is_programs = function && strstr(function, "Malloc"),
                             .made = site,
                             .written = {.bytes = is_pinned ? 0 : bytes}};
    pthread_mutex_lock(&tree_lock);
    bool added = tsearch(buffer, &buffers, compare);
    pthread_mutex_unlock(&tree_lock);
    if (added)
        return buffer;
    free(buffer);
    return NULL;
}

void buffer_drop(check_buffer *buffer)
{
    if (!buffer->is_programs) {
        forget(buffer);
        return;
    }
    shadow_free(&buffer->written);
    races_forget(buffer);
    buffer->is_dropped = true;
    TAILQ_INSERT_TAIL(&dropped, buffer, link);
    if (++dropped_count > MAX_DROPPED)
        forget(TAILQ_FIRST(&dropped));
}

void buffer_explain(const check_buffer *buffer, check_finding *finding, size_t first)
{
    if (!buffer)
        return;
    finding->notes[first] = (check_note){"the buffer was allocated", buffer->made};
    if (buffer->is_programs && buffer->freed.site != finding->site)
        finding->notes[first + 1] = (check_note){"and freed", buffer->freed.site};
}

buffer_text buffer_name(const check_buffer *buffer)
{
    buffer_text name;
    snprintf(name.text, sizeof name.text, "%s %s buffer of %" PRIu64 " bytes at 0x%" PRIx64,
             buffer->is_programs ? "the" : "the driver's", buffer->is_pinned ? "pinned" : "device",
             buffer->bytes, buffer->address);
    return name;
}
