/* The allocations, device and pinned, that the checker knows. The caller holds its lock. */
#ifndef DRIVER_CHECK_BUFFERS_H
#define DRIVER_CHECK_BUFFERS_H

#include <sys/queue.h>

#include "driver/check/finding.h"
#include "driver/check/order.h"
#include "driver/check/shadow.h"

typedef struct check_buffer {
    uint64_t address, bytes;
    uint64_t padded_bytes;
    bool is_pinned;
    bool is_programs; /* aclsim's own may be freed while tasks still need them */
    bool is_dropped;  /* no task can reach it, and it is kept only to explain mistakes */
    uint64_t alias;   /* of pinned memory: a second mapping, which is never protected */
    const check_site *made;
    check_act freed; /* without a site while it is live */
    shadow written;
    struct check_use *uses; /* see races.h */
    size_t use_count, use_capacity;
    TAILQ_ENTRY(check_buffer) link; /* among the dropped */
} check_buffer;

/* Made by the call under way. NULL if the host is out of memory. */
check_buffer *buffer_add(uint64_t address, uint64_t bytes, uint64_t padded_bytes, bool is_pinned);
check_buffer *buffer_at(uint64_t address); /* live, freed or lately dropped; else NULL */
void buffer_drop(check_buffer *buffer);

/* Whether buffer_at would find one. It needs no lock, and waits for no finding to be written. */
bool buffer_is_known(uint64_t address);

/* Adds the notes on where it was made and freed, from index `first` on. `buffer` may be NULL. */
void buffer_explain(const check_buffer *buffer, check_finding *finding, size_t first);

/* "the device buffer of 256 bytes at 0x...": `buffer_name(b).text` lasts for the statement. */
typedef struct buffer_text {
    char text[112];
} buffer_text;
buffer_text buffer_name(const check_buffer *buffer);

#endif
